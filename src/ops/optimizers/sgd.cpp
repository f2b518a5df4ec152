// Stochastic gradient descent. Megatron's has a momentum of 0.9 by default; PyTorch's own has none.
#include "optimizer.hpp"

namespace meshplan::ops {
namespace {

Bytes sgd_momentum(const Job& job, ParameterGroup /*group*/) {
  return job.stack.framework == "megatron" ? element_size(Precision::kFp32) : Bytes{};
}

}  // namespace

const OptimizerKind kSgd{
    .state = sgd_momentum, .host_state = sgd_momentum, .step_traffic = fused_step_traffic};

}  // namespace meshplan::ops
