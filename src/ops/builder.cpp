#include "builder.hpp"

#include <algorithm>
#include <cmath>

#include "meshplan/workload/state.hpp"
#include "residual/per_layer_input.hpp"
#include "residual/streams.hpp"
#include "sublayer.hpp"

namespace meshplan::ops {
namespace {

double orthogonalising_flops(const Linear& spec, const Layout& layout) {
  const auto in = static_cast<double>(spec.in * (spec.split == Split::kRows ? layout.tp : 1));
  const auto out = static_cast<double>(spec.out * (spec.split == Split::kColumns ? layout.tp : 1));
  // ETP slices an expert's inner width, which is as a rule its shorter side.
  const double shorter = std::min(in, out) * (spec.experts > 0 ? layout.etp : 1);
  const auto [m, n] = std::minmax({shorter, std::max(in, out)});
  return (4 * m * m * n + 2 * m * m * m) * static_cast<double>(std::max<std::int64_t>(1, spec.experts));
}

}  // namespace

BlockBuilder::BlockBuilder(const Job& for_job, const Layout& for_layout, const BatchShape& for_batch)
    : job(for_job),
      layout(for_layout),
      batch(for_batch),
      model(job.model),
      runtime(job.stack.runtime),
      tokens(batch.tokens() / layout.cp),
      own_tokens(layout.sequence_parallel ? tokens / layout.tp : tokens) {
  operations.reserve(48);
}

Bytes BlockBuilder::tensor(double rows, std::int64_t width) const {
  return element_size(unquantised(job.precision)) * rows * static_cast<double>(width);
}

Bytes BlockBuilder::linear_input(double rows, std::int64_t width) const {
  return element_size(job.precision) * rows * static_cast<double>(width);
}

double BlockBuilder::widening() const {
  return runtime.fp32_passes ? element_size(Precision::kFp32) / tensor(1, 1) : 1;
}

Operation& BlockBuilder::add(std::string_view name, const Work& work) {
  return operations.emplace_back(Operation{.name = name, .work = work});
}

void BlockBuilder::mark(std::size_t first, Role role) {
  for (std::size_t i = first; i < operations.size(); ++i) operations[i].role = role;
}

Operation& BlockBuilder::pass(std::string_view name, Bytes forward, Bytes backward) {
  return add(name, MemoryPass{forward * widening(), backward * widening(), MemoryPass::Class::kElementwise});
}

Operation& BlockBuilder::norm(std::string_view name, std::int64_t width) {
  const Bytes size = tensor(own_tokens, width);
  Operation& operation = pass(name, 2 * size, 3 * size);
  operation.kept.for_weight = linear_input(runtime.keeps_gathered_inputs ? tokens : own_tokens, width);
  operation.scratch = 2 * size;
  operation.weights.other = static_cast<double>(norm_weights(model, width));
  operation.role = Role::kNorm;
  return operation;
}

// The backward pass adds the gradients of the two branches.
Operation& BlockBuilder::residual(std::string_view name) {
  const Bytes size = hidden_states();
  const Bytes mask(drops_out() ? own_tokens * model.hidden : 0);
  Operation& operation = pass(name, 3 * size + mask, (drops_out() ? 5 : 3) * size + mask);
  operation.kept.for_input = mask;
  return operation;
}

// The input and the output's gradient are each read once and written in every layout that a GEMM needs. NVFP4
// reads them twice more, for its Hadamard transform and its scales.
void BlockBuilder::quantise(const Linear& spec) {
  const double reads = job.precision == Precision::kNvfp4 ? 3 : 1;
  const double writes = quantised_layouts(job);
  const double rows = spec.tokens * static_cast<double>(std::max<std::int64_t>(1, spec.experts));
  const auto cast = [&](std::int64_t width, Split cast_before_gather) {
    const double own_rows = spec.split == cast_before_gather ? rows * own_tokens / tokens : rows;
    return reads * tensor(own_rows, width) + writes * linear_input(own_rows, width);
  };
  Operation& operation =
      add("quantise", MemoryPass{spec.shares_input ? Bytes{} : cast(spec.in, Split::kColumns),
                                 cast(spec.out, Split::kRows), MemoryPass::Class::kCast});
  operation.launches = {.modules = 0, .casts = 1, .experts = static_cast<double>(spec.experts)};
}

Operation& BlockBuilder::linear(const Linear& spec) {
  const bool quantised = spec.matrix && is_quantised(job.precision);
  if (quantised) quantise(spec);

  const std::int64_t groups = std::max<std::int64_t>(1, spec.experts);
  Matmul matmul{.gemm = {.dtype = quantised ? job.precision : unquantised(job.precision),
                         .m = std::max<std::int64_t>(1, std::llround(spec.tokens)),
                         .n = spec.out,
                         .k = spec.in,
                         .groups = groups},
                .accumulates = runtime.fused_accumulation && job.options.grad_precision == Precision::kFp32};
  if (layout.tp > 1 && spec.split != Split::kNone && !spec.shares_input) {
    const std::int64_t whole = spec.split == Split::kColumns ? spec.in : spec.out;
    matmul.split = spec.split;
    matmul.summed = tensor(spec.tokens, whole);
    matmul.gathered = quantised ? linear_input(spec.tokens, whole) : matmul.summed;
    matmul.sliceable = true;
  }

  const double rows = spec.tokens * static_cast<double>(groups);
  const double weights =
      static_cast<double>(groups) * static_cast<double>(spec.in) * static_cast<double>(spec.out);
  Operation& operation = add(spec.name, matmul);
  operation.weights.expert = spec.experts > 0;
  operation.weights.other = spec.bias ? static_cast<double>(groups * spec.out) : 0;
  (spec.matrix ? operation.weights.matrix : operation.weights.other) += weights;
  if (spec.matrix && job.options.optimizer == Optimizer::kMuon)
    operation.weights.orthogonalising = orthogonalising_flops(spec, layout);
  operation.shares_input = spec.shares_input;
  operation.scratch = tensor(rows, spec.out + spec.in);
  if (matmul.split == Split::kColumns && layout.sequence_parallel) operation.scratch += matmul.gathered;
  if (!runtime.fused_accumulation) operation.scratch += tensor(weights, 1);
  operation.launches = {.modules = matmul.split == Split::kNone ? 1.0 : 2.0,
                        .experts = static_cast<double>(spec.experts)};
  return operation;
}

void BlockBuilder::layer(const LayerKind& kind) {
  const auto branch = [&](const Sublayer& part, std::string_view opening,
                          std::string_view closing) -> Operation& {
    if (model.residual_streams > 1) collapse_streams(*this);
    norm(opening, model.hidden);
    kind_of(part).add_operations(*this, part);
    // Some families normalise each branch's output as well as its input.
    if (model.norms_per_layer > 2)
      norm("post-branch norm", model.hidden).kept = {.for_input = hidden_states()};
    return model.residual_streams > 1 ? mix_streams(*this) : residual(closing);
  };
  if (kind.mixer.exists()) {
    Kept& kept = branch(kind.mixer, "attention norm", "attention residual").kept;
    if (kind.feed_forward.exists()) kept.for_input += residual_states();  // the second norm's input
    kept.unsharded = tokens * model.hidden;
  }
  if (!kind.feed_forward.exists()) return;
  branch(kind.feed_forward, "MLP norm", "MLP residual");
  if (model.per_layer_input > 0) add_per_layer_input(*this);
}

}  // namespace meshplan::ops
