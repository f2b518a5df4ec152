// DeepSeek-V4's attention. All heads share one vector as both key and value. A query sees a short window of
// tokens and, in most layers, entries that each pool `compression` earlier tokens: all of those, or the ones
// that an indexer selects. Groups of heads are then narrowed before the output projection.
#include "core/refusal.hpp"
#include "meshplan/input/limits.hpp"
#include "ops/sublayer.hpp"
#include "selection.hpp"

namespace meshplan::ops {
namespace {

struct Compressed {
  Heads heads;
  int query_rank = 0;
  int output_groups = 0;
  int output_rank = 0;
  int compression = 0;  // 0: the window alone
  Indexer indexer;

  Compressed(const Model& model, const Sublayer& own)
      : heads{model.heads, 1, model.head_dim, model.head_dim, own.size("window", 0)},
        query_rank(own.size("query_rank", 0)),
        output_groups(own.size("output_groups", 0)),
        output_rank(own.size("output_rank", 0)),
        compression(own.size("compression", 0)),
        indexer(indexer_of(own, query_rank)) {}

  // The width of an entry, with the indexer's own.
  [[nodiscard]] std::int64_t entry() const { return compression > 0 ? heads.qk_dim + indexer.head_dim : 0; }

  // What a token gives to be pooled. With an indexer the pools overlap, so it gives to two.
  [[nodiscard]] std::int64_t pooled() const { return entry() * (indexer.heads > 0 ? 2 : 1); }

  // A bias for each place in a pool, and the entries' norms.
  [[nodiscard]] std::int64_t pooling_weights() const { return compression * pooled() + entry(); }
};

ParameterCount compressed_parameters(const Model& model, const Sublayer& own) {
  const Compressed layer(model, own);
  const std::int64_t hidden = model.hidden;
  const std::int64_t narrowed = std::int64_t{layer.output_groups} * layer.output_rank;
  return {(hidden + 1) * (layer.query_rank + layer.heads.k()) + layer.query_rank * layer.heads.q() +
          layer.heads.out() * layer.output_rank + narrowed * hidden + layer.heads.query +
          2 * hidden * layer.pooled() + layer.pooling_weights() + layer.indexer.query_weights(model)};
}

// Each token gives values and the gates that weigh them.
void add_compressor(BlockBuilder& block, const Compressed& layer) {
  const Bytes projected = block.tensor(block.own_tokens, 2 * layer.pooled());
  block
      .linear({.name = "compressor projection",
               .tokens = block.own_tokens,
               .in = block.model.hidden,
               .out = 2 * layer.pooled(),
               .shares_input = true})
      .kept.for_input = projected;
  Operation& pooling = block.pass("pool tokens", 2 * projected, 3 * projected);
  pooling.weights.other = static_cast<double>(layer.pooling_weights());
  pooling.kept.for_input = projected / 2;
  pooling.launches.modules = layer.indexer.heads > 0 ? 6 : 3;
}

void add_compressed_attention(BlockBuilder& block, const Sublayer& own) {
  const Compressed layer(block.model, own);
  const Heads heads = layer.heads.of_rank(block.layout.tp);
  const auto narrow = [&](std::string_view name, std::int64_t width, bool shares_input) {
    block
        .linear({.name = name,
                 .tokens = block.own_tokens,
                 .in = block.model.hidden,
                 .out = width,
                 .shares_input = shares_input})
        .kept.for_input = block.tensor(block.own_tokens, width);
    block.norm("latent norm", width);
  };
  narrow("KV down projection", heads.k(), false);
  if (layer.compression > 0) add_compressor(block, layer);
  narrow("Q down projection", layer.query_rank, true);

  const std::size_t first = block.operations.size();
  const Bytes queries = block.tensor(block.tokens, heads.q());
  block
      .linear({.name = "Q up projection",
               .tokens = block.tokens,
               .in = layer.query_rank,
               .out = heads.q(),
               .split = Split::kColumns})
      .kept.for_input = queries;
  block.pass("Q norm and rotary embedding", 2 * queries, 3 * queries).kept.for_input = queries;
  block.mark(first, Role::kLatentExpansion);

  double keys = mean_keys(block.batch, 1, heads.window);
  if (layer.compression > 0) {
    add_key_gather(block, static_cast<double>(layer.entry()) / layer.compression);
    if (layer.indexer.heads > 0) add_indexer(block, layer.indexer, layer.compression);
    keys += layer.indexer.heads > 0 ? mean_keys(block.batch, layer.compression, layer.indexer.top_k)
                                    : mean_keys(block.batch, layer.compression);
  }
  add_selected_attention(block, layer.heads, keys);
  block.pass("undo the rotation", 2 * queries, 2 * queries).kept.for_weight =
      block.linear_input(block.tokens, heads.out());

  // One GEMM a group: together they have the weights and the FLOPs of this one.
  const std::int64_t narrowed = std::int64_t{layer.output_groups} / block.layout.tp * layer.output_rank;
  block.linear({.name = "grouped projection",
                .tokens = block.tokens,
                .in = layer.heads.out() / layer.output_groups,
                .out = narrowed});
  add_output_projection(block, narrowed).kept.for_weight = block.linear_input(block.tokens, narrowed);
}

bool compressed_divides(const Model& model, const Sublayer& own, const Layout& layout, std::string* why) {
  const Compressed layer(model, own);
  const Indexer& indexer = layer.indexer;
  if ((indexer.heads > 0 || indexer.head_dim > 0 || indexer.top_k > 0) &&
      (indexer.heads == 0 || indexer.head_dim == 0 || indexer.top_k == 0 || layer.compression == 0))
    return refuse(why, "an indexer needs index_heads, index_head_dim, index_top_k and compression");
  if (model.heads % layer.output_groups != 0)
    return refuse(why, "{} output groups do not divide the {} attention heads", layer.output_groups,
                  model.heads);
  if (layer.output_groups % layout.tp != 0)
    return refuse(why, "tp {} does not divide attention's {} output groups", layout.tp, layer.output_groups);
  return selection_divides(layout, why);
}

// Beside the window, a sequence keeps the tokens of a pool that is not yet full.
CacheSize compressed_cache(const Model& model, const Sublayer& own, int /*tp*/) {
  const Compressed layer(model, own);
  if (layer.compression == 0) return {layer.heads.k(), layer.heads.window};
  return {.per_token = (layer.entry() + layer.compression - 1) / layer.compression,
          .recent = layer.heads.window * layer.heads.k() + 2 * layer.pooled() * layer.compression};
}

}  // namespace

extern const SublayerKind kCompressedAttention{
    .name = "compressed_attention",
    .keys = {{"query_rank", 1, kMaxHidden, true},
             {"output_groups", 1, kMaxHeads, true},
             {"output_rank", 1, kMaxHidden, true},
             {"window", 1, kMaxSeqLen, true},
             {"compression", 0, kMaxHeadDim},
             {"index_heads", 1, kMaxHeads},
             {"index_head_dim", 1, kMaxHeadDim},
             {"index_top_k", 1, kMaxSeqLen}},
    .parameters = compressed_parameters,
    .divides = compressed_divides,
    .add_operations = add_compressed_attention,
    .cache = compressed_cache,
};

}  // namespace meshplan::ops
