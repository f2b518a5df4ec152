// The keys of a model file for what the plain ones cannot say: layers of several kinds, and a vision tower.
#pragma once

#include "meshplan/input/node.hpp"
#include "meshplan/model/model.hpp"

namespace meshplan {

// Reads `layer_kinds`, `layer_pattern` and `mtp_kind` into a model that has its number of layers.
void read_layer_kinds(const Node& document, Model& model);

// Once the model's own sizes are read: refuses a kind that they do not suit, and notes what follows from the
// kinds.
void settle_layer_kinds(const Node& document, Model& model);

VisionTower read_vision_tower(const Node& map, int model_hidden);

}  // namespace meshplan
