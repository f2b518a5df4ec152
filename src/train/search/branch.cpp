#include "branch.hpp"

#include <algorithm>
#include <numeric>
#include <ranges>
#include <utility>

#include "bounds.hpp"
#include "candidate.hpp"

namespace meshplan {
namespace {

class Opener {
 public:
  Opener(SpaceCache& cache, const Goal& goal, const Ranking& ranking)
      : cache_(cache), space_(cache.space()), job_(space_.job()), goal_(goal), ranking_(ranking) {}

  Opened open(const Branch& branch) {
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
      case Level::kHybrid:
        add_sharding(branch);
        break;
      case Level::kSharding:
      case Level::kOverheads:
        open_sharding(branch);
        break;
    }
    return std::move(opened_);
  }

 private:
  void open_slice(const Branch& slice) {
    if (!space_.first_valid_experts(slice.layout))
      return count(opened_.counts, Disposition::kInvalid, slice.candidates);
    if (!state_may_fit(cache_, goal_, admitted(slice.layout, space_.savings())))
      return count(opened_.counts, Disposition::kMemory, slice.candidates);
    const std::vector<Layout> nodes = space_.experts_of(slice.layout);
    const std::int64_t candidates = slice.candidates / std::ssize(nodes);
    auto block_times = cache_.block_times(slice.layout).begin();
    for (const Layout& experts : nodes) {
      const Seconds work = work_floor(job_, experts, *block_times++);
      if (work.value() == kNever) {
        count(opened_.counts, Disposition::kInvalid, candidates);
      } else {
        keep({goal_.score(work, {}), Level::kExperts, candidates, experts, nullptr,
              slice.candidates_by_stages});
      }
    }
  }

  void open_experts(const Branch& experts) {
    const auto costs = std::make_shared<BlockCostCache>(cache_, experts.layout);
    auto candidates = experts.candidates_by_stages->begin();
    for (const Layout& stages : space_.stages_of(experts.layout)) {
      const Seconds time = path_floor(cache_.schedules(stages, costs->summary().weights), costs->summary());
      if (time.value() == kNever) {
        count(opened_.counts, Disposition::kInvalid, *candidates++);
      } else {
        keep({goal_.score(time, {}), Level::kStages, *candidates++, stages, costs});
      }
    }
  }

  void open_stages(const Branch& stages) {
    const BlockSummary& summary = stages.costs->summary();
    const std::vector<ScheduleCounts>& schedules = cache_.schedules(stages.layout, summary.weights);
    const auto savings = std::make_shared<const std::vector<MemorySaving>>(
        admitted(stages.layout, space_.savings_of(stages.layout)));
    if (savings->empty()) return count(opened_.counts, Disposition::kInvalid, stages.candidates);
    const auto alike = [](const Layout& l) {
      return std::tie(l.sharding, l.cuda_graphs, l.dp_overlap, l.offload_layers);
    };
    std::vector<std::pair<const Layout*, double>> whole_groups;
    const std::vector<Layout> nodes = space_.shardings_of(stages.layout);
    opened_.branches.reserve(nodes.size());
    for (const Layout& sharded : nodes | std::views::reverse) {
      Branch next{stages.floor, Level::kHybrid, std::ssize(schedules), sharded, stages.costs,
                  nullptr,      savings};
      const auto whole = std::ranges::find_if(
          whole_groups, [&](const auto& known) { return alike(*known.first) == alike(sharded); });
      if (whole != whole_groups.end()) {
        next.floor = whole->second;
        keep(std::move(next));
      } else if (const auto floor = add_sharding(std::move(next), &schedules);
                 floor && sharded.shard_group == sharded.dp * sharded.cp) {
        whole_groups.emplace_back(&sharded, *floor);
      }
    }
  }

