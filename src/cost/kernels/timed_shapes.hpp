// Looks a shape up among those that a calibration timed.
#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include "meshplan/core/units.hpp"

namespace meshplan {

template <class Shape>
const Seconds* find_timed(const std::vector<std::pair<Shape, Seconds>>& timed, const Shape& shape) {
  const auto found = std::lower_bound(timed.begin(), timed.end(), shape,
                                      [](const auto& entry, const Shape& key) { return entry.first < key; });
  return found != timed.end() && found->first == shape ? &found->second : nullptr;
}

}  // namespace meshplan
