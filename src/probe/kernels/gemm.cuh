// The GEMM kernel for Hopper. Blocks are persistent and take tiles of C from a table. In each block one
// warpgroup produces: it fills a ring of stages in shared memory. The other warpgroups consume: they multiply
// stage after stage with wgmma, and send each finished tile out while they multiply the next.
#pragma once

#include "probe/kernels/output.cuh"
#include "probe/kernels/producer.cuh"
#include "probe/kernels/wgmma.cuh"

namespace meshplan {

constexpr int kStepsPerStage = 4;        // One wgmma takes 32 bytes of k.
constexpr int kStagesBetweenStores = 3;  // Time for a store buffer to drain.

// One stage's block scales for the sums that a thread holds of kColumns columns: sum i is in row i / 2 % 2.
template <class T, int kColumns>
class StageScales {
 public:
  MESHPLAN_DEVICE StageScales(const Ring<T>& ring, int warp, int first_column) {
    if constexpr (T::kBlockScales) {
      const uint32_t lane = threadIdx.x % 32;
      __syncwarp();  // Or ptxas moves the reads between two wgmmas, and the second waits for them.
#pragma unroll
      for (int i = 0; i < 2; ++i)
        rows_[i] = ptx::read_float(ring.row_scales() + 4 * (warp * kWarpRows + lane / 4 + 8 * i));
#pragma unroll
      for (int i = 0; i < kCount; ++i) {
        const uint32_t at = T::kSwapped ? i / 2 * 8 + lane % 4 * 2 + i % 2 : first_column / T::kScaledRun + i;
        columns_[i] = ptx::read_float(ring.column_scales() + 4 * at);
      }
      __syncwarp();  // One lane releases the stage for all.
    }
  }

  MESHPLAN_DEVICE float of_sum(int i) const {
    return T::kBlockScales
               ? rows_[i / 2 % 2] * columns_[T::kSwapped ? i / 4 * 2 + i % 2 : 2 * i / T::kScaledRun]
               : 1.0F;
  }

 private:
  static constexpr int kCount = T::kSwapped ? kColumns / 4 : kColumns / T::kScaledRun;

  float rows_[2] = {};
  float columns_[kCount] = {};
};

template <class T>
class Consumer {
 public:
  MESHPLAN_DEVICE Consumer(const GemmArguments& args, Ring<T> ring, TileList<T> tiles, int warp)
      : args_(args),
        ring_(ring),
        tile_(tiles),
        output_(args, ring.base + args.shared.buffers_at + warp * T::kBuffers * kChunkBytes),
        warp_(warp),
        a_(ptx::matrix_address(ring.rows() + warp / 4 * T::kBands * kStripBytes)),
        b_(ptx::matrix_address(ring.columns())),
        signals_(threadIdx.x % 32 < args.cluster_blocks) {}

  MESHPLAN_DEVICE void run() {
    while (const int strips = ptx::uniform(tile_.next())) {
      const PartialSums<T> partial(args_, tile_);
      if (compute_tile(strips, partial)) continue;
      // It is the last tile of every block that has a part of it, so nothing waits behind this.
      partial.add_up(strips * T::kStripColumns / 8, quad_output(strips));
      return output_.finish();
    }
    output_.store_held(0, T::kHeld);
    output_.finish();
  }

