// The timeline of a step, in characters and in SVG. A step too long to draw is shown by its two ends, where
// the pipeline fills and drains.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "figures.hpp"
#include "meshplan/core/format.hpp"
#include "meshplan/report/text.hpp"
#include "report/views/plans/sections.hpp"
#include "svg.hpp"

namespace meshplan {
namespace {

struct Activity {
  EventKind kind;
  std::string_view glyph;
  std::size_t colour;
};

constexpr std::array kActivities{
    Activity{EventKind::kForward, "░", 0}, Activity{EventKind::kBackward, "█", 2},
    Activity{EventKind::kWeightGradient, "▒", 1}, Activity{EventKind::kGradientSync, "s", 4},
    Activity{EventKind::kOptimizer, "o", 3}};
constexpr std::size_t kIdle = kActivities.size();

std::size_t activity_of(const Event& event) {
  const auto matches = [&](const Activity& activity) { return activity.kind == event.kind; };
  return static_cast<std::size_t>(std::find_if(kActivities.begin(), kActivities.end(), matches) -
                                  kActivities.begin());
}

struct Window {
  Seconds from;
  Seconds to;

  [[nodiscard]] Seconds span() const { return to - from; }
};

// The whole step if it is no longer than `room` forward passes; otherwise its ends, half that long each.
std::vector<Window> windows_of(const Timeline& tasks, double room) {
  Seconds forward_time;
  Seconds last_task;
  double forwards = 0;
  for (const Event& event : tasks.events) {
    if (event.micro_batch >= 0) last_task = std::max(last_task, event.start + event.duration);
    if (event.kind != EventKind::kForward) continue;
    forward_time += event.duration;
    ++forwards;
  }
  const Seconds half = forward_time / std::max(1.0, forwards) * room / 2;
  // A long optimizer step must not crowd out the end of the pipeline.
  const Seconds shown = std::max(half, (tasks.step_time - last_task) * 3);
  if (tasks.step_time <= shown * 2 || shown <= Seconds{}) return {{Seconds{}, tasks.step_time}};
  return {{Seconds{}, shown}, {tasks.step_time - shown, tasks.step_time}};
}

std::string extent_of(const std::vector<Window>& windows, const Estimate& estimate) {
  if (windows.size() == 1) return "the whole step of " + format_time(estimate.step_time);
  return fmt::format("the first and last {} of {}", format_time(windows.front().span()),
                     format_time(estimate.step_time));
}

// Each cell shows what fills most of it.
std::string glyph_row(const Timeline& tasks, int rank, const Window& window, int cells,
                      std::array<bool, kIdle>& used) {
  std::vector<std::array<double, kIdle + 1>> filled(static_cast<std::size_t>(cells));
  for (auto& cell : filled) cell[kIdle] = 1;
  for (const Event& event : tasks.events) {
    const std::size_t activity = activity_of(event);
    if (event.rank != rank || activity == kIdle) continue;
    const double from = std::max(0.0, (event.start - window.from) / window.span() * cells);
    const double to =
        std::min<double>(cells, (event.start + event.duration - window.from) / window.span() * cells);
    for (int cell = static_cast<int>(std::min<double>(from, cells)); cell < to; ++cell) {
      const double share = std::min<double>(to, cell + 1) - std::max<double>(from, cell);
      filled[static_cast<std::size_t>(cell)][activity] += share;
      filled[static_cast<std::size_t>(cell)][kIdle] -= share;
    }
  }
  std::string row;
  for (const auto& cell : filled) {
    const auto most = static_cast<std::size_t>(std::max_element(cell.begin(), cell.end()) - cell.begin());
    row += most == kIdle ? "·" : kActivities[most].glyph;
    if (most != kIdle) used[most] = true;
  }
  return row;
}

void draw_task(Canvas& canvas, const Event& event, const Window& window, const Box& lane, int ranks) {
  const auto x = [&](Seconds time) {
    return lane.x + lane.width * std::clamp((time - window.from) / window.span(), 0.0, 1.0);
  };
  const double left = x(event.start);
  const double width = x(event.start + event.duration) - left;
  if (width <= 0) return;

  const bool odd_chunk = event.chunk >= 0 && event.chunk / ranks % 2 == 1;
  const std::string what = event.micro_batch < 0 ? "" : fmt::format(", chunk {}", event.chunk);
  canvas.rect({left, lane.y, width > 2.5 ? width - 0.8 : width, lane.height},
              "mark " + colour_class(kActivities[activity_of(event)].colour) + (odd_chunk ? " faint" : ""),
              fmt::format("{}{}: {}", name_of(event.kind), what, format_time(event.duration)), 1.5);
}

// Times are those of the real step, of which `tasks` may be a shorter likeness.
void draw_window(Canvas& canvas, const Timeline& tasks, const Window& window, const Box& area,
                 const std::vector<int>& ranks, Seconds real_end) {
  const double pitch = area.height / static_cast<double>(ranks.size());
  for (std::size_t row = 0; row < ranks.size(); ++row) {
    const Box lane{area.x, area.y + pitch * static_cast<double>(row), area.width, pitch - 4};
    canvas.rect(lane, "wash");
    for (const Event& event : tasks.events) {
      if (event.rank == ranks[row] && activity_of(event) != kIdle)
        draw_task(canvas, event, window, lane, tasks.ranks);
    }
  }
  canvas.text(area.x, area.bottom() + 10, format_time(real_end - window.span()));
  canvas.text(area.right(), area.bottom() + 10, format_time(real_end), "end");
}

}  // namespace

Report pipeline_diagram(const Timeline& tasks, const Estimate& estimate) {
  constexpr int kCells = 90;
  const std::vector<Window> windows = windows_of(tasks, kCells - 4);
  const int cells = windows.size() == 1 ? kCells : (kCells - 4) / 2;

  std::array<bool, kIdle> used{};
  std::string rows;
  int expected = 0;
  for (const int rank : ends_and(0, tasks.ranks, 8)) {
    if (rank != expected) rows += "  …\n";
    expected = rank + 1;
    std::vector<std::string> parts;
    parts.reserve(windows.size());
    for (const Window& window : windows) parts.push_back(glyph_row(tasks, rank, window, cells, used));
    rows += fmt::format("{:>3} {}\n", rank, fmt::join(parts, " … "));
  }
  rows += "    ";
  for (std::size_t i = 0; i < kIdle; ++i) {
    if (used[i]) rows += fmt::format("{} {}   ", kActivities[i].glyph, name_of(kActivities[i].kind));
  }

  Report report;
  report.heading("The pipeline's stages over " + extent_of(windows, estimate));
  report.add(Verbatim{rows + "· idle"});
  return report;
}

Figure pipeline_figure(const Timeline& tasks, const Estimate& estimate) {
  constexpr double kLeft = 72;
  constexpr double kGap = 28;
  std::vector<LegendEntry> legend;
  for (const Activity& activity : kActivities) {
    const auto matches = [&](const Event& event) { return event.kind == activity.kind; };
    if (std::any_of(tasks.events.begin(), tasks.events.end(), matches)) {
      legend.push_back({std::string(name_of(activity.kind)), colour_class(activity.colour)});
    }
  }

  Canvas canvas;
  const std::vector<int> ranks = ends_and(0, tasks.ranks, 16);
  const std::vector<Window> windows = windows_of(tasks, 150);
  const double pitch = ranks.size() > 8 ? 20 : 30;
  const double width = windows.size() == 1 ? kChartWidth - kLeft : (kChartWidth - kLeft - kGap) / 2;
  Box area{kLeft, canvas.legend(legend, kLeft), width, pitch * static_cast<double>(ranks.size())};
  for (std::size_t row = 0; row < ranks.size(); ++row) {
    const double y = area.y + pitch * (static_cast<double>(row) + 0.5) - 2;
    canvas.text(kLeft - 10, y, fmt::format("Stage {}", ranks[row]), "end", "ink");
    if (windows.size() > 1) canvas.text(area.right() + kGap / 2, y, "…", "middle");
  }
  for (const Window& window : windows) {
    draw_window(canvas, tasks, window, area, ranks,
                &window == &windows.back() ? estimate.step_time : window.to);
    area.x += width + kGap;
  }
  const bool has_chunks = estimate.layout.vpp > 1;
  return {canvas.finish("Pipeline timeline", area.bottom() + 22),
          fmt::format("{} over {}. Each block is one micro-batch on one stage, and gaps are idle time.{}",
                      counted(estimate.micro_batches, "micro-batch"), extent_of(windows, estimate),
                      has_chunks ? " A stage's chunks take turns in full and pale colour." : "")};
}

}  // namespace meshplan
