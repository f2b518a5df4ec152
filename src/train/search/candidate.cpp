#include "candidate.hpp"

#include <algorithm>
#include <array>
#include <cstddef>
#include <memory>
#include <utility>

#include "meshplan/simulate/play.hpp"
#include "train/simulate/stages.hpp"

namespace meshplan {
namespace {

constexpr double kPriceOfSafety = 0.01;

// A layout with every choice made, built but not played.
struct Built {
  Layout layout;
  Pipeline pipeline;
  std::optional<Bytes> needed;  // once it is weighed; kNever if it does not fit
};

Seconds work_of(const Pipeline& pipeline) {
  Seconds work;
  for (const Chunk& chunk : pipeline.chunks) work += chunk.forward + chunk.backward;
  return work;
}

class CandidateTrial {
 public:
  CandidateTrial(const Siblings& siblings, Pipelining pipelining, double cutoff)
      : siblings_(siblings),
        space_(siblings.cache.space()),
        job_(space_.job()),
        goal_(siblings.goal),
        floors_(siblings.floors),
        candidate_(with(siblings.sharded, pipelining)),
        cutoff_(cutoff) {}

  Trial run(const std::vector<SplitCounts>& splits) {
    for (const SplitCounts& split : splits) try_split(split);
    if (first_built_ && trial_.disposition == Disposition::kMemory) step_time_of(*first_built_);
    return std::move(trial_);
  }

 private:
  // The savings are ordered by offload, and within each by recompute. The policy is lazy: if an offload fits
  // without recompute, its other savings are not tried, and if the layout fits with no saving at all, none
  // is. So a saving without recompute decides whether later ones count. While any later one could still win,
  // its memory must therefore be found, even if it is too slow to win itself.
  void try_split(const SplitCounts& split) {
    const std::vector<MemorySaving>& savings = siblings_.savings;
    std::array<Floor, kMostSavings> floors;
    floors.fill({0});
    if (floors_ != nullptr) {
      ShardingFloors::Loads loads = floors_->loads_of(split);
      for (std::size_t i = 0; i < savings.size(); ++i) floors[i] = floors_->floor(split, loads, savings[i]);
    }

    std::optional<Offload> enough;
    for (std::size_t i = 0; i < savings.size(); ++i) {
      if (savings[i].offload == enough) continue;
      bool decides = false;
      if (savings[i].recompute == Recompute::kNone && goal_.objective == Objective::kTime) {
        for (std::size_t later = i + 1; later < savings.size(); ++later) {
          const bool would_skip =
              savings[i].offload == Offload::kNone || savings[i].offload == savings[later].offload;
          decides = decides || (would_skip && may_win(floors[later]));
        }
      }
      if (!try_saving(split, savings[i], floors[i], decides)) continue;
      if (savings[i].offload == Offload::kNone) return;
      enough = savings[i].offload;
    }
  }

  [[nodiscard]] bool may_win(Floor floor) const { return floor.score != kNever && floor.score <= cutoff_; }

  // Returns true if the saving decides (see above) and fits, so that the later ones are not needed.
  bool try_saving(const SplitCounts& split, MemorySaving saving, Floor floor, bool decides) {
    const Disposition at_least =
        floor.score == kNever || may_win(floor) ? Disposition::kMemory : Disposition::kBound;
    const bool hopeless = floor.score == kNever || (!may_win(floor) && !decides);
    if (hopeless && trial_.disposition >= at_least) return false;

    Layout layout = with(candidate_, saving);
    layout.stage_layers = split.facts->stage_layers;
    layout.recompute_layers = saving.recompute == Recompute::kNone ? 0 : split.facts->largest_chunk;
    if (!goal_.admits(job_, layout)) return false;
    if (layout.cuda_graphs && space_.pins().cuda_graphs.empty())
      layout.cuda_graphs = space_.launches_graphs(layout);
    const std::vector<int> pinned = pinned_layers(layout);
    if (space_.pins().recompute_layers.empty() ? !space_.is_valid(layout) : pinned.empty()) return false;
    reach(at_least);
    if (hopeless) return false;
    if (floors_ != nullptr && goal_.objective == Objective::kTime && !decides &&
        floors_->score(split, saving, siblings_.costs.of(layout), floor.recompute_layers) > cutoff_) {
      reach(Disposition::kBound);
      return false;
    }

    if (saving.recompute == Recompute::kNone) {
      Built built = build(layout, 0);
      const bool enough = decides && fits(built);
      consider(std::move(built));
      return enough;
    }
    if (pinned.empty()) consider(with_fewest_layers(layout, std::max(1, floor.recompute_layers)));
    for (const int layers : pinned) consider(build(layout, layers));
    return false;
  }

  // Those of the pinned counts that are valid for a layout that comes with every layer recomputed, or none.
  [[nodiscard]] std::vector<int> pinned_layers(const Layout& layout) const {
    std::vector<int> valid;
    for (const int wanted : space_.pins().recompute_layers) {
      const int layers = std::min(wanted, layout.recompute_layers);
      if ((wanted > 0) == (layout.recompute != Recompute::kNone) && allows(layout, layers))
        valid.push_back(layers);
    }
    return valid;
  }