 private:
  // wgmma's width is part of the instruction, so each width of tile has its own copy of the loop. False if
  // the sums are only a part of the tile's.
  template <int kWidth = T::kStrips>
  MESHPLAN_DEVICE bool compute_tile(int strips, const PartialSums<T>& partial) {
    if constexpr (kWidth > 1) {
      if (strips < kWidth) return compute_tile<kWidth - 1>(strips, partial);
    }
    constexpr int kRegisters = kWidth * T::kStripColumns / 2;
    float sums[T::kBands][kRegisters];
    multiply_tile(sums);
    const Place first = place(kWidth);
    if constexpr (!T::kPromote) finish_stages(sums);

    if (partial.split()) {
      partial.publish(sums[0], quad_output(kWidth));
      return false;
    }
    // TMA takes whole chunks, and plain stores the rest.
    constexpr int kInChunks = T::kSwapped ? 0 : kRegisters / 32 * 32;
    if constexpr (T::kBands == 2)
      output_.template take<0>(sums[1], {first.row + kStrip, first.column, first.slab});
    if constexpr (kInChunks > 0) output_.template take<T::kHeld>(sums[0], first);
    if constexpr (kInChunks < kRegisters) {
      const QuadOutput<T> output(args_, first, warp_, output_.scale());
#pragma unroll
      for (int i = kInChunks; i < kRegisters; i += 4) output.store(i / 4, &sums[0][i]);
    }
    return true;
  }

  template <int kRegisters>
    requires(T::kOverlapsSums)
  MESHPLAN_DEVICE void multiply_tile(float (&sums)[1][kRegisters]) {
#pragma unroll
    for (float& sum : sums[0]) sum = 0;
    int left = ptx::uniform(tile_[&Tile::k_blocks]);
    add_runs<8>(sums[0], left);
    add_runs<3>(sums[0], left);
    add_runs<1>(sums[0], left);
  }

  template <int kRegisters>
  MESHPLAN_DEVICE void multiply_tile(float (&sums)[T::kBands][kRegisters]) {
    // The first stage overwrites the sums, and the last tile's output leaves while it runs.
    const Ring<T> first_stage = ring_;
    start_stage(sums, true);
    output_.store_held(0, T::kHeld - T::kLate);
    const int k_blocks = ptx::uniform(tile_[&Tile::k_blocks]);
    if constexpr (T::kPromote) {
      const StageScales<T, 2 * kRegisters> scales(first_stage, warp_, 0);
      finish_stages(sums);
#pragma unroll
      for (int i = 0; i < kRegisters; ++i) sums[0][i] *= scales.of_sum(i);
    }

    // The other stages, in a short run before each late store and a long one after the last.
    int block = 1;
    landed_ = 0;
#pragma unroll
    for (int late = T::kHeld - T::kLate; late <= T::kHeld; ++late) {
      const int end = late < T::kHeld ? min(block + kStagesBetweenStores, k_blocks) : k_blocks;
#pragma unroll 1
      for (; block < end; ++block) {
        if constexpr (T::kPromote) {
          add_stage_precisely(sums);
        } else {
          start_stage(sums, false);
        }
      }
      if (late < T::kHeld) output_.store_held(late, late + 1);
    }
  }

  MESHPLAN_DEVICE Place place(int strips) const {
    const int own_row = warp_ / 4 * T::kBands * kStrip + warp_ % 4 * kWarpRows;
    return {ptx::uniform(tile_.row()) + own_row, ptx::uniform(tile_.column(strips)),
            ptx::uniform(tile_.slab_of_c())};
  }

  MESHPLAN_DEVICE QuadOutput<T> quad_output(int strips) const {
    return {args_, place(strips), warp_, output_.scale()};
  }

  // Lane r tells block r that this warp has read the stage.
  MESHPLAN_DEVICE void release(uint32_t empty) const {
    if (signals_) ptx::arrive_in_block(empty, static_cast<int>(threadIdx.x % 32));
  }

  // Starts one wgmma: step `step` of the stage, for one band of A and B's columns from `column` on.
  template <int kRegisters>
  MESHPLAN_DEVICE void multiply(float (&sums)[kRegisters], const Ring<T>& ring, int band, int column,
                                int step, bool add) const {
    // A step is 32 bytes along a line, or 16 lines when the operand is not contiguous along k.
    constexpr int kStepA = T::kAIsKMajor ? 32 : 16 * kLineBytes;
    constexpr int kStepB = T::kBIsKMajor ? 32 : 16 * kLineBytes;
    const uint32_t stage = ring.stage * (args_.shared.stage_bytes / 16);
    ptx::wgmma<T::kDtype, T::kForm>(
        sums, ptx::descriptor(a_ + stage + (band * kStripBytes + step * kStepA) / 16),
        ptx::descriptor(b_ + stage + (column * kLineBytes + step * kStepB) / 16), add);
  }

