#include "meshplan/calibrate/job_shapes.hpp"

#include <fmt/format.h>

#include <variant>

#include "meshplan/cost/kernels.hpp"
#include "ops/blocks.hpp"

namespace meshplan {
namespace {

void add_operation(const ops::Operation& operation, bool forward_only, JobShapes& shapes) {
  if (const auto* matmul = std::get_if<ops::Matmul>(&operation.work)) {
    shapes.gemms.insert(as_timed(matmul->gemm));
    if (forward_only) return;
    shapes.gemms.insert({as_timed(matmul->input_gradient()), as_timed(matmul->weight_gradient())});
  } else if (const auto* attention = std::get_if<ops::FusedAttention>(&operation.work)) {
    shapes.attention.insert(attention->local);
    if (attention->remote_steps > 0) shapes.attention.insert(attention->remote);
  }
}

JobShapes within_probe(JobShapes shapes) {
  const std::size_t all = shapes.size();
  std::erase_if(shapes.gemms, [](const Gemm& gemm) {
    return gemm.dtype == Precision::kMxfp8 || gemm.dtype == Precision::kNvfp4;
  });
  std::erase_if(shapes.attention, [](const Attention& shape) {
    return shape.kernel != AttentionKernel::kFlash || !shape.causal || shape.window > 0 ||
           shape.q_len != shape.kv_len;
  });
  shapes.beyond_probe = static_cast<int>(all - shapes.size());
  return shapes;
}

}  // namespace

JobShapes shapes_of(const Job& job, const std::vector<Layout>& layouts, std::size_t most) {
  const ops::BlockRow row(job.model);
  JobShapes all;
  JobShapes chosen;
  for (const Layout& layout : layouts) {
    for (std::size_t kind = 0; kind < row.size(); ++kind) {
      for (const ops::Operation& operation : ops::training_operations(job, layout, row[kind]).operations) {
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
