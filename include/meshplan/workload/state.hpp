// The training state in bytes per parameter, and when each way of sharding it talks.
//
// With 16-bit weights, FP32 gradients and Adam that is 2 + 4 + 12, and ZeRO stages 1, 2 and 3 divide the last
// one, two or three terms by the size of the shard group (Rajbhandari et al. 2020).
#pragma once

#include "meshplan/layout/job.hpp"
#include "meshplan/workload/parameters.hpp"

namespace meshplan {

struct StateSizes {
  Bytes weight;           // as it persists
  Bytes compute_weight;   // as GEMMs read it and collectives carry it, unless it is quantised
  Bytes gradient;         // as it accumulates
  Bytes reduced;          // a gradient as collectives carry it
  Bytes optimizer;        // any master weight, and Adam's two moments
  Bytes gradient_copy{};  // in FP32, which lives only while the optimizer steps
};

StateSizes state_sizes(const Job& job);

// The gradient GEMMs sum over other axes than the forward one, so a quantised tensor is needed by rows and by
// columns, unless it has one scale and the GPU can read it either way.
int quantised_layouts(const Job& job);

// Weights as an all-gather carries them.
Bytes gathered_size(const Job& job, double parameters, double quantised_share);

// What a layout repeats for every block of every micro-batch. The rest happens once a step.
struct ShardTraffic {
  bool gathers_forward = false;
  bool gathers_backward = false;
  bool reduces = false;
};

ShardTraffic shard_traffic(const Job& job, const Layout& layout);

// The ranks over which one copy of the dense state, or of the experts' state, is sharded.
int dense_shards(const Layout& layout);
int expert_shards(const Layout& layout);

// The parameters that one rank's optimizer updates.
double optimized_share(const Layout& layout, const Parameters& parameters);

struct State {
  Bytes weights;
  Bytes gradients;
  Bytes optimizer;
  Bytes host;
  Bytes buckets{};   // through which gradients are reduced
  Bytes stepping{};  // needed as well while the optimizer steps, when the activations are gone
};

// What stays allocated for the whole step on a rank that holds these parameters.
State resident_state(const Job& job, const Layout& layout, const Parameters& parameters);

// The bytes that an optimizer step reads and writes for each parameter that it updates.
Bytes optimizer_step_traffic(const Job& job);

}  // namespace meshplan
