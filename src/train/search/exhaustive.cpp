#include <algorithm>
#include <cstddef>
#include <vector>

#include "candidate.hpp"
#include "traversal.hpp"

namespace meshplan {
namespace {

struct Tried {
  SearchCounts counts;
  std::vector<Found> found;
};

void try_stages(SpaceCache& cache, const Goal& goal, const Layout& stages, BlockCostCache& costs,
                Tried& tried) {
  const Space& space = cache.space();
  const std::vector<Pipelining> pipelinings = space.pipelinings_of(stages);
  const std::vector<MemorySaving> savings = space.savings_of(stages);
  for (const Layout& unsettled : space.shardings_of(stages)) {
    const std::optional<Layout> sharded =
        space.settled(unsettled, pipelinings, savings, costs.summary().waits_for_host);
    if (!sharded) {
      count(tried.counts, Disposition::kInvalid, std::ssize(pipelinings));
      continue;
    }
    OverheadCache loaded(space.job(), costs);
    for (const ScheduleCounts& schedule : cache.schedules(stages, costs.summary().weights)) {
      Trial trial = try_candidate({cache, goal, *sharded, savings, loaded}, schedule);
      count(tried.counts, trial.disposition);
      if (trial.found) tried.found.push_back(std::move(*trial.found));
    }
  }
}

Tried try_experts(SpaceCache& cache, const Goal& goal, const Layout& experts) {
  const Space& space = cache.space();
  Tried tried;
  if (!space.may_be_valid(experts)) {
    for (const Layout& stages : space.stages_of(experts))
      count(tried.counts, Disposition::kInvalid, space.candidates_of_stages(stages));
    return tried;
  }
  BlockCostCache costs(cache, experts);
  for (const Layout& stages : space.stages_of(experts)) try_stages(cache, goal, stages, costs, tried);
  return tried;
}

}  // namespace

Outcome exhaustive_search(SpaceCache& cache, const Goal& goal, Workers& workers, const Progress& progress) {
  constexpr std::size_t kNodesAtOnce = 64;
  const Space& space = cache.space();
  std::vector<Layout> nodes;
  for (const Layout& slice : space.slices())
    std::ranges::move(space.experts_of(slice), std::back_inserter(nodes));

  Outcome outcome;
  Ranking ranking(goal);
  for (std::size_t first = 0; first < nodes.size(); first += kNodesAtOnce) {
    std::vector<Tried> batch(std::min(kNodesAtOnce, nodes.size() - first));
    workers.for_each(batch.size(),
                     [&](std::size_t i) { batch[i] = try_experts(cache, goal, nodes[first + i]); });
    for (const Tried& tried : batch) {
      add(outcome.counts, tried.counts);
      for (const Found& found : tried.found) {
        ranking.offer(found);
        outcome.note(found);
      }
    }
    if (progress) progress(static_cast<double>(first + batch.size()) / static_cast<double>(nodes.size()));
  }
  outcome.best = ranking.best();
  outcome.trim_others();
  return outcome;
}

}  // namespace meshplan
