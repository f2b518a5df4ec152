#include "pipeline_counts.hpp"

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <ranges>

#include <utility>
#include "cache.hpp"

namespace meshplan {
namespace {

template <class Sum, class Count, class Times>
void add_runs(ops::PerBlock<Sum>& runs, const ops::PerBlock<Count>& counts, Times times) {
  for (std::size_t block = 0; block < runs.size(); ++block) runs[block] += counts[block] * times;
}

// The ways down and up together run the chunks before a rank forward and backward; the way down alone,
// forward.
void add_paths(SplitCounts& split, const PipelineShape& shape, const std::vector<ops::BlockCounts>& counts,
               const BlockWeights& weights) {
  constexpr double kUsualForwardShare = 1.0 / 3;  // only to pick a rank: any rank's path is a floor
  const int ranks = distinct_ranks(shape);
  const auto way = ends_upstream(shape) ? &Path::whole : &Path::forward;
  const auto weigh = [&](const BlockRuns& runs) {
    return std::inner_product(runs.begin(), runs.end(), weights.begin(), 0.0);
  };
  Path ways;
  double longest = -1;
  for (int rank = 0; rank < ranks; ++rank) {
    Path path = ways;
    for (const int chunk : chunks_of_rank(shape, rank))
      add_runs(path.whole, counts[chunk], static_cast<double>(micro_batches_per_chunk(shape)));
    const double length = weigh(path.whole) + weigh(path.forward) * kUsualForwardShare;
    if (length > longest) split.longest_path = path;
    longest = std::max(longest, length);
    add_runs(split.mean_ways.*way, ways.*way, 1.0 / ranks);
    if (!is_staggered(shape)) add_runs(ways.*way, counts[rank], 1);
  }
}

class SplitCounter {
 public:
  SplitCounter(SpaceCache& cache, const PipelineShape& shape, const std::vector<int>& stage_layers)
      : cache_(cache),
        row_(cache.row()),
        shape_(shape),
        counts_(row_.counts_of(stage_layers)),
        split_{stage_layers, std::ranges::max(stage_layers)},
        starts_(stage_layers.size()) {
    std::exclusive_scan(stage_layers.begin(), stage_layers.end(), starts_.begin(), 0);
  }

  SplitCounts count(const BlockWeights& weights) && {
    split_.layers = held(std::views::iota(0, shape_.chunks()), [](int /*chunk*/) { return 1; });
    add_paths(split_, shape_, counts_, weights);
    std::vector<int> owned(distinct_ranks(shape_));  // DualPipe's ranks also own their mirror's layers
    for (int chunk = 0; chunk < shape_.chunks(); ++chunk) {
      if (chunk % shape_.pp >= std::ssize(owned)) continue;
      for (std::size_t kind = 1; row_.is_layer(kind); ++kind)
        owned[chunk % shape_.pp] += counts_[chunk][kind] * weights[kind];
    }
    const auto heaviest = static_cast<int>(std::ranges::max_element(owned) - owned.begin());
    split_.holders.reserve(3);
    split_.holders.push_back(holder(0));
    if (heaviest > 0) split_.holders.push_back(holder(heaviest));
    if (heaviest < shape_.pp - 1) split_.holders.push_back(holder(shape_.pp - 1));
    return std::move(split_);
  }

 private:
  // The layers of these chunks, `times(chunk)` times each.
  template <class Chunks, class Times>
  [[nodiscard]] HeldBlocks held(const Chunks& chunks, const Times& times) const {
    HeldBlocks blocks{.recomputed = std::vector<ops::BlockCounts>(split_.largest_chunk + 1)};
    for (const int chunk : chunks) {
      for (int layer = 0; layer < split_.stage_layers[chunk]; ++layer)
        blocks.recomputed[layer + 1][row_.kind_of_layer(starts_[chunk] + layer)] += times(chunk);
    }
    for (int n = 1; n <= split_.largest_chunk; ++n)
      add_runs(blocks.recomputed[n], blocks.recomputed[n - 1], 1);
    blocks.all = blocks.recomputed.back();
    return blocks;
  }

  [[nodiscard]] Holder holder(int rank) const {
    const WarmUp& warm_up = cache_.warm_up(shape_, rank);
    const auto chunks = chunks_of_rank(shape_, rank);
    const int last = warm_up.last_chunk;
    Holder holder{
        .keeps = held(chunks, [&](int chunk) { return warm_up.passes[chunk]; }),
        .running = held(std::array{std::max(0, last)}, [&](int chunk) { return chunk == last ? 1 : 0; })};
    holder.keeps.all = {};
    for (const int chunk : chunks) {
      add_runs(holder.owns, counts_[chunk], 1);
      add_runs(holder.keeps.all, counts_[chunk], warm_up.passes[chunk]);
    }
    if (last < 0) return holder;
    holder.running_layers = split_.stage_layers[last];
    if (holder.running_layers > 0)
      holder.last_block = row_.kind_of_layer(starts_[last] + holder.running_layers - 1);
    if (last + 1 == shape_.chunks()) holder.last_block = row_.head();
    return holder;
  }

  SpaceCache& cache_;
  const ops::BlockRow& row_;
  const PipelineShape& shape_;
  std::vector<ops::BlockCounts> counts_;
  SplitCounts split_;
  std::vector<int> starts_;  // each chunk's first layer
};

}  // namespace

WarmUp warm_up_of(const PipelineShape& shape, int rank) {
  WarmUp warm_up{std::vector<int>(shape.chunks())};
  if (shape.forward_only) return warm_up;
  for (const Phase& phase : program_of_rank(shape, rank)) {
    if (phase.repeats == 0) continue;
    for (const Step step : phase.steps) {
      if (step.pass != Pass::kForward) return warm_up;
      ++warm_up.passes[step.chunk];
      warm_up.last_chunk = step.chunk;
    }
    for (const Step step : phase.steps) warm_up.passes[step.chunk] += phase.repeats - 1;
  }
  return warm_up;
}

PipelineShape shape_of(const Job& job, const Layout& layout) {
  return {layout.schedule, layout.pp, layout.vpp, micro_batches(job, layout), job.forward_only};
}

std::vector<ScheduleCounts> count_schedules(SpaceCache& cache, const Layout& stages,
                                            const BlockWeights& weights) {
  std::vector<ScheduleCounts> schedules;
  for (const Pipelining pipelining : cache.space().pipelinings_of(stages)) {
    const PipelineShape shape = shape_of(cache.space().job(), with(stages, pipelining));
    ScheduleCounts& schedule = schedules.emplace_back(ScheduleCounts{pipelining});
    for (const std::vector<int>& split : cache.splits(shape, weights)) {
      if (std::accumulate(split.begin(), split.end(), std::int64_t{0}) != cache.row().layers()) continue;
      schedule.splits.push_back(SplitCounter(cache, shape, split).count(weights));
    }
  }
  return schedules;
}

}  // namespace meshplan
