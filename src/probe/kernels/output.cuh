// The three ways in which sums leave a consumer: through TMA, by plain stores, or by way of other blocks.
#pragma once

#include "probe/kernels/ring.cuh"

namespace meshplan {

// Where a warp's 16 rows of a tile begin.
struct Place {
  int row;
  int column;
  int slab;
};

// A thread's share of a warp's 16 x 64 piece of C, as pairs of BF16.
struct Chunk {
  uint32_t pairs[16];
};

// Sends one warp's results to memory, with no barrier beyond the warp. The last chunks of a tile stay in
// registers and leave one at a time during the next tile, when the tensor cores are busy again.
template <class T>
class Output {
 public:
  MESHPLAN_DEVICE Output(const GemmArguments& args, uint32_t buffers)
      : args_(args), buffers_(buffers), scale_(T::kTensorScales ? *args.scale_a * *args.scale_b : 1.0F) {}

  MESHPLAN_DEVICE float scale() const { return scale_; }

  // Takes one band of a finished tile, and keeps up to kKeep of its chunks for later.
  template <int kKeep, int kRegisters>
  MESHPLAN_DEVICE void take(const float (&sums)[kRegisters], Place place) {
    constexpr int kChunks = kRegisters / 32;
    constexpr int kKept = kKeep < kChunks ? kKeep : kChunks;
#pragma unroll
    for (int i = kChunks - 1; i >= kKept; --i) store(round(&sums[32 * i]), place, i);
#pragma unroll
    for (int i = 0; i < kKeep; ++i) held_[i] = i < kKept ? round(&sums[32 * i]) : Chunk{};
    held_count_ = kKept;
    held_place_ = place;
  }

  // The block must outlive the stores that read its buffers.
  MESHPLAN_DEVICE static void finish() {
    if constexpr (T::kBuffers > 0) ptx::wait_for_stores<0>();
  }

  // Registers cannot be indexed at run time: the arguments must be constants once loops are unrolled.
  MESHPLAN_DEVICE void store_held(int first, int end) {
#pragma unroll
    for (int i = first; i < end; ++i) {
      if (i < held_count_) store(held_[i], held_place_, i);
    }
  }

 private:
  MESHPLAN_DEVICE Chunk round(const float* sums) const {
    Chunk chunk;
#pragma unroll
    for (int i = 0; i < 16; ++i) {
      chunk.pairs[i] = ptx::pack_bf16(sums[2 * i] * scale_, sums[2 * i + 1] * scale_);
    }
    return chunk;
  }

  MESHPLAN_DEVICE void store(const Chunk& chunk, Place place, int strip) {
    const uint32_t buffer = next_buffer();
    write(chunk, buffer);
    send(buffer, {args_.c, place.column + strip * kStrip, place.row, place.slab});
  }

  MESHPLAN_DEVICE uint32_t next_buffer() {
    ptx::wait_for_stores<T::kBuffers - 1>();
    __syncwarp();
    turn_ = turn_ + 1 == T::kBuffers ? 0 : turn_ + 1;
    return buffers_ + turn_ * kChunkBytes;
  }

  // The swizzle moves the 16-byte piece p of line r to p ^ (r % 8), which also avoids bank conflicts.
  MESHPLAN_DEVICE static void write(const Chunk& chunk, uint32_t buffer) {
    const uint32_t lane = threadIdx.x % 32;
    const uint32_t first = (lane % 16) * kLineBytes + ((lane / 16) ^ (lane % 8)) * 16;
#pragma unroll
    for (int i = 0; i < 4; ++i) ptx::store_matrices(buffer + (first ^ (i * 32)), &chunk.pairs[4 * i]);
  }

  MESHPLAN_DEVICE void send(uint32_t buffer, ptx::Box box) const {
    ptx::fence_for_tma();
    __syncwarp();
    if (ptx::elect_one()) ptx::store_box(box, buffer);
  }

  const GemmArguments& args_;
  uint32_t buffers_;
  float scale_;
  int turn_ = 0;
  Chunk held_[T::kHeld == 0 ? 1 : T::kHeld] = {};
  int held_count_ = 0;
  Place held_place_ = {};
};

// Plain stores, for the few results that a thread has when the operands are swapped or k is split. wgmma
// leaves them in quads: quad q is two columns from 8q + 2 (lane % 4) on, in rows lane / 4 and lane / 4 + 8.
template <class T>
class QuadOutput {
 public:
  MESHPLAN_DEVICE QuadOutput(const GemmArguments& args, Place place, int warp, float scale)
      : pitch_(args.c_columns), scale_(scale) {
    const int lane = static_cast<int>(threadIdx.x % 32);
    const int row = place.row + lane / 4;
    const int column = place.column + lane % 4 * 2;
    rows_ = T::kSwapped ? min(args.c_columns - row, args.tile_rows - warp * kWarpRows - lane / 4)
                        : args.c_rows - row;
    columns_ = (T::kSwapped ? args.c_rows : args.c_columns) - column;
    first_ = args.c_origin + place.slab * args.c_slab_pitch + offset(row, column);
  }

  // Whether any of the quad is in C.
  MESHPLAN_DEVICE bool has(int quad) const { return rows_ > 0 && 8 * quad < columns_; }

