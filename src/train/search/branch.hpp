// One step of the branch and bound: a node of the space with a floor under its candidates' scores, and what
// opening it gives.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "cache.hpp"
#include "goal.hpp"

namespace meshplan {

// Those of space.hpp. A hybrid sharding starts as kHybrid, with the floor of the whole group's, which holds
// less state. A sharding node comes back as kOverheads, with a floor that cost more to find.
enum class Level : std::uint8_t { kSlice, kExperts, kStages, kHybrid, kSharding, kOverheads };

struct Branch {
  double floor = 0;
  Level level = Level::kSlice;
  std::int64_t candidates = 0;
  Layout layout;
  std::shared_ptr<BlockCostCache> costs;                                  // from kStages on
  std::shared_ptr<const std::vector<std::int64_t>> candidates_by_stages;  // up to kExperts
  std::shared_ptr<const std::vector<MemorySaving>> savings;  // after kStages: those that may be valid
  Bytes most_memory;  // from kSharding on: the goal's, when it got its floor
};

struct Opened {
  SearchCounts counts;  // of the candidates that are now decided
  std::vector<Branch> branches;
  std::vector<Found> found;
  std::optional<Branch>
      decided;  // the branch itself, if its candidates were tried and may meet a stricter goal
};

std::vector<Branch> root_branches(const Space& space);

// A pure function of its arguments: the cache changes no result.
Opened open_branch(SpaceCache& cache, const Goal& goal, const Ranking& ranking, const Branch& branch);

}  // namespace meshplan
