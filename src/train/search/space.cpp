// The levels of the tree. The values that each dimension takes are in space_choices.cpp.
#include "space.hpp"

#include <algorithm>
#include <optional>

#include "layout/search_rules.hpp"
#include "meshplan/core/arithmetic.hpp"
#include "meshplan/layout/defaults.hpp"
#include "meshplan/layout/validity.hpp"
#include "train/schedules/kinds.hpp"

namespace meshplan {
namespace {

template <class T>
std::vector<T> pinned_or(const std::vector<T>& pinned, const std::vector<T>& free) {
  return pinned.empty() ? free : pinned;
}

// Each pinned value on its own, or one empty list.
std::vector<std::vector<bool>> each_pin(const std::vector<bool>& pinned) {
  if (pinned.size() > 1) return {{false}, {true}};
  return {pinned};
}

bool holds_experts(const Layout& layout) {
  return std::int64_t{layout.tp} * layout.cp * layout.dp % (std::int64_t{layout.ep} * layout.etp) == 0;
}

}  // namespace

std::vector<Layout> Space::slices() const {
  const std::vector<int> micro_batches = micro_batch_sizes();
  const std::vector<int> contexts = context_degrees();
  const std::vector<CpComm> exchanges = pinned_or_offered(pins_.cp_comm);
  std::vector<Layout> slices;
  for (const int tp : tensor_degrees()) {
    for (const int cp : contexts) {
      if (job_->gpus % (std::int64_t{tp} * cp) != 0) continue;
      for (const int micro_batch : micro_batches) {
        const std::vector<Layout> stages = stages_of({.tp = tp, .cp = cp, .micro_batch = micro_batch});
        if (stages.empty()) continue;
        for (const CpComm exchange : cp > 1 ? exchanges : std::vector{job_->stack.defaults.cp_comm}) {
          Layout slice = stages.front();
          slice.cp_comm = exchange;
          add_tensor_switches(slices, slice);
        }
      }
    }
  }
  return slices;
}

// Where they are not pinned, the switches are those that `plan estimate` would give this slice.
void Space::add_tensor_switches(std::vector<Layout>& slices, const Layout& slice) const {
  const std::optional<Layout> valid = slice.tp > 1 ? first_valid_experts(slice) : std::nullopt;
  if (!valid) {
    slices.push_back(slice);
    return;
  }
  LayoutPins pins;
  pins.cp_comm = {slice.cp_comm};
  for (const std::vector<bool>& sequence_parallel : each_pin(pins_.sequence_parallel)) {
    for (const std::vector<bool>& tp_overlap : each_pin(pins_.tp_overlap)) {
      pins.sequence_parallel = sequence_parallel;
      pins.tp_overlap = tp_overlap;
      const Layout usual = with_stack_defaults(*job_, *valid, pins, any_stack_);
      Layout& added = slices.emplace_back(slice);
      added.sequence_parallel = usual.sequence_parallel;
      added.tp_overlap = usual.tp_overlap;
    }
  }
}

std::vector<Layout> Space::experts_of(const Layout& slice) const {
  const bool splits_experts = job_->model.has_experts() && offers(Trait::kEtp);
  const std::vector<int> widths = pinned_or(pins_.etp, splits_experts ? divisors(slice.tp) : std::vector{1});
  const std::vector<Dispatcher> dispatchers = pinned_or_offered(pins_.dispatcher);
  const std::vector<bool> overlaps =
      pinned_or(pins_.ep_overlap, offers(Trait::kEpOverlap) ? std::vector{false, true} : std::vector{false});

  std::vector<Layout> nodes;
  Layout node = slice;
  for (const int ep : expert_degrees_) {
    for (const int etp : widths) {
      node = slice;
      node.ep = ep;
      node.etp = etp;
      if (ep == 1) {
        nodes.push_back(node);
        continue;
      }
      for (const Dispatcher dispatcher : dispatchers) {
        for (const bool overlap : overlaps) {
          node.dispatcher = dispatcher;
          node.ep_overlap = overlap;
          nodes.push_back(node);
        }
      }
    }
  }
  return nodes;
}

std::vector<Layout> Space::stages_of(const Layout& experts) const {
  const int replicas = job_->gpus / (experts.tp * experts.cp);
  std::vector<Layout> nodes;
  for (const auto& [pp, pipelinings] : pipelinings_) {
    const int dp = replicas / pp;
    if (replicas % pp != 0 || job_->global_batch % (std::int64_t{dp} * experts.micro_batch) != 0) continue;
    if (!pins_.dp.empty() && std::ranges::find(pins_.dp, dp) == pins_.dp.end()) continue;
    Layout& node = nodes.emplace_back(experts);
    node.pp = pp;
    node.dp = dp;
    node.shard_group = dp * node.cp;
  }
  return nodes;
}

std::vector<Layout> Space::shardings_of(const Layout& stages) const {
  const StackDefaults& defaults = job_->stack.defaults;
  const std::vector<bool> graphs = pinned_or(pins_.cuda_graphs, {defaults.cuda_graphs});
  const std::vector<bool> overlaps = pinned_or(pins_.dp_overlap, {defaults.dp_overlap});
  const std::vector<int> offloaded = pinned_or(pins_.offload_layers, {0});
  std::vector<Layout> nodes;
  Layout node = stages;
  for (const int group : shard_groups(stages)) {
    for (const Sharding sharding : shardings_) {
      if (sharding == Sharding::kNone && group != stages.dp * stages.cp) continue;
      node.sharding = sharding;
      node.shard_group = group;
      for (const bool cuda_graphs : graphs) {
        for (const bool dp_overlap : overlaps) {
          node.cuda_graphs = cuda_graphs;
          node.dp_overlap = dp_overlap;
          for (const int layers : offloaded) {
            node.offload_layers = layers;
            nodes.push_back(node);
          }
        }
      }
    }
  }
  return nodes;
}

std::vector<Pipelining> Space::pipelinings_of(const Layout& stages) const {
  std::vector<Pipelining> usable = pipelinings_.at(stages.pp);
  const int count = micro_batches(*job_, stages);
  std::erase_if(usable, [&](Pipelining choice) {
    return !schedule_plays({choice.schedule, stages.pp, choice.vpp, count}, nullptr);
  });
  return usable;
}

std::int64_t Space::candidates_of_stages(const Layout& stages) const {
  return std::ssize(shardings_of(stages)) * std::ssize(pipelinings_of(stages));
}

bool Space::may_be_valid(const Layout& node) const {
  if (holds_experts(node)) return meshplan::is_valid(lenient_, node, any_stack_);
  // A stage of another size may hold this many expert ranks.
  const std::vector<Layout> stages = stages_of(node);
  const auto roomy = std::ranges::find_if(stages, holds_experts);
  return roomy != stages.end() && meshplan::is_valid(lenient_, *roomy, any_stack_);
}

// A stack may refuse TP without as much EP, so the slice's own ep of 1 says nothing.
std::optional<Layout> Space::first_valid_experts(const Layout& slice) const {
  if (may_be_valid(slice)) return slice;
  for (const int ep : expert_degrees_) {
    Layout node = slice;
    node.ep = ep;
    if (ep > 1 && may_be_valid(node)) return node;
  }
  return std::nullopt;
}

bool Space::may_be_valid_sharding(const Layout& sharded) const {
  if (sharded.dp * sharded.cp % sharded.shard_group != 0 ||
      sharded.shard_group * sharded.tp % (sharded.ep * sharded.etp) != 0)
    return false;
  Layout plain = normalised(*job_, sharded);
  plain.cuda_graphs = plain.dp_overlap = false;
  return later_choices_hold(sharded_, plain, any_stack_);
}

// The Trainer on one GPU has a use for FSDP only if it offloads.
bool Space::is_valid(const Layout& layout) const {
  const bool shards_in_vain = job_->gpus == 1 && layout.sharding != Sharding::kNone &&
                              layout.offload == Offload::kNone && job_->stack.runtime.transformers_modules &&
                              shardings_.front() == Sharding::kNone;
  return !shards_in_vain && later_choices_hold(strict_, layout, any_stack_);
}

std::vector<MemorySaving> Space::savings_of(const Layout& stages) const {
  std::vector<MemorySaving> usable = savings_;
  Layout plain = stages;
  plain.sharding = Sharding::kNone;
  plain.cuda_graphs = plain.dp_overlap = false;
  std::erase_if(usable, [&](MemorySaving saving) {
    return !later_choices_hold(staged_, with(plain, saving), any_stack_);
  });
  return usable;
}

std::optional<Layout> Space::settled(const Layout& sharded, const std::vector<Pipelining>& pipelinings,
                                     const std::vector<MemorySaving>& savings, bool waits_for_host) const {
  Layout layout = normalised(*job_, sharded);
  const bool graphs_are_free = pins_.cuda_graphs.empty();
  if (graphs_are_free) layout.cuda_graphs = false;
  const auto runs = [&](Pipelining pipelining) {
    return std::ranges::any_of(
        savings, [&](MemorySaving saving) { return is_valid(with(with(layout, pipelining), saving)); });
  };
  if (!std::ranges::any_of(pipelinings, runs)) {
    if (!layout.dp_overlap || !pins_.dp_overlap.empty()) return std::nullopt;
    layout.dp_overlap = false;
    if (!std::ranges::any_of(pipelinings, runs)) return std::nullopt;
  }
  if (graphs_are_free)
    layout.cuda_graphs =
        sharded.cuda_graphs || (waits_for_host && job_->stack.rules.offers(Trait::kCudaGraphs));
  return layout;
}

bool Space::launches_graphs(const Layout& layout) const {
  if (later_choices_hold(strict_, layout, false)) return true;
  Layout without = layout;
  without.cuda_graphs = false;
  return any_stack_ && !later_choices_hold(strict_, without, false);
}

}  // namespace meshplan