  // The layout comes with every layer recomputed.
  Built with_fewest_layers(const Layout& layout, int fewest) {
    const int all = layout.recompute_layers;
    if (fewest == all || goal_.objective == Objective::kMemory || !allows(layout, fewest)) {
      return build(layout, all);
    }
    // Once so many layers are too slow to win, it does not matter how many more it would take to fit.
    const auto too_slow = [&](const Built& tried) {
      return layout.offload != Offload::kActivations &&
             schedule_floor(tried.pipeline, Span::kTasks).value() > cutoff_;
    };
    Built built = first_build(layout, fewest, [&](Built& tried) { return too_slow(tried) || fits(tried); });
    if (built.layout.recompute_layers == all || too_slow(built) || is_safe(built)) return built;

    const Seconds affordable = work_of(built.pipeline) * (1 + kPriceOfSafety);
    const auto too_dear = [&](const Built& tried) { return work_of(tried.pipeline) > affordable; };
    Built safer = first_build(layout, built.layout.recompute_layers + 1,
                              [&](Built& tried) { return too_dear(tried) || is_safe(tried); });
    return !too_dear(safer) && is_safe(safer) ? safer : built;
  }

  // With the fewest recomputed layers, from `low` on, for which `holds`; or else with all. The answer is
  // mostly close to `low`, so the steps start small and double, and bisect once they have passed it.
  template <class Holds>
  Built first_build(const Layout& layout, int low, const Holds& holds) {
    std::optional<Built> best;
    for (int high = layout.recompute_layers, step = 1; low < high; step = std::min(2 * step, high)) {
      const int layers = low + std::min(step - 1, (high - low) / 2);
      Built tried = build(layout, layers);
      if (holds(tried)) {
        best = std::move(tried);
        high = layers;
      } else {
        low = layers + 1;
      }
    }
    return best ? std::move(*best) : build(layout, layout.recompute_layers);
  }

  [[nodiscard]] bool allows(Layout layout, int recompute_layers) const {
    layout.recompute_layers = recompute_layers;
    return space_.is_valid(layout);
  }

  Built build(const Layout& layout, int recompute_layers) {
    Built built{layout};
    built.layout.recompute_layers = recompute_layers;
    built.pipeline = assemble_pipeline(job_, built.layout, siblings_.cache.row(), siblings_.costs.of(layout));
    if (!programs_) programs_ = siblings_.cache.programs(shape_of(built.pipeline));
    if (floors_ == nullptr && !first_built_) first_built_ = built.pipeline;
    return built;
  }

  bool fits(Built& built) const {
    if (!built.needed) built.needed = weigh(built);
    return built.needed->value() != kNever;
  }

  bool is_safe(Built& built) const {
    return fits(built) && verdict_on(job_, *built.needed) == Verdict::kFits;
  }

  [[nodiscard]] Bytes weigh(const Built& built) const {
    const Pipeline& pipeline = built.pipeline;
    Bytes most;
    for (std::size_t r = 0; r < pipeline.ranks.size(); ++r) {
      const Bytes allocated = pipeline.ranks[r].reserved(activation_peak(pipeline, (*programs_)[r]));
      most = std::max(most, memory_needed(job_, built.layout, allocated));
      if (most > goal_.most_memory) return Bytes(kNever);
    }
    const bool offloads = built.layout.offload != Offload::kNone;
    return offloads && host_needed(job_, pipeline) > job_.cluster.host_memory ? Bytes(kNever) : most;
  }

  void consider(Built built) {
    const bool timed = goal_.objective == Objective::kTime;
    if (built.needed && !fits(built)) return;
    if (timed && schedule_floor(built.pipeline).value() > cutoff_) return reach(Disposition::kBound);
    if (!fits(built)) return;

    Found found{{std::move(built.layout), timed ? step_time_of(built.pipeline) : Seconds{}, *built.needed}};
    reach(Disposition::kSimulated);
    found.score = goal_.score(found.step_time, found.memory);
    if (floors_ != nullptr) cutoff_ = std::min(cutoff_, found.score);
    if (!trial_.found || ranks_before(found, *trial_.found)) trial_.found = std::move(found);
  }

  Seconds step_time_of(const Pipeline& pipeline) {
    reach(Disposition::kSimulated);
    return step_time(pipeline, play(pipeline, *programs_));
  }

  void reach(Disposition disposition) { trial_.disposition = std::max(trial_.disposition, disposition); }

  const Siblings& siblings_;
  const Space& space_;
  const Job& job_;
  const Goal& goal_;
  const ShardingFloors* floors_;
  Layout candidate_;
  double cutoff_;
  std::shared_ptr<const std::vector<Program>> programs_;
  std::optional<Pipeline> first_built_;
  Trial trial_;
};

}  // namespace

void count(SearchCounts& counts, Disposition disposition, std::int64_t candidates) {
  counts.candidates += candidates;
  const std::array by_disposition{&counts.invalid, &counts.memory, &counts.bound, &counts.simulated};
  *by_disposition.at(static_cast<std::size_t>(disposition)) += candidates;
}

void add(SearchCounts& counts, const SearchCounts& more) {
  count(counts, Disposition::kInvalid, more.invalid);
  count(counts, Disposition::kMemory, more.memory);
  count(counts, Disposition::kBound, more.bound);
  count(counts, Disposition::kSimulated, more.simulated);
}

Trial try_candidate(const Siblings& siblings, const ScheduleCounts& schedule, double cutoff) {
  return CandidateTrial(siblings, schedule.pipelining, cutoff).run(schedule.splits);
}

}  // namespace meshplan
