#include "meshplan/cost/data_parallel.hpp"

#include <algorithm>
#include <cmath>

#include "meshplan/cost/operation_cost.hpp"
#include "meshplan/cost/overlap.hpp"
#include "meshplan/workload/state.hpp"

namespace meshplan {
namespace {

// Megatron's gradient buckets hold this many parameters, or a million for each rank if that is more.
constexpr double kBucketParameters = 40e6;
constexpr double kBucketParametersPerRank = 1e6;

// The dense parameters of a rank, or its experts'.
struct Family {
  double parameters = 0;
  Group shards;
  Group copies;
};

Family family_of(double parameters, const Group& all, int shards) {
  return {parameters, {shards, all.stride, all.gpus}, {all.size / shards, all.stride * shards, all.gpus}};
}

template <class Time>
Seconds over_families(const Layout& layout, const Parameters& parameters, const Time& time) {
  Seconds total = time(family_of(parameters.dense, dp_group(layout), dense_shards(layout)));
  if (parameters.expert > 0)
    total += time(family_of(parameters.expert, expert_dp_group(layout), expert_shards(layout)));
  return total;
}

Bytes gathered_each(const Job& job, const Parameters& parameters) {
  return parameters.total() > 0 ? gathered_size(job, 1, parameters.quantised / parameters.total()) : Bytes{};
}

Seconds bucketed(const Job& job, const Layout& layout, const Group& group, Collective op, double parameters,
                 Bytes each) {
  const double bucket = std::max(kBucketParameters, kBucketParametersPerRank * group.size);
  const double buckets = layout.dp_overlap ? std::max(1.0, parameters / bucket) : 1;
  return traffic_time(job, group, op, each * parameters / buckets) * buckets;
}

Seconds reduce_once_a_step(const Job& job, const Layout& layout, const Parameters& parameters) {
  const Bytes each = state_sizes(job).reduced;
  const bool scattered_already = shard_traffic(job, layout).reduces;
  if (scattered_already && job.stack.runtime.reduces_replicas_each_pass) return {};
  const bool all_reduces = layout.sharding == Sharding::kZero1 && job.stack.runtime.zero1_all_reduces;
  const Collective within = all_reduces ? Collective::kAllReduce : Collective::kReduceScatter;
  return over_families(layout, parameters, [&](const Family& family) {
    const double shard = family.parameters / family.shards.size;
    return (scattered_already ? Seconds{}
                              : bucketed(job, layout, family.shards, within, family.parameters, each)) +
           bucketed(job, layout, family.copies, Collective::kAllReduce, shard, each);
  });
}

Seconds gather_once_a_step(const Job& job, const Layout& layout, const Parameters& parameters) {
  if (shard_traffic(job, layout).gathers_forward) return {};
  const Bytes each = gathered_each(job, parameters);
  return over_families(layout, parameters, [&](const Family& family) {
    return bucketed(job, layout, family.shards, Collective::kAllGather, family.parameters, each);
  });
}

// The first block's share has no compute beside it, whatever the window.
Seconds exposed_once_a_step(const Job& job, const Layout& layout, const RankLoad& load, Seconds traffic,
                            Seconds window) {
  if (traffic == Seconds{} || !layout.dp_overlap) return traffic;
  const Seconds alone = traffic * std::min(1.0, load.first_block / load.parameters.total());
  return alone + exposed_beside(window, traffic - alone, job.stack.runtime.dp_contention);
}

void add_optimizer(TimeParts& update, const Job& job, const Layout& layout, const Parameters& parameters) {
  const Runtime& runtime = job.stack.runtime;
  const Cluster& cluster = job.cluster;
  const StateSizes sizes = state_sizes(job);
  const double shard = optimized_share(layout, parameters);
  const Bytes stepped = optimizer_step_traffic(job) * shard * runtime.optimizer_traffic;

  // Standing gradient buffers are zeroed, and standing quantised weights are cast anew.
  Bytes on_gpu;
  if (!runtime.casts_weights) {
    on_gpu = resident_state(job, layout, parameters).gradients +
             (sizes.compute_weight + 2 * element_size(job.precision)) * parameters.quantised *
                 runtime.cast_traffic;
  }
  if (layout.offload == Offload::kOptimizer) {
    if (!runtime.offloads_parameters || !shard_traffic(job, layout).reduces)
      update[Part::kOffload] = (sizes.gradient + sizes.weight) * shard / cluster.host_bandwidth;
    update[Part::kOptimizer] = stepped * std::min(job.gpus, cluster.gpus_per_node) /
                               (cluster.host_memory_bandwidth * runtime.host_optimizer_efficiency);
  } else {
    on_gpu += stepped;
  }
  update[Part::kOptimizer] += pass_time(job, on_gpu);
}

}  // namespace

Seconds gather_time(const Job& job, const Layout& layout, const Parameters& parameters) {
  const Bytes each = gathered_each(job, parameters);
  return over_families(layout, parameters, [&](const Family& family) {
    return traffic_time(job, family.shards, Collective::kAllGather, each * family.parameters);
  });
}

Seconds scatter_time(const Job& job, const Layout& layout, const Parameters& parameters) {
  const Bytes each = state_sizes(job).reduced;
  const Runtime& runtime = job.stack.runtime;
  const bool all_reduces = layout.sharding == Sharding::kZero2 && runtime.zero2_all_reduces;
  return over_families(layout, parameters, [&](const Family& family) {
    const Bytes whole = each * family.parameters;
    const Bytes between_copies = runtime.reduces_replicas_each_pass ? whole / family.shards.size : Bytes{};
    return traffic_time(job, family.shards, all_reduces ? Collective::kAllReduce : Collective::kReduceScatter,
                        whole) +
           traffic_time(job, family.copies, Collective::kAllReduce, between_copies);
  });
}

StepWork step_work(const Job& job, const Layout& layout, const RankLoad& load) {
  StepWork work;
  work.update[Part::kHost] = job.stack.runtime.step_overhead;
  if (job.forward_only || load.parameters.total() == 0) return work;

  const Parameters& parameters = load.parameters;
  work.flush = exposed_once_a_step(job, layout, load, reduce_once_a_step(job, layout, parameters),
                                   load.backward_window);
  work.update[Part::kDp] = exposed_once_a_step(job, layout, load, gather_once_a_step(job, layout, parameters),
                                               load.forward_window);
  add_optimizer(work.update, job, layout, parameters);
  return work;
}

}  // namespace meshplan
