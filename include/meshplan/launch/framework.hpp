// The frameworks whose launches meshplan writes and reads. Each has a built-in stack of the same name.
#pragma once

#include <cstdint>

#include "meshplan/core/names.hpp"

namespace meshplan {

enum class Framework : std::uint8_t { kMegatron, kTorchtitan, kDeepSpeed };
constexpr auto names_of(Framework /*tag*/) { return Names<3>{"megatron", "torchtitan", "deepspeed"}; }

// The release that exported scripts are written for, unless the stack is that of an older one.
constexpr std::string_view target_release(Framework framework) {
  constexpr EnumMap<Framework, std::string_view> kReleases{
      {"Megatron-LM with megatron-core 0.21.0", "torchtitan 0.4.0", "DeepSpeed 0.20.3"}};
  return kReleases[framework];
}

}  // namespace meshplan
