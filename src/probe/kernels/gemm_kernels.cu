#include "probe/kernels/gemm_kernels.hpp"

#include "probe/kernels/gemm.cuh"

namespace meshplan {
namespace {

// 128 x 256 is the workhorse. 256 x 192 fills the registers and moves the fewest bytes for its FLOPs.
// 128 x 128 has the deepest ring, for small products that wait on memory.
constexpr TileShape k128x256{.strips = 4, .buffers = 2, .held = 4, .late = 2, .splits = true};
constexpr TileShape k256x192{.bands = 2, .strips = 3, .buffers = 3, .held = 2, .late = 2};
constexpr TileShape k128x128{.strips = 2, .buffers = 2, .held = 2, .splits = true};
// Precise FP8 needs 64 more registers for its partial sums.
constexpr TileShape k128x256Precise{.strips = 4, .buffers = 2, .held = 2};
constexpr TileShape k256x128Precise{.bands = 2, .strips = 2, .buffers = 2, .held = 2, .late = 2};
constexpr TileShape k128x128Precise{.strips = 2, .buffers = 2, .splits = true};

constexpr TileShape swapped(int tokens) { return {.splits = true, .tokens = tokens}; }
constexpr TileShape fitted(int columns) {
  return {.buffers = columns < 2 * kStrip ? 1 : 2, .splits = true, .fitted = columns};
}

template <class T>
GemmKernel kernel_of() {
  return {.dtype = T::kDtype,
          .form = T::kForm,
          .tile_rows = T::kRows,
          .max_strips = T::kStrips,
          .strip_columns = T::kStripColumns,
          .swapped = T::kSwapped,
          .splits = T::kSplits,
          .buffer_bytes = kConsumerWarps * T::kBuffers * kChunkBytes,
          .scale_bytes = T::kScaleBytes,
          .function = reinterpret_cast<const void*>(&gemm<T>)};
}

template <Dtype kDtype, Form kForm, TileShape... kTiles>
void add_kernels(std::vector<GemmKernel>& kernels) {
  (kernels.push_back(kernel_of<GemmTraits<kDtype, kForm, kTiles>>()), ...);
}

template <Dtype kDtype>
void add_swapped_kernels(std::vector<GemmKernel>& kernels) {
  add_kernels<kDtype, Form::kNt, swapped(16), swapped(32), swapped(64), swapped(128)>(kernels);
}

template <Dtype kDtype, Form kForm>
void add_fitted_kernels(std::vector<GemmKernel>& kernels) {
  add_kernels<kDtype, kForm, fitted(80), fitted(96), fitted(112), fitted(160), fitted(224)>(kernels);
}

__global__ void report_sm(int* sms) {
  asm("mov.u32 %0, %%smid;" : "=r"(sms[blockIdx.x]));
  // Staying a while, and not all equally long, spreads the blocks over every SM.
  __nanosleep(8000 + blockIdx.x % 7 * 1000);
}

}  // namespace

const std::vector<GemmKernel>& gemm_kernels() {
  static const std::vector<GemmKernel> kKernels = [] {
    std::vector<GemmKernel> kernels;
    add_kernels<Dtype::kBf16, Form::kNt, k128x256, k256x192, k128x128>(kernels);
    add_kernels<Dtype::kBf16, Form::kNn, k128x256, k256x192, k128x128>(kernels);
    add_kernels<Dtype::kBf16, Form::kTn, k128x256, k256x192, k128x128>(kernels);
    add_kernels<Dtype::kFp8, Form::kNt, k128x256Precise, k256x128Precise, k128x128Precise>(kernels);
    add_kernels<Dtype::kFp8Gradient, Form::kNt, k128x256Precise, k256x128Precise, k128x128Precise>(kernels);
    add_kernels<Dtype::kFp8Fast, Form::kNt, k128x256, k128x128>(kernels);
    add_kernels<Dtype::kFp8Block, Form::kNt, k128x256Precise, k128x128Precise>(kernels);
    add_swapped_kernels<Dtype::kBf16>(kernels);
    add_swapped_kernels<Dtype::kFp8>(kernels);
    add_swapped_kernels<Dtype::kFp8Block>(kernels);
    add_fitted_kernels<Dtype::kBf16, Form::kNt>(kernels);
    add_fitted_kernels<Dtype::kBf16, Form::kTn>(kernels);
    add_fitted_kernels<Dtype::kFp8, Form::kNt>(kernels);
    add_fitted_kernels<Dtype::kFp8Block, Form::kNt>(kernels);
    return kernels;
  }();
  return kKernels;
}

const void* report_sm_kernel() { return reinterpret_cast<const void*>(&report_sm); }

}  // namespace meshplan
