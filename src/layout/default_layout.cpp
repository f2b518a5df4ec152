#include <algorithm>
#include <array>
#include <optional>

#include "meshplan/core/arithmetic.hpp"
#include "meshplan/layout/defaults.hpp"
#include "meshplan/layout/placement.hpp"
#include "meshplan/layout/validity.hpp"
#include "refusal.hpp"

namespace meshplan {
namespace {

// One step away from a stack's default. It reports false, and may be skipped, if that choice is pinned or
// is made already.
using Concession = bool (*)(Layout&, const LayoutPins&);

template <auto Member, auto Pin, auto Value>
bool concede(Layout& layout, const LayoutPins& pins) {
  if (!(pins.*Pin).empty() || layout.*Member == Value) return false;
  layout.*Member = Value;
  return true;
}

// Without sharding a shard group means nothing, so a bad one would pass unseen.
bool concede_all_sharding(Layout& layout, const LayoutPins& pins) {
  return pins.shard_group.empty() &&
         concede<&Layout::sharding, &LayoutPins::sharding, Sharding::kNone>(layout, pins);
}

// The cheapest first.
constexpr std::array<Concession, 14> kConcessions{
    concede<&Layout::cuda_graphs, &LayoutPins::cuda_graphs, false>,
    concede<&Layout::ep_overlap, &LayoutPins::ep_overlap, false>,
    concede<&Layout::tp_overlap, &LayoutPins::tp_overlap, false>,
    concede<&Layout::dp_overlap, &LayoutPins::dp_overlap, false>,
    concede<&Layout::dispatcher, &LayoutPins::dispatcher, Dispatcher::kAllToAll>,
    concede<&Layout::cp_comm, &LayoutPins::cp_comm, CpComm::kRing>,
    concede<&Layout::cp_comm, &LayoutPins::cp_comm, CpComm::kAllGather>,
    concede<&Layout::cp_comm, &LayoutPins::cp_comm, CpComm::kAllToAll>,
    concede<&Layout::sequence_parallel, &LayoutPins::sequence_parallel, true>,
    concede<&Layout::sequence_parallel, &LayoutPins::sequence_parallel, false>,
    concede<&Layout::sharding, &LayoutPins::sharding, Sharding::kZero1>,
    concede<&Layout::sharding, &LayoutPins::sharding, Sharding::kZero2>,
    concede<&Layout::sharding, &LayoutPins::sharding, Sharding::kZero3>,
    concede_all_sharding,
};
constexpr int kMostConcessions = 5;

// A valid layout exactly `count` concessions away, taking those from `first` on.
std::optional<Layout> valid_after(const Job& job, const Layout& layout, const LayoutPins& pins,
                                  bool any_stack, int count, std::size_t first) {
  if (count == 0) {
    const Layout plain = normalised(job, layout);
    return is_valid(job, plain, any_stack) ? std::optional(plain) : std::nullopt;
  }
  for (std::size_t i = first; i < kConcessions.size(); ++i) {
    Layout changed = layout;
    if (!kConcessions[i](changed, pins)) continue;
    if (auto found = valid_after(job, changed, pins, any_stack, count - 1, i + 1)) return found;
  }
  return std::nullopt;
}

template <class T>
T first_or(const std::vector<T>& pinned, T fallback) {
  return pinned.empty() ? fallback : pinned.front();
}

// An end rank that holds fewer layers does so to make room for the embedding or the loss, so its whole
// shortfall goes to that chunk. All other counts are spread evenly.
std::vector<int> spread_over_chunks(int layers, int vpp, int full_chunk, bool first_rank, bool last_rank) {
  const int left_over = layers - full_chunk * (vpp - 1);
  const bool short_end = (first_rank || last_rank) && layers % vpp != 0 && left_over > 0;
  std::vector<int> chunks(static_cast<std::size_t>(vpp), short_end ? full_chunk : layers / vpp);
  if (short_end) {
    chunks.back() = left_over;
  } else {
    std::fill_n(chunks.begin(), layers % vpp, layers / vpp + 1);
  }
  if (first_rank && !last_rank) std::ranges::reverse(chunks);
  return chunks;
}

}  // namespace

Layout normalised(const Job& job, Layout layout) {
  if (layout.tp == 1) layout.sequence_parallel = layout.tp_overlap = false;
  // TP overlap writes into its peers' memory, which only NVLink allows.
  if (layout.tp_overlap && ranks_per_domain(job.cluster, {layout.tp, 1, job.gpus}) < layout.tp)
    layout.tp_overlap = false;
  const Traits ignored = ignored_switches(job, layout);
  if ((ignored & trait(Trait::kTpOverlap)) != 0) layout.tp_overlap = false;
  if ((ignored & trait(Trait::kDpOverlap)) != 0) layout.dp_overlap = false;
  if (layout.cp == 1) layout.cp_comm = job.stack.defaults.cp_comm;
  if (layout.ep == 1) {
    layout.ep_overlap = false;
    layout.dispatcher = Dispatcher::kAllToAll;
  }
  const bool experts_repeat = job.model.has_experts() && layout.expert_dp() > 1;
  if (layout.dp * layout.cp == 1 && !experts_repeat) layout.dp_overlap = false;
  if (layout.sharding == Sharding::kNone) layout.shard_group = layout.dp * layout.cp;
  if (layout.recompute == Recompute::kNone) layout.recompute_layers = 0;
  if (!layout.stage_layers.empty()) {
    layout.recompute_layers = std::min(layout.recompute_layers, std::ranges::max(layout.stage_layers));
    if (layout.recompute_layers == 0) layout.recompute = Recompute::kNone;
  }
  return layout;
}

Layout with_stack_defaults(const Job& job, Layout layout, const LayoutPins& pins, bool any_stack) {
  const StackDefaults& stack = job.stack.defaults;
  layout.sharding = first_or(pins.sharding, stack.sharding);
  layout.shard_group = first_or(pins.shard_group, layout.dp * layout.cp);
  layout.sequence_parallel = first_or(pins.sequence_parallel, stack.sequence_parallel);
  layout.tp_overlap = first_or(pins.tp_overlap, stack.tp_overlap);
  layout.dp_overlap = first_or(pins.dp_overlap, stack.dp_overlap);
  layout.ep_overlap = first_or(pins.ep_overlap, stack.ep_overlap);
  layout.cuda_graphs = first_or(pins.cuda_graphs, stack.cuda_graphs);
  layout.dispatcher = first_or(pins.dispatcher, stack.dispatcher);
  layout.cp_comm = first_or(pins.cp_comm, stack.cp_comm);

  // The stack's own rules come first, so that lifting them changes no layout that it can run.
  for (const bool lifted : {false, true}) {
    if (lifted && !any_stack) break;
    for (int count = 0; count <= kMostConcessions; ++count) {
      if (auto found = valid_after(job, layout, pins, lifted, count, 0)) return *found;
    }
  }
  return normalised(job, layout);
}

std::vector<int> layers_per_chunk(const std::vector<int>& stage_layers, int pp, int vpp) {
  const auto ranks = static_cast<std::size_t>(pp);
  const std::size_t chunks = ranks * static_cast<std::size_t>(vpp);
  if (stage_layers.size() == chunks) return stage_layers;
  if (stage_layers.size() != ranks) return {};

  const int full_chunk = ceil_div(std::ranges::max(stage_layers), vpp);
  std::vector<int> counts(chunks);
  for (std::size_t rank = 0; rank < ranks; ++rank) {
    const std::vector<int> own =
        spread_over_chunks(stage_layers[rank], vpp, full_chunk, rank == 0, rank + 1 == ranks);
    for (std::size_t round = 0; round < own.size(); ++round) counts[round * ranks + rank] = own[round];
  }
  return counts;
}

}  // namespace meshplan
