// How sure an estimate is. Its band grows with its distance from the evidence:
//
//   band^2 = sum over the doubts of (weight * doubt)^2
//
// The weights are constants of the stack. `./dev refit` fits them so that four runs in five lie within their
// band when each is predicted, and its doubts are found, without any run of its own source.
#pragma once

#include <array>
#include <cstdint>

#include "meshplan/simulate/estimate.hpp"

namespace meshplan {

enum class Doubt : std::uint8_t {
  kAlways,    // 1
  kExperts,   // 1 for a mixture of experts
  kHost,      // the share of the step spent waiting for the host
  kTraffic,   // the share of it that is exposed traffic
  kScale,     // the doublings of the job's GPUs, over ten
  kUnproven,  // the square root of the number of things that no run of the stack had
  kAssumed,   // the share of the step that rests on hardware constants which nothing measured backs
};
constexpr auto names_of(Doubt /*tag*/) {
  return Names<7>{"band_always", "band_experts",  "band_host",   "band_traffic",
                  "band_scale",  "band_unproven", "band_assumed"};
}

inline constexpr EnumMap<Doubt, double Runtime::*> kDoubtWeights{
    {&Runtime::band_always, &Runtime::band_experts, &Runtime::band_host, &Runtime::band_traffic,
     &Runtime::band_scale, &Runtime::band_unproven, &Runtime::band_assumed}};

using Doubts = EnumMap<Doubt, double>;

// Both need the estimate's time and layout; the first also needs its band's `unvalidated`.
Doubts doubts_about(const Job& job, const Estimate& estimate);
ErrorBand error_band(const Job& job, const Estimate& estimate);

double band_width(const Runtime& runtime, const Doubts& doubts);

}  // namespace meshplan
