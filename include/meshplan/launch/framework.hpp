// The frameworks whose launches meshplan writes and reads.
#pragma once

#include <cstdint>

#include "meshplan/core/names.hpp"

namespace meshplan {

enum class Framework : std::uint8_t { kMegatron, kTorchtitan, kDeepSpeed, kTrl, kAxolotl };
constexpr auto names_of(Framework /*tag*/) {
  return Names<5>{"megatron", "torchtitan", "deepspeed", "trl", "axolotl"};
}

// The built-in stack that plans for it.
constexpr std::string_view stack_of(Framework framework) {
  return framework >= Framework::kTrl ? "hf-trainer" : name_of(framework);
}

// The release that exported scripts are written for, unless the stack is that of an older one.
constexpr std::string_view target_release(Framework framework) {
  constexpr EnumMap<Framework, std::string_view> kReleases{{"Megatron-LM with megatron-core 0.21.0",
                                                            "torchtitan 0.4.0", "DeepSpeed 0.20.3",
                                                            "TRL 1.21.0", "Axolotl 0.21.0"}};
  return kReleases[framework];
}

}  // namespace meshplan
