#include "sharding.hpp"

#include <algorithm>

#include "ops/optimizers/optimizer.hpp"
#include "ops/state.hpp"

namespace meshplan::ops {
namespace {

// Megatron's gradient buckets hold this many parameters, or a million for each rank if that is more.
constexpr double kBucketParameters = 40e6;
constexpr double kBucketParametersPerRank = 1e6;

constexpr std::size_t kUsualOperations = 4;  // in one list

// A rank's dense parameters, or its experts', with the groups that they are sharded and copied over.
struct Replicated {
  double count = 0;
  Group shards;
  Group copies;

  [[nodiscard]] double shard() const { return count / shards.size; }
};

template <class Visit>
void for_dense_and_experts(const Layout& layout, const Parameters& parameters, const Visit& visit) {
  const auto over = [&](double count, const Group& all, int shards) {
    if (count > 0)
      visit(Replicated{
          count, {shards, all.stride, all.gpus}, {all.size / shards, all.stride * shards, all.gpus}});
  };
  over(parameters.dense(), dp_group(layout), dense_shards(layout));
  over(parameters.expert(), expert_dp_group(layout), expert_shards(layout));
}

void add_collective(StateOperations& list, std::string_view name, Collective op, const Group& group,
                    double count, Bytes each, bool bucketed = false) {
  if (group.size == 1) return;
  list.reserve(kUsualOperations);
  const double bucket = std::max(kBucketParameters, kBucketParametersPerRank * group.size);
  list.push_back({name, Exchange{.op = op,
                                 .group = group,
                                 .size = each * count,
                                 .part = Part::kDp,
                                 .buckets = bucketed ? std::max(1.0, count / bucket) : 1}});
}

void add_pass(StateOperations& list, std::string_view name, const StatePass& pass) {
  if (pass.copied + pass.cast == Bytes{} && pass.staged == 0) return;
  list.reserve(kUsualOperations);
  list.push_back({name, pass});
}

void add_weight_gather(StateOperations& list, const Job& job, const Layout& layout,
                       const Parameters& parameters, bool bucketed) {
  for_dense_and_experts(layout, parameters, [&](const Replicated& some) {
    const Bytes each = weight_format(job) >= WeightFormat::kFp8
                           ? gathered_weights(job, parameters) / parameters.total()
                           : gathered_size(job, 1, parameters.matrices() / parameters.total());
    add_collective(list, "gather weights", Collective::kAllGather, some.shards, some.count, each, bucketed);
  });
}

// Casts and copies that make a block's weights ready for one pass.
StatePass weight_preparation(const Job& job, const Layout& layout, const Parameters& parameters,
                             const ShardTraffic& traffic) {
  const bool casts = job.stack.runtime.casts_weights;
  const StateSizes sizes = state_sizes(job);
  StatePass pass;
  if (casts && (traffic.gathers_forward || layout.sharding < Sharding::kZero2)) {
    pass.copied = bytes_of(parameters, [&](ParameterGroup group) {
      const StateSizes own = state_sizes(job, group);
      if (traffic.gathers_forward) return (own.weight + own.compute_weight) / shards_of(layout, group);
      return own.weight > own.compute_weight && !autocasts(job, layout) ? own.weight + own.compute_weight
                                                                        : Bytes{};
    });
  }
  if (traffic.gathers_forward) pass.staged = gathered_weights(job, parameters) / sizes.compute_weight;
  if ((casts || traffic.gathers_forward) && is_quantised(job.precision))
    pass.cast = (sizes.compute_weight + element_size(job.precision)) * parameters.matrices();
  return pass;
}

// Each gradient is copied in for its reduction, and its shard is added to that of earlier micro-batches: two
// reads and a write. Without sharding the whole gradient is added, unless the GEMM has done so.
void add_accumulation(StatePass& pass, const Job& job, const Layout& layout, const Parameters& trained,
                      bool reduces) {
  const StateSizes sizes = state_sizes(job);
  const double not_the_first = 1 - 1.0 / micro_batches(job, layout);
  if (reduces) {
    pass.staged += trained.total();
    pass.copied += 3 * not_the_first * sizes.gradient * shard_of(layout, trained);
  } else if (job.stack.runtime.transformers_modules) {
    pass.copied += 3 * not_the_first *
                   bytes_of(trained, [&](ParameterGroup group) { return state_sizes(job, group).gradient; });
  } else if (!job.stack.runtime.fused_accumulation) {
    pass.copied += (sizes.compute_weight + 2 * sizes.gradient) * trained.total();
  }
}

// Shards that live on the host come over its link for every gather, and their gradients go back after every
// reduction.
void add_shard_copies(BlockStateOperations& block, const Job& job, const Layout& layout,
                      const Parameters& parameters, const ShardTraffic& traffic) {
  const StateSizes sizes = state_sizes(job);
  const auto stored = [&](ParameterGroup group) {
    return state_sizes(job, group).weight / shards_of(layout, group);
  };
  const StateOperation fetch{"fetch weights", HostCopy{bytes_of(parameters, stored)}};
  if (traffic.gathers_forward) block.forward.push_back(fetch);
  if (traffic.gathers_backward) block.backward.push_back(fetch);
  if (traffic.reduces)
    block.backward.push_back(
        {"offload gradients", HostCopy{sizes.gradient * shard_of(layout, parameters.trained())}});
}

StateOperations update_of(const Job& job, const Layout& layout, const Parameters& trained) {
  const Runtime& runtime = job.stack.runtime;
  const StateSizes sizes = state_sizes(job);
  Bytes stepped;
  trained.for_each([&](ParameterGroup group, double count) {
    stepped += optimizer_of(job).step_traffic(job, group) * (count / shards_of(layout, group));
  });

  // Standing gradient buffers are zeroed, and standing quantised weights are cast anew in both layouts.
  StatePass on_gpu;
  if (!runtime.casts_weights) {
    on_gpu.copied = state_of(job, layout, trained).gradients;
    on_gpu.cleared = trained.total();
    if (is_quantised(job.precision))
      on_gpu.cast = (sizes.compute_weight + 2 * element_size(job.precision)) * trained.matrices();
  }
  StateOperations update;
  if (offloads_optimizer(layout)) {
    if (!offloads_shards(job, layout) || !shard_traffic(job, layout).reduces) {
      update.push_back({"offload gradients, fetch weights",
                        HostCopy{(sizes.gradient + sizes.weight) * shard_of(layout, trained)}});
    }
    update.push_back({"optimizer on the host", HostUpdate{stepped}});
  } else {
    on_gpu.updated = stepped;
  }
  update.push_back({"optimizer", on_gpu});
  if (const auto add = optimizer_of(job).add_operations) add(update, job, layout, trained);
  return update;
}

}  // namespace

void add_gather(StateOperations& list, const Job& job, const Layout& layout, const Parameters& parameters) {
  add_weight_gather(list, job, layout, parameters, false);
}

void add_reduction(StateOperations& list, const Job& job, const Layout& layout,
                   const Parameters& parameters) {
  const Runtime& runtime = job.stack.runtime;
  const Bytes each = state_sizes(job).reduced;
  const bool all_reduces = layout.sharding == Sharding::kZero2 && runtime.zero2_all_reduces;
  for_dense_and_experts(layout, parameters.trained(), [&](const Replicated& some) {
    add_collective(list, "reduce gradients",
                   all_reduces ? Collective::kAllReduce : Collective::kReduceScatter, some.shards, some.count,
                   each);
    if (runtime.reduces_replicas_each_pass)
      add_collective(list, "sum the replicas' gradients", Collective::kAllReduce, some.copies, some.shard(),
                     each);
  });
}

BlockStateOperations block_state_operations(const Job& job, const Layout& layout,
                                            const Parameters& parameters, bool stays_gathered,
                                            Bytes offloaded) {
  const ShardTraffic traffic = shard_traffic(job, layout);
  const StatePass preparation = weight_preparation(job, layout, parameters, traffic);
  BlockStateOperations block;
  add_pass(block.forward, "cast and copy weights", preparation);
  if (traffic.gathers_forward) add_gather(block.forward, job, layout, parameters);
  if (!job.forward_only) {
    StatePass pass = traffic.gathers_backward ? preparation : StatePass{};
    add_accumulation(pass, job, layout, parameters.trained(), traffic.reduces);
    add_pass(block.backward, "copy and accumulate gradients", pass);
    if (traffic.gathers_backward && !stays_gathered) add_gather(block.backward, job, layout, parameters);
    if (traffic.reduces) add_reduction(block.backward, job, layout, parameters);
  }
  if (offloads_shards(job, layout)) add_shard_copies(block, job, layout, parameters, traffic);
  if (offloaded > Bytes{}) {
    block.forward.push_back({"offload activations", HostCopy{offloaded}});
    block.backward.push_back({"fetch activations", HostCopy{offloaded}});
  }
  return block;
}

StepOperations step_operations(const Job& job, const Layout& layout, const Parameters& parameters) {
  const Parameters trained = parameters.trained();
  if (job.forward_only || trained.total() == 0) return {};
  const Runtime& runtime = job.stack.runtime;
  const ShardTraffic traffic = shard_traffic(job, layout);
  const Bytes each = state_sizes(job).reduced;
  const bool all_reduces = layout.sharding == Sharding::kZero1 && runtime.zero1_all_reduces;

  StepOperations step{.update = update_of(job, layout, trained)};
  for_dense_and_experts(layout, trained, [&](const Replicated& some) {
    if (!traffic.reduces) {
      add_collective(step.reduction, "reduce gradients",
                     all_reduces ? Collective::kAllReduce : Collective::kReduceScatter, some.shards,
                     some.count, each, layout.dp_overlap);
    }
    if (!traffic.reduces || !runtime.reduces_replicas_each_pass) {
      add_collective(step.reduction, "sum the replicas' gradients", Collective::kAllReduce, some.copies,
                     some.shard(), each, layout.dp_overlap);
    }
  });
  if (!traffic.gathers_forward) add_weight_gather(step.gathering, job, layout, trained, layout.dp_overlap);
  return step;
}

}  // namespace meshplan::ops
