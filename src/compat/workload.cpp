// The functions of meshplan/workload/ whose types the engine no longer uses.
#include "convert.hpp"
#include "cost/footprint.hpp"
#include "meshplan/workload/recompute.hpp"
#include "ops/optimizers/optimizer.hpp"

namespace meshplan {

Gemm Product::input_gradient() const { return ops::Matmul{forward, accumulates}.input_gradient(); }
Gemm Product::weight_gradient() const { return ops::Matmul{forward, accumulates}.weight_gradient(); }

BlockOperations operations_of(const Job& job, const Layout& layout, Block block) {
  const ops::BlockOperations described =
      ops::training_operations(job, layout, compat::kind_of(job.model, block));
  BlockOperations result{described.input};
  for (const ops::Operation& operation : described.operations)
    result.operations.push_back(compat::released(job, operation));
  return result;
}

EnumMap<Block, int> count_blocks(const Model& model) {
  const ops::BlockRow row(model);
  const std::vector<Block> blocks = compat::blocks_of(model, row);
  EnumMap<Block, int> counts;
  for (std::size_t kind = 0; kind < row.size(); ++kind) counts[blocks[kind]] = row.all()[kind];
  return counts;
}

std::vector<Recomputation> plan_recompute(const Job& job, Recompute kind, Block block,
                                          const std::vector<Operation>& operations) {
  std::vector<ops::Operation> list;
  list.reserve(operations.size());
  for (const Operation& operation : operations) list.push_back(compat::current(operation));
  const bool is_end = block == Block::kEmbedding || block == Block::kHead;
  std::vector<Recomputation> plan;
  for (const ops::Recomputation& each : ops::recomputation_of(job, is_end ? Recompute::kNone : kind, list))
    plan.push_back({each.rerun, each.freed && each.output == Bytes{}});
  return plan;
}

double optimized_share(const Layout& layout, const Parameters& parameters) {
  return ops::shard_of(layout, compat::current(parameters));
}

State resident_state(const Job& job, const Layout& layout, const Parameters& parameters) {
  return cost::standing_state(job, layout, compat::current(parameters));
}

Bytes optimizer_step_traffic(const Job& job) { return ops::optimizer_of(job).step_traffic(job, {}); }

}  // namespace meshplan
