// On the left, predicted against measured time. On the right, a strip of errors for each set, which is also
// the legend.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>

#include "meshplan/core/format.hpp"
#include "meshplan/report/charts.hpp"
#include "meshplan/report/text.hpp"
#include "meshplan/report/validation_view.hpp"
#include "svg.hpp"

namespace meshplan {
namespace {

constexpr Box kScatterArea{72, 44, 380, 380};
constexpr double kStripsLeft = 640;
constexpr double kStripsWidth = 250;
constexpr double kLeastStripHeight = 20;
constexpr double kWidestError = 0.6;  // points further off sit on the edge
constexpr int kLongestSetName = 22;
constexpr double kMostDecades = 30;  // either side of 1: beyond that a logarithmic axis overflows

struct TimedPoint {
  Seconds measured;
  Seconds predicted;
  std::string tooltip;

  [[nodiscard]] double error() const { return predicted / measured - 1; }
};

struct PlottedSet {
  std::string name;
  std::vector<TimedPoint> points;
  double mean_error = 0;
};

// Sets of one name are one here, whatever their kinds.
std::vector<PlottedSet> plotted_sets(const Validation& validation) {
  std::vector<PlottedSet> sets;
  std::map<std::string, std::size_t> places;
  for (const ValidatedRow& row : validation.rows) {
    for (const Comparison& value : row.values) {
      if (!row.error.empty() || !value.is_time() || !value.error()) continue;
      if (std::abs(std::log10(*value.measured)) > kMostDecades) continue;
      const auto [place, is_new] = places.try_emplace(row.label.set, sets.size());
      if (is_new) sets.push_back({row.label.set});
      sets[place->second].points.push_back(
          {*value.measured * value.time_unit(), *value.predicted * value.time_unit(),
           fmt::format("{}: {}; {:+.1f}%", row.label.id, row.description, 100 * *value.error())});
    }
  }
  for (PlottedSet& set : sets) {
    for (const TimedPoint& point : set.points) set.mean_error += std::abs(point.error());
    set.mean_error /= static_cast<double>(set.points.size());
  }
  return sets;
}

std::string time_tick(double seconds) {
  if (seconds < 0.999e-3) return fmt::format("{:.3g} us", seconds * 1e6);
  return seconds < 0.999 ? fmt::format("{:.3g} ms", seconds * 1e3) : fmt::format("{:.4g} s", seconds);
}

void draw_scatter(Canvas& canvas, const std::vector<PlottedSet>& sets) {
  double low = HUGE_VAL;
  double high = 0;
  for (const PlottedSet& set : sets) {
    for (const TimedPoint& point : set.points) {
      low = std::min({low, point.measured.value(), point.predicted.value()});
      high = std::max({high, point.measured.value(), point.predicted.value()});
    }
  }
  const Box& area = kScatterArea;
  const Scale x(low, high, true, area.x, area.right());
  const Scale y(low, high, true, area.bottom(), area.y);
  double last_label = -HUGE_VAL;
  for (const double tick : x.ticks()) {
    if (x(tick) - last_label < 48) continue;
    last_label = x(tick);
    canvas.line(x(tick), area.y, x(tick), area.bottom(), "grid");
    canvas.line(area.x, y(tick), area.right(), y(tick), "grid");
    canvas.text(x(tick), area.bottom() + 14, time_tick(tick), "middle");
    canvas.text(area.x - 8, y(tick), time_tick(tick), "end");
  }
  canvas.text(16, area.y - 22, "Predicted time", "start", "ink");
  canvas.text(area.x + area.width / 2, area.bottom() + 36, "Measured time", "middle", "ink");
  canvas.path(fmt::format("M{} {}L{} {}", area.x, area.bottom(), area.right(), area.y), "curve muted");
  for (std::size_t i = 0; i < sets.size(); ++i) {
    for (const TimedPoint& point : sets[i].points) {
      canvas.circle(x(point.measured.value()), y(point.predicted.value()), 3.5, "mark " + colour_class(i),
                    point.tooltip);
    }
  }
}

double widest_error(const std::vector<PlottedSet>& sets) {
  double widest = 0;
  for (const PlottedSet& set : sets) {
    for (const TimedPoint& point : set.points) widest = std::max(widest, std::abs(point.error()));
  }
  return widest;
}

std::string short_set_name(const std::string& name) {
  if (display_width(name) <= kLongestSetName) return name;
  std::size_t end = kLongestSetName - 1;
  while (end > 0 && (static_cast<unsigned char>(name[end]) & 0xC0U) == 0x80U) --end;  // inside a character
  return name.substr(0, end) + "…";
}

void draw_error_strips(Canvas& canvas, const std::vector<PlottedSet>& sets, const Box& area) {
  const double widest = widest_error(sets);
  const double limit = 10 * std::ceil(10 * std::clamp(widest, 0.1, kWidestError));  // in percent
  const auto x = [&](double percent) {
    return area.x + area.width * (std::clamp(percent / limit, -1.0, 1.0) + 1) / 2;
  };
  for (const double percent : {-limit, -limit / 2, 0.0, limit / 2, limit}) {
    canvas.line(x(percent), area.y, x(percent), area.bottom(), "grid");
    canvas.text(x(percent), area.bottom() + 14, percent == 0 ? "0" : fmt::format("{:+g}%", percent),
                "middle");
  }
  canvas.path(fmt::format("M{} {}V{}", x(0), area.y, area.bottom()), "curve muted");
  const bool clamped = widest > kWidestError;
  canvas.text(x(0), area.bottom() + 36, clamped ? "Error (larger ones on the edge)" : "Error", "middle",
              "ink");
  canvas.text(kChartWidth - 12, area.y - 22, "Mean |error|", "end", "ink");

  const double height = area.height / static_cast<double>(std::max<std::size_t>(sets.size(), 1));
  for (std::size_t i = 0; i < sets.size(); ++i) {
    const double middle = area.y + height * (static_cast<double>(i) + 0.5);
    canvas.text(area.x - 12, middle, short_set_name(sets[i].name), "end", "ink");
    canvas.text(kChartWidth - 12, middle, format_percent(sets[i].mean_error), "end");
    double offset = 0.5;
    for (const TimedPoint& point : sets[i].points) {
      canvas.circle(x(100 * point.error()), middle + (offset - 0.5) * std::min(0.6 * height, 60.0), 3.5,
                    "mark " + colour_class(i), point.tooltip);
      offset = std::fmod(offset + std::numbers::phi, 1);  // spreads any number of points evenly
    }
  }
}

}  // namespace

std::string validation_svg(const Validation& validation) {
  const std::vector<PlottedSet> sets = plotted_sets(validation);
  if (sets.empty())
    throw InputError("there is nothing to plot: no row has both a measured and a predicted time");
  const double height = std::max(kScatterArea.height, kLeastStripHeight * static_cast<double>(sets.size()));
  const Box strips{kStripsLeft, kScatterArea.y, kStripsWidth, height};
  Canvas canvas;
  draw_scatter(canvas, sets);
  draw_error_strips(canvas, sets, strips);
  return standalone_svg(
      canvas.finish("Predicted against measured times, and the errors of each set", strips.bottom() + 56));
}

}  // namespace meshplan
