#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "meshplan/report/charts.hpp"
#include "svg.hpp"

namespace meshplan {
namespace {

std::string part_colour(const StackedBars& chart, std::size_t part) {
  return chart.part_names[part] == chart.muted_part ? "muted" : colour_class(part);
}

// A part keeps its colour from chart to chart, but only those in use are listed.
std::vector<LegendEntry> parts_in_use(const StackedBars& chart) {
  std::vector<LegendEntry> entries;
  for (std::size_t i = 0; i < chart.part_names.size(); ++i) {
    const auto has_part = [i](const StackedBar& bar) { return bar.parts.at(i) > 0; };
    if (std::any_of(chart.bars.begin(), chart.bars.end(), has_part)) {
      entries.push_back({chart.part_names[i], part_colour(chart, i)});
    }
  }
  return entries;
}

}  // namespace

std::string stacked_bars_svg(const StackedBars& chart) {
  double longest = chart.limit ? chart.limit->value : 0;
  double left = 0;
  double right = 0;
  for (const StackedBar& bar : chart.bars) {
    longest = std::max(longest, std::accumulate(bar.parts.begin(), bar.parts.end(), 0.0));
    left = std::max(left, text_pixels(bar.label));
    right = std::max(right, text_pixels(bar.total));
  }
  left = std::min(left, kChartWidth / 2) + 14;

  Canvas canvas;
  const double pitch = chart.bars.size() > 16 ? 18 : 28;
  const double top = canvas.legend(parts_in_use(chart), left) + (chart.limit ? 16 : 0);
  const Box area{left, top, kChartWidth - left - right - 20, pitch * static_cast<double>(chart.bars.size())};
  const Scale x(0, longest, false, area.x, area.right());
  draw_x_axis(canvas, x, area, chart.unit);

  double y = area.y + pitch / 2;
  for (const StackedBar& bar : chart.bars) {
    canvas.text(area.x - 10, y, bar.label, "end", "ink");
    double sum = 0;
    for (std::size_t i = 0; i < bar.parts.size(); ++i) {
      if (bar.parts[i] <= 0) continue;
      canvas.rect({x(sum), y - pitch * 0.35, x(sum + bar.parts[i]) - x(sum), pitch * 0.7},
                  "mark " + part_colour(chart, i),
                  fmt::format("{}: {:.4g} {}", chart.part_names[i], bar.parts[i], chart.unit));
      sum += bar.parts[i];
    }
    canvas.text(kChartWidth - 2, y, bar.total, "end", "ink");
    y += pitch;
  }
  if (chart.limit) {
    const double at = x(chart.limit->value);
    canvas.line(at, area.y - 4, at, area.bottom(), "limit");
    canvas.text(at, area.y - 14, chart.limit->label, "middle", "limit");
  }
  return canvas.finish(chart.title, area.bottom() + kAxisHeight);
}

}  // namespace meshplan
