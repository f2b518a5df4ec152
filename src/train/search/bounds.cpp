#include "bounds.hpp"

#include <algorithm>
#include <cmath>
#include <optional>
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
      if (owned == nullptr || *owned != split.first_rank_owns) {
        ops::Parameters parameters;
        for (std::size_t block = 0; block < loaded.plain.size(); ++block)
          parameters.add(loaded.plain[block].parameters, split.first_rank_owns[block]);
        step = &cache.least_step_cost(layout, parameters,
                                      loaded.plain[ops::BlockRow::kEmbedding].parameters.total());
        owned = &split.first_rank_owns;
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
      shortest = std::min(shortest, split.longest_path.length(summary.times));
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

  for (const auto& [group, rate] : cache.state_rates(sharded, summary.whole_model)) {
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

HeldState ShardingFloors::first_rank_state(const SplitCounts& split) const {
  HeldState held;
  for (std::size_t block = 0; block < row_->size(); ++block)
    held.add(state_of_block_[block], split.first_rank_owns[block]);
  return held;
}

bool ShardingFloors::overflows_host(const SplitCounts& split, const HeldState& held,
                                    MemorySaving saving) const {
  if (saving.offload == Offload::kNone) return false;
  Bytes each = held.on_host;
  if (saving.offload == Offload::kActivations) {
    each = {};
    for (std::size_t block = 1; row_->is_layer(block); ++block)
      each += summary_->under[saving.recompute].kept[block] * split.first_rank_keeps[block];
    each *= cost::offloaded_share(*job_, *sharded_);
  }
  return cost::on_one_host(*job_, each) * kRoundingRoom > job_->cluster.host_memory;
}

// When its warm-up ends, the first rank holds the activations of `first_rank_passes` passes. Recomputing one
// more layer of each chunk frees at most `most_freed` in each of them, so fewer layers than this cannot fit.
int ShardingFloors::fewest_recomputed(const SplitCounts& split, Bytes state, MemorySaving saving) const {
  const BlockSummary::Recomputed& under = summary_->under[saving.recompute];
  ops::PerBlock<Bytes> kept = summary_->under[Recompute::kNone].kept;
  for (std::size_t block = row_->head(); !row_->is_layer(block); --block) kept[block] = under.kept[block];
  const Bytes excess = needed(state + total_of(split.first_rank_keeps, kept)) - goal_->most_memory;
  const double layers =
      excess > Bytes{} ? std::ceil(excess / need_.reserved(under.most_freed * split.first_rank_passes)) : 1;
  return static_cast<int>(std::min<double>(layers, split.largest_chunk));
}

// Memory: the first rank's state and its warm-up's activations, with every layer recomputed. Time: the longer
// of the mean rank's path and the longest one, and then the first rank's update.
Floor ShardingFloors::floor(const SplitCounts& split, const HeldState& held, MemorySaving saving) const {
  Bytes state = saving.offload == Offload::kOptimizer ? held.after_offload : held.on_gpu;
  if (saving.offload == Offload::kParameters) state = {};
  const bool keeps = saving.offload != Offload::kActivations;
  const BlockSummary::Recomputed& under = summary_->under[saving.recompute];
  const Bytes leanest = needed(state + (keeps ? total_of(split.first_rank_keeps, under.kept) : Bytes{}));
  if (leanest > goal_->most_memory || overflows_host(split, held, saving)) return {};
  if (goal_->objective == Objective::kMemory) return {leanest.value()};

  Floor floor;
  const TimeFloor& least = time_floor(saving);
  Seconds all_blocks = least.all_blocks;
  if (saving.recompute != Recompute::kNone) {
    floor.recompute_layers =
        keeps ? fewest_recomputed(split, state, saving) : std::min(1, split.largest_chunk);
    all_blocks = std::max(
        all_blocks, summary_->all_blocks + under.least_added * split.recomputed[floor.recompute_layers]);
  }
  floor.score = score(split, least, all_blocks);
  return floor;
}

// A recomputed layer has less to offload, and so may be quicker than a plain one.
const ShardingFloors::TimeFloor& ShardingFloors::time_floor(MemorySaving saving) const {
  const bool offloads_less = saving.offload == Offload::kActivations && saving.recompute != Recompute::kNone;
  return time_floors_[offloads_less ? Offload::kNone : saving.offload];
}

double ShardingFloors::score(const SplitCounts& split, const TimeFloor& least, Seconds all_blocks) const {
  const Seconds mean_rank = all_blocks * rounds_ + split.mean_ways.length(least.times);
  return (std::max(mean_rank, split.longest_path.length(least.times)) + least.after_last_task).value() *
         kRoundingRoom;
}

double ShardingFloors::lowest(std::span<const ScheduleCounts> schedules,
                              const std::vector<MemorySaving>& savings, double cutoff) const {
  const bool timed = goal_->objective == Objective::kTime;
  double lowest = kNever;
  for (const ScheduleCounts& schedule : schedules) {
    for (const SplitCounts& split : schedule.splits) {
      const double path = timed ? split.longest_path.length(summary_->times).value() * kRoundingRoom : 0;
      if (path > cutoff) lowest = std::min(lowest, path);
      if (path >= lowest) continue;
      const HeldState held = first_rank_state(split);
      const TimeFloor* least = nullptr;
      double plain = 0;  // under `least`, with nothing recomputed
      for (const MemorySaving saving : savings) {
        if (timed && least != &time_floor(saving)) {
          least = &time_floor(saving);
          plain = score(split, *least, least->all_blocks);
          if (plain > cutoff) lowest = std::min(lowest, plain);
        }
        if (plain < lowest) lowest = std::min(lowest, floor(split, held, saving).score);
      }
    }
  }
  return lowest;
}

}  // namespace meshplan
