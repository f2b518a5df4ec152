#include "selection.hpp"

#include <algorithm>
#include <cmath>

#include "core/refusal.hpp"
#include "meshplan/core/arithmetic.hpp"

namespace meshplan::ops {
namespace {

// The kernels put the heads of one query along a tile's rows, so fewer heads than this take no less time
// (FlashMLA's sparse kernels).
constexpr int kHeadsInTile = 64;

// Scores go through memory for so many queries at a time.
constexpr double kQueriesScoredTogether = 4096;

// `tokens` queries, each with its own `keys`. The window tells the pricer that no block sees more.
FusedAttention over_selected(const BlockBuilder& block, double tokens, const Heads& heads, double keys) {
  const auto whole = [](double count) { return std::max<std::int64_t>(1, std::llround(count)); };
  return {{.batch = block.batch.sequences,
           .q_len = whole(tokens / static_cast<double>(block.batch.sequences)),
           .kv_len = whole(keys),
           .heads = heads.query,
           .kv_heads = 1,
           .qk_dim = heads.qk_dim,
           .v_dim = heads.v_dim,
           .causal = false,
           .window = static_cast<int>(whole(keys))}};
}

}  // namespace

Indexer indexer_of(const Sublayer& own, int query_rank) {
  return {own.size("index_heads", 0), own.size("index_head_dim", 0), own.size("index_top_k", 0), query_rank};
}

double mean_keys(const BatchShape& batch, int compression, double most) {
  const auto tokens = static_cast<double>(batch.new_tokens);
  const double length = (batch.squared_lengths > 0 ? batch.squared_lengths / tokens : tokens) / compression;
  const double before = static_cast<double>(batch.context) / compression;
  const auto pairs = [&](double keys) { return keys <= most ? keys * keys / 2 : most * (keys - most / 2); };
  return length > 0 ? (pairs(before + length) - pairs(before)) / length : 0;
}

bool selection_divides(const Layout& layout, std::string* why) {
  return layout.cp == 1 || layout.cp_comm == CpComm::kAllGather ||
         refuse(why, "sparse and compressed attention need cp_comm allgather, not {}",
                name_of(layout.cp_comm));
}

void add_key_gather(BlockBuilder& block, double width_per_token) {
  if (block.layout.cp == 1) return;
  const Bytes whole = block.tensor(block.batch.tokens() * width_per_token, 1);
  block.add("gather KV", Exchange{Collective::kAllGather, cp_group(block.layout), whole, Part::kCp})
      .kept.for_input = whole;
}

// TP does not split its heads; sequence parallelism splits its queries. The selection has no gradient: the
// indexer learns from a loss of its own, over the selected keys alone.
void add_indexer(BlockBuilder& block, const Indexer& indexer, int compression) {
  const double tokens = block.own_tokens;
  const Heads heads{indexer.heads, 1, indexer.head_dim, 0};
  block.linear({.name = "indexer queries", .tokens = tokens, .in = indexer.query_rank, .out = heads.q()})
      .kept.for_input = block.tensor(tokens, heads.q());
  block.linear({.name = "indexer weights",
                .tokens = tokens,
                .in = block.model.hidden,
                .out = indexer.heads,
                .matrix = false});

  const std::size_t first = block.operations.size();
  const double keys = mean_keys(block.batch, compression);
  Operation& scores = block.add("indexer scores", over_selected(block, tokens, heads, keys));
  scores.forward_only = true;
  scores.launches.modules = 3;  // with its rotary embedding and its rotation

  const Bytes row = element_size(Precision::kFp32) * keys;
  Operation& selection =
      block.add("select keys", MemoryPass{2 * row * tokens, {}, MemoryPass::Class::kScores});
  selection.forward_only = true;
  selection.scratch = 2 * row * std::min(tokens, kQueriesScoredTogether);
  if (!block.job.forward_only) {
    const double selected = mean_keys(block.batch, compression, indexer.top_k);
    // It keeps each selected key's index and score.
    block.add("indexer loss", over_selected(block, tokens, heads, selected)).kept.for_input =
        Bytes(8 * block.tokens * indexer.top_k);
  }
  block.mark(first, Role::kAttentionCore);
}

void add_selected_attention(BlockBuilder& block, const Heads& all, double keys) {
  const Heads own = all.of_rank(block.layout.tp);
  Heads tiled = own;
  tiled.query = std::min(all.query, round_up(own.query, kHeadsInTile));
  Operation& core = block.add("attention", over_selected(block, block.tokens, tiled, keys));
  core.kept.for_input = block.tensor(block.tokens, own.out()) + Bytes(4 * block.tokens * own.query);
  core.scratch = block.tensor(block.tokens, own.q() + 2 * own.out());
  core.launches.modules = 2;
  core.role = Role::kAttentionCore;
}

}  // namespace meshplan::ops
