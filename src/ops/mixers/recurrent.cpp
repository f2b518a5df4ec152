#include "recurrent.hpp"

namespace meshplan::ops {
namespace {

// Up to so many new tokens of a cached sequence go through the recurrence one by one, in one kernel.
constexpr std::int64_t kMostRecurrentTokens = 16;

// A Triton kernel is launched from Python: three cost the host about as much as one module.
constexpr double kTritonKernelsInModule = 3;

void reorder_for_scan(BlockBuilder& block, std::int64_t width) {
  const Bytes size = block.tensor(block.tokens, width);
  if (block.layout.cp > 1) {
    block.add("exchange heads", Exchange{Collective::kAllToAll, cp_group(block.layout), size, Part::kCp})
        .launches.modules = 3;
    // Splitting by rank, joining, and undoing attention's order of slices.
    block.add("reorder heads", MemoryPass{6 * size, 6 * size, MemoryPass::Class::kCopy, 3});
  }
  // Megatron's activations have the sequence first, and the kernels want the batch first.
  if (block.batch.sequences > 1 && block.job.stack.framework == "megatron")
    block.add("transpose", MemoryPass{2 * size, 2 * size});
}

}  // namespace

void add_scan_input(BlockBuilder& block, std::int64_t width, bool bias) {
  block
      .linear({.name = "input projection",
               .tokens = block.tokens,
               .in = block.model.hidden,
               .out = width,
               .split = Split::kColumns,
               .bias = bias})
      .kept.for_input = block.tensor(block.tokens, width);
  reorder_for_scan(block, width);
}

// The backward pass computes it again, in place of keeping its output.
void add_convolution(BlockBuilder& block, std::int64_t channels, std::int64_t weights) {
  const Bytes size = block.tensor(block.tokens, channels);
  block.add("convolution", MemoryPass{2 * size, 5 * size}).weights.other = static_cast<double>(weights);
}

Operation& add_scan(BlockBuilder& block, std::string_view name, const Scan& scan) {
  const bool decodes = block.batch.context > 0 && block.batch.new_tokens <= kMostRecurrentTokens;
  const Bytes moved = (decodes ? scan.recurrent : scan.chunked) * block.tokens;
  const int kernels = decodes ? 1 : scan.kernels;
  Operation& operation =
      block.add(name, MemoryPass{moved, moved * scan.backward_passes, MemoryPass::Class::kScan, kernels});
  operation.kept.for_input = scan.kept * block.tokens;
  operation.scratch = operation.kept.for_input + (decodes ? Bytes{} : scan.scratch * block.tokens);
  operation.launches.modules = 1 + kernels / kTritonKernelsInModule;
  operation.role = Role::kAttentionCore;
  return operation;
}

void add_scan_output(BlockBuilder& block, std::int64_t width) { reorder_for_scan(block, width); }

}  // namespace meshplan::ops
