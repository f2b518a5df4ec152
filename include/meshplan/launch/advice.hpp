// What to change. Each candidate is a neighbour of the layout, put through the one `estimate`; nothing here
// searches, so an answer costs a few dozen estimates.
#pragma once

#include <string>
#include <vector>

#include "meshplan/simulate/estimate.hpp"

namespace meshplan {

struct ChangedSetting {
  std::string key;
  std::string from;
  std::string to;
};

struct Change {
  std::string summary;                   // "dp_overlap on", "tp 4 to 8"
  std::vector<ChangedSetting> settings;  // all that differ, those that merely follow included
  TrainingOptions options;               // of the job, after the change
  Estimate estimate;
  double gain = 0;              // in tokens a second, as a fraction; negative where it costs speed
  bool moves_numerics = false;  // training would no longer be the same arithmetic
  std::string flags;            // the same in a framework's own flags, where there is a launch to change
};

// Single changes that make the job faster and leave it fitting, the largest gain first.
std::vector<Change> improvements(const Job& job, const Estimate& now);

// Changes that make the job fit, the cheapest in speed first. Each takes one adjustment no further than it
// must; only where no adjustment is enough alone are several combined. Empty if the job fits already, or
// nothing helps.
std::vector<Change> cures(const Job& job, const Estimate& now);

// The move to any other layout of the same job, such as a search's winner.
Change change_to(const Job& job, const Estimate& now, const Estimate& other);

}  // namespace meshplan
