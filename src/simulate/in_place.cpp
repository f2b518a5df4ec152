// What a block pays for its place in a layout: sharded weights, offloading, and waits for others.
#include <algorithm>

#include "meshplan/cost/data_parallel.hpp"
#include "meshplan/cost/operation_cost.hpp"
#include "meshplan/cost/overlap.hpp"
#include "meshplan/simulate/pipeline.hpp"
#include "meshplan/workload/state.hpp"

namespace meshplan {
namespace {

bool is_end(Block kind) { return kind == Block::kEmbedding || kind == Block::kHead; }

// While a pipeline fills and drains, a micro-batch has no other whose compute could hide its exchanges.
void expose_unpaired_experts(BlockCost& block, const Job& job, const Layout& layout) {
  const double unpaired = std::min(1.0, static_cast<double>(layout.pp) / micro_batches(job, layout));
  block.forward[Part::kEp] += block.hidden_ep * unpaired / 2;
  (job.forward_only ? block.forward : block.backward)[Part::kEp] += block.hidden_ep * unpaired / 2;
}

// Casts and copies of weights and gradients that every micro-batch repeats.
void add_parameter_passes(BlockCost& block, const Job& job, const Layout& layout,
                          const ShardTraffic& traffic) {
  const Runtime& runtime = job.stack.runtime;
  const StateSizes sizes = state_sizes(job);
  const double whole = block.parameters.total();
  const double own = traffic.gathers_forward ? optimized_share(layout, block.parameters) : whole;
  const bool casts = runtime.casts_weights && (traffic.gathers_forward || layout.sharding < Sharding::kZero2);

  Bytes prepare = casts ? (sizes.weight + sizes.compute_weight) * own : Bytes{};
  if (traffic.gathers_forward) prepare += runtime.gather_traffic * whole / 3;
  if (runtime.casts_weights || traffic.gathers_forward) {
    prepare += (sizes.compute_weight + element_size(job.precision)) * block.parameters.quantised *
               runtime.cast_traffic;
  }
  block.forward[Part::kMemoryBound] += pass_time(job, prepare);
  if (job.forward_only) return;

  Bytes backward = traffic.gathers_backward ? prepare : Bytes{};
  if (traffic.reduces) {
    // Each gradient is copied in for its reduction, and its shard is added to that of earlier micro-batches.
    const double earlier = 1 - 1.0 / micro_batches(job, layout);
    backward += runtime.gather_traffic * whole / 3 +
                3 * earlier * sizes.gradient * optimized_share(layout, block.parameters);
  } else if (!runtime.fused_accumulation) {
    backward += (sizes.compute_weight + 2 * sizes.gradient) * whole;
  }
  block.backward[Part::kMemoryBound] += pass_time(job, backward);
}

// FSDP gathers the next block's weights and reduces the last one's gradients while a block runs. The
// embedding has no compute to speak of, so its traffic stands for the first gather and the last reduction,
// which are exposed.
void add_shard_traffic(BlockCost& block, Block kind, const Job& job, const Layout& layout,
                       const ShardTraffic& traffic) {
  const StateSizes sizes = state_sizes(job);
  const auto exposed = [&](const TimeParts& pass, Seconds time) {
    return layout.dp_overlap ? exposed_beside(pass.total(), time, job.stack.runtime.shard_contention) : time;
  };
  const Seconds gather = traffic.gathers_forward ? gather_time(job, layout, block.parameters) : Seconds{};
  block.forward[Part::kDp] += exposed(block.forward, gather);

  Seconds backward = traffic.gathers_backward && !is_end(kind) ? gather : Seconds{};
  if (traffic.reduces) {
    backward += scatter_time(job, layout, block.parameters);
    block.reducing = sizes.reduced * block.parameters.total();
  }
  block.backward[Part::kDp] += exposed(block.backward, backward);
  if (layout.sharding == Sharding::kZero3 && traffic.gathers_forward) {
    block.gathered = sizes.compute_weight * block.parameters.total();
  }
}

// Shards that live on the host come over its link for every gather, and their gradients go back after every
// reduction.
void offload_parameters(BlockCost& block, const Job& job, const Layout& layout, const ShardTraffic& traffic) {
  const StateSizes sizes = state_sizes(job);
  const double shard = optimized_share(layout, block.parameters);
  const auto copy = [&](TimeParts& pass, Bytes each) {
    pass[Part::kOffload] += exposed_beside(pass.total(), each * shard / job.cluster.host_bandwidth,
                                           job.stack.runtime.offload_contention);
  };
  if (traffic.gathers_forward) copy(block.forward, sizes.weight);
  if (traffic.reduces)
    copy(block.backward, sizes.gradient + (traffic.gathers_backward ? sizes.weight : Bytes{}));
}

// A layer's tensors leave during the next forward pass and return during the backward pass before its own, so
// the GPU holds two layers' worth.
void offload_activations(BlockCost& block, const Job& job) {
  const Seconds copy = block.kept / job.cluster.host_bandwidth;
  const double contention = job.stack.runtime.offload_contention;
  block.forward[Part::kOffload] += exposed_beside(block.forward.total(), copy, contention);
  block.backward[Part::kOffload] += exposed_beside(block.backward.total(), copy, contention);
  block.offloaded = block.kept;
  block.workspace += 2 * block.kept;
  block.kept = {};
}

// A lead won in a backward pass carries into the next forward one, unless the host stops there for a send.
void add_host_wait(BlockCost& block, const Layout& layout) {
  const Seconds host = block.host_forward + block.host_backward;
  if (layout.pp > 1) {
    block.forward[Part::kHost] += wait_for_host(block.forward.total(), block.host_forward);
    block.backward[Part::kHost] += wait_for_host(block.backward.total(), block.host_backward);
  } else if (host > Seconds{}) {
    const Seconds wait = wait_for_host(block.forward.total() + block.backward.total(), host);
    block.forward[Part::kHost] += wait * (block.host_forward / host);
    block.backward[Part::kHost] += wait * (block.host_backward / host);
  }
}

// No pass takes quite the same time twice. Where sends block, neighbouring stages meet after every one, so
// each pays for the slower of the two and none can make up for it later.
void add_lockstep_wait(BlockCost& block, const Runtime& runtime) {
  block.forward[Part::kPp] += block.forward.total() * runtime.pp_jitter;
  block.backward[Part::kPp] += block.backward.total() * runtime.pp_jitter;
}

}  // namespace

BlockCosts costs_in_place(const Job& job, const Layout& layout, const BlockCosts& costs) {
  const ShardTraffic traffic = shard_traffic(job, layout);
  const auto place = [&](BlockCost& block, Block kind) {
    if (layout.pp > 1) block.parameters.dense += block.tied_parameters;
    expose_unpaired_experts(block, job, layout);
    add_parameter_passes(block, job, layout, traffic);
    add_shard_traffic(block, kind, job, layout, traffic);
    if (layout.offload == Offload::kOptimizer && job.stack.runtime.offloads_parameters)
      offload_parameters(block, job, layout, traffic);
    if (layout.offload == Offload::kActivations && !is_end(kind) && kind != Block::kMtp)
      offload_activations(block, job);
    add_host_wait(block, layout);
    if (layout.pp > 1) add_lockstep_wait(block, job.stack.runtime);
  };

  BlockCosts placed = costs;
  for (const Block kind : all_of<Block>()) {
    if (costs.plain[kind].forward.total() == Seconds{}) continue;
    place(placed.plain[kind], kind);
    if (layout.recompute == Recompute::kNone || is_end(kind)) {
      placed.recomputed[kind] = placed.plain[kind];
    } else {
      place(placed.recomputed[kind], kind);
    }
  }
  return placed;
}

}  // namespace meshplan
