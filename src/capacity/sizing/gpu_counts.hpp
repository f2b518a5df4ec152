// The GPU counts that sizing may try, and samples of them. Every list ascends.
#pragma once

#include <vector>

#include "meshplan/capacity/sizing.hpp"

namespace meshplan {

int sizing_step(const Cluster& cluster, const SizeOptions& options);

int fixed_batch_of(const ResolvedJob& resolved);  // 0 where the batch follows the count

// Whole steps up to the limit, less those that the batch or the pins rule out by arithmetic alone.
std::vector<int> possible_counts(const ResolvedJob& resolved, const SizeOptions& options);

// Some thirty: the first, the last, and the roundest in each half octave.
std::vector<int> grid_counts(const std::vector<int>& possible, int step, int fixed_batch);

// The roundest count in each of `slices` equal runs; all of them if there are no more than that.
std::vector<int> spread_counts(const std::vector<int>& counts, int slices, int fixed_batch);

}  // namespace meshplan
