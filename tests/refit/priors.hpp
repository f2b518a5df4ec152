// What priors.yaml says: the measured runs, and the constants that are fitted to them.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "meshplan/calibrate/run_fit.hpp"

namespace meshplan {

// A constant as a descriptor spells it.
struct Shipped {
  std::vector<std::string> files;  // none for the speed of a source whose ratios alone are used
  std::string key;
  std::function<std::string(double)> text;
};

struct Priors {
  std::vector<MeasuredRun> runs;  // each with the name of its whole source as `label.source`
  std::vector<RunUnknown> unknowns;
  std::vector<Shipped> shipped;  // one for each unknown
  std::map<std::string, double> noise;
  std::vector<std::string> ratios_only;

  [[nodiscard]] bool is_judged(const MeasuredRun& run) const;
};

Priors read_priors();

}  // namespace meshplan
