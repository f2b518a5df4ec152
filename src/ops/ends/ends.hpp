// The blocks before and after a model's layers.
#pragma once

#include "ops/builder.hpp"

namespace meshplan::ops {

void add_embedding(BlockBuilder& block);
void add_head(BlockBuilder& block);
void add_multi_token_prediction(BlockBuilder& block, const LayerKind& layer);

}  // namespace meshplan::ops
