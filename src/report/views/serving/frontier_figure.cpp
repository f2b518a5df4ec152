#include <fmt/format.h>

#include "meshplan/core/format.hpp"
#include "meshplan/report/charts.hpp"
#include "report/views/serving/serving_view.hpp"

namespace meshplan::serve {
namespace {

PlotPoint point_of(const Deployment& deployment, const std::string& label) {
  return {kSecond / deployment.tpot.mean, deployment.per_gpu(), label,
          fmt::format("{}; {:.0f} requests at once; TTFT {}, TPOT {}",
                      describe(deployment.replica, deployment.replicas), deployment.concurrency,
                      format_time(deployment.ttft.mean), format_time(deployment.tpot.mean))};
}

}  // namespace

Figure frontier_figure(const std::vector<std::pair<std::string, const ServingAnswer*>>& answers) {
  Plot plot{.title = "Output tokens a second for a GPU against those for a user",
            .x = {.title = "Tokens/s for a user", .from_zero = true},
            .y = {.title = "Output tokens/s for a GPU", .from_zero = true}};
  PlotSeries chosen{.name = "recommended"};
  for (const auto& [name, answer] : answers) {
    PlotSeries line{.name = name, .line = true};
    for (const Deployment& point : answer->result.frontier) line.points.push_back(point_of(point, ""));
    if (!line.points.empty()) plot.series.push_back(std::move(line));
    if (const auto& best = answer->result.recommended)
      chosen.points.push_back(point_of(*best, describe(best->replica, best->replicas)));
  }
  if (!chosen.points.empty()) plot.series.push_back(std::move(chosen));
  if (const auto& tpot = answers.front().second->resolved.job.targets.tpot)
    plot.x_rules.push_back({kSecond / *tpot, "TPOT " + format_time(*tpot)});
  return {plot_svg(plot), "Each point is the layout that makes most of a GPU at that speed for a user."};
}

}  // namespace meshplan::serve
