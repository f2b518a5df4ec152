// A pipeline in counts of blocks: for each schedule and each split of the layers, how often every kind of
// block runs on the paths that the floors measure. It holds no times or sizes, so it serves every candidate
// with that shape and those block weights.
#pragma once

#include <array>
#include <optional>
#include <span>
#include <vector>

#include "split.hpp"
#include "train/schedules/kinds.hpp"

namespace meshplan {

class SpaceCache;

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

// Some blocks, and for each value of recompute_layers those of them that are recomputed.
struct HeldBlocks {
  ops::BlockCounts all{};
  std::vector<ops::BlockCounts> recomputed;
};

// One rank during the last forward pass of its warm-up.
struct Holder {
  ops::BlockCounts owns{};
  HeldBlocks keeps;                       // the activations of every pass so far
  HeldBlocks running;                     // the layers of that last pass
  std::optional<std::size_t> last_block;  // the kind that ends it
  int running_layers = 0;
};

// What a split has whatever its blocks weigh.
struct SplitFacts {
  std::vector<int> stage_layers;
  int largest_chunk = 0;
  HeldBlocks layers;  // of all chunks together

  // The path down to a rank, through all of its tasks and back up, for each rank that could make it longest;
  // and its ways down and up alone, as a mean over all ranks.
  std::vector<Path> paths;
  Path mean_ways;

  // The first rank, each that could be the first with the most layers, and the last.
  std::vector<Holder> holders;
};

SplitFacts facts_of(SpaceCache& cache, const PipelineShape& shape, const std::vector<int>& stage_layers);

// The same, with the choices that the weights make.
struct SplitCounts {
  const SplitFacts* facts = nullptr;
  const Path* longest_path = nullptr;
  std::array<const Holder*, 3> fullest{};
  std::size_t fullest_count = 0;

  // The ranks most likely to be the fullest: the first, the first of those with the most layers, and the
  // last.
  [[nodiscard]] std::span<const Holder* const> holders() const { return {fullest.data(), fullest_count}; }
};

// The forward passes that a rank runs before its first backward pass.
struct WarmUp {
  std::vector<int> passes;  // for each chunk
  int last_chunk = -1;
};

WarmUp warm_up_of(const PipelineShape& shape, int rank);

struct ScheduleCounts {
  Pipelining pipelining;
  std::vector<SplitCounts> splits;
};

PipelineShape shape_of(const Job& job, const Layout& layout);

// One for each of the node's pipelinings.
std::vector<ScheduleCounts> count_schedules(SpaceCache& cache, const Layout& stages,
                                            const BlockWeights& weights);

}  // namespace meshplan
