// A mixture of experts (Shazeer et al. 2017): the router, any shared experts, the exchanges and the routed
// experts.
#include <algorithm>
#include <cmath>
#include <span>

#include "core/refusal.hpp"
#include "meshplan/core/arithmetic.hpp"
#include "meshplan/input/limits.hpp"
#include "mlp.hpp"
#include "ops/sublayer.hpp"

namespace meshplan::ops {
namespace {

// Softmax, top-k, the balancing loss and the token counts are many small kernels on the router's scores.
constexpr int kRoutingKernels = 16;
constexpr int kOwnNorms = 4;

void add_router(BlockBuilder& block) {
  const Model& model = block.model;
  // The norm before it also keeps its output unquantised.
  if (is_quantised(block.job.precision)) block.operations.back().kept.for_weight += block.hidden_states();
  block.linear({.name = "router",
                .tokens = block.own_tokens,
                .in = model.hidden,
                .out = model.experts,
                .bias = model.mlp_bias,
                .matrix = false});
  const Bytes scores(4 * block.own_tokens * model.experts);
  Operation& routing =
      block.add("routing", MemoryPass{2 * kRoutingKernels * scores, 2 * kRoutingKernels * scores,
                                      MemoryPass::Class::kCopy, kRoutingKernels});
  routing.kept.for_input = 2 * scores;
  routing.launches = {.modules = 0, .routers = 1};
}

// Megatron's flex dispatchers put the tokens in expert order and pad them in one kernel, which needs no index
// kernels around it (skip_routed_expert_padding in moe_utils.py, and fused_a2a.py).
bool dispatcher_permutes(const BlockBuilder& block) {
  return block.job.fused_experts ||
         (block.runtime.grouped_linear && block.layout.dispatcher == Dispatcher::kDeepEp);
}

// Copies tokens into expert order, or sums them back.
Operation& add_permutation(BlockBuilder& block, std::string_view name, Bytes moved) {
  using enum MemoryPass::Class;
  Operation& operation =
      block.add(name, MemoryPass{moved, moved, dispatcher_permutes(block) ? kCopy : kPermutation});
  operation.scratch = moved;
  return operation;
}

// The busiest rank's tokens over the mean. Under natural routing the experts' loads deviate from their mean
// by `routing_spread` of it. A rank sums experts / ep of them, and the largest of ep such sums lies sqrt(2 ln
// ep) deviations up.
double busiest_share(const BlockBuilder& block) {
  const double ep = block.layout.ep;
  if (block.job.routing == Routing::kBalanced) return std::min(block.job.expert_imbalance, ep);
  return std::min(ep,
                  1 + block.runtime.routing_spread * std::sqrt(2 * std::log(ep) * ep / block.model.experts));
}

// Megatron's TEGroupedMLP (moe/experts.py) copies the tokens to pad each expert's to a quantised GEMM's
// multiple, and back. It adds the output's bias times the router's weight in FP32, by four operators an
// expert.
void add_grouped_linear_passes(BlockBuilder& block, double rows, int width) {
  const Bytes size = block.tensor(rows, width);
  if (is_quantised(block.job.precision) && !dispatcher_permutes(block))
    block.add("pad and unpad", MemoryPass{4 * size, 4 * size, MemoryPass::Class::kCopy, 2}).launches.modules =
        2;
  if (!block.model.mlp_bias) return;
  block.add("expert bias", MemoryPass{14 * size, 20 * size, MemoryPass::Class::kCopy, 4});
  // Its one gated activation for experts with biases first clamps both halves and joins them again, outside
  // the fused kernel (fused_bias_geglu.py). The gradient of each clamp builds masks and selects by them.
  const Bytes halves =
      block.tensor(rows, std::int64_t{2} * ceil_div(block.model.expert_ffn, block.layout.etp));
  if (block.model.gated)
    block.add("clamp", MemoryPass{4 * halves, 8 * halves, MemoryPass::Class::kElementwise, 3});
}

// The first GEMM's epilogue applies the activation and quantises it, and that of the second one's gradient
// does the reverse (Transformer Engine's fused grouped MLP). One launch serves all experts.
void fuse_experts(BlockBuilder& block, std::size_t first) {
  bool activated = false;
  for (Operation& operation : std::span(block.operations).subspan(first)) {
    operation.launches.experts = 0;
    auto* pass = std::get_if<MemoryPass>(&operation.work);
    if (pass == nullptr) continue;
    const bool activates = operation.role == Role::kExpertActivation;
    if (activates || activated) pass->moved = {};
    if (activates || !activated) pass->moved_backward = {};
    activated = activated || activates;
  }
}

// The busiest rank sets the pace, so its share of the tokens is the one described.
void add_routed_experts(BlockBuilder& block, int width) {
  const Model& model = block.model;
  const Layout& layout = block.layout;
  const std::size_t first = block.operations.size();
  const std::int64_t experts = ceil_div(model.experts, layout.ep);
  const double imbalance = busiest_share(block);
  const double sent = block.own_tokens * model.top_k;
  const double received = sent * layout.etp * imbalance;
  const bool all_to_all = layout.dispatcher == Dispatcher::kAllToAll;
  // An all-to-all delivers tokens by sender, so a rank with several experts sorts them once more. DeepEP
  // delivers a token once to a rank, however many of its experts want it.
  const bool sorts = all_to_all && experts > 1 && layout.ep * layout.etp > 1;
  const double delivered =
      block.own_tokens * imbalance * layout.ep * (1 - std::pow(1 - 1.0 / layout.ep, model.top_k));
  const ExpertExchange exchange{.tokens = block.own_tokens * imbalance,
                                .token_size = block.tensor(1, width),
                                .received = layout.ep > 1 ? block.tensor(received, width) : Bytes{}};
  const Bytes shared_over_etp = block.tensor(received, width);
  const auto permute = [&](std::string_view name, double rows) {
    add_permutation(block, name, block.tensor(rows, width));
  };

  if (all_to_all) permute("permute", block.own_tokens + sent);
  std::get<ExpertExchange>(block.add("dispatch", exchange).work).waits_for_counts = !block.job.fused_experts;
  if (layout.etp > 1) {
    block.add("gather expert inputs", Exchange{Collective::kAllGather, etp_group(layout), shared_over_etp});
  }
  if (sorts) permute("sort by expert", received + received);
  if (!all_to_all) permute("permute", delivered + received);
  block.operations.back().kept.for_weight = block.linear_input(received, width);

  const std::size_t first_of_mlp = block.operations.size();
  add_feed_forward(block, {.name = "expert up projection",
                           .tokens = received / static_cast<double>(experts),
                           .in = width,
                           .out = ceil_div(model.expert_ffn, layout.etp),
                           .experts = experts});
  if (block.job.fused_experts) {
    fuse_experts(block, first_of_mlp);
  } else if (block.runtime.grouped_linear) {
    add_grouped_linear_passes(block, received, width);
  }

  if (!all_to_all) permute("unpermute", received + delivered);
  if (sorts) permute("sort by sender", received + received);
  if (layout.etp > 1) {
    block.add("sum expert outputs", Exchange{Collective::kReduceScatter, etp_group(layout), shared_over_etp});
  }
  block.add("combine", exchange).scratch = 2 * block.tensor(sent, width);
  if (all_to_all) permute("unpermute", sent + block.own_tokens);
  if (block.runtime.weighs_expert_outputs) {
    Operation& sum = block.operations.back();
    sum.kept.for_input = block.tensor(sent, width);
    // The products' gradient, and those of both factors, are in FP32.
    sum.scratch = sum.kept.for_input + 3 * element_size(Precision::kFp32) * sent * width;
  }

  // A different rank is the busiest in each layer, so what a rank keeps over all layers is nearer the mean.
  if (block.job.routing == Routing::kBalanced) return;
  const double kept_share = (1 + (imbalance - 1) / std::sqrt(model.layers)) / imbalance;
  for (Operation& operation : std::span(block.operations).subspan(first)) {
    operation.kept.for_input *= kept_share;
    operation.kept.for_weight *= kept_share;
  }
}

// Latent experts (Nemotron 3) work on a narrower projection of the tokens, which is also all that travels.
// Gemma 4 normalises the router's and the experts' inputs and both outputs, and scales each expert.
void add_experts(BlockBuilder& block, const Sublayer& own) {
  const Model& model = block.model;
  const int latent = own.size("latent", 0);
  const auto project = [&](std::string_view name, int in, int out) -> Operation& {
    return block.linear(
        {.name = name, .tokens = block.own_tokens, .in = in, .out = out, .bias = model.mlp_bias});
  };
  const std::size_t first = block.operations.size();
  add_router(block);
  if (own.size("own_norms", 0) != 0) {
    block.operations.back().weights.other = model.experts;
    for (int i = 0; i < kOwnNorms; ++i)
      block.norm("expert norm", model.hidden).kept = {.for_input = block.hidden_states()};
  }
  if (const int shared = own.size("shared_ffn", model.shared_expert_ffn); shared > 0) add_mlp(block, shared);
  if (latent > 0) project("latent down projection", model.hidden, latent);
  const std::size_t first_routed = block.operations.size();
  add_routed_experts(block, latent > 0 ? latent : model.hidden);
  for (Operation& operation : std::span(block.operations).subspan(first_routed)) operation.routed = true;
  if (latent > 0)
    project("latent up projection", latent, model.hidden).kept.for_weight =
        block.linear_input(block.own_tokens, latent);
  for (Operation& operation : std::span(block.operations).subspan(first)) operation.in_expert_block = true;
}

ParameterCount expert_parameters(const Model& model, const Sublayer& own) {
  const int latent = own.size("latent", 0);
  const std::int64_t each = mlp_weights(model, latent > 0 ? latent : model.hidden, model.expert_ffn);
  std::int64_t others = linear_weights(model.hidden, model.experts, model.mlp_bias) +
                        mlp_weights(model, model.hidden, own.size("shared_ffn", model.shared_expert_ffn)) +
                        (model.shared_expert_gate ? model.hidden : 0);
  if (latent > 0)
    others += linear_weights(model.hidden, latent, model.mlp_bias) +
              linear_weights(latent, model.hidden, model.mlp_bias);
  if (own.size("own_norms", 0) != 0) others += kOwnNorms * norm_weights(model, model.hidden) + model.experts;
  return {.all = others + model.experts * each, .idle = (model.experts - model.top_k) * each};
}

bool experts_divide(const Model& model, const Sublayer& /*own*/, const Layout& layout, std::string* why) {
  if (model.experts % layout.ep != 0)
    return refuse(why, "ep {} does not divide the {} experts", layout.ep, model.experts);
  return model.expert_ffn % layout.etp == 0 ||
         refuse(why, "etp {} does not divide the experts' FFN width of {}", layout.etp, model.expert_ffn);
}

}  // namespace

extern const SublayerKind kExperts{
    .name = "experts",
    .keys = {{"latent", 0, kMaxHidden}, {"shared_ffn", 0, kMaxFfn}, {"own_norms", 0, 1}},
    .parameters = expert_parameters,
    .divides = experts_divide,
    .add_operations = add_experts,
    .has_experts = true};

}  // namespace meshplan::ops
