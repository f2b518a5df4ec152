#include "meshplan/report/search_view.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "meshplan/core/arithmetic.hpp"
#include "meshplan/core/format.hpp"
#include "meshplan/report/charts.hpp"
#include "meshplan/report/job_view.hpp"
#include "meshplan/report/text.hpp"
#include "meshplan/report/training_view.hpp"
#include "plan_table.hpp"
#include "recommendation.hpp"
#include "report/charts/figures.hpp"
#include "sections.hpp"

namespace meshplan {
namespace {

constexpr const char* kGlossary =
    "A layout splits the work within layers (TP), between layers (PP, in VPP chunks a stage), along the "
    "sequence (CP), "
    "among experts (EP) and across the batch (DP). ZeRO is how much of the training state is shared out.";

Fact counts_fact(const SearchCounts& counts) {
  return {"Candidates", fmt::format("{}: {} invalid, {} too large, {} too slow, {} simulated",
                                    format_integer(counts.candidates), format_integer(counts.invalid),
                                    format_integer(counts.memory), format_integer(counts.bound),
                                    format_integer(counts.simulated))};
}

void add_pins_cost(Report& report, const Job& job, const SearchResult& result) {
  if (!result.unpinned) return;
  const Estimate& free = result.unpinned->estimate;
  const double cost = result.plans.front().estimate.step_time / free.step_time - 1;
  report.fact({"Pins cost", cost <= 0
                                ? "nothing: no layout without them is faster"
                                : fmt::format("{} for plan 1, against {}: {}", format_percent(cost),
                                              format_time(free.step_time), plan_in_words(job, free.layout))});
}

// "Recommended: plan 2, 59.00 s a step ±5.5%"
std::string recommendation_heading(const SearchResult& result, const Estimate& plan) {
  const std::string number = listed_as(result, plan.layout);
  return fmt::format("Recommended: {}{} a step {}", number.empty() ? "" : number + ", ",
                     format_time(plan.step_time), band_text(plan.band));
}

const std::vector<std::string>& leading_command(const SearchAnswer& answer) {
  return answer.recommended_command.empty() ? answer.command : answer.recommended_command;
}

void add_no_plan(Report& report, const SearchAnswer& answer) {
  const Job& job = answer.resolved.job;
  const SearchResult& result = answer.result;
  if (result.closest) {
    const Estimate& closest = result.closest->estimate;
    report.heading("Nothing fits");
    report.fact({"Closest", plan_in_words(job, closest.layout)});
    report.fact({"Memory", memory_sentence(job, closest.memory), "", Tone::kBad});
    const int nodes = ceil_div(result.fewest_gpus, job.cluster.gpus_per_node);
    report.fact({"Fewest GPUs", nodes == 0
                                    ? "no number of these GPUs was found to do, at this length and batch"
                                    : fmt::format("{} would do ({})", format_integer(result.fewest_gpus),
                                                  counted(nodes, "node"))});
  } else {
    report.heading("No layout is valid");
    report.fact({"Why", result.why_none_valid, "", Tone::kBad});
  }
  if (result.unpinned) {
    const Estimate& free = result.unpinned->estimate;
    report.fact(
        {"Unpinned", fmt::format("{}: {}", format_time(free.step_time), plan_in_words(job, free.layout))});
  }
  report.fact(counts_fact(result.counts));
  if (!result.closest) return;
  report.note("The closest layout in full:");
  report.add(command_block(answer.command));
}

void add_front(Report& report, const SearchAnswer& answer, Medium medium) {
  if (answer.result.pareto.empty()) return;
  report.heading("Time against memory: each plan is the fastest that needs so little");
  report.append(plan_table(answer.resolved.job, answer.result.pareto, medium));
}

PlotPoint point_of(const Layout& layout, Seconds time, Bytes memory) {
  return {memory / kGiB, time.value(), "",
          fmt::format("{}: {}, {}", describe_layout(layout), format_time(time), format_bytes(memory))};
}

PlotSeries series_of(std::string name, const std::vector<Plan>& plans) {
  PlotSeries series{std::move(name)};
  for (const Plan& plan : plans) {
    series.points.push_back(
        point_of(plan.estimate.layout, plan.estimate.step_time, plan.estimate.memory.needed()));
  }
  return series;
}

Figure candidates_figure(const SearchResult& result) {
  const Bytes capacity = result.plans.front().estimate.memory.capacity;
  PlotSeries others{.name = "other layouts that fit", .muted = true};
  for (const SearchPoint& point : result.points) {
    if (point.step_time > result.plans.back().estimate.step_time * 1.25)
      break;  // they would flatten the rest
    others.points.push_back(point_of(point.layout, point.step_time, point.memory));
  }
  PlotSeries ranked = series_of("the ranked plans", result.plans);
  for (std::size_t i = 0; i < ranked.points.size(); ++i) ranked.points[i].label = std::to_string(i + 1);

  Plot plot{.title = "Step time against memory",
            .x = {"memory of the fullest GPU, GiB"},
            .y = {"step time, s"},
            .series = {others, ranked},
            .x_rules = {{capacity / kGiB, "capacity " + format_bytes(capacity)}}};
  const Estimate best = recommendation_in(result).estimate;
  plot.series.push_back(
      {.name = "recommended", .points = {point_of(best.layout, best.step_time, best.memory.needed())}});
  if (!result.pareto.empty()) {
    plot.series.push_back(series_of("the fastest for its memory", result.pareto));
    plot.series.back().line = true;
    plot.series.back().markers = false;
  }
  return {plot_svg(plot),
          "Lower is faster, and further left leaves more room. Layouts shown to be too slow without being "
          "simulated are not drawn."};
}

std::vector<LabelledEstimate> numbered(const std::vector<Plan>& plans) {
  std::vector<LabelledEstimate> rows;
  for (const Plan& plan : plans) {
    if (rows.size() < 20) rows.push_back({fmt::format("Plan {}", rows.size() + 1), &plan.estimate});
  }
  return rows;
}

}  // namespace

Report search_report(const SearchAnswer& answer) {
  const Job& job = answer.resolved.job;
  const SearchResult& result = answer.result;
  Report report = job_report(answer.resolved);
  report.data = plan_data(job, result.pareto.empty() ? result.plans : result.pareto,
                          result.plans.empty() ? Layout{} : recommendation_in(result).estimate.layout);
  if (result.plans.empty()) {
    add_no_plan(report, answer);
    return report;
  }

  const Recommendation recommended = recommendation_in(result);
  const Estimate& best = recommended.estimate;
  report.heading(fmt::format("{} ({})", recommendation_heading(result, best), band_basis(best.band)));
  report.add(recommendation_facts(job, result));
  add_pins_cost(report, job, result);
  add_warnings(report, best);
  report.append(plan_table(job, result.plans, Medium::kTerminal, &recommended));
  add_front(report, answer, Medium::kTerminal);
  report.heading("Where the recommended plan's time goes");
  report.add(time_bars(best, 0.02));
  report.fact(counts_fact(result.counts));
  if (answer.run) report.append(training_report(*answer.run, answer.run_assumptions));

  const bool is_first = best.layout == result.plans.front().estimate.layout;
  report.note(
      is_first
          ? "`plan export` with the same flags launches the recommended plan. In full, it is:"
          : "`plan export` with the same flags launches the recommended plan. In full, it and plan 1 are:");
  Verbatim commands = command_block(leading_command(answer));
  if (!is_first) commands.text += '\n' + command_block(answer.command).text;
  report.add(commands);
  return report;
}

Report search_page(const SearchAnswer& answer, const Timeline& recommended_tasks) {
  const Job& job = answer.resolved.job;
  const SearchResult& result = answer.result;
  Report page;
  if (result.plans.empty()) {
    add_no_plan(page, answer);
    if (result.closest) page.add(memory_figure(result.closest->estimate.memory));
  } else {
    const Recommendation recommended = recommendation_in(result);
    const Estimate& best = recommended.estimate;
    page.add(headline_tiles(job, best));
    page.heading(recommendation_heading(result, best));
    page.add(recommendation_facts(job, result));
    add_pins_cost(page, job, result);
    add_warnings(page, best);
    page.heading("The fastest layouts");
    page.append(plan_table(job, result.plans, Medium::kPage, &recommended));
    page.note(kGlossary, Tone::kDim);
    if (answer.run) page.append(training_report(*answer.run, answer.run_assumptions));
    page.heading("Time against memory");
    page.add(candidates_figure(result));
    add_front(page, answer, Medium::kPage);
    page.heading("What sets the plans apart");
    page.add(time_figure(numbered(result.plans)));
    page.heading("The recommended plan in detail");
    page.note(fmt::format("The rest of this page explains {}.", plan_in_words(job, best.layout)));
    page.add(command_block(leading_command(answer)));
    page.append(explanation_cards(job, best, recommended_tasks));
  }

  page.heading("What was assumed");
  page.append(job_report(answer.resolved));
  if (result.plans.empty()) return page;
  const ErrorBand band = recommendation_in(result).estimate.band;
  page.fact({"Error band", band_text(band), band_basis(band)});
  page.fact(counts_fact(result.counts));
  return page;
}

}  // namespace meshplan
