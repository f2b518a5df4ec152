#include "probe/host/tile_order.hpp"

#include <algorithm>
#include <functional>
#include <map>
#include <numeric>
#include <tuple>
#include <utility>

#include "probe/host/shapes.hpp"

namespace meshplan {
namespace {

// Up to this many columns of tiles, a wave that spans all of them is still compact.
constexpr int kFewColumns = 12;
constexpr int kTallestBand = 16;

struct Cell {
  int row = 0;
  int column = 0;
};

// Bands of about `height` rows, each walked column by column and in the opposite direction to the last.
std::vector<Cell> banded_walk(int rows, int columns, int height) {
  std::vector<Cell> cells;
  const int bands = std::max(1, (rows + height / 2) / height);
  for (int band = 0; band < bands; ++band) {
    const auto first = static_cast<int>(std::int64_t{rows} * band / bands);
    const auto end = static_cast<int>(std::int64_t{rows} * (band + 1) / bands);
    for (int step = 0; step < columns; ++step) {
      for (int row = first; row < end; ++row)
        cells.push_back({row, band % 2 == 0 ? step : columns - 1 - step});
    }
  }
  return cells;
}

// The output as a grid whose cells are one cluster's rows by one strip for each of its blocks.
class Grid {
 public:
  Grid(std::int64_t m, std::int64_t n, const Tiling& tiling, int clusters)
      : height_(tiling.rows * tiling.cluster_rows),
        strip_width_(tiling.strip_columns * tiling.cluster_columns),
        rows_(static_cast<int>(divide_up(m, height_))),
        strips_(static_cast<int>(divide_up(n, strip_width_))),
        clusters_(clusters) {}

  [[nodiscard]] int rows() const { return rows_; }
  [[nodiscard]] int strips() const { return strips_; }

  // Covers strips [first, end) with `columns` columns of tiles, as nearly equal as can be.
  void cover(int first, int end, int columns, std::vector<Tile>& tiles) const {
    if (first == end) return;
    const auto edge = [&](int column) {
      return first + static_cast<int>(std::int64_t{end - first} * column / columns);
    };
    for (const auto [row, column] : cheapest_walk(columns, (end - first) * strip_width_ / columns)) {
      tiles.push_back({row * height_, edge(column) * strip_width_,
                       static_cast<std::uint8_t>(edge(column + 1) - edge(column))});
    }
  }

  // Columns `width` strips wide up to strip `split`, and then `columns` more for the rest. Waves of one width
  // stay in step along k, which L2 rewards.
  [[nodiscard]] std::vector<Tile> cover_in_two(int width, int split, int columns) const {
    std::vector<Tile> tiles;
    cover(0, split, split / width, tiles);
    cover(split, strips_, columns, tiles);
    return tiles;
  }

 private:
  [[nodiscard]] std::vector<Cell> cheapest_walk(int columns, int width) const {
    std::vector<Cell> best;
    std::int64_t least = 0;
    for (int height = 1; height <= std::min(rows_, kTallestBand); ++height) {
      std::vector<Cell> cells = banded_walk(rows_, columns, height);
      const std::int64_t lines = lines_read(cells, columns, width);
      if (!best.empty() && lines >= least) continue;
      best = std::move(cells);
      least = lines;
    }
    return best;
  }

  // Rows of A and columns of B, counted once for each wave that reads them.
  [[nodiscard]] std::int64_t lines_read(const std::vector<Cell>& cells, int columns, int width) const {
    std::vector<int> row_last_read(rows_, -1);
    std::vector<int> column_last_read(columns, -1);
    std::int64_t lines = 0;
    for (std::size_t i = 0; i < cells.size(); ++i) {
      const auto wave = static_cast<int>(i / clusters_);
      if (std::exchange(row_last_read[cells[i].row], wave) != wave) lines += height_;
      if (std::exchange(column_last_read[cells[i].column], wave) != wave) lines += width;
    }
    return lines;
  }

