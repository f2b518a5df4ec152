#include "meshplan/simulate/estimate.hpp"

#include <algorithm>

#include "error_band.hpp"
#include "explain.hpp"
#include "meshplan/simulate/play.hpp"
#include "stages.hpp"
#include "train/schedules/kinds.hpp"

namespace meshplan {
namespace {

TimeParts busy_time(const Stages& stages, int rank) {
  const PipelineShape shape = shape_of(stages.pipeline);
  const double times = micro_batches_per_chunk(shape);
  TimeParts parts;
  for (const int c : chunks_of_rank(shape, rank)) {
    const ChunkDetail& chunk = stages.chunks[static_cast<std::size_t>(c)];
    for (const BlockRun& run : chunk.runs) {
      parts.add(cost_of(stages.costs, run).forward, times * run.count);
      parts.add(cost_of(stages.costs, run).backward, times * run.count);
    }
    parts[Part::kPp] += chunk.send_stall * times * (shape.forward_only ? 1 : 2);
  }
  return parts;
}

// The busiest rank's own work; its idle time is the bubble as far as it would remain if sends took no time.
void split_time(Estimate& result, const Stages& stages) {
  const Pipeline& pipeline = stages.pipeline;
  const std::vector<Program> programs = programs_of(shape_of(pipeline));
  const Playback playback = play(pipeline, programs);
  result.step_time = step_time(pipeline, playback);
  for (int rank = 0; rank < result.layout.pp; ++rank) {
    const TimeParts busy = busy_time(stages, rank);
    if (busy.total() <= result.time.total()) continue;
    result.time = busy;
    result.busiest_stage = rank;
  }

  if (result.layout.pp > 1) {
    Pipeline instant_sends = pipeline;
    for (Chunk& chunk : instant_sends.chunks) chunk.send = {};
    const Seconds without_sends = play(instant_sends, programs).makespan;
    result.time[Part::kBubble] = std::max(Seconds{}, without_sends - result.time.total());
    result.time[Part::kPp] += std::max(Seconds{}, playback.makespan - without_sends);
  }

  Seconds flushed = playback.makespan;
  for (std::size_t r = 0; r < pipeline.ranks.size(); ++r) {
    flushed = std::max(flushed, playback.finish[r] + pipeline.ranks[r].flush);
  }
  result.time[Part::kDp] += flushed - playback.makespan;
  const auto slowest = std::ranges::max_element(pipeline.ranks, {}, &Rank::update) - pipeline.ranks.begin();
  result.time.add(stages.ranks[static_cast<std::size_t>(slowest)].work.update);
  // What one step's end shares with the next one's start is no bubble.
  if (is_staggered(shape_of(pipeline))) {
    const Seconds shared = result.time.total() - result.step_time;
    const Seconds of_bubble = std::min(shared, result.time[Part::kBubble]);
    result.time[Part::kBubble] -= of_bubble;
    result.time[Part::kPp] -= shared - of_bubble;
  }
}

FlopsPerSecond dense_peak(const Gpu& gpu) {
  return gpu.peak[gpu.supports(Precision::kBf16) ? Precision::kBf16 : Precision::kFp16];
}

}  // namespace

Seconds step_time(const Pipeline& pipeline, const Playback& playback) {
  Seconds flushed;
  Seconds update;
  Seconds start;  // of a rank's own step
  for (std::size_t r = 0; r < pipeline.ranks.size(); ++r) {
    flushed = std::max(flushed, playback.finish[r] + pipeline.ranks[r].flush - start);
    if (is_staggered(shape_of(pipeline))) start += pipeline.chunks[r].forward + pipeline.chunks[r].send;
    update = std::max(update, pipeline.ranks[r].update);
  }
  return flushed + update;
}

Estimate estimate(const Job& job, const Layout& layout) {
  const Stages stages = build_stages(job, layout);
  Estimate result{.layout = layout, .micro_batches = stages.pipeline.micro_batches};
  split_time(result, stages);
  result.tokens_per_s_per_gpu = job.tokens_per_step() / job.gpus / (result.step_time / kSecond);
  result.model_flops = model_flops(job);
  result.mfu = result.model_flops / job.gpus / dense_peak(job.cluster.gpu) / result.step_time;
  result.memory = estimate_memory(job, layout, stages);
  result.links = group_links(job, layout);
  result.band = error_band(job, result);
  result.bottleneck = bottleneck_of(result);
  result.warnings = warnings_for(job, result);
  return result;
}

}  // namespace meshplan
