// The two or three linear layers of an MLP, which experts have too.
#pragma once

#include "ops/builder.hpp"

namespace meshplan::ops {

std::int64_t mlp_weights(const Model& model, std::int64_t in, std::int64_t width);

// `up` says how many tokens and experts there are, and how wide the rank's share of the MLP is.
void add_feed_forward(BlockBuilder& block, Linear up);

// One MLP of this width, split over the TP ranks.
void add_mlp(BlockBuilder& block, int width);

}  // namespace meshplan::ops
