#include "svg.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "meshplan/core/format.hpp"
#include "meshplan/report/charts.hpp"
#include "meshplan/report/text.hpp"
#include "report/render/style.hpp"

namespace meshplan {
namespace {

std::string close_mark(std::string_view tag, std::string_view tooltip) {
  return tooltip.empty() ? "/>\n" : fmt::format("><title>{}</title></{}>\n", escape_markup(tooltip), tag);
}

// Multiples of 1, 2 or 5 times a power of ten, about eight of them, that enclose the range.
std::vector<double> linear_ticks(double low, double high) {
  const double rough = (high - low) / 9;
  const double power = std::pow(10, std::floor(std::log10(rough)));
  const double digit = rough / power;
  const double step = power * (digit <= 1 ? 1 : digit <= 2 ? 2 : digit <= 5 ? 5 : 10);
  const double first = std::floor(low / step);
  std::vector<double> ticks;
  for (int i = 0; ticks.empty() || ticks.back() < high; ++i) ticks.push_back((first + i) * step);
  return ticks;
}

std::vector<double> logarithmic_ticks(double low, double high) {
  const std::vector<double> digits = high / low > 2000 ? std::vector{1.0} : std::vector{1.0, 2.0, 5.0};
  std::vector<double> ticks;
  for (int power = static_cast<int>(std::floor(std::log10(low))); std::pow(10, power) <= high; ++power) {
    for (const double digit : digits) {
      const double tick = digit * std::pow(10, power);
      if (tick >= low && tick <= high) ticks.push_back(tick);
    }
  }
  return ticks;
}

}  // namespace

void Canvas::rect(const Box& box, std::string_view classes, std::string_view tooltip, double radius) {
  marks_ +=
      fmt::format("<rect x='{:.2f}' y='{:.1f}' width='{:.2f}' height='{:.1f}' rx='{}' class='{}'{}", box.x,
                  box.y, std::max(0.0, box.width), box.height, radius, classes, close_mark("rect", tooltip));
}

void Canvas::circle(double x, double y, double radius, std::string_view classes, std::string_view tooltip) {
  marks_ += fmt::format("<circle cx='{:.1f}' cy='{:.1f}' r='{}' class='{}'{}", x, y, radius, classes,
                        close_mark("circle", tooltip));
}

void Canvas::line(double x1, double y1, double x2, double y2, std::string_view classes) {
  marks_ += fmt::format("<line x1='{:.1f}' y1='{:.1f}' x2='{:.1f}' y2='{:.1f}' class='{}'/>\n", x1, y1, x2,
                        y2, classes);
}

void Canvas::path(std::string_view steps, std::string_view classes) {
  marks_ += fmt::format("<path d='{}' class='{}'/>\n", steps, classes);
}

void Canvas::text(double x, double y, std::string_view words, std::string_view anchor,
                  std::string_view classes) {
  marks_ += fmt::format("<text x='{:.1f}' y='{:.1f}' text-anchor='{}' class='{}'>{}</text>\n", x, y + 4.5,
                        anchor, classes, escape_markup(words));
}

double Canvas::legend(const std::vector<LegendEntry>& entries, double left) {
  constexpr double kLine = 22;
  double x = left;
  double y = 10;
  for (const auto& [name, colour] : entries) {
    const double width = 16 + text_pixels(name);
    if (x > left && x + width > kChartWidth) {
      x = left;
      y += kLine;
    }
    rect({x, y - 5.5, 11, 11}, "mark " + colour, {}, 3);
    text(x + 16, y, name);
    x += width + 22;
  }
  return entries.empty() ? 0 : y + kLine;
}

std::string Canvas::finish(std::string_view title, double height) const {
  return fmt::format("<svg viewBox='0 0 {} {:.0f}' role='img' aria-label='{}'>\n{}</svg>", kChartWidth,
                     height, escape_markup(title), marks_);
}

std::string colour_class(std::size_t index) { return fmt::format("c{}", index % kChartColours); }

double text_pixels(std::string_view words) { return 7.2 * display_width(words); }

Scale::Scale(double low, double high, bool logarithmic, double start, double end)
    : low_(low), high_(high), logarithmic_(logarithmic), start_(start), end_(end) {
  if (!(low_ <= high_)) low_ = high_ = 1;
  if (logarithmic_) {
    low_ /= 1.15;
    high_ *= 1.15;
    ticks_ = logarithmic_ticks(low_, high_);
    if (ticks_.size() < 2) ticks_ = {low_ * 1.15, high_ / 1.15};
    return;
  }
  const double least_span = high_ == 0 ? 1 : std::abs(high_) / 100;
  ticks_ = linear_ticks(low_, std::max(high_, low_ + least_span));
  low_ = ticks_.front();
  high_ = ticks_.back();
}

double Scale::operator()(double value) const {
  const double along =
      logarithmic_ ? std::log(value / low_) / std::log(high_ / low_) : (value - low_) / (high_ - low_);
  return start_ + along * (end_ - start_);
}

std::string tick_label(double value) {
  const bool whole = std::abs(value) >= 1000 && std::abs(value) < 1e7;
  if (whole) return format_integer(std::llround(value));
  if (std::abs(value) >= 1e7) return fmt::format("{:.5g} M", value / 1e6);
  return fmt::format("{:.5g}", value);
}

void draw_x_axis(Canvas& canvas, const Scale& scale, const Box& area, std::string_view title) {
  for (const double tick : scale.ticks()) {
    canvas.line(scale(tick), area.y, scale(tick), area.bottom(), "grid");
    canvas.text(scale(tick), area.bottom() + 14, tick_label(tick), "middle");
  }
  canvas.text(area.x + area.width / 2, area.bottom() + 35, title, "middle");
}

std::string standalone_svg(const std::string& svg) {
  const std::size_t body = svg.find('>') + 1;
  return fmt::format(
      "{} xmlns='http://www.w3.org/2000/svg'>\n<style>{}</style>\n"
      "<rect width='100%' height='100%' class='paper'/>{}\n",
      svg.substr(0, body - 1), kChartStyle, svg.substr(body));
}

}  // namespace meshplan
