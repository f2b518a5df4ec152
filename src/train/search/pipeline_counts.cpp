#include "pipeline_counts.hpp"

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <utility>

namespace meshplan {
namespace {

template <class Count>
void add_runs(BlockRuns& runs, const ops::PerBlock<Count>& counts, double times) {
  for (std::size_t block = 0; block < runs.size(); ++block) runs[block] += counts[block] * times;
}

// For each chunk, the forward passes that the first rank runs before its first backward pass.
std::vector<int> warm_up_of(const PipelineShape& shape) {
  std::vector<int> passes(shape.chunks());
  if (shape.forward_only) return passes;
  for (const Phase& phase : program_of_rank(shape, 0)) {
    for (const Step step : phase.steps) {
      if (step.pass != Pass::kForward) return passes;
      ++passes[step.chunk];
    }
    for (const Step step : phase.steps) passes[step.chunk] += phase.repeats - 1;
  }
  return passes;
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
      add_runs(path.whole, counts[chunk], micro_batches_per_chunk(shape));
    const double length = weigh(path.whole) + weigh(path.forward) * kUsualForwardShare;
    if (length > longest) split.longest_path = path;
    longest = std::max(longest, length);
    add_runs(split.mean_ways.*way, ways.*way, 1.0 / ranks);
    if (!is_staggered(shape)) add_runs(ways.*way, counts[rank], 1);
  }
}

SplitCounts count_split(std::vector<int> stage_layers, const PipelineShape& shape,
                        const std::vector<int>& warm_up, const ops::BlockRow& row,
                        const BlockWeights& weights) {
  const std::vector<ops::BlockCounts> counts = row.counts_of(stage_layers);
  SplitCounts split{.largest_chunk = std::ranges::max(stage_layers)};
  split.recomputed.resize(split.largest_chunk + 1);
  for (const int layers : stage_layers) {
    for (int n = 1; n <= split.largest_chunk; ++n) split.recomputed[n] += std::min(n, layers);
  }
  add_paths(split, shape, counts, weights);
  for (const int chunk : chunks_of_rank(shape, 0)) {
    for (std::size_t block = 0; block < row.size(); ++block)
      split.first_rank_owns[block] += counts[chunk][block];
    add_runs(split.first_rank_keeps, counts[chunk], warm_up[chunk]);
    if (stage_layers[chunk] > 0) split.first_rank_passes += warm_up[chunk];
  }
  split.stage_layers = std::move(stage_layers);
  return split;
}

}  // namespace

PipelineShape shape_of(const Job& job, const Layout& layout) {
  return {layout.schedule, layout.pp, layout.vpp, micro_batches(job, layout), job.forward_only};
}

std::vector<ScheduleCounts> count_schedules(const Space& space, const Layout& stages,
const ops::BlockRow& row, const BlockWeights& weights, const std::function<const Splits&(int vpp)>& splits) {
  std::vector<ScheduleCounts> schedules;
  for (const Pipelining pipelining : space.pipelinings_of(stages)) {
    const PipelineShape shape = shape_of(space.job(), with(stages, pipelining));
    const std::vector<int> warm_up = warm_up_of(shape);
    ScheduleCounts& schedule = schedules.emplace_back(ScheduleCounts{pipelining});
    for (const std::vector<int>& split : splits(shape.vpp)) {
      if (std::accumulate(split.begin(), split.end(), std::int64_t{0}) != row.layers()) continue;
      schedule.splits.push_back(count_split(split, shape, warm_up, row, weights));
    }
  }
  return schedules;
}

}  // namespace meshplan
