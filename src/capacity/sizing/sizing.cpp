#include "meshplan/capacity/sizing.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <set>

#include "gpu_counts.hpp"
#include "meshplan/core/format.hpp"
#include "meshplan/core/workers.hpp"
#include "meshplan/layout/defaults.hpp"
#include "meshplan/search/search.hpp"
#include "train/search/deadline.hpp"
#include "train/simulate/error_band.hpp"

namespace meshplan {
namespace {

constexpr int kWideRounds = 3;   // that spread over all the counts in question
constexpr int kMostRounds = 10;  // the later ones only close in on the answer's neighbour
constexpr int kCountsPerRound = 6;

// An untried count is taken to use its GPUs at most this much better than the best of those near it.
constexpr double kHopedGain = 1.01;
constexpr double kMostGain = 1.05;  // the same, for the sweep that leaves no count out

using PlanWithin = std::function<bool(const Job&, Seconds step_time)>;

double count_of(const SizePoint& point) { return point.gpus; }
double slowness(const SizePoint& point) { return -point.run.tokens_per_s; }
double gpu_seconds_a_token(const SizePoint& point) { return point.gpus / point.run.tokens_per_s; }
int gpus_of(const SizePoint* point) { return point != nullptr ? point->gpus : 0; }

// The first point with the least `burden` among those that meet the goal; a risky one only if all are.
const SizePoint* least(const std::vector<SizePoint>& curve, const SizeGoal& goal,
                       double (*burden)(const SizePoint&)) {
  const auto rank = [&](const SizePoint& point) { return std::pair(point.risky, burden(point)); };
  const SizePoint* best = nullptr;
  for (const SizePoint& point : curve) {
    if (point.meets(goal) && (best == nullptr || rank(point) < rank(*best))) best = &point;
  }
  return best;
}

// The same across clusters, among the points that each puts forward.
template <class Burden>
std::optional<SizeChoice> least_across(const std::vector<ClusterSizing>& clusters, const SizeGoal& goal,
                                       const SizePoint* (Sizing::*put_forward)(const SizeGoal&) const,
                                       Burden burden) {
  const auto rank = [&](const SizeChoice& choice) { return std::pair(choice.point->risky, burden(choice)); };
  std::optional<SizeChoice> best;
  for (const ClusterSizing& cluster : clusters) {
    const SizeChoice choice{&cluster, (cluster.sizing.*put_forward)(goal)};
    if (choice.point != nullptr && (!best || rank(choice) < rank(*best))) best = choice;
  }
  return best;
}

int where_more_stops_paying(const std::vector<SizePoint>& curve, int largest_tried) {
  for (auto point = curve.begin(); point != curve.end() && point->gpus <= largest_tried / 2; ++point) {
    const bool more_pays = std::any_of(point + 1, curve.end(), [&](const SizePoint& larger) {
      const double doublings = std::log2(static_cast<double>(larger.gpus) / point->gpus);
      return larger.run.tokens_per_s >= point->run.tokens_per_s * std::pow(kPayingSpeedup, doublings);
    });
    if (!more_pays) return point->gpus;
  }
  return 0;
}

std::string why_nothing_fits(const Job& job, const SearchOptions& options) {
  const SearchResult result = search(job, options);
  if (!result.closest) return result.why_none_valid;
  const MemoryEstimate& memory = result.closest->estimate.memory;
  return "the closest layout needs " + format_bytes(memory.needed() + job.memory_margin) + " of the GPU's " +
         format_bytes(memory.capacity);
}

class Sizer {
 public:
  Sizer(const ResolvedJob& resolved, const RunAssumptions& assumptions, const SizeOptions& options,
        const BestLayout& best_layout, PlanWithin has_plan)
      : has_plan_(std::move(has_plan)),
        resolved_(&resolved),
        assumptions_(&assumptions),
        options_(&options),
        best_layout_(&best_layout),
        possible_(possible_counts(resolved, options)) {}

  Sizing run() && {
    const SizeGoal& goal = options_->goal;
    sizing_.step = sizing_step(resolved_->job.cluster, *options_);
    const std::vector<int> grid = grid_counts(possible_, sizing_.step, fixed_batch_of(*resolved_));
    expected_ =
        std::ssize(grid) + std::ptrdiff_t{kWideRounds} * kCountsPerRound * (goal.days || goal.budget ? 2 : 1);
    search_counts(grid, true);
    if (sizing_.curve.empty()) return std::move(sizing_);

    refine(&Sizer::might_fit_on_fewer);
    if (!goal.days && !goal.budget) refine(&Sizer::might_have_room_on_fewer);
    if (goal.days) refine(&Sizer::might_meet_days_on_fewer, has_plan_ ? 1 : kWideRounds);
    if (has_plan_ && sizing_.fewest_for_days > 0) sweep_below_answer();
    if (goal.budget) refine(&Sizer::might_be_faster_in_budget);
    return std::move(sizing_);
  }

