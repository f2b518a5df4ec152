// The settings of a job that a stack has defaults for, and those of its data.
#pragma once

#include <bitset>
#include <cstdint>
#include <optional>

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

// How weights are stored. The last three are for frozen matrices; all else is then kept in 16 bits.
enum class WeightFormat : std::uint8_t { kFp32, kBf16, kFp16, kFp8, kNf4, kInt4 };
constexpr auto names_of(WeightFormat /*tag*/) {
  return Names<6>{"fp32", "bf16", "fp16", "fp8", "nf4", "int4"};
}

// The copy of a 16-bit weight that the optimizer updates.
enum class MasterWeights : std::uint8_t { kFp32, kBf16, kNone };
constexpr auto names_of(MasterWeights /*tag*/) { return Names<3>{"fp32", "bf16", "none"}; }

// kOther stands for every matrix that has no name here, such as a recurrent mixer's.
enum class LoraTarget : std::uint8_t { kQ, kK, kV, kO, kKvDown, kKvUp, kGate, kUp, kDown, kOther };
constexpr auto names_of(LoraTarget /*tag*/) {
  return Names<10>{"q", "k", "v", "o", "kv_down", "kv_up", "gate", "up", "down", "other"};
}
using LoraTargets = std::bitset<kCountOf<LoraTarget>>;

// Low-rank adapters beside frozen matrices (Hu et al. 2021).
struct Lora {
  int rank = 16;
  LoraTargets targets = LoraTargets().set();
  double dropout = 0;
  bool trains_embedding = false;
  bool trains_output = false;

  [[nodiscard]] bool adapts(LoraTarget target) const { return targets[static_cast<std::size_t>(target)]; }
  bool operator==(const Lora&) const = default;
};

struct TrainingOptions {
  Precision grad_precision = Precision::kFp32;
  Precision optimizer_precision = Precision::kFp32;  // of Adam's moments
  AttentionKernel attention = AttentionKernel::kFlash;
  Loss loss = Loss::kPlain;
  double dropout = 0;
  bool fp8_param_gather = false;
  Optimizer optimizer = Optimizer::kAdam;

  std::optional<Lora> lora{};                     // empty: every weight is trained
  std::optional<WeightFormat> weights{};          // empty: as the stack keeps them
  std::optional<MasterWeights> master_weights{};  // likewise
  bool liger = false;                             // Liger's fused norms, RoPE, activation and loss
  bool compile = false;                           // torch.compile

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
