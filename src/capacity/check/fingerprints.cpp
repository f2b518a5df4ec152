#include "fingerprints.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <filesystem>

#include "meshplan/capacity/plan_file.hpp"
#include "meshplan/core/format.hpp"
#include "meshplan/input/embedded.hpp"
#include "meshplan/input/text.hpp"
#include "plan_keys.hpp"

namespace meshplan {
namespace {

// FNV-1a, which unlike std::hash is the same on every machine.
std::uint64_t text_digest(std::string_view text) {
  std::uint64_t digest = 0xcbf29ce484222325;
  for (const unsigned char byte : text) digest = (digest ^ byte) * 0x100000001b3;
  return digest;
}

// The prefix keeps YAML readers from taking it for a number.
Fingerprint fingerprint(std::uint64_t digest, std::string summary) {
  return {fmt::format("fnv-{:016x}", digest), std::move(summary)};
}

bool is_only_a_label(const std::string& key) {
  return key == "name" || key == "title" || key == "source" || key == "version" || key == "backing" ||
         key == "recipe";
}

std::string summary_of(const Model& model) {
  return fmt::format("{}, {} parameters, {} layers", model.name,
                     format_count(static_cast<double>(parameters(model))), model.layers);
}

std::string summary_of(const Cluster& cluster) {
  std::vector<std::string> rates;
  rates.reserve(cluster.tiers.size());
  for (const Tier& tier : cluster.tiers) rates.push_back(format_rate(tier.bandwidth / tier.oversubscription));
  return fmt::format("{}, {} with {}, links of {}", cluster.name, cluster.gpu.name,
                     format_bytes(cluster.gpu.memory), fmt::join(rates, " and "));
}

Fingerprint pins_fingerprint(const Node& settings, const Model& model) {
  std::vector<std::string> pins;
  for (const SettingKey& key : layout_keys()) {
    const Node* value = settings.find(key.key);
    if (value != nullptr) pins.push_back(fmt::format("{} {}", key.key, lower_case(joined_text(*value))));
  }
  for (const char* key : {"any_stack", "allow_tight"}) {
    if (const Node* on = settings.find(key); on != nullptr && on->as_bool()) pins.emplace_back(key);
  }
  if (pins.empty()) return {};
  const std::string text = fmt::format("{}", fmt::join(pins, ", "));
  return fingerprint(text_digest(text), pins_one_layout(settings, model) ? "the whole layout" : text);
}

Entries<std::string> job_entries(const Job& job, const RunAssumptions& run) {
  Entries<std::string> entries;
  for (const Node& value : to_settings(job).children) {
    if (!named<PlanInput>(value.key)) entries.emplace_back(value.key, value.text);
  }
  if (run.tokens == 0) return entries;
  entries.emplace_back("tokens", fmt::format("{:g}", run.tokens));
  if (run.price) entries.emplace_back("price", fmt::format("{:g}", *run.price));
  entries.emplace_back("failure_rate", fmt::format("{:g}", run.failure_rate));
  entries.emplace_back("restart_time", fmt::format("{:g} s", run.restart_time / kSecond));
  entries.emplace_back("storage_bandwidth", fmt::format("{:g} GB/s", storage_bandwidth(job, run) / kGBps));
  entries.emplace_back("checkpoint", name_of(run.checkpoint));
  if (run.checkpoint_interval > Seconds{}) {
    entries.emplace_back("checkpoint_interval", fmt::format("{:g} s", run.checkpoint_interval / kSecond));
  }
  return entries;
}

}  // namespace

std::uint64_t Fingerprinter::digest_of(const Node& value, bool follow_references) const {
  if (value.kind == Node::Kind::kMap) {
    std::uint64_t sum = 0;
    for (const Node& child : value.children) {
      const std::string key = folded_key(child.key);
      if (!is_only_a_label(key))
        sum += text_digest(fmt::format("{}={}", key, digest_of(child, follow_references)));
    }
    return sum;
  }
  // A cluster names its GPU and its links, and changes when they do.
  const std::optional<DescriptorKind> kind = named<DescriptorKind>(folded_key(value.key));
  if (follow_references && value.kind == Node::Kind::kScalar &&
      (kind == DescriptorKind::kGpu || kind == DescriptorKind::kLink)) {
    return digest_of(catalog_->open(*kind, value).document, false);
  }
  std::string text = value.text;
  for (const Node& item : value.children) text += fmt::format("{},", digest_of(item, follow_references));
  return text_digest(text);
}

std::uint64_t Fingerprinter::descriptor_digest(DescriptorKind kind, const std::string& reference) {
  if (const auto found = known_.find({kind, reference}); found != known_.end()) return found->second;
  const Descriptor descriptor = catalog_->open(kind, Node::scalar(std::string(name_of(kind)), reference, {}));
  std::uint64_t digest = digest_of(descriptor.document, kind == DescriptorKind::kCluster);
  if (kind == DescriptorKind::kStack) digest += digest_of(embedded_file("hardware/runtime.yaml"), false);
  return known_[{kind, reference}] = digest;
}

PlanInputs Fingerprinter::inputs_of(const Node& settings, const Job& job, const RunAssumptions& assumptions) {
  PlanInputs inputs{.meshplan = MESHPLAN_VERSION, .job = job_entries(job, assumptions)};
  auto& prints = inputs.fingerprints;
  prints[PlanInput::kModel] =
      fingerprint(descriptor_digest(DescriptorKind::kModel, job.model.reference), summary_of(job.model));
  prints[PlanInput::kCluster] = fingerprint(
      descriptor_digest(DescriptorKind::kCluster, job.cluster.reference), summary_of(job.cluster));
  prints[PlanInput::kStack] =
      fingerprint(descriptor_digest(DescriptorKind::kStack, job.stack.reference), job.stack.name);
  if (!job.calibration.empty()) {
    prints[PlanInput::kCalibration] = fingerprint(digest_of(read_document(job.calibration), false),
                                                  std::filesystem::path(job.calibration).filename().string());
  }
  prints[PlanInput::kPins] = pins_fingerprint(settings, job.model);
  return inputs;
}

}  // namespace meshplan
