// The two ways through a space. They give the same `best`.
#pragma once

#include <functional>

#include "cache.hpp"
#include "goal.hpp"
#include "meshplan/core/workers.hpp"

namespace meshplan {

using Progress = std::function<void(double)>;

// Best first: always opens the nodes with the lowest bounds, and stops when none is left under the cutoff.
Outcome branch_and_bound(SpaceCache& cache, const Goal& goal, Workers& workers, const Progress& progress);

// Simulates every valid candidate.
Outcome exhaustive_search(SpaceCache& cache, const Goal& goal, Workers& workers, const Progress& progress);

}  // namespace meshplan
