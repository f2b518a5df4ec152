// The keys of a plan file, and the YAML that plans and locks are written in.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "meshplan/input/node.hpp"

namespace meshplan {

// Every key that may stand at the top of a plan.
const std::vector<std::string>& plan_keys();

// The keys of a map of scalars, lists of scalars and such maps, one a line.
std::string yaml_lines(const Node& map, int indent = 0);

// A scalar's text, or a list's items joined with commas.
std::string joined_text(const Node& value);

}  // namespace meshplan
