// What many candidates have in common, computed once by whichever thread needs it first.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <map>
#include <memory>
#include <mutex>
#include <shared_mutex>
#include <string_view>
#include <unordered_map>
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
    ops::PerBlock<Bytes> workspace{};
    ops::PerBlock<Bytes> freed{};
    ops::PerBlock<Seconds> added{};
  };
  EnumMap<Recompute, Recomputed> under;
};

// The state that a rank holds whatever the saving.
struct HeldState {
  Bytes on_gpu;
  Bytes after_offload;  // of the optimizer
  Bytes on_host;
  Seconds update_on_host;

  void add(const HeldState& more, double times) {
    on_gpu += more.on_gpu * times;
    after_offload += more.after_offload * times;
    on_host += more.on_host * times;
    update_on_host += more.update_on_host * times;
  }
};

class SpaceCache;

// For one node of the experts level.
class BlockCostCache {
 public:
  BlockCostCache(SpaceCache& cache, const Layout& experts);

  [[nodiscard]] const ops::BlockRow& row() const;
  [[nodiscard]] const BlockSummary& summary() const { return *summary_; }
  const cost::BlockCosts& of(const Job& job, const Layout& layout);

 private:
  SpaceCache* cache_;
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
  explicit SpaceCache(const Space& space);

  [[nodiscard]] const Space& space() const { return *space_; }
  [[nodiscard]] const ops::BlockRow& row() const { return row_; }
  [[nodiscard]] const ops::Parameters& parameters() const { return parameters_; }  // of the whole model
  [[nodiscard]] bool has_experts(std::size_t kind) const { return has_experts_[kind]; }

  // Both halves of one kind of block, under each kind of recompute.
  using Halves =
      std::pair<const EnumMap<Recompute, cost::HalfCost>&, const EnumMap<Recompute, cost::HalfCost>&>;
  Halves halves(const Layout& layout, std::size_t kind);

  // For each of the slice's experts nodes, the time of all blocks but multi-token prediction; kNever if
  // invalid.
  const std::vector<Seconds>& block_times(const Layout& slice);

  const BlockSummary& summary(const Layout& experts);
  const Splits& splits(const PipelineShape& shape, const BlockWeights& weights);
  const SplitFacts& facts(const PipelineShape& shape, const std::vector<int>& stage_layers);
  const WarmUp& warm_up(const PipelineShape& shape, int rank);
  const std::vector<ScheduleCounts>& schedules(const Layout& stages, const BlockWeights& weights);

  // For one parameter of each group that the model has.
  using StateRates = std::vector<std::pair<ops::ParameterGroup, HeldState>>;
  const StateRates& state_rates(const Layout& sharded);

  // What a first rank does once a step, with endless compute to hide its traffic.
  const cost::StepCost& least_step_cost(const Layout& layout, const ops::Parameters& parameters,
                                        double first_block);

  std::shared_ptr<const std::vector<Program>> programs(const PipelineShape& shape);

 private:
  struct Hash {
    template <class Key>
    std::size_t operator()(const Key& key) const {
      return std::hash<std::string_view>()(
          {reinterpret_cast<const char*>(key.data()), key.size() * sizeof key[0]});
    }
  };
  template <class Number, std::size_t N, class Value>
  using Table = std::unordered_map<std::array<Number, N>, Value, Hash>;
  static constexpr std::size_t kWeighted = 2 + std::tuple_size_v<BlockWeights>;

  const EnumMap<Recompute, cost::HalfCost>& half(const Layout& layout, std::size_t kind, cost::Half which);

  template <class Map, class Make>
  const Map::mapped_type& remembered(Map& known, const Map::key_type& key, const Make& make);

  const Space* space_;
  ops::BlockRow row_;
  ops::PerBlock<bool> has_experts_{};
  ops::Parameters parameters_;
  std::shared_mutex mutex_;
  std::map<Layout, std::vector<Seconds>> block_times_;
  Table<int, 12, EnumMap<Recompute, cost::HalfCost>> halves_;
  std::map<Layout, BlockSummary> summary_;
  Table<std::uint64_t, 15, cost::StepCost> step_costs_;
  Table<int, 5, StateRates> state_rates_;
  Table<int, 5, WarmUp> warm_ups_;
  Table<int, kWeighted, Splits> splits_;
  std::unordered_map<std::vector<int>, SplitFacts, Hash> facts_;
  Table<int, kWeighted, std::vector<ScheduleCounts>> schedules_;
  std::map<PipelineShape, std::shared_ptr<const std::vector<Program>>> programs_;
  std::size_t steps_held_ = 0;
};

}  // namespace meshplan
