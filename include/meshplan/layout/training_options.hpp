// The settings of a job that a stack has defaults for, and those of its data.
#pragma once

#include <cstdint>

#include "meshplan/core/precision.hpp"
#include "meshplan/hardware/kernel_shapes.hpp"

namespace meshplan {

// Cross-entropy on FP32 logits, in place on the output layer's own logits, or a chunk of tokens at a time.
enum class Loss : std::uint8_t { kPlain, kFused, kChunked };
constexpr auto names_of(Loss /*tag*/) { return Names<3>{"plain", "fused", "chunked"}; }

enum class Optimizer : std::uint8_t { kAdam, kAdam8Bit, kAdam8BitPaged, kAdafactor, kSgd, kMuon };
constexpr auto names_of(Optimizer /*tag*/) {
  return Names<6>{"adam", "adam-8bit", "adam-8bit-paged", "adafactor", "sgd", "muon"};
}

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

// Attention spans the sequence; it is confined to each document; or a sequence is one document and padding.
enum class Packing : std::uint8_t { kNone, kMasked, kPadded };
constexpr auto names_of(Packing /*tag*/) { return Names<3>{"none", "masked", "padded"}; }

// What fills the sequences: documents, padding and images.
struct TrainingData {
  Packing packing = Packing::kNone;
  int doc_len = 0;  // the mean, once documents are cut to the sequence; 0 without packing

  int images_per_sample = 0;  // without any, the vision tower is not loaded
  int image_size = 0;         // pixels along a side
  bool train_vision = false;

  bool operator==(const TrainingData&) const = default;
};

}  // namespace meshplan
