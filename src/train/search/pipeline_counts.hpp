// A pipeline in counts of blocks: for each schedule and each split of the layers, how often every kind of
// block runs on the paths that the floors measure. It holds no times or sizes, so it serves every candidate
// with that shape and those block weights.
#pragma once

#include <functional>
#include <vector>

#include "split.hpp"
#include "train/schedules/kinds.hpp"

namespace meshplan {

using BlockRuns = ops::PerBlock<double>;

struct BlockTimes {
  ops::PerBlock<Seconds> whole{};  // forward and backward
  ops::PerBlock<Seconds> forward{};
};

// How often each block runs on a chain of tasks that must follow each other.
struct Path {
  BlockRuns whole{};
  BlockRuns forward{};  // without its backward pass

  [[nodiscard]] Seconds length(const BlockTimes& times) const {
    return total_of(whole, times.whole) + total_of(forward, times.forward);
  }
};

struct SplitCounts {
  std::vector<int> stage_layers;
  int largest_chunk = 0;
  std::vector<int> recomputed;  // in all chunks together, for each value of recompute_layers

  // The path down to a rank, through all of its tasks and back up: for the rank that makes it longest by the
  // weights, and its ways down and up alone as a mean over all ranks.
  Path longest_path;
  Path mean_ways;

  ops::BlockCounts first_rank_owns{};
  BlockRuns first_rank_keeps{};  // the blocks whose activations it holds when its warm-up ends
  double first_rank_passes = 0;  // the passes through chunks with layers that those come from
};

struct ScheduleCounts {
  Pipelining pipelining;
  std::vector<SplitCounts> splits;
};

PipelineShape shape_of(const Job& job, const Layout& layout);

// One for each of the node's pipelinings.
std::vector<ScheduleCounts> count_schedules(const Space& space, const Layout& stages,
                                            const ops::BlockRow& row, const BlockWeights& weights,
 const std::function<const Splits&(int vpp)>& splits);

}  // namespace meshplan
