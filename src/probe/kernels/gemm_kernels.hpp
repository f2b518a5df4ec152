// What the host knows of our GEMM kernels: their argument, and the list of those that are compiled.
#pragma once

#include <cuda.h>
#include <vector_types.h>

#include <cstdint>
#include <vector>

#include "probe/host/shapes.hpp"
#include "probe/host/tile_order.hpp"

namespace meshplan {

// Each warp stores its own rows of C.
constexpr int kWarpRows = 16;
constexpr int kConsumers = 2;  // Warpgroups, each of four warps.
constexpr int kConsumerWarps = 4 * kConsumers;
constexpr int kConsumerThreads = 32 * kConsumerWarps;
constexpr int kGemmThreads = 128 + kConsumerThreads;

// B is loaded in boxes of this many columns. A fitted strip comes in two halves, which two blocks can share;
// but where B is contiguous along n a box is one line wide, and the last is not all used.
__host__ __device__ constexpr int lines_in_box(Form form, int strip_columns) {
  return form == Form::kNt && strip_columns != kStrip ? strip_columns / 2 : kStrip;
}

// Shared memory holds the stages, each warp's store buffers, each stage's scales and the barriers. Smaller
// tiles get more stages.
struct SharedLayout {
  std::uint32_t stages;
  std::uint32_t stage_bytes;
  std::uint32_t columns_at;  // Within a stage, after the operand that gives the tile its rows.
  std::uint32_t buffers_at;
  std::uint32_t scales_at;
  std::uint32_t barriers_at;
  std::uint32_t bytes;
};

// Which lines L2 gives up first, as `createpolicy` encodes it for all of an access's lines.
enum class CachePolicy : std::uint64_t {
  kNormal = 0x1000000000000000,
  kEvictFirst = 0x12f0000000000000,
};

// The first bytes of each part of k, in those rows of a decode step's weights that the first wave reads.
struct EarlyFetch {
  const char* weights;
  std::int64_t row_bytes;
  int rows;  // 0 for any other product.
  int parts;
  int k_blocks;
  int bytes;
};

struct GemmArguments {
  CUtensorMap a;  // Each is a SlabView (host/groups.hpp).
  CUtensorMap b;
  CUtensorMap c;
  const Tile* tiles;
  int clusters;
  int cluster_blocks;
  int tile_rows;
  int consumer_warps;  // Those of a warpgroup with no rows stay idle.
  SharedLayout shared;
  CachePolicy b_policy;
  EarlyFetch early;

  // The same view of C, for stores that do not go through TMA.
  std::uint16_t* c_origin;
  std::int64_t c_slab_pitch;
  int c_rows;
  int c_columns;

  const float* scale_a;  // FP8 only.
  const float* scale_b;
  std::int64_t scale_b_slab_pitch;
  int scale_b_pitch;

  uint4* partial_sums;   // Null if no tile is split along k.
  unsigned* tiles_done;  // Counts up to tile_count, and so back to 0 for the next launch.
  unsigned tile_count;   // 0 if no tile waits for others.
};

struct GemmKernel {
  Dtype dtype;
  Form form;
  int tile_rows;
  int max_strips;
  int strip_columns;
  bool swapped;
  bool splits;
  int buffer_bytes;
  int scale_bytes;  // In each stage.
  const void* function;
};

const std::vector<GemmKernel>& gemm_kernels();

// A kernel that takes an array of int, and writes into it the SM on which each block runs.
const void* report_sm_kernel();

}  // namespace meshplan
