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

ShardingFloors::ShardingFloors(const Job& job, const Goal& goal, const Layout& sharded,
                               const ops::BlockRow& row, const BlockSummary& summary)
    : job_(&job),
      goal_(&goal),
      sharded_(&sharded),
      offloading_(with(sharded, MemorySaving{Offload::kOptimizer})),
      row_(&row),
      summary_(&summary),
      rounds_(static_cast<double>(micro_batches(job, sharded)) / sharded.pp),
      need_(job, sharded) {
  time_floors_.values.fill({summary.times, summary.all_blocks, {}});

  TimeFloor& offloading = time_floors_[Offload::kActivations];
  for (std::size_t block = 1; row.is_layer(block); ++block) {
    Seconds& time = offloading.times.whole[block];
    time = std::max(time, cost::least_time_offloading(job, summary.under[Recompute::kNone].kept[block] *
                                                               cost::offloaded_share(job, sharded)));
  }
  offloading.all_blocks = total_of(row.all(), offloading.times.whole);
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

ops::Parameters ShardingFloors::parameters_of(const ops::BlockCounts& counts) const {
  ops::Parameters total;
  for (std::size_t block = 0; block < row_->size(); ++block)
    total.add(summary_->parameters[block], counts[block]);
  return total;
}

ShardingFloors::FirstRankState ShardingFloors::first_rank_state(const SplitCounts& split) const {
  const ops::Parameters parameters = parameters_of(split.first_rank_owns);
  const auto on_gpu = [&](const State& state) {
    return state.weights + state.optimizer +
           (ops::gradients_grow(*job_, *sharded_) ? Bytes{} : state.gradients);
  };
  const State offloaded = cost::standing_state(*job_, offloading_, parameters);
  return {on_gpu(cost::standing_state(*job_, *sharded_, parameters)), on_gpu(offloaded), offloaded.host};
}

bool ShardingFloors::overflows_host(const SplitCounts& split, const FirstRankState& held,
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
Floor ShardingFloors::floor(const SplitCounts& split, const FirstRankState& held, MemorySaving saving) const {
  Bytes state = saving.offload == Offload::kOptimizer ? held.after_offload : held.on_gpu;
  if (saving.offload == Offload::kParameters) state = {};
  const bool keeps = saving.offload != Offload::kActivations;
  const BlockSummary::Recomputed& under = summary_->under[saving.recompute];
  const Bytes leanest = needed(state + (keeps ? total_of(split.first_rank_keeps, under.kept) : Bytes{}));
  if (leanest > goal_->most_memory || overflows_host(split, held, saving)) return {};
  if (goal_->objective == Objective::kMemory) return {leanest.value()};

  Floor floor;
  // A recomputed layer has less to offload, and so may be quicker than a plain one.
  const TimeFloor& least =
      time_floors_[keeps || saving.recompute == Recompute::kNone ? saving.offload : Offload::kNone];
  Seconds all_blocks = least.all_blocks;
  if (saving.recompute != Recompute::kNone) {
    floor.recompute_layers =
        keeps ? fewest_recomputed(split, state, saving) : std::min(1, split.largest_chunk);
    all_blocks = std::max(
        all_blocks, summary_->all_blocks + under.least_added * split.recomputed[floor.recompute_layers]);
  }
  const Seconds mean_rank = all_blocks * rounds_ + split.mean_ways.length(least.times);
  floor.score =
      (std::max(mean_rank, split.longest_path.length(least.times)) + least.after_last_task).value() *
      kRoundingRoom;
  return floor;
}

double ShardingFloors::lowest(std::span<const ScheduleCounts> schedules,
                              const std::vector<MemorySaving>& savings, double cutoff) const {
  double lowest = kNever;
  const ops::BlockCounts* owned = nullptr;
  FirstRankState held;
  for (const ScheduleCounts& schedule : schedules) {
    for (const SplitCounts& split : schedule.splits) {
      if (goal_->objective == Objective::kTime) {
        const double path = split.longest_path.length(summary_->times).value() * kRoundingRoom;
        if (path > cutoff) lowest = std::min(lowest, path);
        if (path >= lowest) continue;
      }
      if (owned == nullptr || *owned != split.first_rank_owns) held = first_rank_state(split);
      owned = &split.first_rank_owns;
      // Where an offload may fit alone, recomputing as well has no lower floor on its time.
      std::optional<Offload> enough;
      for (const MemorySaving saving : savings) {
        if (saving.offload == enough) continue;
        const double score = floor(split, held, saving).score;
        lowest = std::min(lowest, score);
        const bool alone = saving.recompute == Recompute::kNone && saving.offload != Offload::kActivations;
        if (alone && score != kNever && goal_->objective == Objective::kTime) enough = saving.offload;
      }
    }
  }
  return lowest;
}

}  // namespace meshplan