  MESHPLAN_DEVICE void store(int quad, const float* sums) const {
    store_pair(has(quad), 0, 8 * quad, sums);
    store_pair(has(quad) && rows_ > 8, 8, 8 * quad, sums + 2);
  }

 private:
  MESHPLAN_DEVICE int64_t offset(int row, int column) const {
    return T::kSwapped ? int64_t{column} * pitch_ + row : int64_t{row} * pitch_ + column;
  }

  MESHPLAN_DEVICE void store_pair(bool inside, int row, int column, const float* sums) const {
    const uint32_t pair = ptx::pack_bf16(sums[0] * scale_, sums[1] * scale_);
    uint16_t* to = first_ + offset(row, column);
    if constexpr (T::kSwapped) {
      ptx::write_if<16>(inside, to, pair);
      ptx::write_if<16>(inside && column + 1 < columns_, to + pitch_, pair >> 16);
    } else {
      ptx::write_if<32>(inside, to, pair);
    }
  }

  int pitch_;
  float scale_;
  int rows_;  // From this thread's first to the edge.
  int columns_;
  uint16_t* first_;
};

// A tile whose k is split among several blocks. Each writes its FP32 sums to a slot in global memory, and
// then adds up and stores a share of the tile, always in the same order. No fence or flag is needed: the
// lowest bit of every word flips with each launch, so a reader can tell when the word has come.
template <class T>
class PartialSums {
 public:
  MESHPLAN_DEVICE PartialSums(const GemmArguments& args, const TileList<T>& tile)
      : args_(args),
        tile_(tile),
        split_(T::kSplits && ptx::any(tile[&Tile::parts] > 1)),
        last_launch_(split_ ? ptx::read_relaxed(own()).x : 0) {}

  MESHPLAN_DEVICE bool split() const { return split_; }

  template <int kRegisters>
  MESHPLAN_DEVICE void publish(const float (&sums)[kRegisters], const QuadOutput<T>& output) const {
    const auto stamp = [&](int i) { return (__float_as_uint(sums[i]) & ~1U) | (~last_launch_ & 1); };
    uint4* slot = own();
#pragma unroll
    for (int i = 0; i < kRegisters; i += 4) {
      const uint4 words{stamp(i), stamp(i + 1), stamp(i + 2), stamp(i + 3)};
      ptx::write_relaxed_if(output.has(i / 4), slot + i / 4 * kConsumerThreads, words);
    }
  }

  // Of p parts, part i takes quads i, i + p, i + 2p and so on. It reads their pieces a batch at a time.
  MESHPLAN_DEVICE void add_up(int quads, const QuadOutput<T>& output) const {
    const int parts = tile_[&Tile::parts];
    const int share = tile_[&Tile::slot] % parts;
    const int part_pitch = args_.cluster_blocks * kSlotSize;
    const uint4* first = own() - share * part_pitch;
    const auto is_mine = [&](Piece piece) { return piece.quad < quads && output.has(piece.quad); };
    float sums[4] = {};
    // The warp stays together, or the compiler would give up uniform registers in the main loops too.
    for (Piece next{share, 0}; ptx::any(is_mine(next));) {
      uint4 words[kBatch];
      for (uint32_t fresh = 0; ptx::any(fresh % 2 == 0);) {
        Piece piece = next;
#pragma unroll
        for (uint4& word : words) {
          word = {~last_launch_, ~last_launch_, ~last_launch_, ~last_launch_};
          if (is_mine(piece))
            word = ptx::read_relaxed(first + (piece.part * part_pitch + piece.quad * kConsumerThreads));
          piece.advance(parts);
        }
        fresh = 1;
#pragma unroll
        for (const uint4& word : words) {
          fresh &= (word.x ^ last_launch_) & (word.y ^ last_launch_) & (word.z ^ last_launch_) &
                   (word.w ^ last_launch_);
        }
      }
#pragma unroll kBatch
      for (int piece = 0; piece < kBatch; ++piece) {
        const uint32_t bits[4] = {words[piece].x, words[piece].y, words[piece].z, words[piece].w};
#pragma unroll
        for (int i = 0; i < 4; ++i) sums[i] = (next.part == 0 ? 0 : sums[i]) + __uint_as_float(bits[i] & ~1U);
        if (next.part == parts - 1 && next.quad < quads) output.store(next.quad, sums);
        next.advance(parts);
      }
    }
  }

 private:
  static constexpr int kBatch = T::kBlocksPerSm == 2 ? 4 : 16;  // As the registers allow.
  static constexpr int kSlotSize = T::kRows * T::kStrips * T::kStripColumns / 4;

  struct Piece {
    int quad;
    int part;

    MESHPLAN_DEVICE void advance(int parts) {
      if (++part < parts) return;
      part = 0;
      quad += parts;
    }
  };

  MESHPLAN_DEVICE uint4* own() const {
    const int slot = tile_[&Tile::slot] * args_.cluster_blocks + ptx::cluster_rank();
    return args_.partial_sums + (slot * kSlotSize + threadIdx.x % kConsumerThreads);
  }

  const GemmArguments& args_;
  const TileList<T>& tile_;
  bool split_;
  uint32_t last_launch_;  // A word that it left in this thread's slot.
};

}  // namespace meshplan
