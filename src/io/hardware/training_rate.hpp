// A GPU's `training_rate`, as its descriptor or a profile gives it.
#pragma once

#include "meshplan/input/node.hpp"

namespace meshplan {

double read_training_rate(const Node& value);

}  // namespace meshplan
