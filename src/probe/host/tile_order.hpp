// Which cluster of blocks computes which tile of the output, and in what order. The host lays this out as a
// table, so the kernel knows nothing of it.
//
// Under sustained load the card is bound by power, so the order is chosen to move few bytes:
//  - A wave, the tiles that run at the same time, covers a compact patch: r x c tiles read r + c panels.
//  - Clusters in the same GPC (a group of up to 18 SMs) get tiles that read the same panel, because the
//    hardware merges their requests to L2 when they come together.
//  - Every second wave walks k backwards, and so starts on what the last one left in L2.
//  - Now and then a wave starts together. GPCs' clocks differ by about 2%, and in a long product they drift
//    so far apart that a panel has left L2 by the time the slowest one wants it.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace meshplan {

// Tiles are measured in strips of 64 rows or columns.
constexpr int kStrip = 64;

// Operands move in lines of 128 bytes, the width of the swizzle. A stage holds one line's worth of k.
constexpr int kLineBytes = 128;

// One cluster's next piece of work. Coordinates are those of the matrices' SlabViews (groups.hpp). Most
// kernels read only the first 32 bytes, which are one sector of the cache.
struct alignas(64) Tile {
  std::int32_t row = 0;
  std::int32_t column = 0;
  std::uint8_t strips = 0;        // The width of each block's part; 0 ends the cluster's list.
  std::uint8_t side_by_side = 0;  // A pair of blocks shares A. Otherwise one is above the other, sharing B.
  std::uint8_t backward = 0;      // Whether to walk k from its end.
  std::uint8_t parts = 1;         // Clusters that share the tile, each with a part of k.
  std::int32_t k_first = 0;
  std::int32_t k_blocks = 1;  // Stages.
  std::int32_t after = 0;     // Tiles of the whole grid that should be all but done before this one starts.
  std::int32_t group = 0;
  std::int32_t token_slab = 0;

  std::int32_t slot = 0;  // For this part's sums. A tile's parts have adjacent slots.
  // A's block scale for row r and block b of k is at scales + b x scale_pitch + r.
  std::int32_t scale_pitch = 0;
  std::int64_t scales = 0;

  [[nodiscard]] std::int64_t cost() const { return std::int64_t{strips} * k_blocks; }

  bool operator==(const Tile&) const = default;
};

struct Tiling {
  int rows = 128;              // Of one block's tile.
  int strips = 4;              // Its greatest width.
  int cluster_rows = 2;        // Blocks above one another, which share B by multicast.
  int cluster_columns = 1;     // Blocks side by side, which share A.
  bool narrow = true;          // Narrow some tiles, if that fills the last wave and so ends sooner.
  int parts = 1;               // The most clusters that may share a tile of the last wave.
  int tokens = 0;              // If above 0, the operands are swapped, and a tile has this many columns.
  int lines_ahead = 0;         // If above 0, the ring holds only about this many lines of the tile's rows.
  int strip_columns = kStrip;  // Any other width makes a fitted tile, which is one strip.

  [[nodiscard]] bool fitted() const { return strip_columns != kStrip; }
  [[nodiscard]] int columns() const { return tokens > 0 ? tokens : strips * strip_columns; }
  [[nodiscard]] int cluster_blocks() const { return cluster_rows * cluster_columns; }
};

// Tiles that cover an m x n output, in the order they should start, and the clusters it takes to run them.
struct TileSequence {
  int clusters = 0;
  std::vector<Tile> tiles;
  int rows = 0;  // Of one block's tile.

  bool operator==(const TileSequence&) const = default;
};

TileSequence cut_into_tiles(std::int64_t m, std::int64_t n, const Tiling& tiling, int max_clusters);

// Deals the tiles to the clusters, wave by wave; `gpcs` says where each cluster runs. Of C clusters, cluster
// c takes entries c, c + C, c + 2C, ... of the result, up to the first of width 0.
std::vector<Tile> deal_tiles(std::span<const Tile> tiles, std::span<const int> gpcs);

// Makes some waves of a table wait for the one before. False if none does.
bool pace_waves(std::span<Tile> table, int clusters);

}  // namespace meshplan
