#include "meshplan/capacity/baseline.hpp"

#include <fmt/format.h>

#include <charconv>
#include <type_traits>

#include "meshplan/capacity/plan_file.hpp"
#include "plan_keys.hpp"

namespace meshplan {
namespace {

double to_six_digits(double value) {
  const std::string text = fmt::format("{:.6g}", value);
  std::from_chars(text.data(), text.data() + text.size(), value);
  return value;
}

void add_part(Entries<double>& parts, std::string_view name, double value) {
  constexpr double kRoundingDust = 1e-9;
  if (value > kRoundingDust) parts.emplace_back(name, to_six_digits(value));
}

template <class T>
void add_section(Node& parent, std::string_view key, const Entries<T>& entries) {
  Node section{.kind = Node::Kind::kMap, .key = std::string(key)};
  for (const auto& [name, value] : entries)
    section.children.push_back(Node::scalar(name, fmt::format("{}", value), {}));
  parent.children.push_back(std::move(section));
}

template <class T>
Entries<T> read_section(const Node& section) {
  const Fields must_be_a_map(section);
  Entries<T> entries;
  for (const Node& value : section.children) {
    if constexpr (std::is_same_v<T, double>) {
      entries.emplace_back(value.key, value.as_number());
    } else {
      entries.emplace_back(value.key, value.as_text());
    }
  }
  return entries;
}

EnumMap<PlanInput, Fingerprint> read_fingerprints(const Node& section) {
  EnumMap<PlanInput, Fingerprint> fingerprints;
  Fields inputs(section);
  for (const PlanInput input : all_of<PlanInput>()) {
    const Node* entry = inputs.optional(name_of(input));
    if (entry == nullptr) continue;
    Fields fields(*entry);
    fingerprints[input] = {fields.required("digest").as_text(), fields.required("summary").as_text()};
    fields.finish();
  }
  inputs.finish();
  return fingerprints;
}

Metrics read_metrics(const Node& section) {
  Metrics metrics;
  Fields fields(section);
  for (const Metric metric : all_of<Metric>()) {
    const bool needs_tokens = metric == Metric::kDays || metric == Metric::kCost;
    const Node* value = needs_tokens ? fields.optional(name_of(metric)) : &fields.required(name_of(metric));
    if (value != nullptr)
      metrics[metric] = metric == Metric::kHeadroom ? value->as_number() : value->as_positive();
  }
  fields.finish();
  return metrics;
}

}  // namespace

Metrics metrics_of(const Estimate& estimate, const std::optional<TrainingRun>& run) {
  Metrics metrics;
  metrics[Metric::kStepTime] = estimate.step_time / kSecond;
  metrics[Metric::kThroughput] = estimate.tokens_per_s_per_gpu;
  metrics[Metric::kMfu] = estimate.mfu;
  metrics[Metric::kMemory] = estimate.memory.needed() / kGiB;
  metrics[Metric::kHeadroom] = estimate.memory.headroom() / kGiB;
  if (run) {
    metrics[Metric::kDays] = run->days();
    metrics[Metric::kCost] = run->cost;
  }
  return metrics;
}

Baseline baseline_of(PlanInputs inputs, const Job& job, const Estimate& estimate, const Metrics& metrics) {
  Baseline baseline{.inputs = std::move(inputs), .metrics = metrics};
  for (std::optional<double>& value : baseline.metrics.values) {
    if (value) value = to_six_digits(*value);
  }
  for (const Node& value : pinning_settings(job.model, estimate.layout).children) {
    baseline.layout.emplace_back(value.key, value.text);
  }
  for (const Part part : all_of<Part>())
    add_part(baseline.time_s, name_of(part), estimate.time[part] / kSecond);

  const MemoryEstimate& memory = estimate.memory;
  const StageMemory& fullest = memory.stages[static_cast<std::size_t>(memory.fullest_stage)];
  for (const MemoryPart part : all_of<MemoryPart>()) {
    add_part(baseline.memory_gib, name_of(part), fullest.parts[part] / kGiB);
  }
  add_part(baseline.memory_gib, "overhead", (memory.needed() - fullest.allocated) / kGiB);
  return baseline;
}

std::string lock_text(const Baseline& baseline) {
  Node inputs{.kind = Node::Kind::kMap, .key = "inputs"};
  for (const PlanInput input : all_of<PlanInput>()) {
    const auto& [digest, summary] = baseline.inputs.fingerprints[input];
    if (!digest.empty())
      add_section<std::string>(inputs, name_of(input), {{"summary", summary}, {"digest", digest}});
  }
  Entries<double> results;
  for (const Metric metric : all_of<Metric>()) {
    if (baseline.metrics[metric]) results.emplace_back(name_of(metric), *baseline.metrics[metric]);
  }

  Node lock{.kind = Node::Kind::kMap};
  lock.children = {Node::scalar("version", "1", {}), Node::scalar("meshplan", baseline.inputs.meshplan, {}),
                   inputs};
  add_section(lock, "job", baseline.inputs.job);
  if (baseline.recommended) lock.children.push_back(Node::scalar("recommended", "true", {}));
  add_section(lock, "layout", baseline.layout);
  add_section(lock, "results", results);
  add_section(lock, "time_s", baseline.time_s);
  add_section(lock, "memory_gib", baseline.memory_gib);
  return "# The baseline of the plan beside this file, written by `plan check --update`. Commit it.\n" +
         yaml_lines(lock);
}

Baseline read_lock(const Node& document) {
  Fields fields(document);
  check_version(fields.optional("version"));
  Baseline baseline{.inputs = {.meshplan = fields.required("meshplan").as_text(),
                               .fingerprints = read_fingerprints(fields.required("inputs")),
                               .job = read_section<std::string>(fields.required("job"))},
                    .layout = read_section<std::string>(fields.required("layout")),
                    .metrics = read_metrics(fields.required("results")),
                    .time_s = read_section<double>(fields.required("time_s")),
                    .memory_gib = read_section<double>(fields.required("memory_gib"))};
  if (const Node* recommended = fields.optional("recommended")) baseline.recommended = recommended->as_bool();
  fields.finish();
  return baseline;
}

}  // namespace meshplan
