// Lower bounds on the time and the memory of every candidate under a node. Each leaves out terms of the one
// model that cannot be negative; none has a constant of its own. docs/search.md has the proofs.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "goal.hpp"
#include "meshplan/simulate/pipeline.hpp"
#include "shared.hpp"

namespace meshplan {

// Bounds are sums in another order than the model's, so they give way by more than rounding can add up to.
inline constexpr double kRoundingRoom = 1 - 1e-6;

// The mean rank's work: micro-batches x the time of all blocks / pp. It is the same for every pp.
Seconds work_floor(const Job& job, const Layout& layout, Seconds all_blocks);

// The longest path of the best split of any schedule.
Seconds path_floor(const std::vector<Outline>& outlines, const BlockFigures& figures);

// A rank cannot start before a micro-batch has come down to it, and the first rank cannot end before the last
// gradient has gone back up:  step >= way down + the rank's work + way up + flush + update.
// That of the tasks alone leaves out the last two terms, and so never falls as more layers are recomputed.
enum class Span : std::uint8_t { kTasks, kStep };
Seconds schedule_floor(const Pipeline& pipeline, Span span = Span::kStep);

// For one split of one candidate under one measure.
struct Floor {
  double score = kNever;     // kNever if it cannot fit
  int recompute_layers = 0;  // fewer cannot fit
};

// The floors under one node of the sharding level.
class ShardingFloors {
 public:
  ShardingFloors(const Job& job, const Goal& goal, const Layout& sharded, const BlockRow& row,
                 const BlockFigures& figures);

  // Tightens them by what sharding, offloading and the host add to the blocks, and by the first rank's
  // update.
  void place(const std::vector<Outline>& outlines, const std::vector<Measure>& measures, PlacedCosts& costs);

  // What the first rank holds whatever the measure; `floor` takes it so that it is found only once.
  struct Standing {
    Bytes on_gpu;
    Bytes after_offload;  // of the optimizer
    Bytes on_host;
  };
  [[nodiscard]] Standing standing(const Sketch& sketch) const;
  [[nodiscard]] Floor floor(const Sketch& sketch, const Standing& standing, Measure measure) const;

  // The lowest of all, but no work is spent on those above `cutoff`.
  [[nodiscard]] double lowest(std::span<const Outline> outlines, const std::vector<Measure>& measures,
                              double cutoff) const;

 private:
  struct Pace {
    BlockTimes times;
    Seconds all_blocks;
    Seconds after_last_task;
  };

  [[nodiscard]] bool overflows_host(const Sketch& sketch, const Standing& standing, Measure measure) const;
  [[nodiscard]] Parameters parameters_of(const BlockCounts& counts) const;
  [[nodiscard]] Bytes needed(Bytes allocated) const { return overhead_ + allocated * per_allocated_byte_; }

  const Job* job_;
  const Goal* goal_;
  const Layout* sharded_;
  Layout offloading_;
  const BlockRow* row_;
  const BlockFigures* figures_;
  double rounds_;  // micro-batches for each pipeline rank
  Bytes overhead_;
  double per_allocated_byte_;
  EnumMap<Offload, Pace> pace_;
};

}  // namespace meshplan
