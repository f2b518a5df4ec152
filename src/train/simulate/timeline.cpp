#include "meshplan/simulate/timeline.hpp"

#include <algorithm>
#include <map>
#include <tuple>

#include "cost/block_steps.hpp"
#include "meshplan/simulate/play.hpp"
#include "stages.hpp"

namespace meshplan {
namespace {

EventKind kind_of(Pass pass) {
  if (pass == Pass::kForward) return EventKind::kForward;
  return pass == Pass::kWeightGradient ? EventKind::kWeightGradient : EventKind::kBackward;
}

std::string label_of(const Task& task) {
  constexpr EnumMap<Pass, char> kLetters{{'F', 'B', 'B', 'W'}};
  return kLetters[task.pass] + std::to_string(task.micro_batch);
}

class Recorder {
 public:
  Recorder(const Job& job, const Layout& layout, Detail detail)
      : job_(job), layout_(layout), stages_(build_stages(job, layout)), detail_(detail) {}

  Timeline record() && {
    const Pipeline& pipeline = stages_.pipeline;
    const Playback playback = play(pipeline);
    timeline_.step_time = step_time(pipeline, playback);
    timeline_.ranks = static_cast<int>(pipeline.ranks.size());
    link_free_.resize(pipeline.ranks.size());
    const std::vector<PlayedTask> tasks = play_every_task(pipeline);
    timeline_.events.reserve(!shows_blocks() ? 2 * (tasks.size() + pipeline.ranks.size())
                                             : static_cast<std::size_t>(count()));
    for (const PlayedTask& played : tasks) add_task(played);

    const Seconds updates = timeline_.step_time - std::ranges::max(pipeline.ranks, {}, &Rank::update).update;
    for (int r = 0; r < timeline_.ranks; ++r) {
      const Rank& rank = pipeline.ranks[static_cast<std::size_t>(r)];
      add({.kind = EventKind::kGradientSync, .stream = Stream::kCommunication, .rank = r, .part = Part::kDp},
          playback.finish[static_cast<std::size_t>(r)], rank.flush, "exposed gradient reduction");
      add({.kind = EventKind::kOptimizer, .rank = r, .part = Part::kOptimizer}, updates, rank.update,
          pipeline.forward_only ? "host" : "optimizer");
    }
    return std::move(timeline_);
  }

  // Each micro-batch passes each chunk up to three times, with a send and two memory samples a time.
  [[nodiscard]] double count() {
    double per_micro_batch = 0;
    for (const ChunkDetail& chunk : stages_.chunks) {
      for (const Pass pass : {Pass::kForward, Pass::kInputGradient, Pass::kWeightGradient}) {
        per_micro_batch += 4;
        if (!shows_blocks()) continue;
        for (const BlockRun& run : chunk.runs) {
          const double steps =
              detail_ == Detail::kOperations ? static_cast<double>(steps_of(run, pass).size()) : 0;
          per_micro_batch += run.count * (1 + 2 * steps);
        }
      }
    }
    return per_micro_batch * stages_.pipeline.micro_batches + 2.0 * static_cast<double>(stages_.ranks.size());
  }

 private:
  [[nodiscard]] bool shows_blocks() const {
    return detail_ == Detail::kBlocks || detail_ == Detail::kOperations;
  }

  const std::vector<cost::BlockStep>& steps_of(const BlockRun& run, Pass pass) {
    const auto [entry, is_new] = steps_.try_emplace({run.kind, run.recomputed, pass});
    if (is_new) entry->second = cost::block_steps(job_, layout_, stages_.row[run.kind], run.recomputed, pass);
    return entry->second;
  }

  void add(Event event, Seconds start, Seconds duration, std::string name) {
    if (duration <= Seconds{}) return;
    event.start = start;
    event.duration = duration;
    event.name = std::move(name);
    timeline_.events.push_back(std::move(event));
  }

