// One step of the branch and bound: a node of the space with a floor under its candidates' scores, and what
// opening it gives.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "cache.hpp"
#include "goal.hpp"

namespace meshplan {

// Those of space.hpp. A sharding node comes back as kOverheads, with a floor that cost more to find.
enum class Level : std::uint8_t { kSlice, kExperts, kStages, kSharding, kOverheads };

struct Branch {
  double floor = 0;
  Level level = Level::kSlice;
  std::int64_t candidates = 0;
  Layout layout;
  std::shared_ptr<BlockCostCache> costs;                                  // from kStages on
  std::shared_ptr<const std::vector<std::int64_t>> candidates_by_stages;  // up to kExperts
  std::shared_ptr<const std::vector<MemorySaving>> savings;  // from kSharding on: those that may be valid
};

struct Opened {
  SearchCounts counts;  // of the candidates that are now decided
  std::vector<Branch> branches;
  std::vector<Found> found;
};

std::vector<Branch> root_branches(const Space& space);

// A pure function of its arguments: the cache changes no result.
Opened open_branch(SpaceCache& cache, const Goal& goal, const Ranking& ranking, const Branch& branch);

}  // namespace meshplan
