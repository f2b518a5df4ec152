#include "recompute.hpp"

namespace meshplan::ops {
namespace {

constexpr Recomputation kLeftAlone{};
constexpr Recomputation kRecomputed{.rerun = true, .freed = true};

bool is_linear(const Operation& operation) {
  const auto* matmul = std::get_if<Matmul>(&operation.work);
  return matmul != nullptr && !matmul->gemm.batched;
}

// A fused kernel's output is the next GEMM's input, so running it again frees nothing. A scan is not
// attention to any stack.
Recomputation attention_core(const Operation& operation) {
  const auto* pass = std::get_if<MemoryPass>(&operation.work);
  if (operation.role != Role::kAttentionCore || (pass != nullptr && pass->kind == MemoryPass::Class::kScan))
    return kLeftAlone;
  return {.rerun = true, .freed = !std::holds_alternative<FusedAttention>(operation.work)};
}

Recomputation cheap_modules(const Operation& operation) {
  const Role role = operation.role;
  const bool cheap = role == Role::kNorm || role == Role::kLatentExpansion || role == Role::kExpertActivation;
  return cheap ? kRecomputed : kLeftAlone;
}

// torchtitan's policy keeps what attention, the expert exchanges and every second plain GEMM give.
Recomputation alternate_matmuls(const Operation& operation, int& linears) {
  if (std::holds_alternative<FusedAttention>(operation.work)) return kLeftAlone;
  if (const auto* exchange = std::get_if<ExpertExchange>(&operation.work))
    return {.freed = true, .output = exchange->received};
  if (operation.routed || !is_linear(operation) || linears++ % 2 == 1) return kRecomputed;
  return {.freed = true, .output = operation.kept.for_input};
}

}  // namespace

std::vector<Recomputation> recomputation_of(const Job& job, Recompute kind,
                                            const std::vector<Operation>& operations) {
  std::vector<Recomputation> plan(operations.size());
  if (kind == Recompute::kNone) return plan;

  const Runtime& runtime = job.stack.runtime;
  int linears = 0;
  const auto decide = [&](const Operation& operation) {
    if (operation.logits) return kLeftAlone;
    if (kind == Recompute::kFull) return kRecomputed;
    if (kind == Recompute::kMoe) return operation.in_expert_block ? kRecomputed : kLeftAlone;
    if (runtime.selective == Selective::kMatmuls) return alternate_matmuls(operation, linears);
    if (runtime.selective == Selective::kModules && job.model.has_experts()) return cheap_modules(operation);
    return attention_core(operation);
  };
  for (std::size_t i = 0; i < operations.size(); ++i) plan[i] = decide(operations[i]);

  if (runtime.recompute_stops_early) {
    for (std::size_t i = operations.size(); i > 0 && operations[i - 1].kept.total() == Bytes{}; --i)
      plan[i - 1].rerun = false;
  }
  return plan;
}

}  // namespace meshplan::ops
