// What `extends` means: one document laid over another.
#pragma once

#include "meshplan/input/node.hpp"

namespace meshplan {

// Maps merge key by key, and `key: null` drops a key. Lists whose items all have a `name` merge by it: a new
// name is appended, and `remove: true` drops an item. Anything else in `top` replaces what `base` had.
Node overlay(Node base, Node top);

// Takes a key out of a map; a null node if it was not there.
Node take_key(Node& map, std::string_view key);

}  // namespace meshplan
