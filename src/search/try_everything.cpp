#include <algorithm>
#include <cstddef>
#include <vector>

#include "candidate.hpp"
#include "traversal.hpp"

namespace meshplan {
namespace {

struct Harvest {
  SearchCounts counts;
  std::vector<Found> found;
};

void try_stages(SpaceCache& cache, const Goal& goal, const Layout& stages, SharedCosts& costs,
                Harvest& harvest) {
  const Space& space = cache.space();
  const std::vector<Pipelining> pipelinings = space.pipelinings_of(stages);
  const std::vector<Measure> measures = space.measures_of(stages);
  for (const Layout& unsettled : space.shardings_of(stages)) {
    const std::optional<Layout> sharded =
        space.settled(unsettled, pipelinings, measures, costs.figures().waits_for_host);
    if (!sharded) {
      count(harvest.counts, Fate::kInvalid, std::ssize(pipelinings));
      continue;
    }
    PlacedCosts placed(space.job(), costs);
    for (const Outline& outline : cache.outlines(stages, costs.figures().weights)) {
      Trial trial = try_candidate({cache, goal, *sharded, measures, placed}, outline);
      count(harvest.counts, trial.fate);
      if (trial.found) harvest.found.push_back(std::move(*trial.found));
    }
  }
}

Harvest try_experts(SpaceCache& cache, const Goal& goal, const Layout& experts) {
  const Space& space = cache.space();
  Harvest harvest;
  if (!space.may_be_valid(experts)) {
    for (const Layout& stages : space.stages_of(experts))
      count(harvest.counts, Fate::kInvalid, space.candidates_of_stages(stages));
    return harvest;
  }
  SharedCosts costs(cache.figures(experts));
  for (const Layout& stages : space.stages_of(experts)) try_stages(cache, goal, stages, costs, harvest);
  return harvest;
}

}  // namespace

Outcome try_everything(SpaceCache& cache, const Goal& goal, Workers& workers, const Progress& progress) {
  constexpr std::size_t kNodesAtOnce = 64;
  const Space& space = cache.space();
  std::vector<Layout> nodes;
  for (const Layout& slice : space.slices())
    std::ranges::move(space.experts_of(slice), std::back_inserter(nodes));

  Outcome outcome;
  Ranking ranking(goal);
  for (std::size_t first = 0; first < nodes.size(); first += kNodesAtOnce) {
    std::vector<Harvest> harvests(std::min(kNodesAtOnce, nodes.size() - first));
    workers.for_each(harvests.size(),
                     [&](std::size_t i) { harvests[i] = try_experts(cache, goal, nodes[first + i]); });
    for (const Harvest& harvest : harvests) {
      add(outcome.counts, harvest.counts);
      for (const Found& found : harvest.found) {
        ranking.offer(found);
        outcome.note(found);
      }
    }
    if (progress) progress(static_cast<double>(first + harvests.size()) / static_cast<double>(nodes.size()));
  }
  outcome.best = ranking.best();
  outcome.trim_others();
  return outcome;
}

}  // namespace meshplan
