#include <fmt/format.h>

#include "meshplan/core/format.hpp"
#include "meshplan/report/check_view.hpp"
#include "meshplan/report/job_view.hpp"
#include "meshplan/report/text.hpp"
#include "meshplan/report/training_view.hpp"

namespace meshplan {
namespace {

Json requirements_json(const PlanCheck& check) {
  Json list = Json::array();
  for (const auto& [requirement, limit, actual, holds] : check.requirements) {
    list.push(Json::object(
        {{"key", name_of(requirement)}, {"limit", limit}, {"actual", actual}, {"holds", holds}}));
  }
  return list;
}

Json movement_json(const Movement& movement) {
  Json parts = Json::object();
  for (const PartChange& part : movement.parts) parts.set(part.part, part.change);
  return Json::object({{"key", name_of(movement.metric)},
                       {"before", movement.before},
                       {"after", movement.after},
                       {"worse", movement.is_worse()},
                       {"parts", parts},
                       {"text", describe(movement)}});
}

Json baseline_json(const PlanCheck& check) {
  if (!check.baseline) return {};
  Json moved = Json::array();
  for (const Movement& movement : check.movements) moved.push(movement_json(movement));
  Json changed = Json::array();
  for (const auto& [input, text] : check.changes)
    changed.push(Json::object({{"input", input}, {"text", text}}));
  return Json::object({{"step_time_s", *check.baseline->metrics[Metric::kStepTime]},
                       {"tolerance", check.tolerance},
                       {"moved", moved},
                       {"changed", changed},
                       {"layout_change", check.layout_change.empty() ? Json() : Json(check.layout_change)}});
}

Json serving_check_json(const ServingCheck& serving) {
  const auto object_of = [](const Entries<double>& figures) {
    return Json::object({figures.begin(), figures.end()});
  };
  return object_of(serving.figures)
      .set("layout", serving.layout)
      .set("baseline", serving.baseline.empty() ? Json() : object_of(serving.baseline));
}

Json plan_check_json(const PlanCheck& check) {
  Json estimate = check.estimate ? estimate_json(*check.job, *check.estimate) : Json();
  if (check.run) estimate.set("training", training_json(*check.run, check.assumptions));
  return Json::object(
      {{"file", check.path},
       {"status", name_of(check.status())},
       {"error", check.error.empty() ? Json() : Json(check.error)},
       {"failures", check.failures},
       {"requirements", requirements_json(check)},
       {"baseline", baseline_json(check)},
       {"lock_written", check.lock_written},
       {"estimate", estimate},
       {"serving", check.serving ? serving_check_json(*check.serving) : Json()},
       {"suggestion", check.suggestion ? estimate_json(*check.job, *check.suggestion) : Json()}});
}

std::string junit_case(const PlanCheck& check) {
  std::string details;
  if (check.estimate) {
    details = fmt::format("{}: {} a step with {}\n", job_title(*check.job),
                          format_time(check.estimate->step_time), describe_layout(check.estimate->layout));
  }
  for (const Fact& fact : check_findings(check)) details += fmt::format("{}: {}\n", fact.label, fact.value);

  std::string body;
  if (!check.error.empty()) {
    body = fmt::format(R"(<error message="{0}">{0}</error>)", escape_markup(check.error));
  } else if (check.status() == PlanStatus::kFails) {
    body = fmt::format(R"(<failure message="{}">{}</failure>)", escape_markup(check.failures.front()),
                       escape_markup(details));
  } else {
    body = fmt::format("<system-out>{}</system-out>", escape_markup(details));
  }
  return fmt::format(
      "    <testcase classname=\"meshplan\" name=\"{0}\" file=\"{0}\">\n      {1}\n    </testcase>\n",
      escape_markup(check.path), body);
}

}  // namespace

Json check_json(const CheckResult& result) {
  Json plans = Json::array();
  for (const PlanCheck& check : result.plans) plans.push(plan_check_json(check));
  Json summary = Json::object({{"plans", result.plans.size()}});
  for (const PlanStatus status : all_of<PlanStatus>()) summary.set(name_of(status), result.count(status));
  return Json::object({{"summary", summary}, {"plans", plans}, {"skipped", result.skipped}});
}

std::string check_junit(const CheckResult& result) {
  const std::string totals =
      fmt::format(R"(name="plan check" tests="{}" failures="{}" errors="{}")", result.plans.size(),
                  result.count(PlanStatus::kFails),
                  result.count(PlanStatus::kMalformed) + result.count(PlanStatus::kUnwritten));
  std::string xml = fmt::format(
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites {0}>\n  <testsuite {0}>\n", totals);
  for (const PlanCheck& check : result.plans) xml += junit_case(check);
  return xml + "  </testsuite>\n</testsuites>\n";
}

}  // namespace meshplan
