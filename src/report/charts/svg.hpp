// What every chart is drawn with: a canvas in pixels, and scales from values to pixels.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace meshplan {

inline constexpr double kChartWidth = 960;

struct Box {
  double x = 0;
  double y = 0;
  double width = 0;
  double height = 0;

  [[nodiscard]] double right() const { return x + width; }
  [[nodiscard]] double bottom() const { return y + height; }
  [[nodiscard]] bool overlaps(const Box& other) const {
    return x < other.right() && other.x < right() && y < other.bottom() && other.y < bottom();
  }
};

struct LegendEntry {
  std::string name;
  std::string colour;
};

// `classes` are those of style.hpp.
class Canvas {
 public:
  void rect(const Box& box, std::string_view classes, std::string_view tooltip = {}, double radius = 0);
  void circle(double x, double y, double radius, std::string_view classes, std::string_view tooltip);
  void line(double x1, double y1, double x2, double y2, std::string_view classes);
  void path(std::string_view steps, std::string_view classes);
  void text(double x, double y, std::string_view words, std::string_view anchor = "start",
            std::string_view classes = {});  // `y` is the middle of the line

  // Along the top; gives the height that it took.
  double legend(const std::vector<LegendEntry>& entries, double left);

  [[nodiscard]] std::string finish(std::string_view title, double height) const;

 private:
  std::string marks_;
};

std::string colour_class(std::size_t index);
double text_pixels(std::string_view words);  // an estimate, since the reader's font is unknown

// Maps a range, widened to round numbers, onto the pixels from `start` to `end`.
class Scale {
 public:
  Scale(double low, double high, bool logarithmic, double start, double end);

  [[nodiscard]] double operator()(double value) const;
  [[nodiscard]] const std::vector<double>& ticks() const { return ticks_; }

 private:
  double low_;
  double high_;
  bool logarithmic_;
  double start_;
  double end_;
  std::vector<double> ticks_;
};

std::string tick_label(double value);

// Grid lines over `area`, with the ticks and the title below it.
inline constexpr double kAxisHeight = 46;
void draw_x_axis(Canvas& canvas, const Scale& scale, const Box& area, std::string_view title);

}  // namespace meshplan
