// Multi-head and grouped-query attention (Vaswani et al. 2017; Ainslie et al. 2023), with or without a
// window.
#include "attention_core.hpp"
#include "meshplan/core/arithmetic.hpp"
#include "meshplan/input/limits.hpp"
#include "ops/sublayer.hpp"

namespace meshplan::ops {
namespace {

Heads attention_heads(const Model& model, const Sublayer& own) {
  return {own.size("heads", model.heads), own.size("kv_heads", model.kv_heads),
          own.size("head_dim", model.head_dim),
          own.size("v_head_dim", own.size("head_dim", model.v_head_dim)), own.size("window", 0)};
}

ParameterCount attention_parameters(const Model& model, const Sublayer& own) {
  const Heads heads = attention_heads(model, own);
  std::int64_t norms = 0;
  if (model.qk_norm == QkNorm::kFull) norms = norm_weights(model, heads.q() + heads.k());
  if (model.qk_norm == QkNorm::kPerHead) norms = 2 * norm_weights(model, heads.qk_dim);
  return {linear_weights(model.hidden, heads.q() + heads.k() + heads.v(), model.qkv_bias) + norms +
          attention_output_weights(model, heads)};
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
  const std::int64_t k = ceil_div(all.k(), block.layout.tp);
  const std::int64_t v = ceil_div(all.v(), block.layout.tp);
  if (block.runtime.fused_projections) {
    project("QKV projection", heads.q() + k + v, false);
  } else {
    project("Q projection", heads.q(), false);
    project("K projection", k, true);
    project("V projection", v, true);
  }
  if (all.key_value < block.layout.tp) {
    const Bytes whole = block.tensor(block.tokens, (heads.q() + k + v) * block.layout.tp);
    block.add("gather QKV", Exchange{Collective::kAllGather, tp_group(block.layout), whole}).kept.for_input =
        block.tensor(block.tokens, heads.k() + heads.v() - k - v);
  }
  const Bytes queries_and_keys = block.tensor(block.tokens, heads.q() + heads.k());
  if (model.qk_norm != QkNorm::kNone) {
    Operation& norm = block.pass("QK norm", 2 * queries_and_keys, 3 * queries_and_keys);
    norm.kept.for_input = queries_and_keys;
    norm.launches.modules = 2;
    norm.weights.other =
        model.qk_norm == QkNorm::kPerHead ? 2.0 * heads.qk_dim : static_cast<double>(heads.q() + heads.k());
  }
  if (model.position == Position::kRope)
    block.pass("rotary embedding", 2 * queries_and_keys, 2 * queries_and_keys);
  add_attention_core(block, heads);
}

CacheSize attention_cache(const Model& model, const Sublayer& own, int tp) {
  const Heads heads = attention_heads(model, own).of_rank(tp);
  return {heads.k() + heads.v(), heads.window};
}

}  // namespace

extern const SublayerKind kAttention{
    .name = "attention",
    .keys = {{"heads", 1, kMaxHeads},
             {"kv_heads", 1, kMaxHeads},
             {"head_dim", 1, kMaxHeadDim},
             {"v_head_dim", 1, kMaxHeadDim},
             {"window", 0, kMaxSeqLen}},
    .parameters = attention_parameters,
    .divides = [](const Model& model, const Sublayer& own, const Layout& layout,
                  std::string* why) { return heads_divide(attention_heads(model, own), layout, why); },
    .add_operations = add_attention,
    .cache = attention_cache,
};

}  // namespace meshplan::ops
