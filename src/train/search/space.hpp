// The candidates of a search, as a tree. Each level makes some choices of a Layout and leaves the rest at
// their plainest:
//
//   slice     tp, cp, cp_comm, micro_batch, sequence_parallel, tp_overlap
//   experts   ep, etp, dispatcher, ep_overlap          the blocks' costs are known from here on
//   stages    pp, dp
//   sharding  sharding, shard_group, dp_overlap, cuda_graphs
//   schedule  schedule, vpp                            a candidate
//
// A candidate's stage split, recomputation and offloading are then settled for it (candidate.hpp).
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "meshplan/layout/settings.hpp"

namespace meshplan {

struct Pipelining {
  Schedule schedule = Schedule::kOneFOneB;
  int vpp = 1;
};

// A way to save memory. The first of a space's savings is the one that saves least.
struct MemorySaving {
  Offload offload = Offload::kNone;
  Recompute recompute = Recompute::kNone;
};

inline constexpr std::size_t kMostSavings = kCountOf<Offload> * kCountOf<Recompute>;

inline Layout with(Layout layout, Pipelining pipelining) {
  layout.schedule = pipelining.schedule;
  layout.vpp = pipelining.vpp;
  return layout;
}

inline Layout with(Layout layout, MemorySaving saving) {
  layout.offload = saving.offload;
  layout.recompute = saving.recompute;
  return layout;
}

// How far the degrees that are not pinned may go. The search turns to kAll only if nothing usual will do.
enum class Reach : std::uint8_t { kUsual, kAll };

class Space {
 public:
  // The job must outlive the space.
  Space(const Job& job, LayoutPins pins, bool any_stack, Reach reach = Reach::kUsual);

  [[nodiscard]] const Job& job() const { return *job_; }
  [[nodiscard]] const LayoutPins& pins() const { return pins_; }
  [[nodiscard]] bool any_stack() const { return any_stack_; }
  [[nodiscard]] bool leaves_degrees_out() const;

  // The levels. Up to `stages`, a node carries the fewest stages that its own choices allow.
  [[nodiscard]] std::vector<Layout> slices() const;
  [[nodiscard]] std::vector<Layout> experts_of(const Layout& slice) const;
  [[nodiscard]] std::vector<Layout> stages_of(const Layout& experts) const;
  [[nodiscard]] std::vector<Layout> shardings_of(const Layout& stages) const;
  [[nodiscard]] std::vector<Pipelining> pipelinings_of(const Layout& stages) const;

  [[nodiscard]] std::int64_t candidates_of_stages(const Layout& stages) const;

  // False only if no candidate under this node is valid.
  [[nodiscard]] bool may_be_valid(const Layout& node) const;  // of the experts or the stages level
  [[nodiscard]] std::optional<Layout> first_valid_experts(const Layout& slice) const;
  [[nodiscard]] bool may_be_valid_sharding(const Layout& sharded) const;
  [[nodiscard]] bool is_valid(const Layout& layout) const;  // under a node of experts that may be valid

  // All of the savings, and those that may be valid under a node of the stages level.
  [[nodiscard]] const std::vector<MemorySaving>& savings() const { return savings_; }
  [[nodiscard]] std::vector<MemorySaving> savings_of(const Layout& stages) const;

  // Turns CUDA graphs on if they are free to choose and `waits_for_host`, and gives up the stack's default
  // for dp_overlap where no schedule can run with it. Nothing if no schedule is valid even then.
  [[nodiscard]] std::optional<Layout> settled(const Layout& sharded,
                                              const std::vector<Pipelining>& pipelinings,
                                              const std::vector<MemorySaving>& savings,
                                              bool waits_for_host) const;

  // Graphs that nobody asked for are used only where the stack itself can launch them.
  [[nodiscard]] bool launches_graphs(const Layout& layout) const;

 private:
  template <class Enum>
  [[nodiscard]] bool offers(Enum value) const {
    return any_stack_ || job_->stack.rules.offers(value);
  }
  template <class Enum>
  [[nodiscard]] std::vector<Enum> pinned_or_offered(const std::vector<Enum>& pinned) const;

  [[nodiscard]] std::vector<int> tensor_degrees() const;
  [[nodiscard]] std::vector<int> context_degrees() const;
  [[nodiscard]] std::vector<int> micro_batch_sizes() const;
  [[nodiscard]] std::vector<int> pipeline_degrees() const;
  [[nodiscard]] std::vector<int> chunks_per_rank(int pp) const;
  [[nodiscard]] std::vector<int> shard_groups(const Layout& stages) const;
  [[nodiscard]] std::vector<MemorySaving> list_savings() const;
  void add_tensor_switches(std::vector<Layout>& slices, const Layout& slice) const;

  const Job* job_;
  LayoutPins pins_;
  bool any_stack_;
  Reach reach_;
  // The job with its stack's rules for a whole layout, for one whose sharding or stages are chosen, and for
  // any node.
  Job strict_;
  Job sharded_;
  Job staged_;
  Job lenient_;
  std::vector<int> gpu_divisors_;
  std::vector<int> expert_degrees_;
  std::vector<Sharding> shardings_;
  std::map<int, std::vector<Pipelining>> pipelinings_;  // for each pp
  std::vector<MemorySaving> savings_;
};

}  // namespace meshplan
