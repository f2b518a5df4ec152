// One GPU: its datasheet, and the constants that say how near its kernels come to it.
#pragma once

#include <cstdint>
#include <string>

#include "meshplan/core/precision.hpp"
#include "meshplan/core/units.hpp"
#include "meshplan/hardware/kernel_model.hpp"

namespace meshplan {

class Catalog;
struct Node;

// What stands behind a set of constants: timings of this very hardware, timings of the same silicon in
// another card or link, or neither.
enum class Backing : std::uint8_t { kMeasured, kDerived, kAssumed };
constexpr auto names_of(Backing /*tag*/) { return Names<3>{"measured", "derived", "assumed"}; }

struct Gpu {
  std::string name;
  std::string title;
  std::string architecture;  // volta, ampere, ada, hopper, blackwell, blackwell-rtx
  std::string card;          // the name that plan-probe gives it; a descriptor that extends another keeps it
  std::string source;        // of the datasheet
  std::string kernel_basis;  // what the kernel constants rest on, as a phrase

  int sms = 0;
  EnumMap<Precision, FlopsPerSecond> peak;  // dense; 0 where the GPU lacks the format
  Bytes memory;                             // as nvidia-smi reports it
  Bytes context_memory;                     // what the driver and a CUDA context take from that
  BytesPerSecond memory_bandwidth;
  Bytes l2_cache;
  BytesPerSecond host_link;  // rated, per direction
  Watts power;
  bool transposes_fp8 = false;  // its tensor cores read FP8 operands along either axis

  KernelModel kernels;

  // The rate of GEMMs and attention in a long training step: over that of `kernels`, and over what plan-probe
  // measures. They differ where `kernels` rests on short bursts or on a sibling.
  double training_rate = 1;
  double probed_training_rate = 1;
  double fp4_training_rate = 1;  // of NVFP4 GEMMs, which the power limit holds back less

  Backing backing = Backing::kAssumed;  // of `kernels`

  [[nodiscard]] bool supports(Precision precision) const { return peak[precision].value() > 0; }
  // FlashAttention-2 and cuDNN's fused attention need Ampere, as BF16 does.
  [[nodiscard]] bool has_flash_attention() const { return supports(Precision::kBf16); }
};

Gpu load_gpu(const Catalog& catalog, const Node& reference);

}  // namespace meshplan
