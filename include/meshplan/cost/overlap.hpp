// What traffic costs when it runs beside compute. Overlap is never free: a collective's kernels take SMs and
// memory bandwidth, so compute loses a share of the time for which the two run together.
//
//   exposed = max(0, traffic - compute) + contention * min(traffic, compute)
#pragma once

#include <algorithm>
#include <cmath>

#include "meshplan/core/units.hpp"

namespace meshplan {

constexpr Seconds exposed_beside(Seconds compute, Seconds traffic, double contention) {
  return traffic - (1 - contention) * std::min(traffic, compute);
}

// The host runs ahead of the GPU, so the slower of the two sets the pace. Both are uneven from one operation
// to the next, which rounds the corner: time = (gpu^8 + host^8)^(1/8).
inline Seconds wait_for_host(Seconds gpu, Seconds host) {
  if (host == Seconds{}) return {};
  const double ratio_squared = (host / gpu) * (host / gpu);
  return gpu * std::sqrt(std::sqrt(std::hypot(1.0, ratio_squared * ratio_squared))) - gpu;
}

}  // namespace meshplan
