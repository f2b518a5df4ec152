#include "meshplan/search/search.hpp"

#include <algorithm>
#include <utility>

#include "deadline.hpp"
#include "meshplan/layout/validity.hpp"
#include "no_plan.hpp"
#include "traversal.hpp"

namespace meshplan {
namespace {

// Each plan of the Pareto front needs this much less memory than the one before it, and takes at most so many
// times the winner's time.
constexpr double kParetoMemoryStep = 0.1;
constexpr double kParetoSlowest = 1.5;

// The passes over one space that a report needs.
class Searcher {
 public:
  Searcher(const Job& job, const LayoutPins& pins, const SearchOptions& options, Workers& workers)
      : space_(job, pins, options.any_stack), options_(options), workers_(workers) {}

  [[nodiscard]] const Space& space() const { return space_; }

  // The space stays widened for the passes that follow.
  Outcome first_pass(const Goal& goal, bool exhaustive) {
    const auto traverse = [&] {
      return exhaustive ? exhaustive_search(*cache_, goal, workers_, options_.progress)
                        : bounded_->run(goal, workers_, options_.progress);
    };
    Outcome outcome = traverse();
    if (!outcome.best.empty() || !space_.leaves_degrees_out()) return outcome;
    bounded_.reset();
    space_ = Space(space_.job(), space_.pins(), space_.any_stack(), Reach::kAll);
    bounded_.emplace(cache_.emplace(space_));
    return traverse();
  }

  std::optional<Found> best_for(const Goal& goal) {
    std::vector<Found> best = bounded_->run(goal, workers_, options_.progress).best;
    return best.empty() ? std::nullopt : std::optional(std::move(best.front()));
  }

