// The training state of each group of parameters: its formats, and how much of it a rank holds.
#pragma once

#include "meshplan/workload/state.hpp"
#include "parameters.hpp"

namespace meshplan::ops {

StateSizes state_sizes(const Job& job, ParameterGroup group);

// The ranks over which one copy of the group's state is sharded.
inline int shards_of(const Layout& layout, ParameterGroup group) {
  return group.expert ? expert_shards(layout) : dense_shards(layout);
}

// The parameters of which one rank holds the shard.
double shard_of(const Layout& layout, const Parameters& parameters);

// What stays allocated for the whole step for these parameters. It is linear in them, but for the buckets.
State state_of(const Job& job, const Layout& layout, const Parameters& parameters);

// Some stacks free the gradients after each step. A lone micro-batch then makes them only as its activations
// go, so the two are never whole together.
inline bool gradients_grow(const Job& job, const Layout& layout) {
  return job.stack.runtime.casts_weights && !job.forward_only && layout.pp == 1 &&
         micro_batches(job, layout) == 1;
}

}  // namespace meshplan::ops
