#include "freeze.hpp"

namespace meshplan::ops {

// From the last operation to the first, so that each knows whether the linear layers that it feeds are
// trained.
void freeze(std::vector<Operation>& operations, const std::function<bool(const Operation&)>& is_frozen) {
  bool feeds_trained = false;
  bool same_input = false;
  for (std::size_t i = operations.size(); i-- > 0;) {
    Operation& operation = operations[i];
    const auto* matmul = std::get_if<Matmul>(&operation.work);
    const bool linear = matmul != nullptr && !matmul->gemm.batched;
    if (linear || operation.weights.count() > 0) operation.weights.frozen = is_frozen(operation);
    if (linear) {
      feeds_trained = !operation.weights.frozen || (same_input && feeds_trained);
      same_input = operation.shares_input;
    }
    if (linear ? operation.weights.frozen : !feeds_trained) operation.kept.for_weight = {};
  }
}

}  // namespace meshplan::ops
