#include "recommendation.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "meshplan/core/format.hpp"
#include "meshplan/report/job_view.hpp"
#include "meshplan/report/text.hpp"
#include "plan_table.hpp"
#include "sections.hpp"

namespace meshplan {
namespace {

bool is_tight(const Estimate& estimate) { return estimate.memory.verdict == Verdict::kTight; }

std::string name_of_plan(const Job& job, const SearchResult& result, const Layout& layout) {
  const std::string number = listed_as(result, layout);
  return number.empty() ? plan_in_words(job, layout) : number;
}

// Each faster plan that takes a risk which no plan faster still avoids.
void add_faster_plans(Facts& facts, const Job& job, const SearchResult& result, const Estimate& recommended) {
  std::vector<Plan> plans = result.plans;
  if (result.safe) plans.push_back(*result.safe);
  std::ranges::stable_sort(plans, {}, [](const Plan& plan) { return plan.estimate.step_time; });

  bool told_one_with_room = false;
  bool told_one_proven = false;
  for (const Plan& plan : plans) {
    const Estimate& faster = plan.estimate;
    if (faster.step_time >= recommended.step_time) break;
    std::vector<std::string> unproven = unproven_choices(job, faster.layout);
    const bool is_proven = unproven.empty();
    for (const std::string& shared : unproven_choices(job, recommended.layout)) std::erase(unproven, shared);
    const bool tight = is_tight(faster);
    const bool is_news = (!tight && !told_one_with_room) || (unproven.empty() && !told_one_proven);
    if (!is_news && &plan != &plans.front()) continue;
    told_one_with_room = told_one_with_room || !tight;
    told_one_proven = told_one_proven || unproven.empty();

    std::vector<std::string> risks;
    if (tight) risks.push_back(fmt::format("is tight at {} GiB", gib_text(faster.memory.needed())));
    if (!unproven.empty()) risks.push_back("no measured run had " + list_in_words(unproven, "or"));
    if (risks.empty()) continue;
    const double gain = 1 - faster.step_time / recommended.step_time;
    facts.facts.push_back(
        {"Faster",
         fmt::format("{} would save {} ({}), but {}", name_of_plan(job, result, faster.layout),
                     gain < 0.0005 ? "under 0.1%" : format_percent(gain), format_time(faster.step_time),
                     fmt::join(risks, ", and ")),
         tight && is_proven ? "--allow-tight takes it" : ""});
  }
}

}  // namespace

Recommendation recommendation_in(const SearchResult& result) {
  if (result.recommended) return *result.recommended;
  const Plan& first = result.plans.front();
  return {first.estimate, Recommendation::Ground::kProven, first.not_launchable};
}

std::string why_recommended(const Recommendation& recommended) {
  if (recommended.ground == Recommendation::Ground::kTight)
    return "no plan surely fits, and this is the fastest that may";
  const std::string fits = is_tight(recommended.estimate) ? "may fit" : "fits";
  if (recommended.ground == Recommendation::Ground::kUnproven)
    return fmt::format("every plan that {} makes an unproven choice, and this is the fastest", fits);
  return fmt::format("it is the fastest plan that {} and makes no unproven choice", fits);
}

std::string listed_as(const SearchResult& result, const Layout& layout) {
  const auto listed =
      std::ranges::find(result.plans, layout, [](const Plan& plan) { return plan.estimate.layout; });
  return listed != result.plans.end() ? fmt::format("plan {}", listed - result.plans.begin() + 1) : "";
}

Facts recommendation_facts(const Job& job, const SearchResult& result) {
  const Recommendation recommended = recommendation_in(result);
  const Estimate& plan = recommended.estimate;
  const bool is_proven = recommended.ground == Recommendation::Ground::kProven;
  Facts facts{{{"Layout", plan_in_words(job, plan.layout), "", Tone::kStrong},
               {"Memory", memory_sentence(job, plan.memory), "", tone_of(plan.memory.verdict)},
               {"Why", why_recommended(recommended), "", is_proven ? Tone::kPlain : Tone::kWarning}}};
  if (!recommended.not_launchable.empty())
    facts.facts.push_back({"Refused", recommended.not_launchable, "", Tone::kWarning});
  add_faster_plans(facts, job, result, plan);
  if (is_tight(plan) && result.safe) {
    const Estimate& safe = result.safe->estimate;
    facts.facts.push_back(
        {"Safer", fmt::format("{} fits in {} GiB, and takes {} ({:+.1f}%)",
                              name_of_plan(job, result, safe.layout), gib_text(safe.memory.needed()),
                              format_time(safe.step_time), 100 * (safe.step_time / plan.step_time - 1))});
  }
  return facts;
}

}  // namespace meshplan
