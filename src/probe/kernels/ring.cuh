// What the GEMM kernel's producer and consumers share: its compile-time shape, the ring of stages, and the
// block's list of tiles.
#pragma once

#include "probe/kernels/gemm_kernels.hpp"
#include "probe/kernels/ptx.cuh"

namespace meshplan {

constexpr int kStripBytes = kStrip * kLineBytes;     // 64 rows of A, or 64 columns of B, in one stage.
constexpr int kChunkBytes = kWarpRows * kLineBytes;  // A warp's 16 x 64 piece of C.

struct TileShape {
  int bands = 1;        // Strips of rows for each consumer.
  int strips = 1;       // Strips of columns in the widest tile.
  int buffers = 0;      // Chunks of shared memory through which each warp stores.
  int held = 0;         // Chunks that each warp may keep in registers while it starts the next tile.
  int late = 0;         // Of those, the ones that wait for a buffer to drain.
  bool splits = false;  // Whether it has the registers to share a tile's k with other blocks.
  // wgmma takes 64 rows, but as few as 8 columns. For a few tokens the operands are therefore swapped: the
  // tile is a piece of C transposed, whose rows are B's and whose columns are this many rows of A.
  int tokens = 0;
  // A product of one wave ends sooner on more SMs, and a tile of just the right width gives work to nearly
  // all. It is then one strip of this many columns.
  int fitted = 0;
};

template <Dtype kDtypeValue, Form kFormValue, TileShape kTile>
struct GemmTraits {
  static constexpr Dtype kDtype = kDtypeValue;
  static constexpr Form kForm = kFormValue;
  static constexpr int kBands = kTile.bands;
  static constexpr int kStrips = kTile.strips;
  static constexpr int kBuffers = kTile.buffers;
  static constexpr int kHeld = kTile.held;
  static constexpr int kLate = kTile.late;
  static constexpr bool kSplits = kTile.splits;
  static constexpr bool kSwapped = kTile.tokens != 0;

  static constexpr bool kFp8 = kDtype != Dtype::kBf16;
  static constexpr bool kPromote = kFp8 && kDtype != Dtype::kFp8Fast;
  static constexpr bool kBlockScales = kDtype == Dtype::kFp8Block;
  static constexpr bool kTensorScales = kFp8 && !kBlockScales;
  static constexpr bool kAIsKMajor = kForm != Form::kTn;  // Contiguous along k.
  static constexpr bool kBIsKMajor = kForm == Form::kNt;
  static constexpr int kStageDepth = kLineBytes / (kFp8 ? 1 : 2);

  static constexpr int kStripsA = kConsumers * kBands;
  static constexpr int kRows = kStripsA * kStrip;
  static constexpr bool kFitted = kTile.fitted != 0;
  static constexpr int kStripColumns = kSwapped ? kTile.tokens : (kFitted ? kTile.fitted : kStrip);

  // A stage has a block scale for each row, and then one for each run of columns that cannot straddle two.
  static constexpr int kScaledRun = kSwapped ? 1 : (kFitted ? 16 : kStrip);
  static constexpr int kColumnScales = kStrips * kStripColumns / kScaledRun;
  static constexpr int kScaleBytes = kBlockScales ? 4 * (kRows + kColumnScales + kColumnScales % 2) : 0;

  // The narrowest tiles leave room for a block of the next kernel, and need not trade registers.
  static constexpr int kBlocksPerSm = kSwapped && kStripColumns < kStrip ? 2 : 1;
  static constexpr int kProducerRegisters = kBlockScales ? 40 : 24;
  static constexpr int kConsumerRegisters = kBlockScales ? 232 : 240;

  // A thread takes some 150 cycles over each load, so a small tile's operands have one each.
  static constexpr bool kSmall = kFitted || kRows + kStrips * kStripColumns <= 256;
  static constexpr int kLoaders = kSmall ? 2 : 1;
  // Whether the registers hold the products of two stages beside the sums.
  static constexpr bool kOverlapsSums = kPromote && kBands == 1 && kHeld == 0 &&
                                        kStrips * kStripColumns <= (kSwapped && kBlockScales ? 64 : 128);

  static_assert(!kFp8 || kForm == Form::kNt, "FP8 wgmma cannot transpose");
  static_assert(!kSwapped || (kForm == Form::kNt && kDtype != Dtype::kFp8Gradient),
                "only forward passes swap");
  static_assert(!kFitted || (kStrips == 1 && kStripColumns % 16 == 0), "each half is whole swizzle patterns");
  static_assert(kBands == 1 || !(kSplits || kBlockScales), "partial sums and block scales know one band");
};

// A position in the ring. `full` completes when a stage's bytes have landed; `empty` when every consumer
// warp in the cluster has read them, since a multicast overwrites the stage in several blocks at once.
template <class T>
struct Ring {
  const SharedLayout& layout;
  uint32_t base;
  uint32_t stage = 0;
  uint32_t phase = 0;

  MESHPLAN_DEVICE uint32_t rows() const { return base + stage * layout.stage_bytes; }
  MESHPLAN_DEVICE uint32_t columns() const { return rows() + layout.columns_at; }
  MESHPLAN_DEVICE uint32_t row_scales() const { return base + layout.scales_at + stage * T::kScaleBytes; }
  MESHPLAN_DEVICE uint32_t column_scales() const { return row_scales() + 4 * T::kRows; }
  MESHPLAN_DEVICE uint32_t full() const { return base + layout.barriers_at + stage * 16; }
  MESHPLAN_DEVICE uint32_t empty() const { return full() + 8; }

  MESHPLAN_DEVICE void advance() {
    if (++stage < layout.stages) return;
    stage = 0;
    phase ^= 1;
  }
};

// Walks this block's tiles. Only the width is read a tile ahead, which brings the rest into L1.
template <class T>
class TileList {
 public:
  MESHPLAN_DEVICE explicit TileList(const GemmArguments& args)
      : args_(args), index_(ptx::cluster_index() - args.clusters), next_strips_(read_ahead()) {}

  // Moves to the next tile, and returns its width in strips: 0 at the end.
  MESHPLAN_DEVICE int next() {
    const int strips = next_strips_;
    index_ += args_.clusters;
    if (strips != 0) next_strips_ = read_ahead();
    return strips;
  }

  template <class Field>
  MESHPLAN_DEVICE Field operator[](Field Tile::* field) const {
    return __ldg(&(args_.tiles[index_].*field));
  }

  // Where this block's part of the cluster's tile begins.
  MESHPLAN_DEVICE int row() const {
    return (*this)[&Tile::row] + ((*this)[&Tile::side_by_side] ? 0 : ptx::cluster_rank() * args_.tile_rows);
  }
  MESHPLAN_DEVICE int column(int strips) const {
    return (*this)[&Tile::column] +
           ((*this)[&Tile::side_by_side] ? ptx::cluster_rank() * strips * T::kStripColumns : 0);
  }

  // A matrix that has a row for each token is cut into groups; the other has a slab for each group.
  MESHPLAN_DEVICE int slab_of_a() const { return (*this)[&Tile::token_slab]; }
  MESHPLAN_DEVICE int slab_of_b() const { return (*this)[T::kAIsKMajor ? &Tile::group : &Tile::token_slab]; }
  MESHPLAN_DEVICE int slab_of_c() const { return (*this)[T::kAIsKMajor ? &Tile::token_slab : &Tile::group]; }

 private:
  MESHPLAN_DEVICE int read_ahead() const { return __ldg(&args_.tiles[index_ + args_.clusters].strips); }

  const GemmArguments& args_;
  int index_;
  int next_strips_;
};

}  // namespace meshplan
