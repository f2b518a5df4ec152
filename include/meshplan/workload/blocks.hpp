// A model is a row of blocks: the embedding, its layers, any multi-token prediction, and the head.
//
// This is version 1's view of the engine. It is exact for models whose layers `Block` can name, and throws
// InputError for others.
#pragma once

#include <cstdint>

#include "meshplan/model/model.hpp"

namespace meshplan {

enum class Block : std::uint8_t { kEmbedding, kDense, kDenseWindowed, kMoe, kMoeWindowed, kMtp, kHead };
constexpr auto names_of(Block /*tag*/) {
  return Names<7>{"embedding",      "dense layer",        "windowed dense layer",
                  "MoE layer",      "windowed MoE layer", "multi-token prediction",
                  "output and loss"};
}

inline Block block_of_layer(const Model& model, int layer) {
  const bool windowed = model.is_windowed_layer(layer);
  if (model.is_moe_layer(layer)) return windowed ? Block::kMoeWindowed : Block::kMoe;
  return windowed ? Block::kDenseWindowed : Block::kDense;
}

}  // namespace meshplan
