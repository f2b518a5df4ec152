// Freezes some of a block's weights: they get no gradient, and no tensor is kept for one.
#pragma once

#include <functional>

#include "ops/operation.hpp"

namespace meshplan::ops {

void freeze(std::vector<Operation>& operations, const std::function<bool(const Operation&)>& is_frozen);

}  // namespace meshplan::ops
