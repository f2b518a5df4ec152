#include "no_plan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cstdint>
#include <optional>

#include "meshplan/core/arithmetic.hpp"
#include "meshplan/core/format.hpp"
#include "meshplan/input/limits.hpp"
#include "meshplan/layout/defaults.hpp"
#include "meshplan/layout/validity.hpp"
#include "traversal.hpp"

namespace meshplan {
namespace {

template <class T>
T first_pinned(const std::vector<T>& pinned, T fallback) {
  return pinned.empty() ? fallback : pinned.front();
}

Layout with_pinned_rest(const Job& job, Layout layout, LayoutPins pins) {
  // A pinned shard group means that something is to be sharded.
  if (!pins.shard_group.empty() && pins.sharding.empty())
    pins.sharding = {std::max(job.stack.defaults.sharding, Sharding::kZero1)};
  layout.offload = first_pinned(pins.offload, Offload::kNone);
  layout.recompute_layers = first_pinned(pins.recompute_layers, 0);
  layout.recompute =
      first_pinned(pins.recompute, layout.recompute_layers > 0 ? Recompute::kFull : Recompute::kNone);
  if (!pins.stage_layers.empty() && layout.pp <= job.gpus && layout.vpp <= job.model.layers) {
    layout.stage_layers = layers_per_chunk(pins.stage_layers, layout.pp, layout.vpp);
    if (layout.stage_layers.empty()) layout.stage_layers = pins.stage_layers;
  }
  return with_stack_defaults(job, layout, pins);
}

// The first pins, with the plainest values that go with them.
Layout plainest_layout(const Job& job, const LayoutPins& pins) {
  Layout layout;
  layout.vpp = first_pinned(
      pins.vpp, first_pinned(pins.schedule, Schedule::kOneFOneB) == Schedule::kInterleaved ? 2 : 1);
  layout.schedule =
      first_pinned(pins.schedule, layout.vpp > 1 ? Schedule::kInterleaved : Schedule::kOneFOneB);
  const int stages_given = static_cast<int>(pins.stage_layers.size());
  layout.pp = first_pinned(pins.pp, std::max(stages_given, layout.schedule == Schedule::kOneFOneB ? 1 : 2));
  layout.tp = first_pinned(pins.tp, 1);
  layout.cp = first_pinned(pins.cp, 1);
  layout.ep = first_pinned(pins.ep, 1);
  layout.etp = first_pinned(pins.etp, 1);
  layout.micro_batch = first_pinned(pins.micro_batch, 1);
  layout.dp = first_pinned(pins.dp, std::max(1, job.gpus / layout.tp / layout.cp / layout.pp));
  return with_pinned_rest(job, layout, pins);
}

// A layout that only the stack's own rules can be against.
std::optional<Layout> first_that_adds_up(const Job& job, const LayoutPins& pins) {
  const Space space(job, pins, false, Reach::kAll);
  const auto adds_up = [&](const Layout& layout) { return is_valid(job, layout, /*any_stack=*/true); };
  for (const Layout& slice : space.slices()) {
    if (!adds_up(slice)) continue;
    for (const Layout& experts : space.experts_of(slice)) {
      for (const Layout& stages : space.stages_of(experts)) {
        for (const Pipelining pipelining : space.pipelinings_of(stages)) {
          const bool is_asked_for =
              !pins.schedule.empty() || job.stack.rules.offers(with(stages, pipelining).schedule);
          if (is_asked_for && adds_up(with(stages, pipelining)))
            return with_pinned_rest(job, with(stages, pipelining), pins);
        }
      }
    }
  }
  return std::nullopt;
}

// Every count within a node; then whole nodes, and on large clusters sixteen counts to each doubling.
int next_gpu_count(int gpus, int per_node) {
  if (gpus < per_node) return gpus + 1;
  const auto nodes = static_cast<unsigned>(gpus / per_node);
  const auto step = static_cast<int>(std::max(1U, std::bit_floor(nodes) / 16)) * per_node;
  return round_up(gpus + 1, step);
}

}  // namespace

std::string why_none_is_valid(const Space& space) {
  const Job& job = space.job();
  const Layout layout = first_that_adds_up(job, space.pins()).value_or(plainest_layout(job, space.pins()));
  const std::string opening =
      fmt::format("no layout of {} GPU{} is valid", format_integer(job.gpus), job.gpus > 1 ? "s" : "");
  const std::optional<std::string> why = why_invalid(job, layout, space.any_stack());
  const std::vector<Offload>& offloads = space.pins().offload;
  if (!why && !offloads.empty() && std::ranges::count(offloads, Offload::kNone) == 0)
    return opening + ": what is offloaded does not fit in host memory, or the pins contradict each other";
  if (!why) return opening + ": the pins contradict each other";
  return fmt::format("{}; with tp {}, pp {} and cp {}, {}", opening, layout.tp, layout.pp, layout.cp, *why);
}

// More GPUs do not always help, since a count may divide badly, so every count is tried in turn. Doubling
// first shows where that will end; if it finds nothing, only the next few counts are tried.
int fewest_gpus_that_fit(const Space& space, Workers& workers) {
  constexpr std::int64_t kFurthest = 4096;  // times the given GPUs
  constexpr int kTriedWithoutHope = 16;
  Job job = space.job();
  const auto fits_on = [&](int gpus) {
    job.gpus = gpus;
    const Space larger(job, space.pins(), space.any_stack());
    SpaceCache cache(larger);
    Goal any_fit = fastest_goal(job, 1);
    any_fit.objective = Objective::kMemory;
    any_fit.first_will_do = true;
    return !BranchAndBound(cache).run(any_fit, workers, {}).best.empty();
  };

  const int given = space.job().gpus;
  int enough = 0;
  for (std::int64_t gpus = std::int64_t{given} * 2;
       enough == 0 && gpus <= std::min<std::int64_t>(kMaxGpus, given * kFurthest); gpus *= 2) {
    if (fits_on(static_cast<int>(gpus))) enough = static_cast<int>(gpus);
  }
  int gpus = given;
  for (int tried = 0; enough > 0 || tried < kTriedWithoutHope; ++tried) {
    gpus = next_gpu_count(gpus, job.cluster.gpus_per_node);
    if (gpus > kMaxGpus || (enough > 0 && gpus >= enough)) break;
    if (fits_on(gpus)) return gpus;
  }
  return enough;
}

}  // namespace meshplan
