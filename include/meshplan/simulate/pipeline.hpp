// A layout reduced to what a schedule plays: the time and memory of each chunk, and each rank's work
// around them.
//
//   step = max over ranks (end of its last task + its flush) + max over ranks (its update)
#pragma once

#include <algorithm>
#include <vector>

#include "meshplan/cost/block_cost.hpp"

namespace meshplan {

// For one micro-batch.
struct Chunk {
  Seconds forward;
  Seconds backward;         // with the weight gradients
  Seconds weight_gradient;  // the share of `backward` that a schedule may put off
  Seconds send;             // from this chunk's end until the next one can start; gradients take as long back

  Bytes kept;
  Bytes kept_for_weight_gradient;
  Bytes workspace;
  Bytes offloaded;  // kept in host memory instead
};

struct Rank {
  Seconds flush;     // the gradient reduction left exposed after its last task
  Seconds update;    // the optimizer, and the exposed gathering of the new weights
  Bytes resident;    // weights, gradients, optimizer state and buffers
  Bytes cached;      // reserved by the allocator, yet not allocated when the rank is fullest
  Bytes host;        // state in host memory
  Bytes stepping{};  // beside `resident` while the optimizer steps

  // The most that it reserves, before the allocator's slack, if its activations peak at so much.
  [[nodiscard]] Bytes reserved(Bytes activations) const {
    return resident + cached + std::max(activations, stepping);
  }
};

struct Pipeline {
  Schedule schedule = Schedule::kOneFOneB;
  int micro_batches = 1;
  bool forward_only = false;
  std::vector<Chunk> chunks;  // in model order
  std::vector<Rank> ranks;
};

// The blocks' costs as this layout pays them: with per-layer sharding traffic, offloading and the wait for
// the host added. Never below `costs`. Does not read vpp, schedule, stage_layers or recompute_layers.
BlockCosts costs_in_place(const Job& job, const Layout& layout, const BlockCosts& costs);

// Every chunk takes at least the sum of its blocks in `placed`, the result of costs_in_place.
Pipeline build_pipeline(const Job& job, const Layout& layout, const BlockCosts& placed);

}  // namespace meshplan
