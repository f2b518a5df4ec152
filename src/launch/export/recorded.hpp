// The comments in which a script records what its flags cannot say:   # meshplan: cluster: dgx-h100
#pragma once

#include <string>
#include <string_view>

#include "meshplan/input/node.hpp"

namespace meshplan {

// One line, whatever the value holds.
std::string recorded_line(const Node& setting);

// A map of settings. A path in it is tried from the current folder, where it was typed, then from the
// script's.
Node read_recorded(std::string_view script, const std::string& path);

}  // namespace meshplan
