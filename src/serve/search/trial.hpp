// One layout on trial: the most that it serves within the targets, or the fewest replicas that serve the
// load.
#pragma once

#include <optional>
#include <vector>

#include "serve/deployment.hpp"

namespace meshplan::serve {

struct Trial {
  Deployment best;  // if it misses the targets, as near as the layout comes
  bool meets = false;
  std::vector<Deployment> curve;  // from one client a replica to a full engine
};

// `replicas` 0 asks for the fewest that serve the job's load, or for one if it has none.
Trial try_layout(const ServingJob& job, const Replica& replica, int replicas);

// The most clients up to `clients`, for each replica, that keep within the targets. `meeting` is a point that
// does, if one is known.
Trial most_within_targets(const ServingJob& job, Evaluator& evaluator, int replicas, int clients,
                          std::optional<Deployment> meeting);

// Whether `a` is the better answer: it meets the targets, or misses by less; then by tokens a GPU; then by
// latency.
bool is_better(const ServingJob& job, const Trial& a, const Trial& b);

}  // namespace meshplan::serve