  // Queues a stage's products, and releases the stage before it once there is work waiting behind that.
  template <int kRegisters>
  MESHPLAN_DEVICE void start_stage(float (&sums)[T::kBands][kRegisters], bool first) {
    // One step of a narrow tile is too little work, above all for a warpgroup that is alone.
    constexpr int kQueuedSteps = T::kBands * kRegisters > 64 ? 1 : kStepsPerStage;
    ptx::wait_barrier(ring_.full(), ring_.phase);
    ptx::wgmma_fence();
#pragma unroll
    for (int step = 0; step < kStepsPerStage; ++step) {
#pragma unroll
      for (int band = 0; band < T::kBands; ++band)
        multiply(sums[band], ring_, band, 0, step, !first || step != 0);
      if (!first && step == kQueuedSteps - 1) {
        ptx::wgmma_commit();
        ptx::wgmma_wait<1>();
        release(in_use_);
      }
    }
    if (first || kQueuedSteps < kStepsPerStage) ptx::wgmma_commit();
    in_use_ = ring_.empty();
    ring_.advance();
  }

  template <int kRegisters>
  MESHPLAN_DEVICE void finish_stages(float (&sums)[T::kBands][kRegisters]) {
    ptx::wgmma_wait<0>();
    release(in_use_);
#pragma unroll
    for (auto& band : sums) ptx::pin(band);
  }

  // FP8 wgmma keeps only about 14 bits of a sum, so each stage's product is added to FP32 sums here, times
  // its block scales if it has any. While one warpgroup adds, the other has the tensor cores.
  template <int kRegisters>
  MESHPLAN_DEVICE void add_stage_precisely(float (&sums)[T::kBands][kRegisters]) {
    constexpr int kParts = kRegisters > 96 ? 2 : 1;  // The sums and one part must fit in the registers.
    constexpr int kPart = kRegisters / kParts;
    ptx::wait_barrier_unless(landed_, ring_.full(), ring_.phase);
    Ring<T> next = ring_;
    next.advance();
#pragma unroll
    for (int piece = 0; piece < T::kBands * kParts; ++piece) {
      const int band = piece / kParts;
      const int first = piece % kParts * kPart;
      float part[kPart];
      start_part(part, ring_, band, 2 * first);
      const StageScales<T, 2 * kPart> scales(ring_, warp_, 2 * first);
      // Asking takes a while, which is free during the wait and not after it.
      if (piece + 1 == T::kBands * kParts) landed_ = ptx::test_barrier(next.full(), next.phase);
      ptx::wgmma_wait<0>();
      ptx::pin(part);
      if (piece + 1 == T::kBands * kParts) release(ring_.empty());
#pragma unroll
      for (int i = 0; i < kPart; ++i) sums[band][first + i] += part[i] * scales.of_sum(i);
    }
    ring_.advance();
  }

