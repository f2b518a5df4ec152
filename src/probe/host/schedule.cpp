#include "probe/host/schedule.hpp"

#include <algorithm>
#include <numeric>

#include "probe/host/groups.hpp"

namespace meshplan {
namespace {

constexpr int kSmallTileArea = 128 * 128;
constexpr int kRowStep = 8;  // The swizzle repeats every eight lines.
constexpr int kTallestGroupBand = 8;
constexpr int kMostSplitWaves = 3;
// With fewer, the gaps between launches keep the card under its power limit.
constexpr double kLeastHeatingFlops = 8e9;
constexpr int kShortestPart = 2;  // Stages.

int narrow(std::int64_t value) { return static_cast<int>(value); }

// A tile at the group's first token, with the whole of its k.
Tile origin_of(const GemmShape& shape, const GroupedViews& views, int index) {
  const Group& group = views.groups[index];
  const GemmShape one = shape_of(shape, group);
  Tile tile{.group = index, .token_slab = narrow(views.slab_of(group))};
  (shape.form == Form::kTn ? tile.k_first : tile.row) = narrow(views.row_of(group));
  // An expert with no tokens still has a weight gradient: one stage of the zeros past its end.
  tile.k_blocks = std::max(1, narrow(divide_up(one.k * input_bytes(shape.dtype), kLineBytes)));
  tile.scale_pitch = narrow(scales_of_a(one).columns);
  tile.scales = group.scales - views.row_of(group);
  return tile;
}

Tile moved(const Tile& origin, std::int64_t rows, std::int64_t columns, std::int64_t strips,
           bool side_by_side) {
  Tile tile = origin;
  tile.row += narrow(rows);
  tile.column += narrow(columns);
  tile.strips = static_cast<std::uint8_t>(strips);
  tile.side_by_side = side_by_side ? 1 : 0;
  return tile;
}

TileSequence dense_tiles(const GemmShape& shape, const Tiling& tiling, int max_clusters) {
  const Tile origin = origin_of(shape, GroupedViews(shape), 0);
  TileSequence sequence = cut_into_tiles(shape.m, shape.n, tiling, max_clusters);
  for (Tile& tile : sequence.tiles) {
    tile = moved(origin, tile.row, tile.column, tile.strips, tiling.cluster_columns > 1);
  }
  return sequence;
}

// Covers a group column by column. A pair of blocks stands one above the other as far as the rows go, and
// side by side in an odd last row, so that a group is padded to one block's rows and not to two.
void cover_group(const Tile& origin, const GemmShape& one, const Tiling& tiling, std::vector<Tile>& tiles) {
  const auto cover_band = [&](std::int64_t first, std::int64_t end, int blocks_down) {
    const int across = tiling.cluster_blocks() / blocks_down;
    const std::int64_t strips = divide_up(one.n, std::int64_t{tiling.strip_columns} * across);
    const std::int64_t columns = divide_up(strips, tiling.strips);
    for (std::int64_t column = 0; column < columns; ++column) {
      const std::int64_t left = strips * column / columns;
      const std::int64_t width = strips * (column + 1) / columns - left;
      for (std::int64_t row = first; row < end; row += blocks_down) {
        tiles.push_back(
            moved(origin, row * tiling.rows, left * tiling.strip_columns * across, width, across > 1));
      }
    }
  };
  const std::int64_t rows = divide_up(one.m, tiling.rows);
  const std::int64_t paired = rows - rows % tiling.cluster_rows;
  const std::int64_t band = std::int64_t{kTallestGroupBand} * tiling.cluster_rows;
  for (std::int64_t row = 0; row < paired; row += band)
    cover_band(row, std::min(row + band, paired), tiling.cluster_rows);
  cover_band(paired, rows, 1);
}

// Halves the widest tiles of the last wave while that gives idle clusters work.
void narrow_last_wave(std::vector<Tile>& tiles, const Tiling& tiling, int clusters) {
  const std::int64_t first = (std::ssize(tiles) - 1) / clusters * clusters;
  if (2 * (std::ssize(tiles) - first) > clusters) return;
  for (std::int64_t i = std::ssize(tiles) - 1; i >= first; --i) {
    const Tile whole = tiles[i];
    const int half = whole.strips / 2;
    if (half == 0) continue;
    const bool beside = whole.side_by_side != 0;
    const int left = half * kStrip * (beside ? tiling.cluster_blocks() : 1);
    tiles[i] = moved(whole, 0, 0, half, beside);
    tiles.push_back(moved(whole, 0, left, whole.strips - half, beside));
  }
}

TileSequence grouped_tiles(const GemmShape& shape, const Tiling& tiling, int max_clusters) {
  const GroupedViews views(shape);
  // Where the tokens are k, long tiles go first, and short ones even out the end.
  std::vector<int> order(views.groups.size());
  std::iota(order.begin(), order.end(), 0);
  if (shape.form == Form::kTn) {
    std::stable_sort(order.begin(), order.end(),
                     [&](int a, int b) { return views.groups[a].tokens > views.groups[b].tokens; });
  }
  std::vector<Tile> tiles;
  for (const int index : order) {
    cover_group(origin_of(shape, views, index), shape_of(shape, views.groups[index]), tiling, tiles);
  }
  if (tiling.narrow) narrow_last_wave(tiles, tiling, max_clusters);
  return {narrow(std::min<std::int64_t>(max_clusters, std::ssize(tiles))), std::move(tiles), tiling.rows};
}

// The weights are cut into as many equal tiles as fill whole waves, however few rows that leaves each.
TileSequence swapped_tiles(const GemmShape& shape, const Tiling& tiling, int max_clusters) {
  const GroupedViews views(shape);
  std::int64_t columns = 0;
  for (const Group& group : views.groups) columns += divide_up(group.tokens, tiling.tokens);
  const std::int64_t wave = std::max(1, max_clusters / tiling.parts);
  const std::int64_t waves = divide_up(columns * divide_up(shape.n, tiling.rows), wave);
  const std::int64_t rows = divide_up(divide_up(shape.n, waves * wave / columns), kRowStep) * kRowStep;

  std::vector<Tile> tiles;
  for (int index = 0; index < std::ssize(views.groups); ++index) {
    Tile origin = origin_of(shape, views, index);
    std::swap(origin.row, origin.column);
    for (std::int64_t row = 0; row < shape.n; row += rows) {
      for (std::int64_t token = 0; token < views.groups[index].tokens; token += tiling.tokens) {
        tiles.push_back(moved(origin, row, token, 1, false));
      }
    }
  }
  return {narrow(std::min<std::int64_t>(max_clusters, std::ssize(tiles))), std::move(tiles), narrow(rows)};
}

// Shares each tile of the last wave among the clusters that would be idle. All are cut at the same places
// along k, so that those which read the same panel still read it at the same time.
void split_last_wave(TileSequence& sequence, int stage_depth, int most_parts, int max_clusters) {
  std::vector<Tile>& tiles = sequence.tiles;
  const std::vector<Tile> last(tiles.end() - std::ssize(tiles) % max_clusters, tiles.end());
  if (last.empty()) return;
  int parts = std::min(most_parts, max_clusters / narrow(std::ssize(last)));
  for (const Tile& tile : last) parts = std::min(parts, tile.k_blocks / kShortestPart);
  if (parts < 2) return;

  tiles.resize(tiles.size() - last.size());
  for (int part = 0; part < parts; ++part) {
    int slot = part;
    for (Tile tile : last) {
      const int first = tile.k_blocks * part / parts;
      tile.k_first += first * stage_depth;
      tile.k_blocks = tile.k_blocks * (part + 1) / parts - first;
      tile.parts = static_cast<std::uint8_t>(parts);
      tile.slot = slot;
      slot += parts;
      tiles.push_back(tile);
    }
  }
  sequence.clusters = narrow(std::min<std::int64_t>(max_clusters, std::ssize(tiles)));
}

}  // namespace

TileSequence schedule(const GemmShape& shape, const Tiling& tiling, int max_clusters) {
  const auto cut = tiling.tokens > 0 ? swapped_tiles : (shape.groups > 1 ? grouped_tiles : dense_tiles);
  TileSequence sequence = cut(shape, tiling, max_clusters);
  split_last_wave(sequence, kLineBytes / input_bytes(shape.dtype), tiling.parts, max_clusters);
  return sequence;
}

std::vector<Tiling> tilings_within(const Tiling& widest) {
  const int rows = widest.rows;
  const int strips = widest.strips;
  std::vector<Tiling> tilings;
  if (widest.tokens > 0) {
    // About 50 KiB in flight from each SM keep HBM busy. With more, the first stage only arrives later.
    for (const int parts : {1, 2, 3, 4, 6, 8, 12}) {
      for (const int lines : {352, 576})
        tilings.push_back({rows, 1, 1, 1, false, parts, widest.tokens, lines});
    }
    return tilings;
  }
  for (const auto& [down, across] : {std::pair{2, 1}, {1, 2}, {1, 1}}) {
    if (rows == 256 && (across != (strips == 2 ? 2 : 1) || down * across == 1)) continue;
    const Tiling whole{rows, strips, down, across, false, 1, 0, 0, widest.strip_columns};
    const auto add = [&](int tile_rows, int tile_strips, int parts) {
      Tiling& tiling = tilings.emplace_back(whole);
      tiling.rows = tile_rows;
      tiling.strips = tile_strips;
      tiling.parts = parts;
    };
    tilings.push_back(whole);
    if (strips > 1) tilings.emplace_back(whole).narrow = true;
    if (widest.parts == 1) continue;
    add(rows, strips, widest.parts);
    if (strips > 1) add(rows, strips - 1, widest.parts);
    if (rows * whole.columns() > kSmallTileArea) continue;
    add(kStrip, strips, 1);
    if (strips == 1) continue;
    add(rows, 1, 1);
    add(kStrip, 1, 1);
  }
  return tilings;
}

bool worth_trying(const Tiling& tiling, const GemmShape& shape, int sms) {
  const std::int64_t most_tokens = shape.m + shape.m * shape.spread / 100;
  if (tiling.tokens > 0) {
    const bool fits = tiling.tokens == 16 || 2 * most_tokens > tiling.tokens;
    const bool covers =
        shape.m <= tiling.tokens || (tiling.tokens >= 64 && shape.m <= std::int64_t{2} * tiling.tokens);
    return fits && covers &&
           (tiling.parts == 1 || shape.groups * divide_up(shape.n, tiling.rows) * tiling.parts <= sms);
  }
  if (shape.m <= 32 && shape.form == Form::kNt && shape.dtype != Dtype::kFp8Fast &&
      shape.dtype != Dtype::kFp8Gradient)
    return false;
  const int columns = tiling.columns();
  const std::int64_t tiles = shape.groups * divide_up(shape.m, tiling.rows) * divide_up(shape.n, columns);
  // Without multicast a tile may win a short trial, and then draw so much more power that it loses.
  if (tiling.cluster_blocks() == 1 && shape.m > tiling.rows && flops(shape) > kLeastHeatingFlops)
    return false;
  if (tiling.fitted() || tiling.rows == kStrip) {
    const int waves = tiling.parts == 1 && tiling.rows * columns > kSmallTileArea ? 2 : 1;
    return tiles <= std::int64_t{waves} * sms;
  }
  // A long product runs at the power limit, which a short trial does not reach. There the variants that move
  // more bytes lose, however well they do in the trial.
  if (tiles > sms && !is_decode(shape)) {
    const bool shares_most = tiling.rows < columns ? tiling.cluster_rows > 1 : tiling.cluster_blocks() > 1;
    if (!shares_most || (tiling.parts > 1 && tiles > std::int64_t{kMostSplitWaves} * sms)) return false;
  }
  return tiling.rows * columns > kSmallTileArea || tiles <= sms || is_decode(shape);
}

}  // namespace meshplan
