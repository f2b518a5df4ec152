#include "meshplan/calibrate/job_shapes.hpp"

#include <fmt/format.h>

#include <variant>

#include "meshplan/cost/kernels.hpp"
#include "meshplan/workload/operations.hpp"

namespace meshplan {
namespace {

void add_operation(const Operation& operation, bool forward_only, JobShapes& shapes) {
  if (const auto* product = std::get_if<Product>(&operation.work)) {
    shapes.gemms.insert(as_timed(product->forward));
    if (forward_only) return;
    shapes.gemms.insert({as_timed(product->input_gradient()), as_timed(product->weight_gradient())});
  } else if (const auto* attention = std::get_if<FusedAttention>(&operation.work)) {
    shapes.attention.insert(attention->local);
    if (attention->remote_steps > 0) shapes.attention.insert(attention->remote);
  }
}

JobShapes within_probe(JobShapes shapes) {
  const std::size_t all = shapes.size();
  std::erase_if(shapes.gemms,
                [](const Gemm& gemm) { return is_quantised(gemm.dtype) && gemm.dtype != Precision::kFp8; });
  std::erase_if(shapes.attention, [](const Attention& shape) {
    return shape.kernel != AttentionKernel::kFlash || !shape.causal || shape.window > 0 ||
           shape.q_len != shape.kv_len;
  });
  shapes.beyond_probe = static_cast<int>(all - shapes.size());
  return shapes;
}

}  // namespace

JobShapes shapes_of(const Job& job, const std::vector<Layout>& layouts, std::size_t most) {
  const EnumMap<Block, int> blocks = count_blocks(job.model);
  JobShapes all;
  JobShapes chosen;
  for (const Layout& layout : layouts) {
    for (const Block block : all_of<Block>()) {
      if (blocks[block] == 0) continue;
      for (const Operation& operation : operations_of(job, layout, block).operations) {
        add_operation(operation, job.forward_only, all);
      }
    }
    ++all.layouts;
    JobShapes more = within_probe(all);
    if (chosen.layouts > 0 && more.size() > most) break;
    chosen = std::move(more);
  }
  return chosen;
}

std::string shapes_csv(const JobShapes& shapes) {
  std::string text = "dtype,form,m,n,k,groups\n";
  for (const Gemm& gemm : shapes.gemms) {
    text += fmt::format("{},{},{},{},{},{}\n", name_of(gemm.dtype), name_of(gemm.form), gemm.m, gemm.n,
                        gemm.k, gemm.groups);
  }
  if (!shapes.attention.empty()) text += "\nbatch,seq_len,heads,kv_heads,qk_dim,v_dim\n";
  for (const Attention& shape : shapes.attention) {
    text += fmt::format("{},{},{},{},{},{}\n", shape.batch, shape.q_len, shape.heads, shape.kv_heads,
                        shape.qk_dim, shape.v_dim);
  }
  return text;
}

}  // namespace meshplan
