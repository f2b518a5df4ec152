#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "figures.hpp"
#include "meshplan/core/arithmetic.hpp"
#include "meshplan/core/format.hpp"
#include "meshplan/report/text.hpp"
#include "report/views/plans/sections.hpp"
#include "svg.hpp"

namespace meshplan {
namespace {

constexpr int kMostNodes = 16;
constexpr double kNodePadding = 10;
constexpr double kNodeGap = 10;

// A kind of group whose ranks are neighbours, drawn as a line under them.
struct Underline {
  std::string name;
  int span;
};

std::vector<Underline> underlines_of(const Layout& layout) {
  std::vector<Underline> lines;
  if (layout.tp > 1) lines.push_back({"TP", layout.tp});
  if (layout.cp > 1) lines.push_back({"CP", layout.tp * layout.cp});
  if (layout.ep > 1) lines.push_back({"EP", layout.etp * layout.ep});
  return lines;
}

// All the nodes of a small job; of a large one, the first few of each stage.
std::set<int> nodes_to_draw(const Job& job, const Layout& layout, int nodes) {
  const bool all = nodes <= kMostNodes;
  const std::vector<int> stages = all ? std::vector{0} : ends_and(0, layout.pp, 8);
  const int each = all ? nodes : std::min(8, kMostNodes / static_cast<int>(stages.size()));
  std::set<int> chosen;
  for (const int stage : stages) {
    const int first = stage * (layout.gpus() / layout.pp) / job.cluster.gpus_per_node;
    for (int node = first; node < std::min(nodes, first + each); ++node) chosen.insert(node);
  }
  return chosen;
}

void draw_rank(Canvas& canvas, const Layout& layout, int rank, const Box& cell, double pitch) {
  const int replica = rank / (layout.tp * layout.cp) % layout.dp;
  const int stage = rank / (layout.tp * layout.cp * layout.dp);
  canvas.rect(cell, "mark " + colour_class(static_cast<std::size_t>(stage)),
              fmt::format("rank {}: tp {}, cp {}, dp {}, stage {}, ep {}", rank, rank % layout.tp,
                          rank / layout.tp % layout.cp, replica, stage, rank / layout.etp % layout.ep),
              4);
  const std::string number = std::to_string(replica);
  if (text_pixels(number) < cell.width) {
    canvas.text(cell.x + cell.width / 2, cell.y + cell.height / 2 - 0.5, number, "middle", "inside");
  }
  double y = cell.bottom() + 4;
  for (const Underline& line : underlines_of(layout)) {
    const bool ends = (rank + 1) % line.span == 0;
    canvas.rect({cell.x, y, ends ? cell.width - 1 : pitch + 0.5, 3}, "mark c10");
    y += 6;
  }
}

}  // namespace

Figure placement_figure(const Job& job, const Layout& layout) {
  const int per_node = job.cluster.gpus_per_node;
  const int nodes = ceil_div(job.gpus, per_node);
  const int drawn_per_node = std::min(per_node, 128);
  const std::vector<Underline> lines = underlines_of(layout);
  const int across = std::clamp(32 / drawn_per_node, 1, 4);
  const double width = (kChartWidth - kNodeGap * (across - 1)) / across;
  const double height = 64 + 6 * static_cast<double>(lines.size());
  const double pitch = (width - 2 * kNodePadding + 3) / drawn_per_node;

  const std::set<int> shown = nodes_to_draw(job, layout, nodes);
  Canvas canvas;
  int place = 0;
  double bottom = 0;
  for (const int node : shown) {
    const int row = place / across;
    const Box box{(width + kNodeGap) * (place++ % across), (height + kNodeGap) * row, width, height};
    const int first = node * per_node;
    const int count = std::min(drawn_per_node, job.gpus - first);
    const int per_stage = layout.gpus() / layout.pp;
    const int stage = first / per_stage;
    const int last_stage = (first + count - 1) / per_stage;
    canvas.rect(box, "wash", {}, 8);
    canvas.text(box.x + kNodePadding, box.y + 16, "Node " + format_integer(node), "start", "ink");
    canvas.text(
        box.right() - kNodePadding, box.y + 16,
        stage == last_stage ? fmt::format("stage {}", stage) : fmt::format("stages {}–{}", stage, last_stage),
        "end");
    for (int i = 0; i < count; ++i) {
      draw_rank(canvas, layout, first + i, {box.x + kNodePadding + pitch * i, box.y + 30, pitch - 3, 24},
                pitch);
    }
    bottom = box.bottom();
  }

  std::string caption =
      "Each tile is a GPU, coloured by its pipeline stage and numbered by its data-parallel replica.";
  std::vector<std::string> names;
  names.reserve(lines.size());
  for (const Underline& line : lines) names.push_back(line.name);
  if (!names.empty()) caption += fmt::format(" The lines beneath span the {} groups.", list_in_words(names));
  if (std::ssize(shown) < nodes)
    caption += fmt::format(" {} of {} are shown.", shown.size(), counted(nodes, "node"));
  return {canvas.finish("Ranks on nodes", bottom), caption};
}

}  // namespace meshplan
