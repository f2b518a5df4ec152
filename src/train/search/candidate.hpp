// Settles what a candidate leaves open, and simulates it.
//
// Each of its splits is tried as it is. Only if that does not fit does it take a saving: each kind of
// recompute with the fewest layers that fit, each offload, and the two together. If those fewest layers leave
// it tight, and more would make it safe for at most 1% more work, it takes those. The best result counts.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "bounds.hpp"
#include "cache.hpp"
#include "goal.hpp"
#include "space.hpp"

namespace meshplan {

// The furthest that any variant of a candidate got; SearchCounts adds these up.
enum class Disposition : std::uint8_t { kInvalid, kMemory, kBound, kSimulated };

void count(SearchCounts& counts, Disposition disposition, std::int64_t candidates = 1);
void add(SearchCounts& counts, const SearchCounts& more);

struct Trial {
  Disposition disposition = Disposition::kInvalid;
  std::optional<Found> found;
};

// What the candidates under one node of the sharding level have in common.
struct Siblings {
  SpaceCache& cache;
  const Goal& goal;
  const Layout& sharded;
  const std::vector<MemorySaving>& savings;
  OverheadCache& costs;
  const ShardingFloors* floors = nullptr;
};

// With floors, it builds and plays nothing that must score above the cutoff. Without, it plays every result
// that fits, and the candidate as it is if none does.
Trial try_candidate(const Siblings& siblings, const ScheduleCounts& schedule, double cutoff = kNever);

}  // namespace meshplan
