// How many GPUs a job needs: to fit at all, to meet a deadline, or to spend a budget well.
//
// A count that divides badly can be slower than a smaller one, so nothing here bisects. A grid of counts is
// searched first; then the untried counts that could better an answer are, a few rounds of them.
//
// The answers are a buyer's: a deadline must hold at the slow end of the error band, and a count whose plan
// may run out of memory is an answer only if no other count is.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "meshplan/capacity/training.hpp"
#include "meshplan/simulate/estimate.hpp"

namespace meshplan {

struct SizeGoal {
  std::optional<double> days;
  std::optional<double> budget;

  [[nodiscard]] bool is_met_by(const TrainingRun& run) const {
    return (!days || run.days() <= *days) && (!budget || (run.cost && *run.cost <= *budget));
  }
};

struct SizeOptions {
  SizeGoal goal;
  int max_gpus = 32768;
  int step = 0;  // GPUs; 0: a node, or a rack where NVLink joins several nodes
  LayoutPins pins;
  bool any_stack = false;
  int threads = 0;  // 0: one for each core. No result depends on it

  // Called from any thread with a rough share of the work that is done.
  std::function<void(double)> progress;

  bool allow_tight = false;  // take a tight plan as one that fits
};

// The recommended plan on one count of GPUs.
struct SizePoint {
  int gpus = 0;
  int global_batch = 0;
  Estimate estimate;
  TrainingRun run;
  double efficiency = 0;  // tokens per GPU-hour of wall time, over the curve's best
  bool on_grid = false;   // rather than tried in refining an answer
  TrainingRun slow_run;   // with every step slower by the whole error band
  bool risky = false;     // its memory is tight, and that was not allowed

  // The days hold at the slow end of the band, and the budget as predicted.
  [[nodiscard]] bool meets(const SizeGoal& goal) const {
    return goal.is_met_by(run) && SizeGoal{.days = goal.days}.is_met_by(slow_run);
  }
};

// The answers are GPU counts, and 0 where there is none.
struct Sizing {
  std::vector<SizePoint> curve;  // every count tried that fits, ascending
  std::string why_none;          // if the curve is empty, what a search of the largest count says
  int tried = 0;
  int largest_tried = 0;
  int step = 0;
  int fewest_that_fit = 0;
  int fewest_for_days = 0;    // at any cost
  int fastest_in_budget = 0;  // in any time
  int fastest = 0;
  int cheapest = 0;
  int stops_paying = 0;  // the first count beyond which none gains kPayingSpeedup for each doubling

  [[nodiscard]] const SizePoint* at(int gpus) const;

  // With days, the fewest GPUs that meet the whole goal; else the fastest in budget; else the fewest that
  // fit.
  [[nodiscard]] const SizePoint* answer_to(const SizeGoal& goal) const;

  // Of the counts that meet the goal, the one that trains on the most tokens for a GPU-hour.
  [[nodiscard]] const SizePoint* cheapest_for(const SizeGoal& goal) const;
};

inline constexpr double kPayingSpeedup = 1.5;

// The job's own GPU count is ignored. A default batch follows the count; a given one stays.
Sizing size_job(const ResolvedJob& resolved, const RunAssumptions& assumptions, const SizeOptions& options);

// The same over any source of best layouts, which must be safe to call from several threads.
using BestLayout = std::function<std::optional<Estimate>(const Job&)>;
Sizing size_job(const ResolvedJob& resolved, const RunAssumptions& assumptions, const SizeOptions& options,
                const BestLayout& best_layout);

struct ClusterSizing {
  std::string label;  // the cluster's name, and whatever else tells it from the others
  ResolvedJob resolved;
  RunAssumptions assumptions;
  Sizing sizing;
};

struct SizeChoice {
  const ClusterSizing* cluster = nullptr;
  const SizePoint* point = nullptr;

  [[nodiscard]] Job job() const;
};

// The one answer across clusters. With days: the cheapest of those that meet them, or without a price the
// fewest GPUs. With only a budget: the fastest within it. With no goal: the fewest GPUs that fit.
std::optional<SizeChoice> best_choice(const std::vector<ClusterSizing>& clusters, const SizeGoal& goal);

// The cheapest run that meets the goal: in money or, without a price, in GPU-hours.
std::optional<SizeChoice> cheapest_choice(const std::vector<ClusterSizing>& clusters, const SizeGoal& goal);

}  // namespace meshplan
