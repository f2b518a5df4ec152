// What every kind of attention shares: its heads under TP, the core under each kind of context parallelism,
// and the output projection.
#pragma once

#include <cstdint>
#include <string>

#include "ops/builder.hpp"

namespace meshplan::ops {

struct Heads {
  int query = 0;
  int key_value = 0;
  int qk_dim = 0;
  int v_dim = 0;
  int window = 0;      // 0: none
  bool gated = false;  // a sigmoid of a second projection, as wide as the queries', scales the output

  // The width of a token's query, key, value and output over them.
  [[nodiscard]] std::int64_t q() const { return std::int64_t{query} * qk_dim; }
  [[nodiscard]] std::int64_t k() const { return std::int64_t{key_value} * qk_dim; }
  [[nodiscard]] std::int64_t v() const { return std::int64_t{key_value} * v_dim; }
  [[nodiscard]] std::int64_t out() const { return std::int64_t{query} * v_dim; }

  [[nodiscard]] Heads of_rank(int tp) const;
};

bool heads_divide(const Heads& all, const Layout& layout, std::string* why);

// From one rank's queries, keys and values to the output of the projection.
void add_attention_core(BlockBuilder& block, const Heads& own);

// The last step of that, for an input that is already kept.
Operation& add_output_projection(BlockBuilder& block, std::int64_t width);

}  // namespace meshplan::ops
