#include "bounds.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <utility>

#include "cost/step_cost.hpp"
#include "meshplan/simulate/play.hpp"

namespace meshplan {
namespace {

// The first rank's update, and its flush if it is the last rank to end, with endless compute to hide their
// traffic: the least over the splits.
Seconds least_after_last_task(SpaceCache& cache, const Layout& layout,
                              const std::vector<ScheduleCounts>& schedules,
                              const cost::LoadedBlocks& loaded) {
  const ops::BlockCounts* owned = nullptr;
  const cost::StepCost* step = nullptr;
  Seconds least{kNever};
  for (const ScheduleCounts& schedule : schedules) {
    const bool ends_last = ends_upstream(
        {.schedule = schedule.pipelining.schedule, .forward_only = cache.space().job().forward_only});
    for (const SplitCounts& split : schedule.splits) {
      if (owned == nullptr || *owned != split.holders().front()->owns) {
        ops::Parameters parameters;
        for (std::size_t block = 0; block < loaded.plain.size(); ++block)
          parameters.add(loaded.plain[block].parameters, split.holders().front()->owns[block]);
        step = &cache.least_step_cost(layout, parameters,
                                      loaded.plain[ops::BlockRow::kEmbedding].parameters.total());
        owned = &split.holders().front()->owns;
      }
      least = std::min(least, step->update.total() + (ends_last ? step->flush : Seconds{}));
    }
  }
  return least;
}

}  // namespace

Seconds work_floor(const Job& job, const Layout& layout, Seconds all_blocks) {
  return all_blocks * micro_batches(job, layout) / layout.pp * kRoundingRoom;
}

Seconds path_floor(const std::vector<ScheduleCounts>& schedules, const BlockSummary& summary) {
  Seconds shortest{kNever};
  for (const ScheduleCounts& schedule : schedules) {
    for (const SplitCounts& split : schedule.splits)
      shortest = std::min(shortest, split.longest_path->length(summary.times));
  }
  return shortest * kRoundingRoom;
}

Seconds schedule_floor(const Pipeline& pipeline, Span span) {
  const PipelineShape shape = shape_of(pipeline);
  const bool mirrored = distinct_ranks(shape) < shape.pp;
  const auto time = [&](int chunk) {
    return pipeline.chunks[chunk].forward + pipeline.chunks[chunk].backward;
  };

  const auto flush = [&](int rank) { return span == Span::kStep ? pipeline.ranks[rank].flush : Seconds{}; };

  Seconds flushed;
  Seconds way_down;
  Seconds way_up = flush(0);
  for (int rank = 0; rank < distinct_ranks(shape); ++rank) {
    Seconds each = mirrored ? time(shape.pp - 1 - rank) : Seconds{};
    for (int chunk = rank; chunk < shape.chunks(); chunk += shape.pp) each += time(chunk);
    const Seconds after = std::max(flush(rank), ends_upstream(shape) ? way_up : Seconds{});
    flushed = std::max(flushed, way_down + each * micro_batches_per_chunk(shape) + after);
    if (!is_staggered(shape)) way_down += pipeline.chunks[rank].forward + pipeline.chunks[rank].send;
    way_up += pipeline.chunks[rank].backward + pipeline.chunks[rank].send;
  }
  if (span == Span::kStep) flushed += std::ranges::max(pipeline.ranks, {}, &Rank::update).update;
  return flushed * kRoundingRoom;
}

bool state_may_fit(const SpaceCache& cache, const Goal& goal, const std::vector<MemorySaving>& savings) {
  const Job& job = cache.space().job();
  const auto fits = [&](const Layout& layout) {
    const State state = cost::standing_state(job, layout, cache.parameters());
    const Bytes on_gpus =
        state.weights + state.optimizer + (job.stack.runtime.casts_weights ? Bytes{} : state.gradients);
    return on_gpus / job.gpus * kRoundingRoom <= goal.most_memory &&
           (layout.offload == Offload::kNone ||
            cost::on_one_host(job, state.host / job.gpus) * kRoundingRoom <= job.cluster.host_memory);
  };
  return std::ranges::any_of(savings, [&](MemorySaving saving) {
    return std::ranges::any_of(all_of<Sharding>(), [&](Sharding sharding) {
      return fits({.sharding = sharding, .offload = saving.offload}) ||
             fits({.pp = 2, .sharding = sharding, .offload = saving.offload});
    });
  });
}

ShardingFloors::ShardingFloors(SpaceCache& cache, const Goal& goal, const Layout& sharded,
                               const BlockSummary& summary)
    : job_(&cache.space().job()),
      goal_(&goal),
      sharded_(&sharded),
      row_(&cache.row()),
      summary_(&summary),
      rounds_(static_cast<double>(micro_batches(*job_, sharded)) / sharded.pp),
      need_(*job_, sharded) {
  const Job& job = *job_;
  const ops::BlockRow& row = *row_;
  time_floors_.values.fill({summary.times, summary.all_blocks, {}});

  TimeFloor& offloading = time_floors_[Offload::kActivations];
  for (std::size_t block = 1; row.is_layer(block); ++block) {
    Seconds& time = offloading.times.whole[block];
    time = std::max(time, cost::least_time_offloading(job, summary.under[Recompute::kNone].kept[block] *
                                                               cost::offloaded_share(job, sharded)));
  }
  offloading.all_blocks = total_of(row.all(), offloading.times.whole);

  for (const auto& [group, rate] : cache.state_rates(sharded)) {
    for (std::size_t block = 0; block < row.size(); ++block)
      state_of_block_[block].add(rate, summary.parameters[block].of(group));
  }
}

void ShardingFloors::add_overheads(SpaceCache& cache, const std::vector<ScheduleCounts>& schedules,
                                   const std::vector<MemorySaving>& savings, OverheadCache& costs) {
  for (const Offload offload : all_of<Offload>()) {
    if (std::ranges::find(savings, offload, &MemorySaving::offload) == savings.end()) continue;
    const Layout layout = with(*sharded_, MemorySaving{offload});
    const cost::LoadedBlocks& loaded = costs.of(layout);
    TimeFloor& least = time_floors_[offload];
    for (std::size_t block = 0; block < row_->size(); ++block) {
      least.times.whole[block] = loaded.plain[block].time();
      least.times.forward[block] = loaded.plain[block].forward.total();
    }
    least.all_blocks = total_of(row_->all(), least.times.whole);
    least.after_last_task = least_after_last_task(cache, layout, schedules, loaded);
  }
}

ShardingFloors::Loads ShardingFloors::loads_of(const SplitCounts& split) const {
  Loads loads;
  for (std::size_t i = 0; i < split.holders().size(); ++i) {
    for (std::size_t block = 0; block < row_->size(); ++block)
      loads[i].state.add(state_of_block_[block], split.holders()[i]->owns[block]);
  }
  return loads;
}

bool ShardingFloors::overflows_host(const Holder& holder, const HeldState& held, MemorySaving saving) const {
  if (saving.offload == Offload::kNone) return false;
  Bytes each = held.on_host;
  if (saving.offload == Offload::kActivations) {
    each = total_of(holder.keeps.recomputed.back(), summary_->under[saving.recompute].kept) *
           cost::offloaded_share(*job_, *sharded_);
  }
  return cost::on_one_host(*job_, each) * kRoundingRoom > job_->cluster.host_memory;
}

// Those of its warm-up, and the workspace of the block that ends it, with so many layers of each chunk
// recomputed. They never grow with that number.
Bytes ShardingFloors::activations(const Holder& holder, Recompute kind, int layers) const {
  const BlockSummary::Recomputed& plain = summary_->under[Recompute::kNone];
  const BlockSummary::Recomputed& under = summary_->under[kind];
  const bool runs_beside_another = sharded_->ep_overlap && sharded_->pp > 1;
  Bytes held;
  for (std::size_t block = 0; block < row_->size(); ++block) {
    int all = holder.keeps.all[block];
    int recomputed = row_->is_layer(block) ? holder.keeps.recomputed[layers][block] : all;
    if (runs_beside_another) {
      all += holder.running.all[block];
      recomputed += holder.running.recomputed[layers][block];
    }
    held += plain.kept[block] * all - under.freed[block] * recomputed;
  }
  if (holder.last_block)
    held += (layers < holder.running_layers ? plain : under).workspace[*holder.last_block];
  return held;
}

Bytes ShardingFloors::needed(const HeldState& held, Offload offload, Bytes activations) const {
  Bytes allocated = held.after_offload + activations;
  if (offload == Offload::kNone) allocated = held.on_gpu + activations;
  if (offload == Offload::kActivations) allocated = held.on_gpu;
  if (offload == Offload::kParameters && sharded_->sharding == Sharding::kZero3) allocated = activations;
  return need_.needed(allocated * kRoundingRoom);
}

// Memory: that of the fullest holder, with every layer recomputed. Time: the longer of the mean rank's path,
// with the fewest layers recomputed that every holder has room for, and the longest one; and then the
// slowest update.
Floor ShardingFloors::floor(const SplitCounts& split, Loads& loads, MemorySaving saving) const {
  const int most = saving.recompute == Recompute::kNone ? 0 : split.facts->largest_chunk;
  Bytes leanest;
  for (std::size_t i = 0; i < split.holders().size(); ++i) {
    std::optional<Bytes>& fewest = loads[i].leanest_activations[saving.recompute];
    if (!fewest) fewest = activations(*split.holders()[i], saving.recompute, most);
    leanest = std::max(leanest, needed(loads[i].state, saving.offload, *fewest));
    if (leanest > goal_->most_memory || overflows_host(*split.holders()[i], loads[i].state, saving))
      return {};
  }
  if (goal_->objective == Objective::kMemory) return {leanest.value()};

  int layers = std::min(1, most);
  for (std::size_t i = 0; i < split.holders().size(); ++i) {
    const auto overflows = [&](int n) {
      return needed(loads[i].state, saving.offload, activations(*split.holders()[i], saving.recompute, n)) >
             goal_->most_memory;
    };
    if (layers < most && overflows(layers))
      layers = *std::ranges::partition_point(std::views::iota(layers + 1, most + 1), overflows);
  }
  const TimeFloor& least = time_floor(saving);
  const Seconds recomputing =
      total_of(split.facts->layers.recomputed[layers], summary_->under[saving.recompute].added);
  Seconds slower_update;
  if (saving.offload == Offload::kOptimizer || saving.offload == Offload::kParameters) {
    for (const Load& load : loads)
      slower_update = std::max(slower_update, load.state.update_on_host - least.after_last_task);
  }
  return {score(split, least, std::max(least.all_blocks, summary_->all_blocks + recomputing)) +
              slower_update.value() * kRoundingRoom,
          layers};
}

double ShardingFloors::score(const SplitCounts& split, MemorySaving saving, const cost::LoadedBlocks& blocks,
                             int recompute_layers) const {
  TimeFloor least{.after_last_task = time_floor(saving).after_last_task};
  for (std::size_t block = 0; block < row_->size(); ++block) {
    const Seconds plain = blocks.plain[block].time();
    const Seconds again = blocks.recomputed[block].time();
    const int all = row_->all()[block];
    const int recomputed = split.facts->layers.recomputed[recompute_layers][block];
    const Seconds either = std::min(plain, again);
    least.times.whole[block] = recomputed == all ? again : either;
    least.times.forward[block] =
        std::min(blocks.plain[block].forward.total(), blocks.recomputed[block].forward.total());
    least.all_blocks += again * recomputed + either * (all - recomputed);
  }
  return score(split, least, least.all_blocks);
}

// A recomputed layer has less to offload, and so may be quicker than a plain one.
const ShardingFloors::TimeFloor& ShardingFloors::time_floor(MemorySaving saving) const {
  const bool offloads_less = saving.offload == Offload::kActivations && saving.recompute != Recompute::kNone;
  return time_floors_[offloads_less ? Offload::kNone : saving.offload];
}

double ShardingFloors::score(const SplitCounts& split, const TimeFloor& least, Seconds all_blocks) const {
  const Seconds mean_rank = all_blocks * rounds_ + split.facts->mean_ways.length(least.times);
  return (std::max(mean_rank, split.longest_path->length(least.times)) + least.after_last_task).value() *
         kRoundingRoom;
}

double ShardingFloors::lowest(std::span<const ScheduleCounts> schedules,
                              const std::vector<MemorySaving>& all_savings, double cutoff) const {
  const bool timed = goal_->objective == Objective::kTime;
  // Some rank holds at least the mean state, and that is often enough to rule a saving out.
  HeldState mean;
  for (std::size_t block = 0; block < row_->size(); ++block)
    mean.add(state_of_block_[block], static_cast<double>(row_->all()[block]) / sharded_->pp);
  std::array<MemorySaving, kMostSavings> room;
  const auto has_room = [&](MemorySaving saving) {
    return needed(mean, saving.offload, {}) <= goal_->most_memory;
  };
  const std::span savings(room.begin(), std::ranges::copy_if(all_savings, room.begin(), has_room).out);
  if (savings.empty()) return kNever;

  double lowest = kNever;
  for (const ScheduleCounts& schedule : schedules) {
    for (const SplitCounts& split : schedule.splits) {
      const double path = timed ? split.longest_path->length(summary_->times).value() * kRoundingRoom : 0;
      if (path > cutoff) lowest = std::min(lowest, path);
      if (path >= lowest) continue;
      Loads loads = loads_of(split);
      const TimeFloor* least = nullptr;
      double plain = 0;  // under `least`, with nothing recomputed
      for (const MemorySaving saving : savings) {
        if (timed && least != &time_floor(saving)) {
          least = &time_floor(saving);
          plain = score(split, *least, least->all_blocks);
          if (plain > cutoff) lowest = std::min(lowest, plain);
        }
        if (plain < lowest) lowest = std::min(lowest, floor(split, loads, saving).score);
      }
    }
  }
  return lowest;
}

}  // namespace meshplan
