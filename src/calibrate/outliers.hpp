// Measurements that no fit should follow: slips of a unit, and rows far from all the others.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "meshplan/core/error.hpp"

namespace meshplan {

struct Observation {
  Location where;
  double ratio = 1;  // measured over predicted, before any fit
};

// How far measurements of one kind can be from their prediction, and from each other.
struct Plausible {
  double least = 0;
  double most = 0;
  double apart = 0;  // as a factor of the median
};

// The indices of those to fit. The others are named in `warnings`; throws InputError if they are half or
// more.
std::vector<std::size_t> without_outliers(const std::vector<Observation>& all, const Plausible& range,
                                          std::vector<std::string>& warnings);

}  // namespace meshplan
