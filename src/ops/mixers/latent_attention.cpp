// Multi-head latent attention (DeepSeek-V2, arXiv 2405.04434): narrow projections, which TP does not split,
// then an expansion to whole heads. Its sparse form (DeepSeek-V3.2, arXiv 2512.02556) attends only to the
// tokens that an indexer selects.
#include "attention_core.hpp"
#include "core/refusal.hpp"
#include "meshplan/input/limits.hpp"
#include "ops/sublayer.hpp"
#include "selection.hpp"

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
      linear_weights(heads.out(), model.hidden, model.output_bias) +
      (model.attention_sinks ? heads.query : 0)};
}

// Where the expansion of the keys and values is `absorbed`, the same weights and FLOPs carry the queries into
// the latent space and the output back out of it.
void add_latent_projections(BlockBuilder& block, const Heads& heads, bool absorbed) {
  const Model& model = block.model;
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
  const std::int64_t latent_queries = std::int64_t{heads.query} * (model.kv_lora_rank + model.qk_rope_dim);
  if (absorbed) block.operations.back().kept.for_input = {};
  const Bytes size = block.tensor(block.tokens, absorbed ? latent_queries : heads.q() + heads.k());
  block.pass("rotary embedding", 2 * size, 2 * size).kept.for_input =
      block.tensor(block.tokens, absorbed ? latent_queries : heads.k());
  block.mark(first, Role::kLatentExpansion);
}

void add_latent_attention(BlockBuilder& block, const Sublayer& own) {
  const Heads heads = latent_heads(block.model, own).of_rank(block.layout.tp);
  add_latent_projections(block, heads, false);
  add_attention_core(block, heads);
}

bool latent_divides(const Model& model, const Sublayer& own, const Layout& layout, std::string* why) {
  if (!model.has_mla()) return refuse(why, "latent attention needs the model's kv_lora_rank");
  return heads_divide(latent_heads(model, own), layout, why);
}

// A layer that reuses an earlier one's selection has no indexer.
Indexer sparse_indexer(const Model& model, const Sublayer& own) {
  Indexer indexer = indexer_of(own, model.q_lora_rank);
  if (own.size(kReusesKey, 0) != 0) indexer.heads = indexer.head_dim = 0;
  return indexer;
}

// The indexer's keys have a LayerNorm.
ParameterCount sparse_attention_parameters(const Model& model, const Sublayer& own) {
  const Indexer indexer = sparse_indexer(model, own);
  return {latent_attention_parameters(model, own).all + indexer.query_weights(model) +
          std::int64_t{model.hidden + 2} * indexer.head_dim};
}

void add_sparse_attention(BlockBuilder& block, const Sublayer& own) {
  const Model& model = block.model;
  const Heads heads = latent_heads(model, own).of_rank(block.layout.tp);
  const Indexer indexer = sparse_indexer(model, own);
  const int latent = model.kv_lora_rank + model.qk_rope_dim;
  add_latent_projections(block, heads, true);
  if (indexer.heads > 0) {
    Operation& keys = block.linear(
        {.name = "indexer keys", .tokens = block.own_tokens, .in = model.hidden, .out = indexer.head_dim});
    keys.weights.other = 2.0 * indexer.head_dim;
    keys.kept.for_input = 2 * block.tensor(block.own_tokens, indexer.head_dim);
  }
  add_key_gather(block, latent + indexer.head_dim);
  if (indexer.heads > 0) add_indexer(block, indexer, 1);
  add_selected_attention(block, {model.heads, 1, latent, model.kv_lora_rank},
                         mean_keys(block.batch, 1, indexer.top_k));
  add_output_projection(block, heads.out()).kept.for_weight = block.linear_input(block.tokens, heads.out());
}

bool sparse_divides(const Model& model, const Sublayer& own, const Layout& layout, std::string* why) {
  if (model.q_lora_rank == 0) return refuse(why, "sparse attention needs the model's q_lora_rank");
  return selection_divides(layout, why) && latent_divides(model, own, layout, why);
}

}  // namespace

extern const SublayerKind kLatentAttention{
    .name = "latent_attention",
    .keys = {{"window", 0, kMaxSeqLen}},
    .parameters = latent_attention_parameters,
    .divides = latent_divides,
    .add_operations = add_latent_attention,
    // Every TP rank keeps the whole latent.
    .cache =
        [](const Model& model, const Sublayer& own, int /*tp*/) {
          return CacheSize{model.kv_lora_rank + model.qk_rope_dim, own.size("window", 0)};
        },
};

extern const SublayerKind kSparseAttention{
    .name = "sparse_attention",
    .keys = {{"index_heads", 1, kMaxHeads, true},
             {"index_head_dim", 1, kMaxHeadDim, true},
             {"index_top_k", 1, kMaxSeqLen, true},
             {kReusesKey, 0, 1}},
    .parameters = sparse_attention_parameters,
    .divides = sparse_divides,
    .add_operations = add_sparse_attention,
    .cache =
        [](const Model& model, const Sublayer& own, int /*tp*/) {
          return CacheSize{model.kv_lora_rank + model.qk_rope_dim + sparse_indexer(model, own).head_dim};
        },
};

}  // namespace meshplan::ops