  int height_;
  int strip_width_;
  int rows_;
  int strips_;
  int clusters_;
};

// Whole tiles on the fewest clusters that need no more waves: full waves line up with the bands.
TileSequence whole_tiles(std::int64_t m, std::int64_t n, const Tiling& tiling, int max_clusters) {
  const Grid widest(m, n, tiling, max_clusters);
  const std::int64_t count = widest.rows() * divide_up(widest.strips(), tiling.strips);
  const auto clusters = static_cast<int>(divide_up(count, divide_up(count, max_clusters)));
  const int whole = widest.strips() / tiling.strips * tiling.strips;
  return {clusters, Grid(m, n, tiling, clusters).cover_in_two(tiling.strips, whole, 1), tiling.rows};
}

std::vector<Tile> narrowed_tiles(const Grid& grid, int columns) {
  if (columns <= kFewColumns) return grid.cover_in_two(1, 0, columns);
  const int wider = grid.strips() % columns;
  const int width = grid.strips() / columns + 1;
  return grid.cover_in_two(width, wider * width, columns - wider);
}

// What deal_tiles achieves: in each wave, the widest tile goes to the cluster that has had least to do.
std::int64_t critical_path(const TileSequence& sequence) {
  std::vector<std::int64_t> loads(sequence.clusters);
  for (std::size_t first = 0; first < sequence.tiles.size(); first += loads.size()) {
    std::vector<int> widths;
    for (std::size_t i = first; i < std::min(first + loads.size(), sequence.tiles.size()); ++i) {
      widths.push_back(sequence.tiles[i].strips);
    }
    std::sort(widths.begin(), widths.end(), std::greater<>());
    for (std::size_t i = 0; i < widths.size(); ++i) loads[i] += widths[i];
    std::sort(loads.begin(), loads.end());
  }
  return loads.back();
}

// Tiles of one wave and one cost that read the same panel.
using Family = std::vector<Tile>;

// Only requests that are not multicast get merged, so the panel is that of the operand which is not.
std::vector<Family> families_of(std::span<const Tile> wave) {
  std::map<std::tuple<std::int64_t, int, int, int, int>, Family> by_panel;
  for (const Tile& tile : wave) {
    const int panel = tile.side_by_side != 0 ? tile.column : tile.row;
    by_panel[{tile.cost(), tile.group, tile.k_first, tile.side_by_side, panel}].push_back(tile);
  }
  std::vector<Family> families;
  families.reserve(by_panel.size());
  for (auto& [panel, family] : by_panel) families.push_back(std::move(family));
  return families;
}

// Among the costliest: the smallest family that has `wanted` tiles, or failing that the largest.
std::vector<Family>::iterator best_fit(std::vector<Family>& families, std::size_t wanted) {
  const auto rank = [wanted](const Family& family) {
    const bool too_few = family.size() < wanted;
    return std::tuple(-family.front().cost(), too_few,
                      too_few ? wanted - family.size() : family.size() - wanted);
  };
  return std::min_element(families.begin(), families.end(),
                          [&](auto& a, auto& b) { return rank(a) < rank(b); });
}

}  // namespace

TileSequence cut_into_tiles(std::int64_t m, std::int64_t n, const Tiling& tiling, int max_clusters) {
  TileSequence best = whole_tiles(m, n, tiling, max_clusters);
  if (!tiling.narrow) return best;

  // Narrow tiles move more bytes per FLOP, so take the fewest columns that give the shortest critical path,
  // and never so many that they add a wave.
  const Grid grid(m, n, tiling, max_clusters);
  const auto fewest = static_cast<int>(divide_up(grid.strips(), tiling.strips));
  const std::int64_t waves = divide_up(std::int64_t{grid.rows()} * fewest, max_clusters);
  const auto most =
      static_cast<int>(std::min<std::int64_t>(grid.strips(), waves * max_clusters / grid.rows()));
  std::int64_t shortest = critical_path(best);
  for (int columns = fewest; columns <= most; ++columns) {
    TileSequence sequence{
        static_cast<int>(std::min<std::int64_t>(max_clusters, std::int64_t{grid.rows()} * columns)),
        narrowed_tiles(grid, columns), tiling.rows};
    if (const std::int64_t path = critical_path(sequence); path < shortest) {
      shortest = path;
      best = std::move(sequence);
    }
  }
  return best;
}

std::vector<Tile> deal_tiles(std::span<const Tile> tiles, std::span<const int> gpcs) {
  const std::size_t clusters = gpcs.size();
  std::vector<Tile> table(((tiles.size() + clusters - 1) / clusters + 1) * clusters);
  std::vector<std::int64_t> loads(clusters);
  std::map<int, int> gpc_sizes;
  for (const int gpc : gpcs) ++gpc_sizes[gpc];
  std::vector<int> queue(clusters);
  std::iota(queue.begin(), queue.end(), 0);

  for (std::size_t first = 0; first < tiles.size(); first += clusters) {
    const auto place = [&](int c) { return std::tuple(loads[c], -gpc_sizes[gpcs[c]], gpcs[c], c); };
    std::sort(queue.begin(), queue.end(), [&](int a, int b) { return place(a) < place(b); });
    std::vector<Family> families =
        families_of(tiles.subspan(first, std::min(clusters, tiles.size() - first)));
    for (auto next = queue.begin(); !families.empty();) {
      const auto gpc_end = std::find_if(next, queue.end(), [&](int c) { return gpcs[c] != gpcs[*next]; });
      const auto family = best_fit(families, gpc_end - next);
      for (; next != gpc_end && !family->empty(); ++next, family->pop_back()) {
        Tile& tile = table[first + *next] = family->back();
        tile.backward = static_cast<std::uint8_t>(first / clusters % 2);
        loads[*next] += tile.cost();
      }
      if (family->empty()) families.erase(family);
    }
  }
  return table;
}

bool pace_waves(std::span<Tile> table, int clusters) {
  // Stages between waits, in which GPCs drift about ten apart; and stages left free at the end, so that a
  // fast GPC can get ahead for its share of the last wave.
  constexpr int kPeriod = 512;
  constexpr int kFreeRun = 1536;
  const int k_blocks = table.front().k_blocks;
  const std::int64_t waves = std::ssize(table) / clusters - 1;
  const std::int64_t every = divide_up(kPeriod, k_blocks);
  bool paced = false;
  for (std::int64_t wave = 1; (waves - wave) * k_blocks >= kFreeRun; ++wave) {
    // After a wave of mixed widths, waiting for the others would undo what narrowing gained.
    const auto before = table.subspan((wave - 1) * clusters, clusters);
    if (std::any_of(before.begin(), before.end(),
                    [&](const Tile& t) { return t.cost() != before[0].cost(); }))
      break;
    if (wave % every != 0) continue;
    for (Tile& tile : table.subspan(wave * clusters, clusters))
      tile.after = static_cast<int>(wave * clusters);
    paced = true;
  }
  return paced;
}

}  // namespace meshplan
