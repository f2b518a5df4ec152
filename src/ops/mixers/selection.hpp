// Attention over keys that are selected or compressed for each query, with one KV head that all heads share.
// Its kernels are priced as fused attention over as many query-key pairs.
#pragma once

#include <limits>

#include "attention_core.hpp"

namespace meshplan::ops {

// The "lightning indexer": narrow heads that score every key, of which each query keeps the best.
struct Indexer {
  int heads = 0;
  int head_dim = 0;
  int top_k = 0;
  int query_rank = 0;  // its queries come from attention's latent ones

  // Its queries' projection, and that of a weight for each head.
  [[nodiscard]] std::int64_t query_weights(const Model& model) const {
    return heads * (std::int64_t{query_rank} * head_dim + model.hidden);
  }
};

Indexer indexer_of(const Sublayer& own, int query_rank);

// The mean over the queries of the keys before each, where one key stands for `compression` tokens.
double mean_keys(const BatchShape& batch, int compression, double most = std::numeric_limits<double>::max());

// A query may select any key, so every CP rank needs them all.
bool selection_divides(const Layout& layout, std::string* why);
void add_key_gather(BlockBuilder& block, double width_per_token);

void add_indexer(BlockBuilder& block, const Indexer& indexer, int compression);
void add_selected_attention(BlockBuilder& block, const Heads& all, double keys);

}  // namespace meshplan::ops
