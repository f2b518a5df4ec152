#include "pipeline_counts.hpp"

#include <algorithm>
#include <cstdint>
#include <functional>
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

template <class Count>
bool covers(const ops::PerBlock<Count>& more, const ops::PerBlock<Count>& fewer) {
  return std::ranges::equal(more, fewer, std::greater_equal{});
}

// The ways down and up together run the chunks before a rank forward and backward; the way down alone,
// forward.
void add_paths(SplitFacts& split, const PipelineShape& shape, const std::vector<ops::BlockCounts>& counts) {
  const int ranks = distinct_ranks(shape);
  const auto way = ends_upstream(shape) ? &Path::whole : &Path::forward;
  Path ways;
  for (int rank = 0; rank < ranks; ++rank) {
    Path path = ways;
    for (const int chunk : chunks_of_rank(shape, rank))
      add_runs(path.whole, counts[chunk], static_cast<double>(micro_batches_per_chunk(shape)));
    // The ways only grow, so the whole passes decide whether an earlier path can be longer.
    std::erase_if(split.paths, [&](const Path& earlier) { return covers(path.whole, earlier.whole); });
    split.paths.push_back(path);
    add_runs(split.mean_ways.*way, ways.*way, 1.0 / ranks);
    if (!is_staggered(shape)) add_runs(ways.*way, counts[rank], 1);
  }
}

SplitCounts weighed(const SplitFacts& facts, const ops::BlockRow& row, const BlockWeights& weights) {
  constexpr double kUsualForwardShare = 1.0 / 3;  // only to pick a rank: any rank's path is a floor
  const auto weigh = [&](const BlockRuns& runs) {
    return std::inner_product(runs.begin(), runs.begin() + static_cast<std::ptrdiff_t>(row.size()),
                              weights.begin(), 0.0);
  };
  const auto length = [&](const Path& path) {
    return weigh(path.whole) + weigh(path.forward) * kUsualForwardShare;
  };
  const auto layers = [&](const Holder& holder) {
    int owned = 0;
    for (std::size_t kind = 1; row.is_layer(kind); ++kind) owned += holder.owns[kind] * weights[kind];
    return owned;
  };
  SplitCounts split{&facts, &*std::ranges::max_element(facts.paths, {}, length), {&facts.holders.front()}, 1};
  for (const Holder* holder :
       {&*std::ranges::max_element(facts.holders, {}, layers), &facts.holders.back()}) {
    if (holder != split.holders().back()) split.fullest.at(split.fullest_count++) = holder;
  }
  return split;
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

  SplitFacts count() && {
    split_.layers = held(std::views::iota(0, shape_.chunks()), [](int /*chunk*/) { return 1; });
    add_paths(split_, shape_, counts_);
    std::vector<ops::BlockCounts> earlier;
    for (int rank = 0; rank < shape_.pp; ++rank) {
      ops::BlockCounts layers{};
      for (const int chunk : chunks_of_rank(shape_, rank)) {
        for (std::size_t kind = 1; row_.is_layer(kind); ++kind) layers[kind] += counts_[chunk][kind];
      }
      const bool outweighed =
          std::ranges::any_of(earlier, [&](const auto& other) { return covers(other, layers); });
      if (outweighed && rank + 1 < shape_.pp) continue;
      earlier.push_back(layers);
      split_.holders.push_back(holder(rank));
    }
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
  SplitFacts split_;
  std::vector<int> starts_;  // each chunk's first layer
};

}  // namespace

SplitFacts facts_of(SpaceCache& cache, const PipelineShape& shape, const std::vector<int>& stage_layers) {
  return SplitCounter(cache, shape, stage_layers).count();
}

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
  const std::vector<Pipelining> pipelinings = cache.space().pipelinings_of(stages);
  schedules.reserve(pipelinings.size());
  for (const Pipelining pipelining : pipelinings) {
    const PipelineShape shape = shape_of(cache.space().job(), with(stages, pipelining));
    ScheduleCounts& schedule = schedules.emplace_back(ScheduleCounts{pipelining});
    const Splits& splits = cache.splits(shape, weights);
    schedule.splits.reserve(splits.size());
    for (const std::vector<int>& split : splits) {
      if (std::accumulate(split.begin(), split.end(), std::int64_t{0}) != cache.row().layers()) continue;
      schedule.splits.push_back(weighed(cache.facts(shape, split), cache.row(), weights));
    }
  }
  return schedules;
}

}  // namespace meshplan
