// Pairs prefill workers with decode workers. There are too many pairs and counts to simulate each, so they
// are ranked by the rate of the slower pool when both run full steps, and the best few go on trial.
#pragma once

#include <functional>
#include <vector>

#include "serve/search/space.hpp"
#include "serve/search/trial.hpp"

namespace meshplan::serve {

struct PoolTrials {
  std::vector<std::function<Trial()>> plans;
  std::vector<std::function<Trial()>> frontier;  // each the best pairing at one speed of decoding
  int pairings = 0;
};

// The job must outlive the result.
PoolTrials pair_pools(const ServingJob& job, const Pins& pins, const std::vector<Worker>& prefill,
                      const std::vector<Worker>& decode, int top);

}  // namespace meshplan::serve