 private:
  // The counts from `low` to `high` that might better an answer, and the one next to that answer.
  struct Window {
    int low = 0;
    int high = 0;
    bool answer_is_above = true;
  };

  [[nodiscard]] Window might_fit_on_fewer() const {
    return {sizing_.fewest_that_fit / 2, sizing_.fewest_that_fit - 1};
  }

  [[nodiscard]] Window might_have_room_on_fewer() const {
    return {sizing_.fewest_that_fit + 1, sizing_.answer_to({})->gpus - 1};
  }

  // No count meets the days with fewer GPU-hours than the most efficient count near it needs.
  [[nodiscard]] Window might_meet_days_on_fewer() const {
    const int anchor = sizing_.fewest_for_days > 0 ? sizing_.fewest_for_days : sizing_.fastest;
    double gpu_hours = sizing_.at(anchor)->slow_run.gpu_hours;
    for (const SizePoint& point : sizing_.curve) {
      const bool near = point.gpus >= anchor / 1.5 && point.gpus <= anchor * 1.5;
      if (near) gpu_hours = std::min(gpu_hours, point.slow_run.gpu_hours);
    }
    const double fewest = gpu_hours / kHopedGain / (24 * *options_->goal.days);
    const int high = sizing_.fewest_for_days > 0 ? anchor - 1 : options_->max_gpus;
    return {static_cast<int>(std::min<double>(fewest, high + 1)), high};
  }

  [[nodiscard]] Window might_be_faster_in_budget() const {
    const int anchor = sizing_.fastest_in_budget > 0 ? sizing_.fastest_in_budget : sizing_.cheapest;
    return {sizing_.fastest_in_budget > 0 ? anchor + 1 : anchor / 2, anchor + anchor / 2, false};
  }

  void refine(Window (Sizer::*window_of)() const, int wide_rounds = kWideRounds) {
    for (int round = 0; round < kMostRounds; ++round) {
      const Window window = (this->*window_of)();
      std::vector<int> open;
      std::ranges::copy_if(possible_, std::back_inserter(open),
                           [&](int gpus) { return gpus >= window.low && gpus <= window.high; });
      if (open.empty()) return;
      const int neighbour = window.answer_is_above ? open.back() : open.front();
      std::erase_if(open, [&](int gpus) { return tried_.contains(gpus); });

      std::vector<int> next = round < wide_rounds
                                  ? spread_counts(open, kCountsPerRound, fixed_batch_of(*resolved_))
                                  : std::vector<int>{};
      if (!tried_.contains(neighbour) && std::ranges::count(next, neighbour) == 0) next.push_back(neighbour);
      if (next.empty()) return;
      search_counts(next, false);
    }
  }

  // The longest step that meets the days at the slow end of the narrowest band that this job can have.
  [[nodiscard]] Seconds longest_step(const Job& job) const {
    constexpr double kRoom = 1.002;
    Doubts doubts{};
    doubts[Doubt::kAlways] = 1;
    doubts[Doubt::kExperts] = job.model.has_experts() ? 1 : 0;
    Seconds step = sizing_.at(sizing_.fewest_for_days)->estimate.step_time;
    for (int round = 0; round < 3; ++round)
      step *= *options_->goal.days / training_run(job, step, *assumptions_).days();
    return step * kRoom / (1 + band_width(job.stack.runtime, doubts));
  }

  // Most counts can be ruled out without finding their best layout.
  void sweep_below_answer() {
    const Window window = might_meet_days_on_fewer();
    std::vector<int> open;
    std::ranges::copy_if(possible_, std::back_inserter(open), [&](int gpus) {
      return gpus >= window.low * kHopedGain / kMostGain && gpus <= window.high && !tried_.contains(gpus);
    });
    Workers(options_->threads).for_each(open.size(), [&](std::size_t i) {
      const Job job = with_gpus(*resolved_, open[i], options_->pins).job;
      if (!has_plan_(job, longest_step(job))) open[i] = 0;
      if (options_->progress) options_->progress(0.99);
    });
    for (const int gpus : open) {
      if (gpus > 0 && gpus < sizing_.fewest_for_days) search_counts({gpus}, false);
    }
  }

  [[nodiscard]] std::optional<SizePoint> point_at(int gpus, bool on_grid) const {
    const Job job = with_gpus(*resolved_, gpus, options_->pins).job;
    const std::optional<Estimate> best = (*best_layout_)(job);
    if (!best) return std::nullopt;
    return SizePoint{
        .gpus = gpus,
        .global_batch = job.global_batch,
        .estimate = *best,
        .run = training_run(job, best->step_time, *assumptions_),
        .on_grid = on_grid,
        .slow_run = training_run(job, best->step_time * (1 + best->band.relative), *assumptions_),
        .risky = best->memory.verdict == Verdict::kTight && !options_->allow_tight};
  }