 private:
  Space space_;
  std::optional<SpaceCache> cache_{std::in_place, space_};
  std::optional<BranchAndBound> bounded_{std::in_place, *cache_};
  const SearchOptions& options_;
  Workers& workers_;
};

Plan plan_of(const Job& job, const Found& found) {
  return {.estimate = estimate(job, found.layout),
          .not_launchable = why_invalid(job, found.layout).value_or("")};
}

// Two layouts of one job err mostly in the same direction, so their gap is surer than either time.
void mark_ties(std::vector<Plan>& plans) {
  const Estimate& winner = plans.front().estimate;
  const Seconds limit = winner.step_time * (1 + winner.band.relative / 2);
  for (Plan& plan : plans) plan.tied = plan.estimate.step_time <= limit;
  plans.front().tied = plans.size() > 1 && plans[1].tied;
}

bool meets(const Job& job, const Goal& goal, const Found& found) {
  return found.memory <= goal.most_memory && goal.admits(job, found.layout);
}

// `known` is fastest first, and starts with the winner of a looser goal. One that meets this goal limits how
// slow the answer can be, and is the answer if nothing beats it.
std::optional<Found> best_under(Searcher& searcher, Goal goal, const std::vector<Found>& known) {
  const Job& job = searcher.space().job();
  const auto good = std::ranges::find_if(known, [&](const Found& found) { return meets(job, goal, found); });
  if (good == known.end()) return searcher.best_for(goal);
  if (good == known.begin()) return *good;
  goal.worst_score = good->score;
  return searcher.best_for(goal).value_or(*good);
}

Goal launch_goal(const Job& job, const SearchOptions& options, bool proven_only) {
  Goal goal = options.allow_tight ? fastest_goal(job, 1) : safe_goal(job);
  goal.proven_only = proven_only;
  return goal;
}

Recommendation recommendation_of(const Job& job, const Found& found, Recommendation::Ground ground) {
  return {estimate(job, found.layout), ground, why_invalid(job, found.layout).value_or("")};
}

// `safe` is the fastest plan with the verdict `fits`.
Recommendation choose(Searcher& searcher, const SearchOptions& options, std::vector<Found> listed,
                      const std::optional<Found>& safe) {
  using enum Recommendation::Ground;
  const Job& job = searcher.space().job();
  if (!options.allow_tight) {
    if (!safe) return recommendation_of(job, listed.front(), kTight);
    listed.insert(listed.begin(), *safe);
  }
  const std::optional<Found> proven = best_under(searcher, launch_goal(job, options, true), listed);
  return recommendation_of(job, proven.value_or(listed.front()), proven ? kProven : kUnproven);
}

std::vector<Plan> pareto_front(Searcher& searcher, const Found& winner) {
  const Job& job = searcher.space().job();
  Goal goal{.worst_score = winner.score * kParetoSlowest};
  std::vector<Plan> front;
  for (std::optional<Found> next = winner; next; next = searcher.best_for(goal)) {
    while (!front.empty() && front.back().estimate.step_time >= next->step_time) front.pop_back();
    front.push_back(plan_of(job, *next));
    goal.most_memory = next->memory * (1 - kParetoMemoryStep);
  }
  return front;
}

// Pins may name values that a free search does not try, and so may beat it; then they cost nothing.
std::optional<Found> unpinned_winner(const Job& job, const SearchOptions& options, Workers& workers,
                                     const std::vector<Found>& pinned) {
  Searcher free(job, {}, options, workers);
  Goal goal = fastest_goal(job, 1);
  if (pinned.empty()) {
    const std::vector<Found> best = free.first_pass(goal, false).best;
    return best.empty() ? std::nullopt : std::optional(best.front());
  }
  goal.worst_score = pinned.front().score;
  return free.best_for(goal).value_or(pinned.front());
}

void explain_no_plan(SearchResult& result, Searcher& searcher, Workers& workers) {
  const std::optional<Found> closest = searcher.best_for({.objective = Objective::kMemory});
  if (!closest) {
    result.why_none_valid = why_none_is_valid(searcher.space());
    return;
  }
  result.closest = plan_of(searcher.space().job(), *closest);
  result.fewest_gpus = fewest_gpus_that_fit(searcher.space(), workers);
}

std::optional<Estimate> winner_for(const Job& job, const SearchOptions& options, const Goal& goal) {
  Workers workers(options.threads);
  const Outcome outcome = Searcher(job, options.pins, options, workers).first_pass(goal, options.exhaustive);
  if (outcome.best.empty()) return std::nullopt;
  return estimate(job, outcome.best.front().layout);
}

}  // namespace

SearchResult search(const Job& job, const SearchOptions& options) {
  Workers workers(options.threads);
  Searcher searcher(job, options.pins, options, workers);
  const Outcome outcome =
      searcher.first_pass(fastest_goal(job, std::max(1, options.top)), options.exhaustive);

  SearchResult result{.counts = outcome.counts, .points = {outcome.others.begin(), outcome.others.end()}};
  if (options.pins != LayoutPins{}) {
    if (const auto free = unpinned_winner(job, options, workers, outcome.best))
      result.unpinned = plan_of(job, *free);
  }
  if (outcome.best.empty()) {
    explain_no_plan(result, searcher, workers);
    return result;
  }

  for (const Found& found : outcome.best) result.plans.push_back(plan_of(job, found));
  mark_ties(result.plans);
  const std::optional<Found> safe = best_under(searcher, safe_goal(job), outcome.best);
  if (safe && result.plans.front().estimate.memory.verdict != Verdict::kFits)
    result.safe = plan_of(job, *safe);
  result.recommended = choose(searcher, options, outcome.best, safe);
  if (options.pareto) result.pareto = pareto_front(searcher, outcome.best.front());
  return result;
}

std::optional<Recommendation> recommend(const Job& job, const SearchOptions& options) {
  Workers workers(options.threads);
  Searcher searcher(job, options.pins, options, workers);
  if (const auto proven = searcher.best_for(launch_goal(job, options, true)))
    return recommendation_of(job, *proven, Recommendation::Ground::kProven);
  if (const auto unproven = searcher.best_for(launch_goal(job, options, false)))
    return recommendation_of(job, *unproven, Recommendation::Ground::kUnproven);
  const std::vector<Found> best = searcher.first_pass(fastest_goal(job, 1), options.exhaustive).best;
  if (best.empty()) return std::nullopt;
  return choose(searcher, options, best, best_under(searcher, safe_goal(job), best));
}

bool has_plan_within(const Job& job, const SearchOptions& options, Seconds step_time) {
  Workers workers(options.threads);
  Goal goal = launch_goal(job, options, false);
  goal.worst_score = step_time.value();
  goal.first_will_do = true;
  return Searcher(job, options.pins, options, workers).best_for(goal).has_value();
}

std::optional<Estimate> fastest(const Job& job, const SearchOptions& options) {
  return winner_for(job, options, fastest_goal(job, 1));
}

std::optional<Estimate> fastest_safe(const Job& job, const SearchOptions& options) {
  return winner_for(job, options, safe_goal(job));
}

}  // namespace meshplan
