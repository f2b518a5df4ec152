// Lower bounds on the time and the memory of every candidate under a node. Each leaves out terms of the one
// model that cannot be negative; none has a constant of its own. docs/search.md has the proofs.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "cache.hpp"
#include "cost/footprint.hpp"
#include "goal.hpp"
#include "meshplan/simulate/pipeline.hpp"

namespace meshplan {

// Bounds are sums in another order than the model's, so they are lowered by more than rounding can add up to.
inline constexpr double kRoundingRoom = 1 - 1e-6;

// The mean rank's work: micro-batches x the time of all blocks / pp. It is the same for every pp.
Seconds work_floor(const Job& job, const Layout& layout, Seconds all_blocks);

// The longest path of the best split of any schedule.
Seconds path_floor(const std::vector<ScheduleCounts>& schedules, const BlockSummary& summary);

// A rank cannot start before a micro-batch has come down to it, and the first rank cannot end before the last
// gradient has gone back up:  step >= way down + the rank's work + way up + flush + update.
// That of the tasks alone leaves out the last two terms, and so never falls as more layers are recomputed.
enum class Span : std::uint8_t { kTasks, kStep };
Seconds schedule_floor(const Pipeline& pipeline, Span span = Span::kStep);

// For one split of one candidate under one saving.
struct Floor {
  double score = kNever;     // kNever if it cannot fit
  int recompute_layers = 0;  // fewer cannot fit
};

// False if the model's state, spread evenly over every GPU, is too much under all of these savings.
bool state_may_fit(const SpaceCache& cache, const Goal& goal, const std::vector<MemorySaving>& savings);

// The floors under one node of the sharding level.
class ShardingFloors {
 public:
  ShardingFloors(SpaceCache& cache, const Goal& goal, const Layout& sharded, const BlockSummary& summary);

  // Tightens them by what sharding, offloading and the host add to the blocks, and by the first rank's
  // update.
  void add_overheads(SpaceCache& cache, const std::vector<ScheduleCounts>& schedules,
                     const std::vector<MemorySaving>& savings, OverheadCache& costs);

  // What each of a split's holders has whatever the saving, so that it is found only once.
  struct Load {
    HeldState state;
    EnumMap<Recompute, std::optional<Bytes>> leanest_activations;
  };
  using Loads = std::array<Load, 3>;
  [[nodiscard]] Loads loads_of(const SplitCounts& split) const;
  [[nodiscard]] Floor floor(const SplitCounts& split, Loads& loads, MemorySaving saving) const;

  // A tighter score, from the costs of the blocks under that very saving.
  [[nodiscard]] double score(const SplitCounts& split, MemorySaving saving, const cost::LoadedBlocks& blocks,
                             int recompute_layers) const;

  // The lowest of all, but no work is spent on those above `cutoff`.
  [[nodiscard]] double lowest(std::span<const ScheduleCounts> schedules,
                              const std::vector<MemorySaving>& all_savings, double cutoff) const;

 private:
  struct TimeFloor {
    BlockTimes times;
    Seconds all_blocks;
    Seconds after_last_task;
  };

  [[nodiscard]] bool overflows_host(const Holder& holder, const HeldState& held, MemorySaving saving) const;
  [[nodiscard]] const TimeFloor& time_floor(MemorySaving saving) const;
  [[nodiscard]] double score(const SplitCounts& split, const TimeFloor& least, Seconds all_blocks) const;
  [[nodiscard]] Bytes activations(const Holder& holder, Recompute kind, int layers) const;
  [[nodiscard]] Bytes needed(const HeldState& held, Offload offload, Bytes activations) const;

  const Job* job_;
  const Goal* goal_;
  const Layout* sharded_;
  const ops::BlockRow* row_;
  const BlockSummary* summary_;
  double rounds_;  // micro-batches for each pipeline rank
  cost::MemoryNeed need_;
  ops::PerBlock<HeldState> state_of_block_{};
  EnumMap<Offload, TimeFloor> time_floors_;
};

}  // namespace meshplan
