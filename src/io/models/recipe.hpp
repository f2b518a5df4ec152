// A model file's `recipe`: read from its keys, and written from a Hugging Face config.
#pragma once

#include "io/models/hf_config.hpp"
#include "meshplan/model/model.hpp"

namespace meshplan {

// `map` may be null.
ModelRecipe read_model_recipe(const Node* map, bool gated);

Node recipe_of(const HfConfig& config);

}  // namespace meshplan
