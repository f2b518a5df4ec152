// The parts of a Hugging Face config that become a model file's `layer_kinds` and `vision`.
#pragma once

#include <vector>

#include "io/models/hf_config.hpp"

namespace meshplan {

// Nemotron-H lists its layers and need not count them. 0 for every other family.
int listed_blocks(const HfConfig& config);

// `layer_kinds`, `layer_pattern` and any `mtp_kind`, for a family whose `layers` names a rule. By layer,
// `windowed` and `sparse` are what the config's plain keys say.
std::vector<Node> layer_kinds_of(const HfConfig& config, const std::vector<bool>& windowed,
                                 const std::vector<bool>& sparse);

// The key `vision`; of kind null where there is no tower, or none of a known family.
Node vision_tower_of(const HfConfig& config, int model_hidden);

}  // namespace meshplan