  // Returns its floor, if it may be valid.
  std::optional<double> add_sharding(Branch branch, const std::vector<ScheduleCounts>* schedules = nullptr) {
    const Layout& sharded = branch.layout;
    if (!space_.may_be_valid_sharding(sharded) || !goal_.admits(job_, sharded)) {
      count(opened_.counts, Disposition::kInvalid, branch.candidates);
      return std::nullopt;
    }
    const BlockSummary& summary = branch.costs->summary();
    if (schedules == nullptr) schedules = &cache_.schedules(sharded, summary.weights);
    const double floor = ShardingFloors(cache_, goal_, sharded, summary)
                             .lowest(*schedules, *branch.savings, ranking_.cutoff(sharded));
    branch.floor = floor;
    branch.level = Level::kSharding;
    branch.most_memory = goal_.most_memory;
    keep(std::move(branch));
    return floor;
  }

  void open_sharding(const Branch& branch) {
    const BlockSummary& summary = branch.costs->summary();
    const std::vector<ScheduleCounts>& schedules = cache_.schedules(branch.layout, summary.weights);
    const std::vector<MemorySaving>& savings = *branch.savings;
    if (branch.most_memory != goal_.most_memory) {  // the quick floor may be enough under a stricter goal
      Branch again = branch;
      again.most_memory = goal_.most_memory;
      again.floor = std::max(branch.floor, ShardingFloors(cache_, goal_, branch.layout, summary)
                                               .lowest(schedules, savings, ranking_.cutoff(branch.layout)));
      return keep(std::move(again));
    }
    const std::optional<Layout> sharded =
        branch.level == Level::kOverheads
            ? branch.layout
            : space_.settled(branch.layout, space_.pipelinings_of(branch.layout), savings,
                             summary.waits_for_host);
    if (!sharded || !goal_.admits(job_, *sharded))
      return count(opened_.counts, Disposition::kInvalid, branch.candidates);

    double cutoff = ranking_.cutoff(*sharded);
    OverheadCache loaded(job_, *branch.costs);
    ShardingFloors floors(cache_, goal_, *sharded, summary);
    floors.add_overheads(cache_, schedules, savings, loaded);
    if (branch.level == Level::kSharding) {
      return keep({floors.lowest(schedules, savings, cutoff), Level::kOverheads, branch.candidates, *sharded,
                   branch.costs, nullptr, branch.savings, goal_.most_memory});
    }

    // The most promising first, so that its score cuts off the rest.
    std::vector<std::pair<double, const ScheduleCounts*>> order;
    order.reserve(schedules.size());
    for (const ScheduleCounts& schedule : schedules)
      order.emplace_back(floors.lowest({&schedule, 1}, savings, cutoff), &schedule);
    std::ranges::sort(order);
    if (order.front().first != kNever) opened_.decided.emplace(branch).floor = order.front().first;
    for (const auto& [floor, schedule] : order) {
      if (floor == kNever || floor > cutoff) {
        count(opened_.counts, floor == kNever ? Disposition::kMemory : Disposition::kBound);
        continue;
      }
      Trial trial = try_candidate({cache_, goal_, *sharded, savings, loaded, &floors}, *schedule, cutoff);
      count(opened_.counts, trial.disposition);
      if (!trial.found) continue;
      cutoff = std::min(cutoff, trial.found->score);
      opened_.found.push_back(std::move(*trial.found));
    }
  }

  [[nodiscard]] std::vector<MemorySaving> admitted(const Layout& node,
                                                   std::vector<MemorySaving> savings) const {
    std::erase_if(savings, [&](MemorySaving saving) { return !goal_.admits(job_, with(node, saving)); });
    return savings;
  }

  void keep(Branch branch) {
    if (branch.floor == kNever) return count(opened_.counts, Disposition::kMemory, branch.candidates);
    opened_.branches.push_back(std::move(branch));
  }

  SpaceCache& cache_;
  const Space& space_;
  const Job& job_;
  const Goal& goal_;
  const Ranking& ranking_;
  Opened opened_;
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

Opened open_branch(SpaceCache& cache, const Goal& goal, const Ranking& ranking, const Branch& branch) {
  return Opener(cache, goal, ranking).open(branch);
}

}  // namespace meshplan
