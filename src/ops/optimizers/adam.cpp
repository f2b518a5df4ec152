// Adam (Kingma and Ba 2015): two moments for each parameter.
#include "ops/state.hpp"
#include "optimizer.hpp"

namespace meshplan::ops {

Bytes fused_step_traffic(const Job& job, ParameterGroup group) {
  const StateSizes sizes = state_sizes(job, group);
  // Without a master weight, the gradient is never widened.
  const bool narrow = job.options.master_weights.value_or(job.stack.runtime.casts_weights
                                                              ? MasterWeights::kNone
                                                              : MasterWeights::kFp32) != MasterWeights::kFp32;
  return 4 * (narrow ? sizes.gradient : element_size(Precision::kFp32)) +
         2 * (sizes.weight + sizes.optimizer + sizes.gradient_copy);
}

const OptimizerKind kAdam{
    .state = [](const Job& job, ParameterGroup) { return 2 * element_size(job.options.optimizer_precision); },
    // The host's implementation works in FP32 alone.
    .host_state = [](const Job&, ParameterGroup) { return 2 * element_size(Precision::kFp32); },
    .step_traffic = fused_step_traffic,
};

}  // namespace meshplan::ops
