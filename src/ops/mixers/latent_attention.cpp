// Multi-head latent attention (DeepSeek-V2, arXiv 2405.04434): narrow projections, which TP does not split,
// then an expansion to whole heads.
#include "attention_core.hpp"
#include "meshplan/input/limits.hpp"
#include "ops/sublayer.hpp"

namespace meshplan::ops {
namespace {

Heads latent_heads(const Model& model, const Sublayer& own) {
  return {model.heads, model.heads, model.head_dim, model.v_head_dim, own.size("window", 0)};
}

// Only the projections down to the latents can have a bias.
ParameterCount latent_attention_parameters(const Model& model, const Sublayer& own) {
  const Heads heads = latent_heads(model, own);
  const std::int64_t query =
      model.q_lora_rank == 0 ? linear_weights(model.hidden, heads.q(), false)
                             : linear_weights(model.hidden, model.q_lora_rank, model.qkv_bias) +
                                   model.q_lora_rank + linear_weights(model.q_lora_rank, heads.q(), false);
  return {
      query + linear_weights(model.hidden, model.kv_lora_rank + model.qk_rope_dim, model.qkv_bias) +
      model.kv_lora_rank +
      linear_weights(model.kv_lora_rank, std::int64_t{heads.query} * model.qk_nope_dim + heads.v(), false) +
      attention_output_weights(model, heads)};
}

void add_latent_attention(BlockBuilder& block, const Sublayer& own) {
  const Model& model = block.model;
  const Heads heads = latent_heads(model, own).of_rank(block.layout.tp);
  const auto compress = [&](std::string_view name, int rank, int extra, bool shares_input) {
    block
        .linear({.name = name,
                 .tokens = block.own_tokens,
                 .in = model.hidden,
                 .out = rank + extra,
                 .shares_input = shares_input})
        .kept.for_input = block.tensor(block.own_tokens, rank + extra);
    block.norm("latent norm", rank);
  };
  compress("KV down projection", model.kv_lora_rank, model.qk_rope_dim, false);
  if (model.q_lora_rank > 0) compress("Q down projection", model.q_lora_rank, 0, true);

  const std::size_t first = block.operations.size();
  const auto expand = [&](std::string_view name, int in, std::int64_t out) {
    block.linear({.name = name, .tokens = block.tokens, .in = in, .out = out, .split = Split::kColumns})
        .kept.for_input = block.tensor(block.tokens, out);
  };
  expand("Q up projection", model.q_lora_rank > 0 ? model.q_lora_rank : model.hidden, heads.q());
  expand("KV up projection", model.kv_lora_rank, std::int64_t{heads.query} * model.qk_nope_dim + heads.v());
  const Bytes size = block.tensor(block.tokens, heads.q() + heads.k());
  block.pass("rotary embedding", 2 * size, 2 * size).kept.for_input = block.tensor(block.tokens, heads.k());
  block.mark(first, Role::kLatentExpansion);
  add_attention_core(block, heads);
}

}  // namespace

extern const SublayerKind kLatentAttention{
    .name = "latent_attention",
    .keys = {{"window", 0, kMaxSeqLen}},
    .parameters = latent_attention_parameters,
    .divides = [](const Model& model, const Sublayer& own, const Layout& layout,
                  std::string* why) { return heads_divide(latent_heads(model, own), layout, why); },
    .add_operations = add_latent_attention,
    // Every TP rank keeps the whole latent.
    .cache =
        [](const Model& model, const Sublayer& own, int /*tp*/) {
          return CacheSize{model.kv_lora_rank + model.qk_rope_dim, own.size("window", 0)};
        },
};

}  // namespace meshplan::ops
