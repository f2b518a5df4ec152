#include "footprint.hpp"

#include <algorithm>

namespace meshplan::cost {

Bytes kept_by(const Job& job, const ops::Operation& operation) {
  return operation.kept.total() + job.stack.runtime.extra_per_activation * operation.kept.unsharded;
}

// A loss's peak includes the logits that it is given, unless it makes them a chunk at a time.
Bytes scratch_of(const Job& job, const ops::Operation& operation) {
  const auto* loss = std::get_if<ops::CrossEntropy>(&operation.work);
  if (loss == nullptr) return operation.scratch;
  const Runtime& runtime = job.stack.runtime;
  const Bytes peak =
      (loss->kind == Loss::kPlain ? runtime.plain_logit_size : runtime.fused_logit_size) * loss->logits;
  return loss->kind == Loss::kChunked ? peak / loss->chunks : std::max(Bytes{}, peak - loss->given);
}

State standing_state(const Job& job, const Layout& layout, const ops::Parameters& parameters) {
  State state = ops::state_of(job, layout, parameters);
  if (!job.forward_only)
    state.gradients += job.stack.runtime.extra_per_parameter * parameters.trained().total();
  return state;
}

MemoryNeed::MemoryNeed(const Job& job, const Layout& layout)
    : with_slack_(1 + job.stack.runtime.allocator_slack) {
  const int expert_dp = job.model.has_experts() ? layout.expert_dp() : 1;
  const auto groups = {job.gpus,  layout.tp,  layout.cp, layout.pp, layout.dp * layout.cp,
                       layout.ep, layout.etp, expert_dp};
  const auto communicators = std::ranges::count_if(groups, [](int size) { return size > 1; });
  outside_allocator_ = job.cluster.gpu.context_memory +
                       job.stack.runtime.communicator_memory * static_cast<double>(communicators);
}

}  // namespace meshplan::cost
