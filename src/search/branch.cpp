#include "branch.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "bounds.hpp"
#include "candidate.hpp"

namespace meshplan {
namespace {

class Opener {
 public:
  Opener(SpaceCache& cache, const Goal& goal, const Ranking& ranking)
      : cache_(cache), space_(cache.space()), job_(space_.job()), goal_(goal), ranking_(ranking) {}

  Growth open(const Branch& branch) {
    switch (branch.level) {
      case Level::kSlice:
        open_slice(branch);
        break;
      case Level::kExperts:
        open_experts(branch);
        break;
      case Level::kStages:
        open_stages(branch);
        break;
      case Level::kSharding:
      case Level::kPlaced:
        open_sharding(branch);
        break;
    }
    return std::move(growth_);
  }

 private:
  void open_slice(const Branch& slice) {
    if (!space_.may_be_valid(slice.layout)) return count(growth_.counts, Fate::kInvalid, slice.candidates);
    const std::vector<Layout> nodes = space_.experts_of(slice.layout);
    const std::int64_t candidates = slice.candidates / std::ssize(nodes);
    auto block_times = cache_.block_times(slice.layout).begin();
    for (const Layout& experts : nodes) {
      const Seconds work = work_floor(job_, experts, *block_times++);
      if (work.value() == kNever) {
        count(growth_.counts, Fate::kInvalid, candidates);
      } else {
        keep({goal_.score(work, {}), Level::kExperts, candidates, experts, nullptr,
              slice.candidates_by_stages});
      }
    }
  }

  void open_experts(const Branch& experts) {
    const auto costs = std::make_shared<SharedCosts>(cache_.figures(experts.layout));
    auto candidates = experts.candidates_by_stages->begin();
    for (const Layout& stages : space_.stages_of(experts.layout)) {
      const Seconds time = path_floor(cache_.outlines(stages, costs->figures().weights), costs->figures());
      if (time.value() == kNever) {
        count(growth_.counts, Fate::kInvalid, *candidates++);
      } else {
        keep({goal_.score(time, {}), Level::kStages, *candidates++, stages, costs});
      }
    }
  }

  void open_stages(const Branch& stages) {
    const BlockFigures& figures = stages.costs->figures();
    const std::vector<Outline>& outlines = cache_.outlines(stages.layout, figures.weights);
    const std::vector<Measure> measures = admitted_measures(stages.layout);
    if (measures.empty()) return count(growth_.counts, Fate::kInvalid, stages.candidates);
    for (const Layout& sharded : space_.shardings_of(stages.layout)) {
      if (!space_.may_be_valid_sharding(sharded) || !goal_.admits(job_, sharded)) {
        count(growth_.counts, Fate::kInvalid, std::ssize(outlines));
        continue;
      }
      const ShardingFloors floors(job_, goal_, sharded, cache_.row(), figures);
      const double floor = floors.lowest(outlines, measures, ranking_.cutoff(sharded));
      keep({floor, Level::kSharding, std::ssize(outlines), sharded, stages.costs});
    }
  }

  void open_sharding(const Branch& branch) {
    const BlockFigures& figures = branch.costs->figures();
    const std::vector<Outline>& outlines = cache_.outlines(branch.layout, figures.weights);
    const std::vector<Measure> measures = admitted_measures(branch.layout);
    const std::optional<Layout> sharded =
        space_.settled(branch.layout, space_.pipelinings_of(branch.layout), measures, figures.waits_for_host);
    if (!sharded) return count(growth_.counts, Fate::kInvalid, branch.candidates);

    double cutoff = ranking_.cutoff(*sharded);
    PlacedCosts placed(job_, *branch.costs);
    ShardingFloors floors(job_, goal_, *sharded, cache_.row(), figures);
    floors.place(outlines, measures, placed);
    if (branch.level == Level::kSharding) {
      return keep({floors.lowest(outlines, measures, cutoff), Level::kPlaced, branch.candidates, *sharded,
                   branch.costs});
    }

    // The most promising first, so that its score cuts off the rest.
    std::vector<std::pair<double, const Outline*>> order;
    order.reserve(outlines.size());
    for (const Outline& outline : outlines)
      order.emplace_back(floors.lowest({&outline, 1}, measures, cutoff), &outline);
    std::ranges::sort(order);
    for (const auto& [floor, outline] : order) {
      if (floor == kNever || floor > cutoff) {
        count(growth_.counts, floor == kNever ? Fate::kMemory : Fate::kBound);
        continue;
      }
      Trial trial = try_candidate({cache_, goal_, *sharded, measures, placed, &floors}, *outline, cutoff);
      count(growth_.counts, trial.fate);
      if (!trial.found) continue;
      cutoff = std::min(cutoff, trial.found->score);
      growth_.found.push_back(std::move(*trial.found));
    }
  }

  [[nodiscard]] std::vector<Measure> admitted_measures(const Layout& stages) const {
    std::vector<Measure> measures = space_.measures_of(stages);
    std::erase_if(measures, [&](Measure measure) { return !goal_.admits(job_, with(stages, measure)); });
    return measures;
  }

  void keep(Branch branch) {
    if (branch.floor == kNever) return count(growth_.counts, Fate::kMemory, branch.candidates);
    if (branch.floor > ranking_.cutoff()) return count(growth_.counts, Fate::kBound, branch.candidates);
    growth_.branches.push_back(std::move(branch));
  }

  SpaceCache& cache_;
  const Space& space_;
  const Job& job_;
  const Goal& goal_;
  const Ranking& ranking_;
  Growth growth_;
};

}  // namespace

std::vector<Branch> root_branches(const Space& space) {
  std::vector<Branch> roots;
  for (Layout& slice : space.slices()) {
    auto by_stages = std::make_shared<std::vector<std::int64_t>>();
    for (const Layout& stages : space.stages_of(slice))
      by_stages->push_back(space.candidates_of_stages(stages));
    const std::int64_t candidates =
        std::reduce(by_stages->begin(), by_stages->end()) * std::ssize(space.experts_of(slice));
    if (candidates > 0)
      roots.push_back({0, Level::kSlice, candidates, std::move(slice), nullptr, std::move(by_stages)});
  }
  return roots;
}

Growth open_branch(SpaceCache& cache, const Goal& goal, const Ranking& ranking, const Branch& branch) {
  return Opener(cache, goal, ranking).open(branch);
}

}  // namespace meshplan
