// What many candidates have in common, computed once by whichever thread needs it first.
#pragma once

#include <array>
#include <cstddef>
#include <map>
#include <memory>
#include <mutex>
#include <tuple>
#include <vector>

#include "cost/overheads.hpp"
#include "cost/step_cost.hpp"
#include "pipeline_counts.hpp"

namespace meshplan {

// The few figures of the blocks' costs that the bounds read.
struct BlockSummary {
  BlockTimes times;
  ops::PerBlock<ops::Parameters> parameters{};
  Seconds all_blocks;
  BlockWeights weights{};
  bool waits_for_host = false;  // for long enough that CUDA graphs are worth their trouble

  struct Recomputed {
    ops::PerBlock<Bytes> kept{};
    Bytes most_freed;     // by recomputing one layer
    Seconds least_added;  // likewise
  };
  EnumMap<Recompute, Recomputed> under;
};

// A slice's blocks, priced with every expert on one rank. Those without experts cost the same under all its
// nodes.
struct SliceBlocks {
  SliceBlocks(const Job& job, const Layout& slice, const ops::BlockRow& row);

  std::vector<std::vector<cost::PricedBlock::Price>> before_experts;  // of the blocks that have experts
  std::vector<EnumMap<Recompute, cost::BlockCost>> costs;             // of the others
};

// For one node of the experts level.
class BlockCostCache {
 public:
  BlockCostCache(const ops::BlockRow& row, const BlockSummary& summary) : row_(&row), summary_(&summary) {}

  [[nodiscard]] const ops::BlockRow& row() const { return *row_; }
  [[nodiscard]] const BlockSummary& summary() const { return *summary_; }
  const cost::BlockCosts& of(const Job& job, const Layout& layout);

 private:
  const ops::BlockRow* row_;
  const BlockSummary* summary_;
  std::mutex mutex_;
  std::array<EnumMap<Recompute, std::unique_ptr<cost::BlockCosts>>, 4>
      costs_;  // without and with CUDA graphs, then both under autocast
};

// For one node of the sharding level, and one thread.
class OverheadCache {
 public:
  OverheadCache(const Job& job, BlockCostCache& shared) : job_(&job), shared_(&shared) {}

  const cost::LoadedBlocks& of(const Layout& layout);

 private:
  const Job* job_;
  BlockCostCache* shared_;
  std::array<EnumMap<Offload, EnumMap<Recompute, std::unique_ptr<cost::LoadedBlocks>>>, 2> costs_;
};

// For every pass over one space.
class SpaceCache {
 public:
  explicit SpaceCache(const Space& space) : space_(&space), row_(space.job().model) {}

  [[nodiscard]] const Space& space() const { return *space_; }
  [[nodiscard]] const ops::BlockRow& row() const { return row_; }

  // For each of the slice's experts nodes, the time of all blocks but multi-token prediction; kNever if
  // invalid.
  const std::vector<Seconds>& block_times(const Layout& slice);

  const BlockSummary& summary(const Layout& experts);
  const std::vector<ScheduleCounts>& schedules(const Layout& stages, const BlockWeights& weights);

  // What a first rank does once a step, with endless compute to hide its traffic.
  const cost::StepCost& least_step_cost(const Layout& layout, const ops::Parameters& parameters,
                                        double first_block);

  std::shared_ptr<const std::vector<Program>> programs(const PipelineShape& shape);

 private:
  using ScheduleKey = std::tuple<int, int, BlockWeights>;  // pp, micro-batches, weights

  // The degrees, the sharding, the offload and the overlap; and the rank's parameters.
  using StepKey = std::pair<std::array<int, 9>, ops::Parameters>;

  const SliceBlocks& blocks_of(const Layout& node);

  template <class Key, class Value, class Make>
  const Value& remembered(std::map<Key, Value>& known, const Key& key, const Make& make);

  const Space* space_;
  ops::BlockRow row_;
  std::mutex mutex_;
  std::map<Layout, std::vector<Seconds>> block_times_;
  std::map<Layout, SliceBlocks> slice_blocks_;
  std::map<Layout, BlockSummary> summary_;
  std::map<StepKey, cost::StepCost> step_costs_;
  std::map<ScheduleKey, std::vector<ScheduleCounts>> schedules_;
  std::map<PipelineShape, std::shared_ptr<const std::vector<Program>>> programs_;
  std::size_t steps_held_ = 0;
};

}  // namespace meshplan
