// TOML documents, as the tree that YAML and JSON also give.
#pragma once

#include "meshplan/input/node.hpp"

namespace meshplan {

// Throws InputError.
Node parse_toml(std::string_view text, const std::string& source);

}  // namespace meshplan
