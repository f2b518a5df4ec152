// Searches the layouts of a serving job. Every figure that it returns is that of a simulation, so the same
// layout and load, pinned, give it again.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "serve/deployment.hpp"
#include "serve/search/space.hpp"

namespace meshplan::serve {

struct SearchOptions {
  Pins pins;
  int top = 10;
  int threads = 1;
  std::function<void(double share_done)> progress;  // may be called from any thread
};

// A change to the job under which some deployment meets it.
struct Remedy {
  std::string flags;
  std::string caveat;
  Deployment deployment;
};

struct SearchResult {
  std::vector<Deployment> plans;  // that meet the targets, most output tokens a GPU first
  std::vector<Deployment>
      frontier;  // no other has both more tokens for a user and more for a GPU; fastest first
  std::optional<Deployment> recommended;  // the best whose layout is proven, unless that gives up too much

  // Without a plan: the deployment that comes nearest, or why there is none at all; and what would do.
  std::optional<Deployment> closest;
  std::string why_none;
  bool is_invalid = false;  // the pins allow no layout, whatever its memory
  std::vector<Remedy> remedies;

  int too_large = 0;
  int simulated = 0;
};

SearchResult search(const ServingJob& job, const SearchOptions& options);

// Without the remedies.
SearchResult rank_deployments(const ServingJob& job, const SearchOptions& options);

}  // namespace meshplan::serve
