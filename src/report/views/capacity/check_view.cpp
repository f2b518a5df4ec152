#include "meshplan/report/check_view.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "meshplan/capacity/amounts.hpp"
#include "meshplan/core/format.hpp"
#include "meshplan/report/job_view.hpp"
#include "meshplan/report/text.hpp"

namespace meshplan {
namespace {

Cell status_cell(const PlanCheck& check) {
  const PlanStatus status = check.status();
  return {std::string(name_of(status)), status == PlanStatus::kHolds ? Tone::kGood : Tone::kBad};
}

Cell drift_cell(const PlanCheck& check) {
  if (!check.baseline) return {check.lock_written ? "new" : "none", Tone::kDim};
  const double change = check.estimate->step_time / kSecond / *check.baseline->metrics[Metric::kStepTime] - 1;
  const bool is_nil = std::abs(change) < 5e-4;
  const Tone tone = is_nil || std::abs(change) <= check.tolerance ? Tone::kPlain
                    : change > 0                                  ? Tone::kBad
                                                                  : Tone::kGood;
  return {is_nil ? "same" : fmt::format("{:+.1f}%", 100 * change), change, tone};
}

ReportTable plans_table(const CheckResult& result) {
  const bool any_run =
      std::ranges::any_of(result.plans, [](const PlanCheck& check) { return check.run.has_value(); });
  const bool any_cost =
      std::ranges::any_of(result.plans, [](const PlanCheck& check) { return check.run && check.run->cost; });
  ReportTable table{{{"Plan", Align::kLeft, "plan"},
                     {"Result", Align::kLeft, "status"},
                     {"Step", Align::kRight, "step_time_s"},
                     {"Baseline", Align::kRight, "step_time_change"},
                     {"Headroom", Align::kRight, "headroom_gib"}}};
  if (any_run) table.columns.push_back({"Days", Align::kRight, "days"});
  if (any_cost) table.columns.push_back({"Cost", Align::kRight, "cost"});

  for (const PlanCheck& check : result.plans) {
    std::vector<Cell>& row = table.rows.emplace_back(std::vector<Cell>{check.path, status_cell(check)});
    if (!check.estimate) continue;
    const MemoryEstimate& memory = check.estimate->memory;
    row.emplace_back(format_time(check.estimate->step_time), check.estimate->step_time / kSecond);
    row.push_back(drift_cell(check));
    row.emplace_back(format_bytes(memory.headroom()), memory.headroom() / kGiB,
                     memory.verdict == Verdict::kFits ? Tone::kPlain : tone_of(memory.verdict));
    if (check.run) row.emplace_back(format_amount(check.run->days()), check.run->days());
    if (check.run && check.run->cost) row.emplace_back(format_amount(*check.run->cost), *check.run->cost);
  }
  return table;
}

Fact serving_fact(const ServingCheck& serving) {
  const auto figure = [&](std::string_view key) {
    return std::ranges::find(serving.figures, key, &std::pair<std::string, double>::first)->second;
  };
  return {"Serves",
          fmt::format("{} output tokens/s with {}; TTFT {}, TPOT {}",
                      format_amount(figure("output_tokens_per_s")), serving.layout,
                      format_time(figure("ttft_ms") * kMillisecond),
                      format_time(figure("tpot_ms") * kMillisecond)),
          serving.baseline.empty() ? "no baseline before" : ""};
}

void add_causes(const PlanCheck& check, std::vector<Fact>& facts) {
  const bool moved = !check.movements.empty() || (check.serving && !check.serving->baseline.empty() &&
                                                  !check.failures.empty() && !check.changes.empty());
  for (const InputChange& change : check.changes) facts.push_back({moved ? "Why" : "Changed", change.text});
  if (moved && check.changes.empty()) {
    facts.push_back(
        {"Why", "no input changed, so this build of meshplan predicts differently from the lock's"});
  }
  if (!check.layout_change.empty()) facts.push_back({"Layout", check.layout_change});
}

void add_suggestion(const PlanCheck& check, std::vector<Fact>& facts) {
  const Estimate& better = *check.suggestion;
  const bool own_fits = check.estimate && check.estimate->memory.verdict != Verdict::kOom;
  const std::string gain =
      own_fits ? format_percent(1 - better.step_time / check.estimate->step_time) + " less" : "and fits";
  std::vector<std::string> words = unusual_choices(*check.job, better.layout);
  words.insert(words.begin(), describe_layout(better.layout));
  facts.push_back(
      {"Try", fmt::format("{}: {} a step, {}", fmt::join(words, ", "), format_time(better.step_time), gain),
       "", Tone::kGood});
}

void add_summary(const CheckResult& result, Report& report) {
  std::vector<std::string> counts;
  for (const PlanStatus status : all_of<PlanStatus>()) {
    constexpr EnumMap<PlanStatus, std::string_view> kWords{
        {"held", "failed", "malformed", "whose lock could not be written"}};
    if (result.count(status) > 0)
      counts.push_back(fmt::format("{} {}", result.count(status), kWords[status]));
  }
  const auto written = std::ranges::count_if(result.plans, &PlanCheck::lock_written);
  const bool all_hold = result.count(PlanStatus::kHolds) == std::ssize(result.plans);
  report.note(fmt::format("{}: {}.{}", counted(std::ssize(result.plans), "plan"), fmt::join(counts, ", "),
                          written > 0 ? fmt::format(" {} written.", counted(written, "lock")) : ""),
              all_hold ? Tone::kGood : Tone::kBad);

  const auto any_to_record = [&](auto predicate) {
    return std::ranges::any_of(result.plans, [&](const PlanCheck& check) {
      return check.estimate && check.estimate->memory.verdict != Verdict::kOom && !check.lock_written &&
             predicate(check);
    });
  };
  if (any_to_record([](const PlanCheck& check) { return !check.movements.empty(); })) {
    report.note("If the changes are meant, --update makes them the new baselines.", Tone::kDim);
  } else if (any_to_record([](const PlanCheck& check) { return !check.baseline; })) {
    report.note("Record baselines with --update, so that a later slowdown fails too.", Tone::kDim);
  }
  if (!result.skipped.empty()) {
    report.note(fmt::format("Not plans, so skipped: {}", fmt::join(result.skipped, ", ")), Tone::kDim);
  }
}

}  // namespace

std::vector<Fact> check_findings(const PlanCheck& check) {
  std::vector<Fact> facts;
  if (check.serving) facts.push_back(serving_fact(*check.serving));
  for (const std::string& failure : check.failures) facts.push_back({"Fails", failure, "", Tone::kBad});
  for (const Movement& movement : check.movements) {
    if (!movement.is_worse()) {
      facts.push_back({"Better", describe(movement), "", Tone::kGood});
    } else if (check.lock_written) {
      facts.push_back({"Accepted", describe(movement), "", Tone::kWarning});
    }
  }
  add_causes(check, facts);
  if (check.estimate && check.estimate->memory.verdict == Verdict::kTight) {
    facts.push_back({"Tight", "its memory is within the model's own error of the limit", "", Tone::kWarning});
  }
  if (check.suggestion) add_suggestion(check, facts);
  return facts;
}

Report check_report(const CheckResult& result, bool with_errors) {
  Report report;
  report.add(plans_table(result));
  for (const PlanCheck& check : result.plans) {
    std::vector<Fact> facts = check_findings(check);
    if (with_errors && !check.error.empty())
      facts.insert(facts.begin(), {"Error", check.error, "", Tone::kBad});
    if (facts.empty()) continue;
    report.heading(check.path);
    report.add(Facts{std::move(facts)});
  }
  add_summary(result, report);
  return report;
}

}  // namespace meshplan
