// What many candidates have in common, computed once by whichever thread needs it first.
#pragma once

#include <array>
#include <cstddef>
#include <map>
#include <memory>
#include <mutex>
#include <tuple>
#include <vector>

#include "meshplan/cost/block_cost.hpp"
#include "outline.hpp"

namespace meshplan {

// The few figures of the blocks' costs that the bounds read.
struct BlockFigures {
  BlockTimes times;
  EnumMap<Block, Parameters> parameters;
  Seconds all_blocks;
  BlockWeights weights;
  bool waits_for_host = false;  // for long enough that CUDA graphs are worth their trouble

  struct Saving {
    EnumMap<Block, Bytes> kept;
    Bytes most_freed;     // by recomputing one layer
    Seconds least_added;  // likewise
  };
  EnumMap<Recompute, Saving> under;
};

// For one node of the experts level.
class SharedCosts {
 public:
  explicit SharedCosts(const BlockFigures& figures) : figures_(&figures) {}

  [[nodiscard]] const BlockFigures& figures() const { return *figures_; }
  const BlockCosts& of(const Job& job, const Layout& layout);

 private:
  const BlockFigures* figures_;
  std::mutex mutex_;
  std::array<EnumMap<Recompute, std::unique_ptr<BlockCosts>>, 2> costs_;  // without and with CUDA graphs
};

// For one node of the sharding level, and one thread.
class PlacedCosts {
 public:
  PlacedCosts(const Job& job, SharedCosts& shared) : job_(&job), shared_(&shared) {}

  const BlockCosts& of(const Layout& layout);

 private:
  const Job* job_;
  SharedCosts* shared_;
  std::array<EnumMap<Offload, EnumMap<Recompute, std::unique_ptr<BlockCosts>>>, 2> costs_;
};

// For every pass over one space.
class SpaceCache {
 public:
  explicit SpaceCache(const Space& space) : space_(&space), row_(space.job().model) {}

  [[nodiscard]] const Space& space() const { return *space_; }
  [[nodiscard]] const BlockRow& row() const { return row_; }

  // For each of the slice's experts nodes, the time of all blocks but multi-token prediction; kNever if
  // invalid.
  const std::vector<Seconds>& block_times(const Layout& slice);

  const BlockFigures& figures(const Layout& experts);
  const std::vector<Outline>& outlines(const Layout& stages, const BlockWeights& weights);
  std::shared_ptr<const std::vector<Program>> programs(const PipelineShape& shape);

 private:
  using OutlineKey = std::tuple<int, int, decltype(BlockWeights::values)>;  // pp, micro-batches, weights

  template <class Key, class Value, class Make>
  const Value& remembered(std::map<Key, Value>& known, const Key& key, const Make& make);

  const Space* space_;
  BlockRow row_;
  std::mutex mutex_;
  std::map<Layout, std::vector<Seconds>> block_times_;
  std::map<Layout, BlockFigures> figures_;
  std::map<OutlineKey, std::vector<Outline>> outlines_;
  std::map<PipelineShape, std::shared_ptr<const std::vector<Program>>> programs_;
  std::size_t steps_held_ = 0;
};

inline Seconds time_of(const BlockCost& cost) { return cost.forward.total() + cost.backward.total(); }

}  // namespace meshplan
