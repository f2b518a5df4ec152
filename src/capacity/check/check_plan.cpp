#include "check_plan.hpp"

#include <fmt/format.h>

#include "meshplan/core/format.hpp"
#include "meshplan/search/search.hpp"

namespace meshplan {
namespace {

constexpr double kLeastSuggestedGain = 0.005;

struct Evaluation {
  std::optional<Estimate> estimate;
  std::string why_invalid;
  int fewest_gpus = 0;
};

Evaluation evaluate_pinned(const LoadedPlan& plan, bool any_stack) {
  Node settings = plan.file.settings;
  settings.where = {};  // the caller says where
  try {
    return {.estimate = estimate(plan.job, read_layout(settings, plan.job, any_stack))};
  } catch (const InputError& error) {
    return {.why_invalid = error.what()};
  }
}

std::optional<Estimate> recommended_estimate(const Job& job, const SearchOptions& options) {
  const std::optional<Recommendation> best = recommend(job, options);
  return best ? std::optional(best->estimate) : std::nullopt;
}

Evaluation evaluate_searched(const Job& job, const Requirements& limits, const SearchOptions& options,
                             bool by_speed_alone) {
  const auto choose = by_speed_alone ? fastest : recommended_estimate;
  if (const Job roomy = with_required_headroom(job, limits); roomy.memory_margin > job.memory_margin) {
    if (const std::optional<Estimate> best = choose(roomy, options))
      return {.estimate = estimate(job, best->layout)};
  }
  if (std::optional<Estimate> best = choose(job, options)) return {.estimate = std::move(best)};
  SearchResult result = search(job, options);
  if (!result.closest) return {.why_invalid = result.why_none_valid};
  return {.estimate = std::move(result.closest->estimate), .fewest_gpus = result.fewest_gpus};
}

// Invalid pins are a mistake in the file, unless they are the very ones that were valid at the baseline.
void judge_invalid(const LoadedPlan& plan, const std::string& why, PlanCheck& check) {
  const Fingerprint& pins = plan.inputs.fingerprints[PlanInput::kPins];
  const bool were_valid = check.baseline && check.baseline->inputs.fingerprints[PlanInput::kPins] == pins;
  if (pins.digest.empty() || were_valid) {
    check.failures.push_back((were_valid ? "it can no longer be laid out: " : "it cannot be laid out: ") +
                             why);
  } else {
    throw InputError(why.starts_with(plan.file.path) ? Location{} : Location{plan.file.path}, why);
  }
}

std::string why_it_does_not_fit(const Job& job, const Evaluation& evaluation, bool pinned) {
  const MemoryEstimate& memory = evaluation.estimate->memory;
  if (!fits_on_host(job, memory)) {
    return fmt::format("it does not fit: it offloads {} to nodes with {}", format_bytes(memory.host_needed),
                       format_bytes(memory.host_capacity));
  }
  std::string text = fmt::format("it does not fit: {} needs {} of the GPU's {}",
                                 pinned ? "its layout" : "the closest layout", format_bytes(memory.needed()),
                                 format_bytes(memory.capacity));
  if (job.memory_margin > Bytes{})
    text += fmt::format(", with {} to stay free", format_bytes(job.memory_margin));
  if (evaluation.fewest_gpus > 0)
    text += fmt::format("; {} GPUs would do", format_integer(evaluation.fewest_gpus));
  return text;
}

void judge_requirements(const Requirements& limits, const Metrics& metrics, PlanCheck& check) {
  constexpr EnumMap<Requirement, Metric> kMetrics{{Metric::kStepTime, Metric::kThroughput, Metric::kMfu,
                                                   Metric::kHeadroom, Metric::kDays, Metric::kCost}};
  for (const Requirement requirement : all_of<Requirement>()) {
    if (!limits[requirement]) continue;
    const Metric metric = kMetrics[requirement];
    const double limit = *limits[requirement];
    const double actual = *metrics[metric];
    const bool is_maximum = name_of(requirement).starts_with("max");
    const bool holds = is_maximum ? actual <= limit : actual >= limit;
    check.requirements.push_back({requirement, limit, actual, holds});
    if (holds) continue;
    check.failures.push_back(fmt::format("{} is {}, {} the {} of {}", metric_words(metric),
                                         format_metric(metric, actual), is_maximum ? "above" : "below",
                                         name_of(requirement), format_metric(metric, limit)));
  }
}

// Never a riskier layout than the plan's own.
std::optional<Estimate> better_layout(const Job& job, const std::optional<Estimate>& own,
                                      SearchOptions options) {
  options.pins = {};
  const Verdict verdict = own ? own->memory.verdict : Verdict::kOom;
  options.allow_tight = verdict == Verdict::kTight;
  const std::optional<Recommendation> best = recommend(job, options);
  if (!best) return std::nullopt;
  if (verdict == Verdict::kOom) return best->estimate;
  const bool is_riskier =
      best->estimate.memory.verdict > verdict ||
      (best->ground == Recommendation::Ground::kUnproven && unproven_choices(job, own->layout).empty());
  if (is_riskier || best->estimate.step_time >= own->step_time * (1 - kLeastSuggestedGain))
    return std::nullopt;
  return best->estimate;
}

SearchOptions search_options_of(const Node& settings, int threads) {
  const auto is_on = [&](std::string_view key) {
    return settings.find(key) != nullptr && settings.find(key)->as_bool();
  };
  SearchOptions options{
      .pins = read_pins(settings), .top = 1, .threads = threads, .any_stack = is_on("any_stack")};
  options.allow_tight = is_on("allow_tight");
  return options;
}

}  // namespace

std::optional<Baseline> check_plan(const LoadedPlan& plan, const CheckOptions& options, PlanCheck& check) {
  const Job& job = plan.job;
  const SearchOptions search_options = search_options_of(plan.file.settings, options.threads);
  const bool pinned = pins_one_layout(plan.file.settings, job.model);

  // A lock of the fastest layout is held against the fastest, until an update moves it to the recommended
  // one.
  const bool by_speed_alone =
      check.baseline && !check.baseline->recommended && !options.update &&
      check.baseline->inputs.fingerprints[PlanInput::kPins] == plan.inputs.fingerprints[PlanInput::kPins];
  const Evaluation evaluation =
      pinned ? evaluate_pinned(plan, search_options.any_stack)
             : evaluate_searched(job, plan.file.require, search_options, by_speed_alone);

  if (!evaluation.estimate) judge_invalid(plan, evaluation.why_invalid, check);
  check.job = job;
  check.assumptions = plan.assumptions;
  check.estimate = evaluation.estimate;
  if (check.baseline) check.changes = input_changes(check.baseline->inputs, plan.inputs);
  if (!pinned && by_speed_alone && check.estimate &&
      (check.estimate->memory.verdict == Verdict::kTight ||
       !unproven_choices(job, check.estimate->layout).empty())) {
    check.changes.push_back(
        {"meshplan", "its lock is of the fastest layout; --update moves it to the recommended one"});
  }
  if (options.suggest && search_options.pins != LayoutPins{}) {
    check.suggestion =
        better_layout(with_required_headroom(job, plan.file.require), check.estimate, search_options);
  }
  if (!check.estimate) return std::nullopt;

  const bool fits = check.estimate->memory.verdict != Verdict::kOom;
  if (!fits) check.failures.push_back(why_it_does_not_fit(job, evaluation, pinned));
  if (plan.assumptions.tokens > 0) check.run = training_run(job, check.estimate->step_time, plan.assumptions);
  const Metrics metrics = metrics_of(*check.estimate, check.run);
  if (fits) judge_requirements(plan.file.require, metrics, check);

  Baseline present = baseline_of(plan.inputs, job, *check.estimate, metrics);
  present.recommended = !pinned;
  if (check.baseline) {
    check.layout_change = entry_changes(check.baseline->layout, present.layout);
    check.movements = movements(*check.baseline, present, plan.file.tolerance, pinned);
    for (const Movement& movement : check.movements) {
      if (movement.is_worse() && !(options.update && fits)) check.failures.push_back(describe(movement));
    }
  }
  return fits ? std::optional(std::move(present)) : std::nullopt;
}

}  // namespace meshplan
