// Models from a name or from the text of a file.
#pragma once

#include <string>

#include "meshplan/input/catalog.hpp"
#include "meshplan/model/model.hpp"
#include "support/support.hpp"

namespace meshplan {

inline Model model_named(const std::string& reference) {
  return load_model({}, Node::scalar("", reference, {}));
}

inline Model model_in(const std::string& file, const std::string& text) {
  return model_named(testing::ScratchDir().write(file, text));
}

// One character a layer: 'x' where the rule holds.
inline std::string pattern_of(const Model& model, bool (Model::*rule)(int) const) {
  std::string pattern;
  for (int layer = 0; layer < model.layers; ++layer) pattern += (model.*rule)(layer) ? 'x' : '.';
  return pattern;
}

}  // namespace meshplan
