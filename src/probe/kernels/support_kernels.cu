#include "probe/kernels/support_kernels.hpp"

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>

#include "probe/host/groups.hpp"

namespace meshplan {
namespace {

constexpr int kThreads = 256;
constexpr int kLoopingBlocks = 2048;

__device__ std::int64_t thread_index() { return std::int64_t{blockIdx.x} * blockDim.x + threadIdx.x; }

__device__ std::int64_t thread_count() { return std::int64_t{gridDim.x} * blockDim.x; }

// SplitMix64 (Steele, Lea and Flood, 2014).
__device__ std::uint64_t random_bits(std::uint64_t counter) {
  std::uint64_t bits = counter * 0x9e3779b97f4a7c15;
  bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
  return bits ^ bits >> 31;
}

// The Box-Muller transform of two 24-bit uniform values.
template <class Element>
__global__ void fill_kernel(Element* data, std::int64_t count, std::uint64_t seed) {
  const std::uint64_t start = random_bits(seed);
  for (std::int64_t i = thread_index(); i < count; i += thread_count()) {
    const std::uint64_t bits = random_bits(start + i);
    const float radius = sqrtf(-2 * logf(static_cast<float>((bits >> 40) + 1) * 0x1p-24F));
    data[i] = Element(radius * cospif(static_cast<float>(bits & 0xffffff) * 0x1p-23F));
  }
}

template <class Element>
void fill_as(void* data, std::int64_t count, std::uint64_t seed, cudaStream_t stream) {
  fill_kernel<<<kLoopingBlocks, kThreads, 0, stream>>>(static_cast<Element*>(data), count, seed);
}

__global__ void scales_kernel(float* scales, std::int64_t count, std::uint64_t seed) {
  const std::uint64_t start = random_bits(seed);
  for (std::int64_t i = thread_index(); i < count; i += thread_count()) {
    scales[i] = 0.5F + static_cast<float>(random_bits(start + i) >> 40) * 0x1p-24F;
  }
}

template <class A, class B>
__global__ void reference_kernel(GemmShape shape, GemmPointers inputs, std::int64_t scale_pitch_a,
                                 std::int64_t scale_pitch_b, float* result) {
  const auto* a = static_cast<const A*>(inputs.a);
  const auto* b = static_cast<const B*>(inputs.b);
  for (std::int64_t i = thread_index(); i < shape.m * shape.n; i += thread_count()) {
    const std::int64_t row = i / shape.n;
    const std::int64_t column = i % shape.n;
    double sum = 0;
#pragma unroll 1
    for (std::int64_t k = 0; k < shape.k; ++k) {
      const float left =
          static_cast<float>(a[shape.form == Form::kTn ? k * shape.m + row : row * shape.k + k]);
      const float right =
          static_cast<float>(b[shape.form == Form::kNt ? column * shape.k + k : k * shape.n + column]);
      double scale = 1;
      if (shape.dtype == Dtype::kFp8Block) {
        scale = double{inputs.scale_a[k / kScaleBlock * scale_pitch_a + row]} *
                inputs.scale_b[column / kScaleBlock * scale_pitch_b + k / kScaleBlock];
      }
      sum += scale * left * right;
    }
    const bool tensor_scales = sizeof(A) == 1 && shape.dtype != Dtype::kFp8Block;
    result[i] = static_cast<float>(tensor_scales ? sum * *inputs.scale_a * *inputs.scale_b : sum);
  }
}

__global__ void difference_kernel(const __nv_bfloat16* x, const __nv_bfloat16* y, std::int64_t count,
                                  float* sums) {
  float difference = 0;
  float size = 0;
  for (std::int64_t i = thread_index(); i < count; i += thread_count()) {
    const float expected = y[i];
    const float error = static_cast<float>(x[i]) - expected;
    difference += error * error;
    size += expected * expected;
  }
  atomicAdd(&sums[0], difference);
  atomicAdd(&sums[1], size);
}

template <bool kAdd>
__global__ void stream_kernel(const uint4* x, const uint4* y, uint4* out, std::int64_t count) {
  const std::int64_t i = thread_index();
  if (i >= count) return;
  uint4 sum = x[i];
  if (kAdd) {
    const uint4 other = y[i];
    for (int pair = 0; pair < 4; ++pair) {
      reinterpret_cast<__nv_bfloat162*>(&sum)[pair] += reinterpret_cast<const __nv_bfloat162*>(&other)[pair];
    }
  }
  out[i] = sum;
}

__global__ void empty_kernel() {}

}  // namespace

void fill_normal(void* data, std::int64_t count, Dtype dtype, std::uint64_t seed, cudaStream_t stream) {
  switch (dtype) {
    case Dtype::kBf16:
      return fill_as<__nv_bfloat16>(data, count, seed, stream);
    case Dtype::kFp16:
      return fill_as<__half>(data, count, seed, stream);
    case Dtype::kTf32:
    case Dtype::kFp32:
      return fill_as<float>(data, count, seed, stream);
    case Dtype::kFp8:
    case Dtype::kFp8Fast:
    case Dtype::kFp8Block:
      return fill_as<__nv_fp8_e4m3>(data, count, seed, stream);
    case Dtype::kFp8Gradient:
      return fill_as<__nv_fp8_e5m2>(data, count, seed, stream);
  }
}

void fill_scales(float* scales, std::int64_t count, std::uint64_t seed, cudaStream_t stream) {
  scales_kernel<<<kLoopingBlocks / 16, kThreads, 0, stream>>>(scales, count, seed);
}

void reference_gemm(const GemmShape& shape, const GemmPointers& inputs, float* result, cudaStream_t stream) {
  auto* kernel = reference_kernel<__nv_bfloat16, __nv_bfloat16>;
  if (is_fp8(shape.dtype)) kernel = reference_kernel<__nv_fp8_e4m3, __nv_fp8_e4m3>;
  if (shape.dtype == Dtype::kFp8Gradient) kernel = reference_kernel<__nv_fp8_e5m2, __nv_fp8_e4m3>;
  kernel<<<kLoopingBlocks, kThreads, 0, stream>>>(shape, inputs, scales_of_a(shape).columns,
                                                  scales_of_b(shape).columns, result);
}

void add_squared_difference(const void* x, const void* y, std::int64_t count, float* sums,
                            cudaStream_t stream) {
  difference_kernel<<<kLoopingBlocks / 4, kThreads, 0, stream>>>(
      static_cast<const __nv_bfloat16*>(x), static_cast<const __nv_bfloat16*>(y), count, sums);
}

void stream_pass(const void* x, const void* y, void* out, std::int64_t bytes, cudaStream_t stream) {
  const std::int64_t count = bytes / static_cast<std::int64_t>(sizeof(uint4));
  auto* kernel = y == nullptr ? stream_kernel<false> : stream_kernel<true>;
  kernel<<<divide_up(count, kThreads), kThreads, 0, stream>>>(
      static_cast<const uint4*>(x), static_cast<const uint4*>(y), static_cast<uint4*>(out), count);
}

void launch_empty_kernel(cudaStream_t stream) { empty_kernel<<<1, 32, 0, stream>>>(); }

}  // namespace meshplan
