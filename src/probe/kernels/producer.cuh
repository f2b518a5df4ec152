// Filling the ring. One or two threads load the operands through TMA, sharing each load with the block of its
// cluster that needs it too. With block scales, one more warp copies those.
#pragma once

#include "probe/kernels/ring.cuh"

namespace meshplan {

// Loads one operand's strips. When two blocks share it, each loads every second strip for both.
template <class T, bool kKMajor, int kMostStrips, bool kShared, int kLines = kStrip>
MESHPLAN_DEVICE void load_strips(uint32_t to, const CUtensorMap& map, CachePolicy policy, int first,
                                 int strips, int k, int slab, uint32_t barrier) {
  // Small tiles would wait for a loop. Large ones have time for it, and gain from loads that are spaced out.
#pragma unroll(T::kSmall ? kMostStrips : 1)
  for (int i = 0; i < kMostStrips; i += kShared ? 2 : 1) {
    const int strip = kShared ? i + ptx::cluster_rank() : i;
    if (strip >= strips) continue;
    const int across = first + strip * kLines;
    const ptx::Box box{map, kKMajor ? k : across, kKMajor ? across : k, slab};
    if constexpr (kShared) {
      ptx::multicast_box(to + strip * kLines * kLineBytes, box, policy, barrier, 0b11);
    } else {
      ptx::load_box(to + strip * kLines * kLineBytes, box, policy, barrier);
    }
  }
}

// Holds a fast block back until the rest have caught up. No result depends on it, so it gives up rather
// than wait for a block that may not be running. The SMs of a GPC share a clock: by looking on its ticks
// they resume together, and their requests go on being merged.
MESHPLAN_DEVICE void keep_in_step(const volatile unsigned* tiles_done, unsigned wanted) {
  constexpr uint32_t kTick = 1024;
  constexpr int kMostTicks = 32;
#pragma unroll 1
  for (int tick = 0; tick < kMostTicks && *tiles_done < wanted; ++tick) {
    const uint32_t now = ptx::cycles() & kTick;
    while ((ptx::cycles() & kTick) == now) {
    }
  }
}

enum class Operand : uint8_t { kRows, kColumns, kBoth };

template <class T, Operand kOperand, bool kShareA, bool kShareB>
MESHPLAN_DEVICE void load_tile(const GemmArguments& args, Ring<T>& ring, const TileList<T>& tile,
                               int strips) {
  const int row = tile.row();
  const int column = tile.column(strips);
  const int slab_of_a = tile.slab_of_a();
  const int slab_of_b = tile.slab_of_b();
  constexpr int kLines = T::kSwapped ? T::kStripColumns : lines_in_box(T::kForm, T::kStripColumns);
  constexpr int kBoxes = (T::kStripColumns + kLines - 1) / kLines;  // In a strip of B.
  const int boxes = (T::kStrips == 1 ? 1 : strips) * kBoxes;
  const int strips_of_a = T::kSmall ? args.tile_rows / kStrip : T::kStripsA;
  // TMA fills what lies outside a matrix with zeros, and counts those bytes too.
  const int lines = (kOperand == Operand::kColumns ? 0 : args.tile_rows) +
                    (kOperand == Operand::kRows ? 0 : boxes * kLines);
  const int step = tile[&Tile::backward] ? -T::kStageDepth : T::kStageDepth;
  int left = tile[&Tile::k_blocks];
  int k = tile[&Tile::k_first] + (step < 0 ? (left - 1) * T::kStageDepth : 0);
  // Reporting a tile early gives the news time to travel, so that the slowest block never waits.
  constexpr int kLead = 8;
  const int report_at = ptx::cluster_rank() == 0 && args.tile_count != 0 ? min(kLead, left) : 0;

#pragma unroll 1
  for (; left > 0; --left, k += step, ring.advance()) {
    ptx::wait_barrier(ring.empty(), ring.phase ^ 1);
    ptx::arrive_expecting(ring.full(), lines * kLineBytes);
    if constexpr (T::kSwapped && kOperand == Operand::kRows) {
      ptx::load_box(ring.rows(), {args.b, k, row, slab_of_b}, args.b_policy, ring.full());
    } else if constexpr (T::kSwapped) {
      ptx::load_box(ring.columns(), {args.a, k, column, slab_of_a}, CachePolicy::kNormal, ring.full());
    } else {
      if constexpr (kOperand != Operand::kRows) {
        load_strips<T, T::kBIsKMajor, T::kStrips * kBoxes, kShareB, kLines>(
            ring.columns(), args.b, args.b_policy, column, boxes, k, slab_of_b, ring.full());
      }
      if constexpr (kOperand != Operand::kColumns) {
        load_strips<T, T::kAIsKMajor, T::kStripsA, kShareA>(ring.rows(), args.a, CachePolicy::kNormal, row,
                                                            strips_of_a, k, slab_of_a, ring.full());
        if (left == report_at) atomicInc(args.tiles_done, args.tile_count - 1);
      }
    }
  }
}

// Starts HBM before the table of tiles and the tensor maps have been read. All that matters is that the bytes
// reach L2, so it need not be the block that uses them which asks. L2 is coherent, so this is safe even if
// the previous kernel still writes B.
MESHPLAN_DEVICE void fetch_weights_early(const GemmArguments& args, int warp) {
  const EarlyFetch& early = args.early;
  if (early.rows == 0 || !ptx::elect_one()) return;
#pragma unroll 1
  for (int part = 0; part < early.parts; ++part) {
    const char* start = early.weights + early.k_blocks * part / early.parts * kLineBytes;
#pragma unroll 1
    for (int row = blockIdx.x * kConsumerWarps + warp; row < early.rows; row += gridDim.x * kConsumerWarps)
      ptx::prefetch_bytes(start + row * early.row_bytes, early.bytes, args.b_policy);
  }
}

template <class T, Operand kOperand>
MESHPLAN_DEVICE void load_operands(const GemmArguments& args, Ring<T> ring, TileList<T> tile) {
  while (const int strips = tile.next()) {
    if (!T::kSwapped && tile[&Tile::after] != 0) keep_in_step(args.tiles_done, tile[&Tile::after]);
    if (T::kSwapped || args.cluster_blocks == 1) {
      load_tile<T, kOperand, false, false>(args, ring, tile, strips);
    } else if (tile[&Tile::side_by_side]) {
      load_tile<T, kOperand, true, false>(args, ring, tile, strips);
    } else {
      load_tile<T, kOperand, false, true>(args, ring, tile, strips);
    }
  }

  // The block must outlive the last signal that its peer sends to its barriers.
  if (args.cluster_blocks == 1) return;
#pragma unroll 1
  for (uint32_t stage = 0; stage < args.shared.stages; ++stage, ring.advance()) {
    ptx::wait_barrier(ring.empty(), ring.phase ^ 1);
  }
}

// Run by a whole warp. A row or column past the matrix's edge takes the last scale, and multiplies zeros.
template <class T>
MESHPLAN_DEVICE void load_scales(const GemmArguments& args, Ring<T> ring, TileList<T> tile) {
  const int lane = static_cast<int>(threadIdx.x % 32);
  while (const int strips = tile.next()) {
    const int row = tile.row() + lane;
    const int column = tile.column(strips) + lane * T::kScaledRun;
    const int pitch = tile[&Tile::scale_pitch];
    const int step = tile[&Tile::backward] ? -1 : 1;
    int left = tile[&Tile::k_blocks];
    const int first = tile[&Tile::k_first] / kScaleBlock + (step < 0 ? left - 1 : 0);
    const float* of_tokens = args.scale_a + tile[&Tile::scales] + int64_t{first} * pitch;
    const float* of_weights = args.scale_b + tile[&Tile::group] * args.scale_b_slab_pitch + first;
    const auto token = [&](int at) { return of_tokens + min(at, args.c_rows - 1); };
    const auto weight = [&](unsigned at) {
      return of_weights + min(at, args.c_columns - 1) / kScaleBlock * args.scale_b_pitch;
    };

#pragma unroll 1
    for (; left > 0; --left, of_tokens += step * pitch, of_weights += step, ring.advance()) {
      ptx::wait_barrier(ring.empty(), ring.phase ^ 1);
#pragma unroll
      for (int i = 0; i < T::kRows; i += 32) {
        ptx::copy_float(ring.row_scales() + 4 * (i + lane), T::kSwapped ? weight(row + i) : token(row + i));
      }
#pragma unroll
      for (int i = 0; i < T::kColumnScales; i += 32) {
        if (i + lane >= T::kColumnScales) break;
        ptx::copy_float(ring.column_scales() + 4 * (i + lane),
                        T::kSwapped ? token(column + i) : weight(column));
      }
      ptx::arrive_after_copies(ring.full());
    }
  }
  ptx::wait_for_copies();
}

}  // namespace meshplan
