#include "probe/host/tile_order.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <map>
#include <set>

#include "probe/host/schedule.hpp"

namespace meshplan {
namespace {

constexpr int kPairs = 66;  // An H100 has 132 SMs.

struct Dealt {
  int clusters;
  std::vector<Tile> table;

  // As the kernel reads it.
  [[nodiscard]] std::vector<Tile> list_of(int cluster) const {
    std::vector<Tile> list;
    for (std::size_t i = cluster; table.at(i).strips != 0; i += clusters) list.push_back(table[i]);
    return list;
  }

  [[nodiscard]] int longest_list() const {
    int longest = 0;
    for (int cluster = 0; cluster < clusters; ++cluster) {
      int strips = 0;
      for (const Tile& tile : list_of(cluster)) strips += tile.strips;
      longest = std::max(longest, strips);
    }
    return longest;
  }
};

// Clusters go round eight GPCs.
Dealt deal(std::int64_t m, std::int64_t n, const Tiling& tiling, int max_clusters = kPairs,
           std::int64_t k = 64) {
  const TileSequence sequence = schedule({Dtype::kBf16, Form::kNt, m, n, k}, tiling, max_clusters);
  std::vector<int> gpcs(sequence.clusters);
  for (int cluster = 0; cluster < sequence.clusters; ++cluster) gpcs[cluster] = cluster % 8;
  return {sequence.clusters, deal_tiles(sequence.tiles, gpcs)};
}

bool covers_once(std::int64_t m, std::int64_t n, const Tiling& tiling, int max_clusters) {
  const Dealt dealt = deal(m, n, tiling, max_clusters);
  std::map<std::pair<int, int>, int> visits;
  for (int cluster = 0; cluster < dealt.clusters; ++cluster) {
    for (const Tile& tile : dealt.list_of(cluster)) {
      if (tile.strips > tiling.strips) return false;
      for (int down = 0; down < tiling.rows * tiling.cluster_rows; down += kStrip) {
        for (int across = 0; across < tile.strips * kStrip * tiling.cluster_columns; across += kStrip) {
          if (tile.row + down < m && tile.column + across < n)
            ++visits[{tile.row + down, tile.column + across}];
        }
      }
    }
  }
  return dealt.clusters <= max_clusters &&
         std::ssize(visits) == divide_up(m, kStrip) * divide_up(n, kStrip) &&
         std::all_of(visits.begin(), visits.end(), [](const auto& visit) { return visit.second == 1; });
}

TEST_CASE("every piece of the output is computed exactly once") {
  const std::vector<Tiling> tilings = {{128, 4, 2, 1, false}, {128, 4, 2, 1, true},  {256, 3, 2, 1, true},
                                       {256, 2, 1, 2, true},  {256, 2, 1, 2, false}, {128, 2, 1, 1, true}};
  for (const Tiling& tiling : tilings) {
    for (const int m : {1, 129, 650, 4231}) {
      for (const int n : {8, 136, 1352, 4424}) {
        for (const int clusters : {1, 3, 57, kPairs}) {
          INFO(m, " x ", n, " in tiles of ", tiling.rows, " x ", tiling.strips, " strips on ", clusters);
          CHECK(covers_once(m, n, tiling, clusters));
        }
      }
    }
  }
}

TEST_CASE("narrow tiles fill the last wave") {
  // 32 rows x 20 strips = 640 strips, or 9.7 for each pair. Whole tiles take three waves of 4.
  CHECK(deal(8192, 1280, {.narrow = false}).longest_list() == 12);
  CHECK(deal(8192, 1280, {}).longest_list() == 10);
  // 32 x 128 = 4,096 strips, or 62.06 each.
  CHECK(deal(8192, 8192, {}).longest_list() == 63);
  // 16 x 8 = 128 strips: 32 whole tiles would leave half the card idle.
  CHECK(deal(4096, 512, {}).longest_list() == 2);
}

TEST_CASE("tiles stay whole when narrowing would not end sooner") {
  // 1,024 strips are 15.5 for each of 66 pairs, so 16 at best, which 64 pairs manage with whole tiles.
  const TileSequence sequence = cut_into_tiles(4096, 4096, {}, kPairs);
  CHECK(sequence.clusters == 64);
  CHECK(sequence.tiles.size() == 256);
}

TEST_CASE("a wave is a square patch, and each GPC has one row of it") {
  const Dealt dealt = deal(8192, 8192, {.narrow = false});
  REQUIRE(dealt.clusters == 64);
  for (int wave = 0; wave < 16; ++wave) {
    std::set<int> columns;
    std::set<std::pair<int, int>> gpc_rows;
    for (int cluster = 0; cluster < 64; ++cluster) {
      const Tile tile = dealt.list_of(cluster).at(wave);
      columns.insert(tile.column);
      gpc_rows.emplace(cluster % 8, tile.row);
      CHECK(tile.backward == wave % 2);
    }
    CHECK(columns.size() == 8);
    CHECK(gpc_rows.size() == 8);
  }
}

TEST_CASE("only long products are paced, and a tile waits only for earlier waves") {
  Dealt brief = deal(4096, 4096, {}, kPairs, 4096);
  CHECK_FALSE(pace_waves(brief.table, brief.clusters));

  Dealt lengthy = deal(8192, 28672, {}, kPairs, 8192);
  REQUIRE(pace_waves(lengthy.table, lengthy.clusters));
  CHECK(lengthy.list_of(0).at(4).after == 4 * lengthy.clusters);  // 512 stages are four tiles.
  CHECK(lengthy.list_of(0).at(5).after == 0);
  for (std::size_t i = 0; i < lengthy.table.size(); ++i) {
    CHECK(static_cast<std::size_t>(lengthy.table[i].after) <= i - i % lengthy.clusters);
  }
}

}  // namespace
}  // namespace meshplan
