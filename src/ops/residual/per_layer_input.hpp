// Per-layer embeddings, as in the small Gemma 4 models: a second table, and a projection of the first, give
// each layer a narrow input of its own, which gates a third branch.
#pragma once

#include "ops/builder.hpp"

namespace meshplan::ops {

// Of the table and of every layer; 0 for a model without them.
std::int64_t per_layer_input_weights(const Model& model);

void add_per_layer_embedding(BlockBuilder& block);
void add_per_layer_input(BlockBuilder& block);

}  // namespace meshplan::ops
