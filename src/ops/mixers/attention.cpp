// Multi-head and grouped-query attention (Vaswani et al. 2017; Ainslie et al. 2023), with or without a
// window, an output gate (Qiu et al. 2025) or sinks. Gemma 4 has layers whose keys serve as their values, and
// layers that reuse both from an earlier one.
#include "attention_core.hpp"
#include "meshplan/core/arithmetic.hpp"
#include "meshplan/input/limits.hpp"
#include "ops/sublayer.hpp"

namespace meshplan::ops {
namespace {

Heads attention_heads(const Model& model, const Sublayer& own) {
  return {own.size("heads", model.heads),
          own.size("kv_heads", model.kv_heads),
          own.size("head_dim", model.head_dim),
          own.size("v_head_dim", own.size("head_dim", model.v_head_dim)),
          own.size("window", 0),
          own.size("output_gate", 0) != 0};
}

// The widths that a layer projects.
struct Projected {
  std::int64_t q = 0;
  std::int64_t k = 0;
  std::int64_t v = 0;
};

Projected projected_by(const Sublayer& own, const Heads& heads) {
  const std::int64_t q = heads.q() + (heads.gated ? heads.out() : 0);
  if (own.size(kReusesKey, 0) != 0) return {q};
  return {q, heads.k(), own.size("keys_as_values", 0) != 0 ? 0 : heads.v()};
}

std::int64_t qk_norm_weights(const Model& model, const Heads& heads, bool has_keys) {
  if (model.qk_norm == QkNorm::kNone) return 0;
  if (model.qk_norm == QkNorm::kPerHead) return norm_weights(model, heads.qk_dim) * (has_keys ? 2 : 1);
  return norm_weights(model, heads.q() + (has_keys ? heads.k() : 0));
}

ParameterCount attention_parameters(const Model& model, const Sublayer& own) {
  const Heads heads = attention_heads(model, own);
  const auto [q, k, v] = projected_by(own, heads);
  return {linear_weights(model.hidden, q + k + v, model.qkv_bias) + qk_norm_weights(model, heads, k > 0) +
          linear_weights(heads.out(), model.hidden, model.output_bias) +
          (own.size("sinks", model.attention_sinks ? 1 : 0) != 0 ? heads.query : 0)};
}

void add_attention(BlockBuilder& block, const Sublayer& own) {
  const Model& model = block.model;
  const Heads all = attention_heads(model, own);
  const Heads heads = all.of_rank(block.layout.tp);
  const auto project = [&](std::string_view name, std::int64_t width, bool shares_input) {
    block
        .linear({.name = name,
                 .tokens = block.tokens,
                 .in = model.hidden,
                 .out = width,
                 .split = Split::kColumns,
                 .bias = model.qkv_bias,
                 .shares_input = shares_input})
        .kept.for_input = block.tensor(block.tokens, width);
  };
  // With fewer KV heads than TP ranks, a rank computes a part of one and gathers the rest.
  const Projected whole = projected_by(own, all);
  const std::int64_t q = whole.q / block.layout.tp;
  const std::int64_t k = ceil_div(whole.k, block.layout.tp);
  const std::int64_t v = ceil_div(whole.v, block.layout.tp);
  if (block.runtime.fused_projections) {
    project("QKV projection", q + k + v, false);
  } else {
    project("Q projection", q, false);
    if (k > 0) project("K projection", k, true);
    if (v > 0) project("V projection", v, true);
  }
  if (k > 0 && all.key_value < block.layout.tp) {
    const Bytes gathered = block.tensor(block.tokens, (q + k + v) * block.layout.tp);
    block.add("gather QKV", Exchange{Collective::kAllGather, tp_group(block.layout), gathered})
        .kept.for_input = block.tensor(block.tokens, heads.k() + heads.v() - k - v);
  }
  const Bytes queries_and_keys = block.tensor(block.tokens, heads.q() + (k > 0 ? heads.k() : 0));
  if (model.qk_norm != QkNorm::kNone) {
    Operation& norm = block.pass("QK norm", 2 * queries_and_keys, 3 * queries_and_keys);
    norm.kept.for_input = queries_and_keys;
    norm.launches.modules = 2;
    norm.weights.other = static_cast<double>(qk_norm_weights(model, heads, k > 0));
  }
  if (model.position == Position::kRope)
    block.pass("rotary embedding", 2 * queries_and_keys, 2 * queries_and_keys);
  add_attention_core(block, heads);
}

CacheSize attention_cache(const Model& model, const Sublayer& own, int tp) {
  const Heads heads = attention_heads(model, own).of_rank(tp);
  return {own.size(kReusesKey, 0) != 0 ? 0 : heads.k() + heads.v(), heads.window};
}

}  // namespace

extern const SublayerKind kAttention{
    .name = "attention",
    .keys = {{"heads", 1, kMaxHeads},
             {"kv_heads", 1, kMaxHeads},
             {"head_dim", 1, kMaxHeadDim},
             {"v_head_dim", 1, kMaxHeadDim},
             {"window", 0, kMaxSeqLen},
             {"output_gate", 0, 1},
             {"sinks", 0, 1},
             {"keys_as_values", 0, 1},
             {kReusesKey, 0, 1}},
    .parameters = attention_parameters,
    .divides = [](const Model& model, const Sublayer& own, const Layout& layout,
                  std::string* why) { return heads_divide(attention_heads(model, own), layout, why); },
    .add_operations = add_attention,
    .cache = attention_cache,
};

}  // namespace meshplan::ops
