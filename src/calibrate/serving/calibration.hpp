// Tunes one engine's constants to a team's own serving runs.
#pragma once

#include <string>
#include <vector>

#include "calibrate/serving/runs.hpp"
#include "meshplan/calibrate/profile.hpp"

namespace meshplan::serve {

struct EngineCalibration {
  Profile profile;
  Engine before;
  EngineConstants after;
  int runs = 0;
  double error_before = 0;  // the mean over the runs' TPOT, TTFT and throughput
  double error_after = 0;
  std::vector<std::string> warnings;
};

// `settings` fill the cells that a row leaves empty, and may name a profile to add to. Throws InputError
// rather than give a fit that is absurd, or worse than its start.
EngineCalibration calibrate_engine(const std::vector<Node>& rows, const Node& settings,
                                   const Catalog& catalog, int threads);

}  // namespace meshplan::serve
