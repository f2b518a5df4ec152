#include "probe/host/schedule.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <array>
#include <iterator>
#include <map>
#include <set>

#include "probe/host/groups.hpp"

namespace meshplan {
namespace {

constexpr int kSms = 132;

// The products of a piece of 8 x 8 outputs that a schedule computes, as ranges of k, by group and piece.
using Coverage = std::map<std::array<std::int64_t, 3>, std::vector<std::pair<std::int64_t, std::int64_t>>>;

Coverage coverage_of(const GemmShape& shape, const Tiling& tiling, const TileSequence& sequence) {
  const GroupedViews views(shape);
  const int depth = kLineBytes / input_bytes(shape.dtype);
  Coverage coverage;
  for (const Tile& tile : sequence.tiles) {
    const GemmShape one = shape_of(shape, views.groups[tile.group]);
    const std::int64_t first_token = views.row_of(views.groups[tile.group]);
    const int across = tile.side_by_side != 0 ? tiling.cluster_blocks() : 1;
    std::int64_t row = tile.row;
    std::int64_t column = tile.column;
    int height = sequence.rows * tiling.cluster_blocks() / across;
    int width = tiling.tokens > 0 ? tiling.tokens : tile.strips * tiling.strip_columns * across;
    if (tiling.tokens > 0) {
      std::swap(row, column);
      std::swap(height, width);
    }
    std::int64_t k = tile.k_first;
    (shape.form == Form::kTn ? k : row) -= first_token;
    for (std::int64_t y = row; y < std::min(row + height, one.m); y += 8) {
      for (std::int64_t x = column; x < std::min(column + width, one.n); x += 8) {
        coverage[{tile.group, y, x}].emplace_back(k,
                                                  std::min(k + std::int64_t{tile.k_blocks} * depth, one.k));
      }
    }
  }
  return coverage;
}

bool sums_each_product_once(const GemmShape& shape, const Tiling& tiling, int clusters) {
  const std::vector<Group> groups = groups_of(shape);
  std::int64_t pieces = 0;
  for (const Group& group : groups) pieces += divide_up(shape_of(shape, group).m, 8) * divide_up(shape.n, 8);
  Coverage coverage = coverage_of(shape, tiling, schedule(shape, tiling, clusters));
  for (auto& [piece, ranges] : coverage) {
    std::ranges::sort(ranges);
    std::int64_t reached = 0;
    for (const auto& [first, end] : ranges) {
      if (first != reached) return false;
      reached = end;
    }
    if (reached != shape_of(shape, groups[piece[0]]).k) return false;
  }
  return std::ssize(coverage) == pieces;
}

std::vector<Tiling> tilings_for(Form form) {
  std::vector<Tiling> tilings = tilings_within({.rows = 128, .strips = 4, .parts = 16});
  for (const Tiling& small :
       {Tiling{.strips = 2, .parts = 16}, {.strips = 1, .parts = 16, .strip_columns = 112}})
    std::ranges::copy(tilings_within(small), std::back_inserter(tilings));
  if (form == Form::kTn) return tilings;
  for (const Tiling& tiling : tilings_within({.strips = 1, .tokens = 32})) tilings.push_back(tiling);
  return tilings;
}

TEST_CASE("every schedule sums each product of each group exactly once") {
  for (const GemmShape& shape : std::vector<GemmShape>{{Dtype::kBf16, Form::kNt, 13, 584, 4104},
                                                       {Dtype::kFp8, Form::kNt, 77, 136, 1008, 5, 100},
                                                       {Dtype::kBf16, Form::kTn, 136, 72, 509, 3, 100}}) {
    for (const Tiling& tiling : tilings_for(shape.form)) {
      for (const int clusters : {5, kSms / tiling.cluster_blocks()}) {
        INFO(describe(shape), " in ", tiling.parts, " parts of ", tiling.tokens, " tokens on ", clusters);
        CHECK(sums_each_product_once(shape, tiling, clusters));
      }
    }
  }
}

// Blocks that share a tile wait for one another, so anything else would be a deadlock.
TEST_CASE("a part of a split tile is its cluster's last work, and has a slot of its own") {
  int split_schedules = 0;
  for (const std::int64_t n : {264, 2056, 20000}) {
    for (const Tiling& tiling : tilings_for(Form::kNt)) {
      const TileSequence sequence = schedule({Dtype::kBf16, Form::kNt, 100, n, 8192}, tiling, 66);
      const std::vector<Tile> table = deal_tiles(sequence.tiles, std::vector<int>(sequence.clusters));
      std::set<int> slots;
      for (std::size_t i = 0; i < table.size(); ++i) {
        if (table[i].parts == 1) continue;
        CHECK(table.at(i + sequence.clusters).strips == 0);
        CHECK(slots.insert(table[i].slot).second);
      }
      split_schedules += slots.empty() ? 0 : 1;
    }
  }
  CHECK(split_schedules > 20);
}

TEST_CASE("a long k is shared among the clusters that would be idle") {
  // 3 x 3 tiles of 256 x 256 for 66 pairs: seven parts each.
  const TileSequence sequence =
      schedule({Dtype::kBf16, Form::kTn, 768, 768, 16384}, {.narrow = false, .parts = 16}, 66);
  CHECK(sequence.clusters == 63);
  CHECK(sequence.tiles.back().parts == 7);
}

TEST_CASE("a decode step's weights are spread evenly over the card") {
  // 6,144 rows over 132 SMs are 46.5 each, or 48 in whole swizzles.
  const TileSequence sequence =
      schedule({Dtype::kBf16, Form::kNt, 16, 6144, 4096}, {128, 1, 1, 1, false, 1, 16}, kSms);
  CHECK(sequence.rows == 48);
  CHECK(sequence.clusters == 128);
}

TEST_CASE("uneven groups keep their mean and their spread, and follow one another") {
  const std::vector<Group> groups = groups_of({Dtype::kBf16, Form::kNt, 1024, 8, 8, 16, 50});
  CHECK(groups.back().end() == 16 * 1024);
  CHECK(std::ranges::min(groups, {}, &Group::tokens).tokens == 512);
  CHECK(std::ranges::max(groups, {}, &Group::tokens).tokens == 1536);
  for (const Group& group : groups) CHECK(group.tokens % 8 == 0);
}

TEST_CASE("a group's slab has its tokens in its last rows") {
  const GroupedViews views({Dtype::kBf16, Form::kNt, 7, 8, 24, 9, 100});
  for (const Group& group : views.groups) {
    const SlabView& a = views.a;
    CHECK(a.origin + views.row_of(group) * a.columns + views.slab_of(group) * a.slab_pitch ==
          group.first * 24);
    CHECK(views.row_of(group) + group.tokens == a.rows);
    CHECK(views.slab_of(group) < a.slabs);
  }
}

TEST_CASE("small tiles are tried only on products of one wave") {
  const auto tried = [](const Tiling& tiling, std::int64_t m, std::int64_t n) {
    return worth_trying(tiling, {Dtype::kBf16, Form::kNt, m, n, 4096}, kSms);
  };
  CHECK(tried({.rows = 128, .strips = 2}, 4096, 512));  // 128 tiles.
  CHECK_FALSE(tried({.rows = 128, .strips = 2}, 8192, 512));
  CHECK(tried({.rows = 256, .strips = 2}, 8192, 8192));
  CHECK(tried({.rows = 128, .strips = 4}, 8192, 8192));
}

TEST_CASE("a fitted tile gives work to SMs that whole strips would leave idle") {
  const GemmShape shape{Dtype::kBf16, Form::kNt, 256, 6144, 4096};
  const Tiling fitted{.strips = 1, .narrow = false, .strip_columns = 96};
  CHECK(schedule(shape, {.strips = 2, .narrow = false}, kSms / 2).clusters == 6144 / 128);
  CHECK(schedule(shape, fitted, kSms / 2).clusters == 6144 / 96);
  CHECK(worth_trying(fitted, shape, kSms));
  CHECK_FALSE(worth_trying(fitted, {Dtype::kBf16, Form::kNt, 512, 6144, 4096}, kSms));
}

TEST_CASE("a product that heats the card is tried only with multicast") {
  const Tiling alone{.strips = 2, .cluster_rows = 1};
  CHECK(worth_trying(alone, {Dtype::kBf16, Form::kNt, 1024, 1024, 1024}, kSms));
  CHECK_FALSE(worth_trying(alone, {Dtype::kBf16, Form::kNt, 1024, 1024, 8192}, kSms));
}

}  // namespace
}  // namespace meshplan
