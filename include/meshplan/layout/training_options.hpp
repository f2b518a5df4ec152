// The settings of a job that a stack has defaults for.
#pragma once

#include <cstdint>

#include "meshplan/core/precision.hpp"
#include "meshplan/hardware/kernel_shapes.hpp"

namespace meshplan {

// Cross-entropy on FP32 logits, in place on the output layer's own logits, or a chunk of tokens at a time.
enum class Loss : std::uint8_t { kPlain, kFused, kChunked };
constexpr auto names_of(Loss /*tag*/) { return Names<3>{"plain", "fused", "chunked"}; }

enum class Optimizer : std::uint8_t { kAdam };
constexpr auto names_of(Optimizer /*tag*/) { return Names<1>{"adam"}; }

struct TrainingOptions {
  Precision grad_precision = Precision::kFp32;
  Precision optimizer_precision = Precision::kFp32;  // of Adam's moments
  AttentionKernel attention = AttentionKernel::kFlash;
  Loss loss = Loss::kPlain;
  double dropout = 0;
  bool fp8_param_gather = false;
  Optimizer optimizer = Optimizer::kAdam;

  bool operator==(const TrainingOptions&) const = default;
};

}  // namespace meshplan
