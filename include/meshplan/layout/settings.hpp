// The one vocabulary of flags, plan files, run tables and JSON, and the jobs and layouts that it spells.
#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "meshplan/input/catalog.hpp"
#include "meshplan/input/node.hpp"
#include "meshplan/layout/job.hpp"

namespace meshplan {

// Settings are a map Node from key to value, wherever they were typed. Readers skip keys not their own.

struct SettingKey {
  enum class Type : std::uint8_t { kText, kInteger, kNumber, kSwitch, kCounts };

  std::string_view key;
  Type type;
  std::string_view help;
  std::vector<std::string_view> choices;
};

const std::vector<SettingKey>& job_keys();
const std::vector<SettingKey>& layout_keys();

// What the user limits each dimension to; an empty list leaves it free.
struct LayoutPins {
  std::vector<int> tp, pp, vpp, cp, ep, etp, dp, micro_batch, shard_group, recompute_layers;
  std::vector<Schedule> schedule;
  std::vector<Sharding> sharding;
  std::vector<Recompute> recompute;
  std::vector<Offload> offload;
  std::vector<bool> sequence_parallel, tp_overlap, dp_overlap, ep_overlap, cuda_graphs;
  std::vector<Dispatcher> dispatcher;
  std::vector<CpComm> cp_comm;
  std::vector<int> stage_layers;  // one split: per pipeline rank, or per chunk
  std::vector<int> offload_layers;

  bool operator==(const LayoutPins&) const = default;
};

struct ResolvedJob {
  Job job;
  std::vector<std::string> defaulted;  // the keys that were left to their defaults
  std::vector<std::string> notes;      // defaults that need a sentence, such as a batch moved so as to divide
  bool calibrated = false;             // by a profile of which something applies

  [[nodiscard]] bool is_defaulted(std::string_view key) const {
    return std::ranges::count(defaulted, key) > 0;
  }
};

// Loads each model, cluster and stack once, however many jobs name it. For one thread at a time.
class DescriptorCache {
 public:
  explicit DescriptorCache(Catalog catalog) : catalog_(std::move(catalog)) {}

  [[nodiscard]] const Catalog& catalog() const { return catalog_; }
  const Model& model(const Node& reference);
  const Cluster& cluster(const Node& reference);
  const Stack& stack(const Node& reference);

  // Has `reference` stand for a model that has no file, such as one read from a launch script.
  void keep(const Node& reference, Model model);

 private:
  Catalog catalog_;
  std::map<std::string, Model> models_;
  std::map<std::string, Cluster> clusters_;
  std::map<std::string, Stack> stacks_;
};

// `calibration` is only recorded here; load_job (calibrate/profile.hpp) applies it.
ResolvedJob read_job(const Node& settings, const Catalog& catalog);
ResolvedJob read_job(const Node& settings, DescriptorCache& descriptors);

// A bare number is in Gb/s.
double read_nic_gbps(const Node& value);

LayoutPins read_pins(const Node& settings);

// The one layout that the settings name, the rest taken from the stack. Throws InputError if it is invalid.
Layout read_layout(const Node& settings, const Job& job, bool any_stack = false);

// The settings with the degrees that read_layout takes as 1 spelt out, so that read_job gives them a default
// batch which that one layout can run.
Node as_one_layout(Node settings);

// Settings that read back to the same value.
Node to_settings(const Job& job);
Node to_settings(const Layout& layout);

}  // namespace meshplan
