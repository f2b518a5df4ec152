#include <utility>

#include "ops/operation.hpp"

namespace meshplan::ops {
namespace {

Collective transposed(Collective op) {
  if (op == Collective::kAllGather) return Collective::kReduceScatter;
  return op == Collective::kReduceScatter ? Collective::kAllGather : op;
}

}  // namespace

Gemm Matmul::input_gradient() const {
  Gemm gradient = gemm;
  gradient.form = GemmForm::kNn;
  std::swap(gradient.n, gradient.k);
  return gradient;
}

Gemm Matmul::weight_gradient() const {
  Gemm gradient = gemm;
  gradient.form = GemmForm::kTn;
  gradient.m = gemm.n;
  gradient.n = gemm.k;
  gradient.k = gemm.m;
  gradient.accumulates_fp32 = accumulates;
  return gradient;
}

Work backward_of(const Operation& operation) {
  if (operation.forward_only) return MemoryPass{};
  if (const auto* matmul = std::get_if<Matmul>(&operation.work))
    return MatmulGradients{*matmul, !operation.weights.frozen};
  Work work = operation.work;
  if (auto* pass = std::get_if<MemoryPass>(&work)) pass->moved = pass->moved_backward;
  if (auto* attention = std::get_if<FusedAttention>(&work)) attention->backward = true;
  if (auto* tokens = std::get_if<ExpertExchange>(&work)) tokens->waits_for_counts = false;
  if (auto* exchange = std::get_if<Exchange>(&work)) {
    exchange->op = transposed(exchange->op);
    std::swap(exchange->in_forward, exchange->in_backward);
  }
  return work;
}

Flops forward_flops(const Operation& operation) {
  if (const auto* matmul = std::get_if<Matmul>(&operation.work)) return flops_of(matmul->gemm);
  const auto* attention = std::get_if<FusedAttention>(&operation.work);
  if (attention == nullptr) return {};
  return flops_of(attention->local) + flops_of(attention->remote) * attention->remote_steps;
}

}  // namespace meshplan::ops
