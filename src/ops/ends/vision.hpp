// A vision tower and its projector. They run on the first pipeline stage, before the embedding, and an
// image's tokens take the place of text tokens in the sequence.
#pragma once

#include "ops/builder.hpp"

namespace meshplan::ops {

std::int64_t image_tokens(const VisionTower& tower, int image_size);

void add_vision_tower(BlockBuilder& block);

}  // namespace meshplan::ops
