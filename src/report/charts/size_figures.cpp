#include <fmt/format.h>

#include "meshplan/capacity/amounts.hpp"
#include "meshplan/core/format.hpp"
#include "meshplan/report/charts.hpp"
#include "meshplan/report/job_view.hpp"
#include "meshplan/report/size_view.hpp"

namespace meshplan {
namespace {

using Measure = double (*)(const SizePoint&);

// The grid is a line. The counts tried in refining an answer would make it jagged, so they are faint dots.
Plot scaling_plot(const std::vector<ClusterSizing>& clusters, const SizeGoal& goal, const PlotAxis& y,
                  Measure measure) {
  Plot plot{.title = y.title + " against GPUs", .x = {.title = "GPUs", .logarithmic = true}, .y = y};
  PlotSeries others{.name = "other counts tried", .muted = true};
  for (const auto& [name, resolved, assumptions, sizing] : clusters) {
    PlotSeries line{.name = name, .line = true};
    for (const SizePoint& point : sizing.curve) {
      std::string label;
      if (point.gpus == sizing.stops_paying) label = "knee";
      if (&point == sizing.answer_to(goal)) label = format_integer(point.gpus) + " GPUs";
      const bool on_line = point.on_grid || !label.empty();
      (on_line ? line : others)
          .points.push_back(
              {static_cast<double>(point.gpus), measure(point), label,
               fmt::format("{} GPUs of {}; {}: {}; {}", format_integer(point.gpus), line.name, y.title,
                           format_amount(measure(point)), describe_layout(point.estimate.layout))});
    }
    if (!line.points.empty()) plot.series.push_back(std::move(line));
  }
  if (!others.points.empty()) plot.series.insert(plot.series.begin(), std::move(others));
  return plot;
}

}  // namespace

std::vector<Figure> size_figures(const std::vector<ClusterSizing>& clusters, const SizeGoal& goal) {
  const Plot efficiency = scaling_plot(clusters, goal, {.title = "Efficiency, %", .from_zero = true},
                                       [](const SizePoint& point) { return 100 * point.efficiency; });
  if (efficiency.series.empty()) return {};

  const RunAssumptions& assumptions = clusters.front().assumptions;
  std::vector<Figure> figures;
  if (assumptions.tokens > 0) {
    Plot days = scaling_plot(clusters, goal, {.title = "Days", .logarithmic = true},
                             [](const SizePoint& point) { return point.run.days(); });
    if (goal.days) days.y_rules.push_back({*goal.days, fmt::format("{:g} days", *goal.days)});
    figures.push_back({plot_svg(days), "Time to train, with failures and checkpoints counted."});

    Plot cost =
        scaling_plot(clusters, goal, {.title = assumptions.price ? "Cost" : "GPU-hours", .from_zero = true},
                     [](const SizePoint& point) { return point.run.cost.value_or(point.run.gpu_hours); });
    if (goal.budget) cost.y_rules.push_back({*goal.budget, "budget"});
    figures.push_back(
        {plot_svg(cost), "What the whole run takes. With perfect scaling the line would be flat."});
  } else {
    const Plot rate = scaling_plot(clusters, goal, {.title = "Tokens/s", .logarithmic = true},
                                   [](const SizePoint& point) { return point.run.tokens_per_s; });
    figures.push_back({plot_svg(rate), "Throughput, with failures and checkpoints counted."});
  }
  figures.push_back(
      {plot_svg(efficiency), "Tokens per GPU-hour, as a share of the best on the same cluster."});
  return figures;
}

}  // namespace meshplan
