// Seconds for the kernels that only inference runs.
//
//   streamed GEMM   fixed + the smooth maximum of reading the weights that are touched and of the padded
//                   arithmetic + moving the rows
//   split-KV        fixed + a cost for each sequence + the greater of reading the cache and of the arithmetic
//   on
//                   padded query rows (Flash-Decoding, Dao et al. 2023)
//   own all-reduce  the best of one shot, in which every rank reads every other's buffer, of two shots, and
//   of
//                   NCCL
//
// The forms are our own. hardware/serving.yaml holds their constants, fitted to timings of single kernels.
#pragma once

#include <cstdint>

#include "meshplan/layout/placement.hpp"

namespace meshplan::cost {

// The last two multiply 4-bit weights with 8-bit inputs, or widen any weights to 16 bits as they read them.
enum class WeightKernel : std::uint8_t { kPlain, kFp8, kFp8Block, kNvfp4, kMxfp4, kWidening };
constexpr auto names_of(WeightKernel /*tag*/) {
  return Names<6>{"bf16", "fp8", "fp8-block", "nvfp4", "mxfp4", "widening"};
}

struct StoredWeights {
  Bytes size{2};  // of one, with its share of the scales
  Precision arithmetic = Precision::kBf16;
  WeightKernel kernel = WeightKernel::kPlain;
};

struct StreamedConstants {
  double bandwidth = 0.85;  // of the memory's
  double rate = 0.6;        // of the peak
  double padding = 32;      // rows that each touched matrix computes in vain
  double traffic = 2;       // sorting, activating and summing rows, in multiples of their time in memory
  Seconds fixed = 8 * kMicrosecond;
};

struct SplitKvConstants {
  double bandwidth = 0.9;
  double rate = 0.65;
  double least_rows = 32;              // of a tile of queries that share their keys
  double softmax = 100;                // FLOPs that a score's exponential is worth
  Seconds head = 0.02 * kMicrosecond;  // for each KV head of each sequence
  Seconds fixed = 10 * kMicrosecond;
};

struct InferenceKernels {
  EnumMap<WeightKernel, StreamedConstants> streamed;
  SplitKvConstants split_kv;
};

// `rows` inputs in all, over so many matrices of n x k. Both are expectations, and so need not be whole.
struct StreamedGemm {
  double rows = 0;
  double matrices = 1;
  std::int64_t n = 0;
  std::int64_t k = 0;
  StoredWeights weights;
};

Seconds streamed_gemm_time(const Gpu& gpu, const StreamedConstants& constants, const StreamedGemm& gemm);

// A few queries for each sequence against its cache, of which one KV head holds `cached` for a token.
Seconds split_kv_time(const Gpu& gpu, const SplitKvConstants& constants, const Attention& shape,
                      Bytes cached);

// `latency` is one shot's, as a share of NCCL's start-up on that link. Only NVLink has such kernels.
Seconds own_all_reduce_time(const Cluster& cluster, const Group& group, Bytes size, double latency);

}  // namespace meshplan::cost
