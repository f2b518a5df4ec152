// Plain kernels that run on any GPU: random data, the reference product, and memory-bound passes.
#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>

#include "probe/host/shapes.hpp"

namespace meshplan {

// Where one product's matrices lie on the device.
struct GemmPointers {
  const void* a = nullptr;
  const void* b = nullptr;
  void* c = nullptr;
  const float* scale_a = nullptr;  // FP8's scales: one for each tensor, or one for each block.
  const float* scale_b = nullptr;
};

// The type of B's elements. Only A is ever a gradient.
constexpr Dtype dtype_of_b(Dtype dtype) { return dtype == Dtype::kFp8Gradient ? Dtype::kFp8 : dtype; }

// Independent draws from N(0, 1), rounded to `dtype`. Power, and so speed, depends on the data.
void fill_normal(void* data, std::int64_t count, Dtype dtype, std::uint64_t seed, cudaStream_t stream);

// Block scales, drawn evenly from 0.5 to 1.5.
void fill_scales(float* scales, std::int64_t count, std::uint64_t seed, cudaStream_t stream);

// One group's product summed in FP64, one thread for each element, for BF16 and FP8 inputs. Ignores
// `inputs.c`.
void reference_gemm(const GemmShape& shape, const GemmPointers& inputs, float* result, cudaStream_t stream);

// Adds |x - y|^2 to sums[0] and |y|^2 to sums[1], over `count` BF16 values.
void add_squared_difference(const void* x, const void* y, std::int64_t count, float* sums,
                            cudaStream_t stream);

// out = x + y in BF16, or out = x if y is null. `bytes` is each buffer's size, a multiple of 16.
void stream_pass(const void* x, const void* y, void* out, std::int64_t bytes, cudaStream_t stream);

void launch_empty_kernel(cudaStream_t stream);

}  // namespace meshplan
