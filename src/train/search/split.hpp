// How a candidate's layers are divided among its chunks.
#pragma once

#include <vector>

#include "meshplan/core/units.hpp"
#include "ops/blocks.hpp"
#include "space.hpp"

namespace meshplan {

using ops::total_of;

// Each block's time in eighths of the commonest layer's. Splits go by these, so that the many candidates
// whose blocks are in much the same proportion share one.
using BlockWeights = ops::PerBlock<int>;

BlockWeights weights_of(const ops::BlockRow& row, const ops::PerBlock<Seconds>& times);

struct LayerLimits {
  int least = 0;
  int most = 0;
};

// Deals the layers out one by one: to the rank with the least work, and there to the chunk with the least.
// Ties go to the later one, which holds fewer activations.
std::vector<int> balanced_split(const ops::BlockRow& row, const BlockWeights& weights, int pp, int vpp,
                                LayerLimits limits);

using Splits = std::vector<std::vector<int>>;

// The pinned split; or else the conventional one and, if it differs, the balanced one within what the stack
// can express. The search keeps the better of the two, since balancing time can overload a rank's memory.
Splits splits_to_try(const Space& space, const ops::BlockRow& row, const BlockWeights& weights, int pp,
                     int vpp);

}  // namespace meshplan
