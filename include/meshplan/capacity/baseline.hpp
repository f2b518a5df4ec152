// What a plan came to, and what it was made from, as its lock file records them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "meshplan/capacity/training.hpp"
#include "meshplan/simulate/estimate.hpp"

namespace meshplan {

// A plan's lock is its own path with this added.
inline constexpr std::string_view kLockSuffix = ".lock";

enum class PlanInput : std::uint8_t { kModel, kCluster, kStack, kCalibration, kPins };
constexpr auto names_of(PlanInput /*tag*/) {
  return Names<5>{"model", "cluster", "stack", "calibration", "pins"};
}

// Both are empty for an input that the plan does not have.
struct Fingerprint {
  std::string digest;   // of the keys and values; comments, order, titles and sources do not count
  std::string summary;  // enough to tell most changes at a glance

  bool operator==(const Fingerprint&) const = default;
};

enum class Metric : std::uint8_t { kStepTime, kThroughput, kMfu, kMemory, kHeadroom, kDays, kCost };
constexpr auto names_of(Metric /*tag*/) {
  return Names<7>{"step_time_s", "tokens_per_s_per_gpu", "mfu", "memory_gib", "headroom_gib", "days", "cost"};
}

// In the units that their names give. Days need tokens, and cost a price too.
using Metrics = EnumMap<Metric, std::optional<double>>;

// By name rather than by enumerator, so that a lock outlives the vocabulary that it was written with.
template <class T>
using Entries = std::vector<std::pair<std::string, T>>;

// What is known of a plan before it is evaluated.
struct PlanInputs {
  std::string meshplan;  // the version
  EnumMap<PlanInput, Fingerprint> fingerprints;
  Entries<std::string> job;  // and the run's assumptions

  bool operator==(const PlanInputs&) const = default;
};

// Numbers keep six digits, so a lock changes only when something has.
struct Baseline {
  PlanInputs inputs;
  Entries<std::string> layout;
  Metrics metrics;
  Entries<double> time_s;      // they add up to the step time
  Entries<double> memory_gib;  // they add up to what the fullest GPU needs

  // Whether the layout is a search's recommendation. Release 0.1 locked the fastest layout instead.
  bool recommended = false;

  bool operator==(const Baseline&) const = default;
};

Metrics metrics_of(const Estimate& estimate, const std::optional<TrainingRun>& run);

Baseline baseline_of(PlanInputs inputs, const Job& job, const Estimate& estimate, const Metrics& metrics);

std::string lock_text(const Baseline& baseline);
Baseline read_lock(const Node& document);

}  // namespace meshplan
