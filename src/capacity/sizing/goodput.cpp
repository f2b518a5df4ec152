#include "meshplan/capacity/goodput.hpp"

#include <algorithm>
#include <cmath>

namespace meshplan {
namespace {

// A job that all but never finishes still gets a finite answer.
constexpr double kLeastGoodput = 1e-9;

// Goodput peaks where (1 - t) exp(t + c) = 1, with t and c in units of M. The left side falls as t grows.
double peak_interval(double stall) {
  double low = 0;
  double high = 1;
  for (int halving = 0; halving < 60; ++halving) {
    const double middle = (low + high) / 2;
    (std::log1p(-middle) + middle + stall > 0 ? low : high) = middle;
  }
  return low;
}

}  // namespace

Goodput goodput(const Interruptions& interruptions, Seconds interval) {
  const auto& [mean, stall, background_write, restart] = interruptions;
  if (mean == Seconds{})
    return {.useful = interval / (interval + stall), .saving = stall / (interval + stall)};

  Goodput shares;
  const double safe_checkpoints =
      std::exp(-(background_write / mean)) / std::expm1((interval + stall) / mean);
  const double running = std::exp(-(restart / mean));
  shares.useful = std::max(kLeastGoodput, running * safe_checkpoints * (interval / mean));
  shares.saving = running * safe_checkpoints * (stall / mean);
  shares.restarting = 1 - running;
  shares.redone = std::max(0.0, running - shares.useful - shares.saving);
  return shares;
}

Seconds best_interval(const Interruptions& interruptions, Seconds step_time) {
  const Seconds mean = interruptions.between_failures;
  const double peak = peak_interval(interruptions.stall / mean) * (mean / step_time);
  const double fewest = std::max(1.0, std::ceil(interruptions.background_write / step_time));
  const Seconds below = step_time * std::max(fewest, std::floor(peak));
  const Seconds above = step_time * std::max(fewest, std::ceil(peak));
  return goodput(interruptions, above).useful > goodput(interruptions, below).useful ? above : below;
}

}  // namespace meshplan
