#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "meshplan/report/job_view.hpp"
#include "meshplan/report/search_view.hpp"

namespace meshplan {
namespace {

Json plan_json(const Job& job, const Plan& plan) {
  Json json = estimate_json(job, plan.estimate);
  json.set("tied", plan.tied).set("launchable", plan.not_launchable.empty());
  if (!plan.not_launchable.empty()) json.set("not_launchable", plan.not_launchable);
  return json;
}

Json plans_json(const Job& job, const std::vector<Plan>& plans) {
  Json json = Json::array();
  for (const Plan& plan : plans) json.push(plan_json(job, plan));
  return json;
}

// With the keys of a listed plan, so that it can stand in for one.
Json recommended_json(const Job& job, const SearchResult& result) {
  if (result.plans.empty()) return {};
  const auto [estimate, ground, not_launchable] = recommendation_in(result);
  const Estimate& winner = result.plans.front().estimate;
  const auto listed =
      std::ranges::find(result.plans, estimate.layout, [](const Plan& plan) { return plan.estimate.layout; });
  const bool is_close = estimate.step_time <= winner.step_time * (1 + winner.band.relative / 2);
  return plan_json(job, listed != result.plans.end() ? *listed : Plan{estimate, is_close, not_launchable});
}

Json recommendation_json(const SearchAnswer& answer) {
  constexpr std::array kGrounds{"proven", "unproven", "tight"};
  const Recommendation recommended = recommendation_in(answer.result);
  const Seconds fastest = answer.result.plans.front().estimate.step_time;
  return Json::object({{"ground", kGrounds.at(static_cast<std::size_t>(recommended.ground))},
                       {"why", why_recommended(recommended)},
                       {"cost", recommended.estimate.step_time / fastest - 1},
                       {"command", fmt::format("{}", fmt::join(answer.recommended_command, " "))}});
}

}  // namespace

Json search_json(const SearchAnswer& answer) {
  const Job& job = answer.resolved.job;
  const SearchResult& result = answer.result;
  const SearchCounts& counts = result.counts;
  Json json = Json::object({{"job", job_json(job)}});
  json.merge(assumptions_json(answer.resolved));
  json.set("search", Json::object({{"candidates", counts.candidates},
                                   {"invalid", counts.invalid},
                                   {"memory", counts.memory},
                                   {"bound", counts.bound},
                                   {"simulated", counts.simulated}}));
  json.set("recommended", recommended_json(job, result));
  if (!result.plans.empty()) json.set("recommendation", recommendation_json(answer));
  json.set("plans", plans_json(job, result.plans));
  if (!result.pareto.empty()) json.set("pareto", plans_json(job, result.pareto));
  if (result.safe) json.set("safe", plan_json(job, *result.safe));
  if (result.unpinned) json.set("unpinned", plan_json(job, *result.unpinned));
  if (result.unpinned && !result.plans.empty()) {
    json.set("pins_cost", result.plans.front().estimate.step_time / result.unpinned->estimate.step_time - 1);
  }
  if (result.closest) {
    json.set("closest", plan_json(job, *result.closest));
    json.set("fewest_gpus", result.fewest_gpus > 0 ? Json(result.fewest_gpus) : Json());
  }
  if (!result.why_none_valid.empty()) json.set("why_none_valid", result.why_none_valid);
  if (!answer.command.empty()) json.set("command", fmt::format("{}", fmt::join(answer.command, " ")));
  if (result.safe) json.set("safe_command", fmt::format("{}", fmt::join(answer.safe_command, " ")));
  return json;
}

}  // namespace meshplan