  void search_counts(const std::vector<int>& counts, bool on_grid) {
    std::vector<std::optional<SizePoint>> points(counts.size());
    Workers(options_->threads).for_each(counts.size(), [&](std::size_t i) {
      points[i] = point_at(counts[i], on_grid);
      const double share = ++done_ / static_cast<double>(expected_);
      if (options_->progress) options_->progress(std::min(share, 0.99));
    });
    tried_.insert(counts.begin(), counts.end());
    for (std::optional<SizePoint>& point : points) {
      if (point) sizing_.curve.push_back(std::move(*point));
    }
    std::ranges::sort(sizing_.curve, {}, &SizePoint::gpus);
    sizing_.tried = static_cast<int>(tried_.size());
    if (!tried_.empty()) sizing_.largest_tried = *tried_.rbegin();
    if (!sizing_.curve.empty()) read_answers();
  }

  void read_answers() {
    const SizeGoal& goal = options_->goal;
    std::vector<SizePoint>& curve = sizing_.curve;
    sizing_.fewest_that_fit = curve.front().gpus;
    sizing_.fastest = gpus_of(least(curve, {}, slowness));
    sizing_.cheapest = gpus_of(sizing_.cheapest_for({}));
    if (goal.days) sizing_.fewest_for_days = gpus_of(sizing_.answer_to({.days = goal.days}));
    if (goal.budget) sizing_.fastest_in_budget = gpus_of(sizing_.answer_to({.budget = goal.budget}));
    sizing_.stops_paying = where_more_stops_paying(curve, sizing_.largest_tried);

    const double best = gpu_seconds_a_token(std::ranges::min(curve, {}, gpu_seconds_a_token));
    for (SizePoint& point : curve) point.efficiency = best / gpu_seconds_a_token(point);
  }

  PlanWithin has_plan_;
  const ResolvedJob* resolved_;
  const RunAssumptions* assumptions_;
  const SizeOptions* options_;
  const BestLayout* best_layout_;
  std::vector<int> possible_;
  std::set<int> tried_;
  std::ptrdiff_t expected_ = 1;
  std::atomic<int> done_ = 0;
  Sizing sizing_;
};

}  // namespace

const SizePoint* Sizing::at(int gpus) const {
  const auto found = std::ranges::find(curve, gpus, &SizePoint::gpus);
  return found != curve.end() ? &*found : nullptr;
}

const SizePoint* Sizing::answer_to(const SizeGoal& goal) const {
  return least(curve, goal, goal.budget && !goal.days ? slowness : count_of);
}

const SizePoint* Sizing::cheapest_for(const SizeGoal& goal) const {
  return least(curve, goal, gpu_seconds_a_token);
}

Job SizeChoice::job() const {
  Job job = cluster->resolved.job;
  job.gpus = point->gpus;
  job.global_batch = point->global_batch;
  return job;
}

std::optional<SizeChoice> best_choice(const std::vector<ClusterSizing>& clusters, const SizeGoal& goal) {
  return least_across(clusters, goal, &Sizing::answer_to, [&](const SizeChoice& choice) -> double {
    const SizePoint& point = *choice.point;
    if (goal.days) return point.run.cost.value_or(point.gpus);
    return goal.budget ? point.run.days() : point.gpus;
  });
}

std::optional<SizeChoice> cheapest_choice(const std::vector<ClusterSizing>& clusters, const SizeGoal& goal) {
  return least_across(clusters, goal, &Sizing::cheapest_for, [](const SizeChoice& choice) {
    return gpu_seconds_a_token(*choice.point) * choice.cluster->assumptions.price.value_or(1);
  });
}

Sizing size_job(const ResolvedJob& resolved, const RunAssumptions& assumptions, const SizeOptions& options,
                const BestLayout& best_layout) {
  return Sizer(resolved, assumptions, options, best_layout, nullptr).run();
}

Sizing size_job(const ResolvedJob& resolved, const RunAssumptions& assumptions, const SizeOptions& options) {
  SearchOptions search_options{.pins = options.pins, .threads = 1, .any_stack = options.any_stack};
  search_options.allow_tight = options.allow_tight;
  const BestLayout recommended = [&](const Job& job) {
    const std::optional<Recommendation> best = recommend(job, search_options);
    return best ? std::optional(best->estimate) : std::nullopt;
  };
  const PlanWithin has_plan = [&](const Job& job, Seconds step) {
    return has_plan_within(job, search_options, step);
  };
  Sizing sizing = Sizer(resolved, assumptions, options, recommended, has_plan).run();
  if (sizing.curve.empty() && sizing.largest_tried > 0) {
    sizing.why_none =
        why_nothing_fits(with_gpus(resolved, sizing.largest_tried, options.pins).job, search_options);
  }
  return sizing;
}

}  // namespace meshplan