  void add_task(const PlayedTask& played) {
    const Task& task = played.task;
    const Event event{.kind = kind_of(task.pass),
                      .rank = played.rank,
                      .chunk = task.chunk,
                      .micro_batch = task.micro_batch};
    if (detail_ == Detail::kPasses) return add(event, played.start, played.end - played.start, "");
    add(event, played.start, played.end - played.start, label_of(task));
    add_send(event, played);
    add_memory(played);
    if (detail_ == Detail::kTasks) return;

    std::vector<BlockRun> runs = stages_.chunks[static_cast<std::size_t>(task.chunk)].runs;
    if (task.pass != Pass::kForward) std::ranges::reverse(runs);
    Seconds now = played.start;
    for (const BlockRun& run : runs) {
      for (int i = 0; i < run.count; ++i) now = add_block(event, run, task.pass, now, played.end);
    }
  }

  // `limit` keeps rounding from carrying an event past the one that holds it.
  Seconds add_block(Event event, const BlockRun& run, Pass pass, Seconds start, Seconds limit) {
    const std::vector<cost::BlockStep>& steps = steps_of(run, pass);
    Seconds end = start;
    for (const cost::BlockStep& step : steps) end += step.duration;
    end = std::min(end, limit);
    event.kind = EventKind::kBlock;
    add(event, start, end - start, stages_.row[run.kind].layer.name);
    if (detail_ != Detail::kOperations) return end;

    event.kind = EventKind::kOperation;
    Seconds now = start;
    for (const cost::BlockStep& step : steps) {
      const Seconds duration = std::min(step.duration, end - now);
      event.part = step.part;
      event.stream = Stream::kCompute;
      add(event, now, duration, step.name);
      now += duration;
      const Seconds traffic = std::min(step.traffic, duration);
      event.part = step.traffic_part;
      event.stream = Stream::kCommunication;
      add(event, now - traffic, traffic, step.name);
    }
    return end;
  }

  // Sends that would overlap are drawn one after the other, as a stream runs them.
  void add_send(Event event, const PlayedTask& played) {
    const Task& task = played.task;
    const int link = task.pass == Pass::kForward ? task.chunk : task.chunk - 1;
    if (task.pass == Pass::kWeightGradient || link < 0) return;
    Seconds& free = link_free_[static_cast<std::size_t>(played.rank)];
    const Seconds start = std::max(free, played.end);
    free = std::max(free, played.end + stages_.pipeline.chunks[static_cast<std::size_t>(link)].send);
    event.kind = EventKind::kSend;
    event.stream = Stream::kPipeline;
    event.part = Part::kPp;
    add(event, start, free - start, "send " + label_of(task));
  }

  // A task is fullest at the end of a forward pass and at the start of a backward one.
  void add_memory(const PlayedTask& played) {
    const Bytes resident = stages_.pipeline.ranks[static_cast<std::size_t>(played.rank)].resident;
    const Chunk& chunk = stages_.pipeline.chunks[static_cast<std::size_t>(played.task.chunk)];
    std::vector<MemorySample>& samples = timeline_.memory;
    if (samples.empty() || samples.back().rank != played.rank) samples.push_back({played.rank, {}, resident});
    if (kind_of(played.task.pass) == EventKind::kBackward || stages_.pipeline.forward_only) {
      samples.push_back({played.rank, played.start, samples.back().allocated + chunk.workspace});
    }
    samples.push_back({played.rank, played.end, resident + played.held});
  }

  const Job& job_;
  const Layout& layout_;
  Stages stages_;
  std::map<std::tuple<std::size_t, bool, Pass>, std::vector<cost::BlockStep>> steps_;
  Detail detail_;
  std::vector<Seconds> link_free_;
  Timeline timeline_;
};

}  // namespace

double count_events(const Job& job, const Layout& layout, Detail detail) {
  return Recorder(job, layout, detail).count();
}

Timeline timeline(const Job& job, const Layout& layout, Detail detail) {
  return Recorder(job, layout, detail).record();
}

}  // namespace meshplan
