// The built-in descriptors as the build parsed them.
#pragma once

#include <string>
#include <string_view>

#include "meshplan/input/node.hpp"

namespace meshplan {

// The parser's events for a built-in file, or nothing if it was not recorded. Each is a mark, its line, the
// length of its text and that text: `=3 4 name` is a scalar, `[` and `{` open a list and a map, and `.`
// closes one.
std::string_view recorded_events(std::string_view path);

Node replay_yaml(std::string_view events, const std::string& source);

}  // namespace meshplan
