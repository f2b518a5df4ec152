// Fits a cluster's link constants to timed collectives, one link at a time from the inside out, each to the
// runs whose outermost link it is. Its present constants, slowed down to the runs' level, are the prior: so
// runs of one operation move the efficiencies of the others with it.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "meshplan/calibrate/collective_runs.hpp"
#include "meshplan/calibrate/profile.hpp"

namespace meshplan {

// Errors are medians of |predicted / measured - 1|, over the runs of kTrainingSize and above if there are
// any.
struct FittedLink {
  Tier tier;  // with the fitted constants
  int runs = 0;
  double error_before = 0;
  double error_fitted = 0;
  std::optional<double> error_held_out;  // of each run, under a fit that has not seen it
};

struct LinkFit {
  Cluster cluster;  // with the fitted constants
  std::vector<FittedLink> links;
  std::vector<std::string> warnings;  // signs that the runs are of other hardware, a sentence each
};

// Every run counts as one of `cluster`. Throws InputError for a run that it cannot hold.
LinkFit fit_links(const Cluster& cluster, const std::vector<CollectiveRun>& runs);

// The `links:` key of a profile: a map from each link's name to its constants. Empty if none was fitted.
std::string links_yaml(const LinkFit& fit);

}  // namespace meshplan
