#include "bounds.hpp"

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "meshplan/cost/data_parallel.hpp"
#include "meshplan/simulate/play.hpp"
#include "meshplan/workload/state.hpp"

namespace meshplan {
namespace {

// The first rank's update, and its flush if it is the last rank to end, with endless compute to hide their
// traffic: the least over the splits.
Seconds least_after_last_task(const Job& job, const Layout& layout, const std::vector<Outline>& outlines,
                              const BlockCosts& placed) {
  std::vector<std::pair<BlockCounts, StepWork>> known;
  Seconds least{kNever};
  for (const Outline& outline : outlines) {
    const bool ends_last =
        ends_upstream({.schedule = outline.pipelining.schedule, .forward_only = job.forward_only});
    for (const Sketch& sketch : outline.sketches) {
      auto same = std::ranges::find(known, sketch.first_rank_owns, &std::pair<BlockCounts, StepWork>::first);
      if (same == known.end()) {
        RankLoad load{.first_block = placed.plain[Block::kEmbedding].parameters.total(),
                      .forward_window = Seconds(kNever),
                      .backward_window = Seconds(kNever)};
        for (const Block block : all_of<Block>())
          load.parameters.add(placed.plain[block].parameters, sketch.first_rank_owns[block]);
        same = known.emplace(same, sketch.first_rank_owns, step_work(job, layout, load));
      }
      least = std::min(least, same->second.update.total() + (ends_last ? same->second.flush : Seconds{}));
    }
  }
  return least;
}

}  // namespace

Seconds work_floor(const Job& job, const Layout& layout, Seconds all_blocks) {
  return all_blocks * micro_batches(job, layout) / layout.pp * kRoundingRoom;
}

Seconds path_floor(const std::vector<Outline>& outlines, const BlockFigures& figures) {
  Seconds shortest{kNever};
  for (const Outline& outline : outlines) {
    for (const Sketch& sketch : outline.sketches)
      shortest = std::min(shortest, sketch.longest_path.length(figures.times));
  }
  return shortest * kRoundingRoom;
}

Seconds schedule_floor(const Pipeline& pipeline, Span span) {
  const PipelineShape shape = shape_of(pipeline);
  const bool dual = shape.schedule == Schedule::kDualPipe;
  const auto time = [&](int chunk) {
    return pipeline.chunks[chunk].forward + pipeline.chunks[chunk].backward;
  };

  const auto flush = [&](int rank) { return span == Span::kStep ? pipeline.ranks[rank].flush : Seconds{}; };

  Seconds flushed;
  Seconds way_down;
  Seconds way_up = flush(0);
  // Under DualPipe the later half of the ranks mirror the earlier.
  for (int rank = 0; rank < (dual ? shape.pp / 2 : shape.pp); ++rank) {
    Seconds each = dual ? time(shape.pp - 1 - rank) : Seconds{};
    for (int chunk = rank; chunk < shape.chunks(); chunk += shape.pp) each += time(chunk);
    const Seconds after = std::max(flush(rank), ends_upstream(shape) ? way_up : Seconds{});
    flushed = std::max(flushed, way_down + each * micro_batches_per_chunk(shape) + after);
    way_down += pipeline.chunks[rank].forward + pipeline.chunks[rank].send;
    way_up += pipeline.chunks[rank].backward + pipeline.chunks[rank].send;
  }
  if (span == Span::kStep) flushed += std::ranges::max(pipeline.ranks, {}, &Rank::update).update;
  return flushed * kRoundingRoom;
}

// What a GPU needs is a straight line in what is allocated, so two points give it.
ShardingFloors::ShardingFloors(const Job& job, const Goal& goal, const Layout& sharded, const BlockRow& row,
                               const BlockFigures& figures)
    : job_(&job),
      goal_(&goal),
      sharded_(&sharded),
      offloading_(with(sharded, Measure{Offload::kOptimizer})),
      row_(&row),
      figures_(&figures),
      rounds_(static_cast<double>(micro_batches(job, sharded)) / sharded.pp),
      overhead_(memory_needed(job, sharded, Bytes{})),
      per_allocated_byte_((memory_needed(job, sharded, kGiB) - overhead_) / kGiB * kRoundingRoom) {
  pace_.values.fill({figures.times, figures.all_blocks, {}});

  // A layer whose activations are offloaded takes at least as long as they do to cross the host link, each
  // way.
  Pace& offloading = pace_[Offload::kActivations];
  for (const Block block : kLayerKinds) {
    const Seconds copy = figures.under[Recompute::kNone].kept[block] / job.cluster.host_bandwidth;
    offloading.times.whole[block] = std::max(offloading.times.whole[block], 2 * copy);
  }
  offloading.all_blocks = total_of(row.all(), offloading.times.whole);
}

void ShardingFloors::place(const std::vector<Outline>& outlines, const std::vector<Measure>& measures,
                           PlacedCosts& costs) {
  for (const Offload offload : all_of<Offload>()) {
    if (std::ranges::find(measures, offload, &Measure::offload) == measures.end()) continue;
    const Layout layout = with(*sharded_, Measure{offload});
    const BlockCosts& placed = costs.of(layout);
    Pace& pace = pace_[offload];
    for (const Block block : all_of<Block>()) {
      pace.times.whole[block] = time_of(placed.plain[block]);
      pace.times.forward[block] = placed.plain[block].forward.total();
    }
    pace.all_blocks = total_of(row_->all(), pace.times.whole);
    pace.after_last_task = least_after_last_task(*job_, layout, outlines, placed);
  }
}

Parameters ShardingFloors::parameters_of(const BlockCounts& counts) const {
  Parameters total;
  for (const Block block : all_of<Block>()) total.add(figures_->parameters[block], counts[block]);
  return total;
}

// A lone micro-batch may make its gradients only as its activations go.
ShardingFloors::Standing ShardingFloors::standing(const Sketch& sketch) const {
  const Parameters parameters = parameters_of(sketch.first_rank_owns);
  const auto on_gpu = [&](const State& state) {
    return state.weights + state.optimizer + (rounds_ * sharded_->pp > 1.5 ? state.gradients : Bytes{});
  };
  const State offloaded = resident_state(*job_, offloading_, parameters);
  return {on_gpu(resident_state(*job_, *sharded_, parameters)), on_gpu(offloaded), offloaded.host};
}

bool ShardingFloors::overflows_host(const Sketch& sketch, const Standing& standing, Measure measure) const {
  if (measure.offload == Offload::kNone) return false;
  Bytes each = standing.on_host;
  if (measure.offload == Offload::kActivations) {
    each = {};
    for (const Block block : kLayerKinds)
      each += figures_->under[measure.recompute].kept[block] * sketch.first_rank_keeps[block];
  }
  return each * std::min(job_->gpus, job_->cluster.gpus_per_node) * kRoundingRoom > job_->cluster.host_memory;
}

Floor ShardingFloors::floor(const Sketch& sketch, const Standing& standing, Measure measure) const {
  const Bytes state = measure.offload == Offload::kOptimizer ? standing.after_offload : standing.on_gpu;
  const bool keeps = measure.offload != Offload::kActivations;
  const BlockFigures::Saving& saving = figures_->under[measure.recompute];
  const Bytes leanest = needed(state + (keeps ? total_of(sketch.first_rank_keeps, saving.kept) : Bytes{}));
  if (leanest > goal_->most_memory || overflows_host(sketch, standing, measure)) return {};
  if (goal_->objective == Objective::kMemory) return {leanest.value()};

  Floor floor;
  // A recomputed layer has less to offload, and so may be quicker than a plain one.
  const Pace& pace = pace_[keeps || measure.recompute == Recompute::kNone ? measure.offload : Offload::kNone];
  Seconds all_blocks = pace.all_blocks;
  if (measure.recompute != Recompute::kNone) {
    EnumMap<Block, Bytes> kept = figures_->under[Recompute::kNone].kept;
    kept[Block::kMtp] = saving.kept[Block::kMtp];
    const Bytes excess = needed(state + total_of(sketch.first_rank_keeps, kept)) - goal_->most_memory;
    const Bytes each = saving.most_freed * sketch.first_rank_passes * (per_allocated_byte_ / kRoundingRoom);
    const double layers = keeps && excess > Bytes{} ? std::ceil(excess / each) : 1;
    floor.recompute_layers = static_cast<int>(std::min<double>(layers, sketch.largest_chunk));
    all_blocks = std::max(
        all_blocks, figures_->all_blocks + saving.least_added * sketch.recomputed[floor.recompute_layers]);
  }
  const Seconds mean_rank = all_blocks * rounds_ + sketch.mean_ways.length(pace.times);
  floor.score = (std::max(mean_rank, sketch.longest_path.length(pace.times)) + pace.after_last_task).value() *
                kRoundingRoom;
  return floor;
}

double ShardingFloors::lowest(std::span<const Outline> outlines, const std::vector<Measure>& measures,
                              double cutoff) const {
  double lowest = kNever;
  const BlockCounts* owned = nullptr;
  Standing held;
  for (const Outline& outline : outlines) {
    for (const Sketch& sketch : outline.sketches) {
      if (goal_->objective == Objective::kTime) {
        const double path = sketch.longest_path.length(figures_->times).value() * kRoundingRoom;
        if (path > cutoff) lowest = std::min(lowest, path);
        if (path >= lowest) continue;
      }
      if (owned == nullptr || *owned != sketch.first_rank_owns) held = standing(sketch);
      owned = &sketch.first_rank_owns;
      // Where an offload may fit alone, recomputing as well has no lower floor on its time.
      std::optional<Offload> enough;
      for (const Measure measure : measures) {
        if (measure.offload == enough) continue;
        const double score = floor(sketch, held, measure).score;
        lowest = std::min(lowest, score);
        const bool alone = measure.recompute == Recompute::kNone && measure.offload != Offload::kActivations;
        if (alone && score != kNever && goal_->objective == Objective::kTime) enough = measure.offload;
      }
    }
  }
  return lowest;
}

}  // namespace meshplan
