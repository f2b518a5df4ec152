// The training state of each group of parameters: its formats, and how much of it a rank holds.
#pragma once

#include "meshplan/workload/state.hpp"
#include "parameters.hpp"

namespace meshplan::ops {

StateSizes state_sizes(const Job& job, ParameterGroup group);

// The job's own, or else its stack's.
WeightFormat weight_format(const Job& job);

// Whether a stored matrix must be expanded to 16 bits before every GEMM.
inline bool dequantises(const Job& job) {
  const WeightFormat format = weight_format(job);
  return format > WeightFormat::kFp8 || (format == WeightFormat::kFp8 && !is_quantised(job.precision));
}

// Whether FP32 weights meet 16-bit GEMMs inside the model, where autocast casts them. FSDP and DeepSpeed hand
// the model 16-bit weights instead. This is all that a block's operations read of the sharding, and it only
// adds to them.
inline bool autocasts(const Job& job, const Layout& layout) {
  const Runtime& runtime = job.stack.runtime;
  return runtime.transformers_modules && runtime.casts_weights && layout.sharding < Sharding::kZero2 &&
         element_size(unquantised(job.precision)) < element_size(Precision::kFp32);
}

// What waits in host memory: the optimizer's state, and with it the shards of the weights and gradients.
inline bool offloads_optimizer(const Layout& layout) {
  return layout.offload == Offload::kOptimizer || layout.offload == Offload::kParameters;
}
inline bool offloads_shards(const Job& job, const Layout& layout) {
  return (layout.offload == Offload::kParameters && layout.sharding == Sharding::kZero3) ||
         (layout.offload == Offload::kOptimizer && job.stack.runtime.offloads_parameters);
}

// The sum of `each(group)` bytes over every parameter.
template <class Each>
Bytes bytes_of(const Parameters& parameters, const Each& each) {
  Bytes sum;
  parameters.for_each([&](ParameterGroup group, double count) { sum += each(group) * count; });
  return sum;
}

// A block's weights while it runs under ZeRO 3.
inline Bytes gathered_weights(const Job& job, const Parameters& parameters) {
  return bytes_of(parameters, [&](ParameterGroup group) { return state_sizes(job, group).compute_weight; });
}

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
