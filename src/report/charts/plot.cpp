#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "meshplan/report/charts.hpp"
#include "svg.hpp"

namespace meshplan {
namespace {

constexpr double kPlotLeft = 64;
constexpr double kPlotRight = 28;

bool lies_on(const PlotAxis& axis, double value) {
  return std::isfinite(value) && (!axis.logarithmic || value > 0);
}

// Without what its axes cannot show.
Plot drawable(Plot plot) {
  for (PlotSeries& series : plot.series) {
    std::erase_if(series.points, [&](const PlotPoint& point) {
      return !lies_on(plot.x, point.x) || !lies_on(plot.y, point.y);
    });
  }
  std::erase_if(plot.x_rules, [&](const PlotRule& rule) { return !lies_on(plot.x, rule.value); });
  std::erase_if(plot.y_rules, [&](const PlotRule& rule) { return !lies_on(plot.y, rule.value); });
  return plot;
}

Scale scale_along(const Plot& plot, double PlotPoint::* coordinate, double start, double end) {
  const bool is_x = coordinate == &PlotPoint::x;
  const PlotAxis& axis = is_x ? plot.x : plot.y;
  double low = std::numeric_limits<double>::infinity();
  double high = -low;
  const auto include = [&](double value) {
    low = std::min(low, value);
    high = std::max(high, value);
  };
  if (axis.from_zero && !axis.logarithmic) include(0);
  for (const PlotRule& rule : is_x ? plot.x_rules : plot.y_rules) include(rule.value);
  for (const PlotSeries& series : plot.series) {
    for (const PlotPoint& point : series.points) include(point.*coordinate);
  }
  return {low, high, axis.logarithmic, start, end};
}

std::vector<LegendEntry> legend_of(const Plot& plot) {
  std::vector<LegendEntry> entries;
  entries.reserve(plot.series.size());
  std::size_t colours = 0;
  for (const PlotSeries& series : plot.series) {
    entries.push_back({series.name, series.muted ? "muted" : colour_class(colours++)});
  }
  return entries;
}

void draw_series(Canvas& canvas, const PlotSeries& series, const std::string& colour, const Scale& x,
                 const Scale& y) {
  if (series.line && !series.points.empty()) {
    std::string steps;
    for (const PlotPoint& point : series.points) {
      steps += fmt::format("{}{:.1f} {:.1f}", steps.empty() ? 'M' : 'L', x(point.x), y(point.y));
    }
    canvas.path(steps, "curve " + colour);
  }
  if (!series.markers) return;
  const double radius = series.muted || series.points.size() > 20 ? 4 : 5.5;
  for (const PlotPoint& point : series.points) {
    canvas.circle(x(point.x), y(point.y), radius, "mark " + colour, point.tooltip);
  }
}

// Each label takes the first free place around its point, or is left out.
void draw_labels(Canvas& canvas, const Plot& plot, const Scale& x, const Scale& y) {
  std::vector<Box> taken;
  taken.reserve(plot.y_rules.size());
  for (const PlotRule& rule : plot.y_rules) taken.push_back({0, y(rule.value) - 1, kChartWidth, 2});
  std::vector<const PlotPoint*> labelled;
  for (const PlotSeries& series : plot.series) {
    for (const PlotPoint& point : series.points) {
      if (!point.label.empty()) labelled.push_back(&point);
      if (!point.label.empty() || series.line) taken.push_back({x(point.x) - 5, y(point.y) - 5, 10, 10});
    }
  }
  for (const PlotPoint* point : labelled) {
    const double width = text_pixels(point->label);
    const double px = x(point->x);
    const double py = y(point->y) - 7;
    for (const Box& box : {Box{px + 8, py, width, 14}, Box{px - 8 - width, py, width, 14},
                           Box{px - width / 2, py - 15, width, 14}, Box{px - width / 2, py + 15, width, 14},
                           Box{px, py - 24, width, 14}}) {
      const auto in_the_way = [&](const Box& other) { return box.overlaps(other); };
      if (box.x < kPlotLeft || box.right() > kChartWidth) continue;
      if (std::any_of(taken.begin(), taken.end(), in_the_way)) continue;
      canvas.text(box.x + width / 2, box.y + 7, point->label, "middle", "ink");
      taken.push_back(box);
      break;
    }
  }
}

}  // namespace

std::string plot_svg(const Plot& plot) {
  const Plot shown = drawable(plot);
  const std::vector<LegendEntry> colours = legend_of(shown);
  std::vector<LegendEntry> named_series = colours;
  std::erase_if(named_series, [](const LegendEntry& entry) { return entry.name.empty(); });

  Canvas canvas;
  const double top = canvas.legend(named_series, kPlotLeft) + 28;
  const Scale y = scale_along(shown, &PlotPoint::y, shown.height - kAxisHeight, top);
  double left = kPlotLeft;
  for (const double tick : y.ticks()) left = std::max(left, text_pixels(tick_label(tick)) + 16);
  const Box area{left, top, kChartWidth - left - kPlotRight, shown.height - top - kAxisHeight};
  const Scale x = scale_along(shown, &PlotPoint::x, area.x, area.right());

  draw_x_axis(canvas, x, area, shown.x.title);
  canvas.text(8, area.y - 20, shown.y.title);
  for (const double tick : y.ticks()) {
    canvas.line(area.x, y(tick), area.right(), y(tick), "grid");
    canvas.text(area.x - 8, y(tick), tick_label(tick), "end");
  }
  for (const auto& [value, label] : shown.x_rules) {
    canvas.line(x(value), area.y, x(value), area.bottom(), "limit");
    canvas.text(std::min(x(value), kChartWidth - text_pixels(label) / 2), area.y - 10, label, "middle",
                "limit");
  }
  for (const auto& [value, label] : shown.y_rules) {
    canvas.line(area.x, y(value), area.right(), y(value), "limit");
    canvas.text(area.right() - 4, y(value) - 10, label, "end", "limit");
  }
  for (std::size_t i = 0; i < shown.series.size(); ++i) {
    draw_series(canvas, shown.series[i], colours[i].colour, x, y);
  }
  draw_labels(canvas, shown, x, y);
  return canvas.finish(shown.title, shown.height);
}

}  // namespace meshplan
