// How sure a prediction is. An engine's file lists the traits that its measured runs had; a deployment with
// any other is unproven, and its band is widened.
#pragma once

#include <string>
#include <vector>

#include "serve/job.hpp"

namespace meshplan::serve {

struct Band {
  Errors errors;
  std::string set;                       // the runs that it rests on; empty for a guess
  std::vector<std::string> unvalidated;  // traits that no measured run of the engine had
  bool unproven_layout = false;          // one of those is a choice of the layout, not a fact of the job
};

// In words that follow "no measured run had".
std::vector<std::string> traits_of(const ServingJob& job, const Replica& replica, const Load& load);

Band band_of(const ServingJob& job, const Replica& replica, const Load& load);

}  // namespace meshplan::serve