  // A small tile's stage is too short for the other warpgroup to hide the wait, but the products of two
  // stages fit in the registers: one is added while the other is multiplied. ptxas lets no product stay in
  // flight from one turn of a loop to the next, so the stages are taken in runs.
  template <int kLength, int kRegisters>
  MESHPLAN_DEVICE void add_runs(float (&sums)[kRegisters], int& left) {
#pragma unroll 1
    for (; left >= kLength; left -= kLength) {
      float parts[2][kRegisters];
      Ring<T> ahead = ring_;
      ptx::wait_barrier(ahead.full(), ahead.phase);
      start_part(parts[0], ahead, 0, 0);
#pragma unroll
      for (int i = 0; i < kLength; ++i, ring_.advance()) {
        if (i + 1 < kLength) {
          ahead.advance();
          ptx::wait_barrier(ahead.full(), ahead.phase);
          start_part(parts[(i + 1) % 2], ahead, 0, 0);
        }
        const StageScales<T, 2 * kRegisters> scales(ring_, warp_, 0);
        i + 1 < kLength ? ptx::wgmma_wait<1>() : ptx::wgmma_wait<0>();
        ptx::pin(parts[i % 2]);
        release(ring_.empty());
#pragma unroll
        for (int j = 0; j < kRegisters; ++j) sums[j] += parts[i % 2][j] * scales.of_sum(j);
      }
    }
  }

  // Starts a whole stage's product, for one band of A and B's columns from `column` on.
  template <int kRegisters>
  MESHPLAN_DEVICE void start_part(float (&part)[kRegisters], const Ring<T>& stage, int band,
                                  int column) const {
    ptx::wgmma_fence();
#pragma unroll
    for (int step = 0; step < kStepsPerStage; ++step) multiply(part, stage, band, column, step, step != 0);
    ptx::wgmma_commit();
  }

  const GemmArguments& args_;
  Ring<T> ring_;
  TileList<T> tile_;
  Output<T> output_;
  int warp_;
  uint32_t a_;  // This warpgroup's operands in stage 0, as wgmma addresses them.
  uint32_t b_;
  bool signals_;
  uint32_t landed_ = 0;  // Whether the next stage is already known to be full.
  uint32_t in_use_ = 0;  // The `empty` barrier of the stage that queued products still read.
};

template <class T>
__global__ __launch_bounds__(kGemmThreads,
                             T::kBlocksPerSm) void gemm(const __grid_constant__ GemmArguments args) {
  extern __shared__ __align__(1024) uint8_t shared[];  // The swizzle repeats every eight lines.
  const Ring<T> ring{args.shared, ptx::shared_address(shared)};
  const int warp = ptx::uniform(static_cast<int>(threadIdx.x / 32));
  const TileList<T> tiles(args);

  if (warp >= 4) fetch_weights_early(args, warp - 4);
  if (warp == 0 && ptx::elect_one()) {
    ptx::prefetch_map(args.a);
    ptx::prefetch_map(args.b);
    if constexpr (!T::kSwapped) ptx::prefetch_map(args.c);
  }
  if (threadIdx.x - 32 < args.shared.stages) {
    const Ring<T> slot{args.shared, ring.base, threadIdx.x - 32};
    ptx::init_barrier(slot.full(), T::kLoaders + (T::kBlockScales ? 32 : 0));
    ptx::init_barrier(slot.empty(), args.consumer_warps * args.cluster_blocks);
    ptx::publish_barriers();
  }
  __syncthreads();
  if (args.cluster_blocks > 1) ptx::sync_cluster();

  // Under dependent launch, everything above overlaps the end of the previous kernel.
  ptx::let_next_grid_launch();
  ptx::wait_for_previous_grid();

  if (warp < 4) {
    if constexpr (T::kBlocksPerSm == 1) ptx::give_up_registers<T::kProducerRegisters>();
    if (warp == 0 && ptx::elect_one())
      load_operands<T, T::kSmall ? Operand::kRows : Operand::kBoth>(args, ring, tiles);
    if (T::kSmall && warp == 2 && ptx::elect_one()) load_operands<T, Operand::kColumns>(args, ring, tiles);
    if (T::kBlockScales && warp == 1) load_scales(args, ring, tiles);
  } else {
    if constexpr (T::kBlocksPerSm == 1) ptx::take_registers<T::kConsumerRegisters>();
    if (warp - 4 < args.consumer_warps) Consumer<T>(args, ring, tiles, warp - 4).run();
  }
}

}  // namespace meshplan
