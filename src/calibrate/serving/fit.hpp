// Fits constants to served runs. A simulation is slow and its figures move in small jumps, so the fit works
// on a stand-in that takes each time to be linear in each constant:
//
//   time(x) = time(x0) * (1 + sum over j of  slope_j * (x_j / x0_j - 1))
//
// The slopes come from simulating with each constant a third larger. Throughput counts as its inverse.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "calibrate/serving/runs.hpp"
#include "meshplan/calibrate/least_squares.hpp"

namespace meshplan::serve {

struct Tunable {
  std::string engine;  // whose runs it applies to; empty for all
  Unknown range;
  std::function<void(ServingJob&, double)> set;
};

std::vector<Tunable> tunables_of(const Engine& engine, double spread);

void apply(const std::vector<Tunable>& tunables, const std::vector<double>& values, ServingJob& job);

class LinearisedRuns {
 public:
  // The runs and the tunables must outlive it.
  LinearisedRuns(const std::vector<ServedRun>& runs, const std::vector<Tunable>& tunables,
                 std::vector<double> values, int threads);

  // To the runs that `counts` accepts. No constant moves by more than a factor of three.
  [[nodiscard]] std::vector<double> fit(const std::function<bool(const ServedRun&)>& counts) const;

 private:
  struct Figure {
    double ratio = 1;  // predicted over measured
    double weight = 1;
    std::vector<double> slopes;
  };

  const std::vector<ServedRun>* runs_;
  const std::vector<Tunable>* tunables_;
  std::vector<double> values_;
  std::vector<std::vector<Figure>> figures_;  // of each run
};

// From the priors, in a few rounds.
std::vector<double> fit_constants(const std::vector<ServedRun>& runs, const std::vector<Tunable>& tunables,
                                  int threads);

}  // namespace meshplan::serve
