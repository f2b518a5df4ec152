#include "meshplan/capacity/drift.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "meshplan/capacity/amounts.hpp"
#include "meshplan/core/format.hpp"

namespace meshplan {
namespace {

constexpr std::size_t kMostParts = 4;
constexpr double kLeastPartShare = 0.05;  // of the largest change

const std::string* value_in(const Entries<std::string>& entries, const std::string& key) {
  const auto found = std::ranges::find(entries, key, &std::pair<std::string, std::string>::first);
  return found != entries.end() ? &found->second : nullptr;
}

std::string fingerprint_change(PlanInput input, const Fingerprint& before, const Fingerprint& after) {
  const std::string what =
      fmt::format("the {} changed", input == PlanInput::kPins ? "plan's pins" : name_of(input));
  if (before.summary == after.summary) return fmt::format("{} ({})", what, after.summary);
  const auto or_none = [](const std::string& summary) { return summary.empty() ? "none" : summary; };
  return fmt::format("{} ({} -> {})", what, or_none(before.summary), or_none(after.summary));
}

std::vector<PartChange> part_changes(const Entries<double>& before, const Entries<double>& after) {
  std::map<std::string, double> changes;
  for (const auto& [part, value] : before) changes[part] -= value;
  for (const auto& [part, value] : after) changes[part] += value;

  std::vector<PartChange> parts;
  for (const auto& [part, change] : changes) {
    if (change != 0) parts.push_back({part, change});
  }
  std::ranges::stable_sort(parts, std::greater{},
                           [](const PartChange& part) { return std::abs(part.change); });
  const double least = parts.empty() ? 0 : kLeastPartShare * std::abs(parts.front().change);
  std::erase_if(parts, [&](const PartChange& part) { return std::abs(part.change) < least; });
  parts.resize(std::min(parts.size(), kMostParts));
  return parts;
}

// While a GPU's share of a step is the same, throughput says nothing that the step time does not.
bool same_work_per_gpu(const Metrics& before, const Metrics& after) {
  const auto tokens = [](const Metrics& metrics) {
    return *metrics[Metric::kStepTime] * *metrics[Metric::kThroughput];
  };
  return std::abs(tokens(after) / tokens(before) - 1) < 1e-4;
}

}  // namespace

std::string entry_changes(const Entries<std::string>& before, const Entries<std::string>& after) {
  std::vector<std::string> changes;
  for (const auto& [key, value] : after) {
    const std::string* old = value_in(before, key);
    if (old == nullptr || *old != value) {
      changes.push_back(fmt::format("{} {} -> {}", key, old != nullptr ? *old : "unset", value));
    }
  }
  for (const auto& [key, value] : before) {
    if (value_in(after, key) == nullptr) changes.push_back(fmt::format("{} {} -> unset", key, value));
  }
  return fmt::format("{}", fmt::join(changes, ", "));
}

std::vector<InputChange> input_changes(const PlanInputs& before, const PlanInputs& after) {
  std::vector<InputChange> changes;
  for (const PlanInput input : all_of<PlanInput>()) {
    const Fingerprint& old = before.fingerprints[input];
    const Fingerprint& now = after.fingerprints[input];
    if (old.digest != now.digest)
      changes.push_back({std::string(name_of(input)), fingerprint_change(input, old, now)});
  }
  if (const std::string text = entry_changes(before.job, after.job); !text.empty()) {
    changes.push_back({"job", fmt::format("the job changed ({})", text)});
  }
  if (before.meshplan != after.meshplan) {
    changes.push_back(
        {"meshplan", fmt::format("meshplan's version changed ({} -> {})", before.meshplan, after.meshplan)});
  }
  return changes;
}

std::vector<Movement> movements(const Baseline& before, const Baseline& after, double tolerance,
                                bool pinned) {
  std::vector<Metric> watched{Metric::kStepTime};
  if (!same_work_per_gpu(before.metrics, after.metrics)) watched.push_back(Metric::kThroughput);
  if (pinned || before.layout == after.layout) watched.push_back(Metric::kMemory);
  watched.insert(watched.end(), {Metric::kDays, Metric::kCost});

  std::vector<Movement> moved;
  for (const Metric metric : watched) {
    if (!before.metrics[metric] || !after.metrics[metric]) continue;
    Movement movement{metric, *before.metrics[metric], *after.metrics[metric]};
    if (std::abs(movement.after - movement.before) <= tolerance * movement.before) continue;
    if (metric == Metric::kStepTime) movement.parts = part_changes(before.time_s, after.time_s);
    if (metric == Metric::kMemory) movement.parts = part_changes(before.memory_gib, after.memory_gib);
    moved.push_back(std::move(movement));
  }
  return moved;
}

std::string describe(const Movement& movement) {
  const auto& [metric, before, after, parts] = movement;
  std::string text =
      fmt::format("{} {} {}, from {} to {}", metric_words(metric), after > before ? "rose" : "fell",
                  format_percent(std::abs(after / before - 1)), format_metric(metric, before),
                  format_metric(metric, after));
  for (const PartChange& part : parts) {
    text += fmt::format("{} {} {}{}", &part == parts.data() ? ":" : ",", part.part,
                        part.change > 0 ? "+" : "-", format_metric(metric, std::abs(part.change)));
  }
  return text;
}

std::string format_metric(Metric metric, double value) {
  switch (metric) {
    case Metric::kStepTime:
      return format_time(value * kSecond);
    case Metric::kMfu:
      return format_percent(value);
    case Metric::kMemory:
    case Metric::kHeadroom:
      return format_bytes(value * kGiB);
    case Metric::kDays:
      return format_amount(value) + " days";
    case Metric::kThroughput:
    case Metric::kCost:
      break;
  }
  return format_amount(value);
}

std::string_view metric_words(Metric metric) {
  constexpr EnumMap<Metric, std::string_view> kWords{
      {"step time", "tokens/s/GPU", "MFU", "memory", "headroom", "time to train", "cost"}};
  return kWords[metric];
}

}  // namespace meshplan
