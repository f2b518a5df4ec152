// The vocabulary of serving: its flags, the keys of its plan files and the columns of its tables.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "meshplan/layout/settings.hpp"
#include "serve/deployment.hpp"
#include "serve/search/space.hpp"

namespace meshplan::serve {

const std::vector<SettingKey>& job_keys();
const std::vector<SettingKey>& load_keys();  // with the targets
const std::vector<SettingKey>& layout_keys();

struct ResolvedServing {
  ServingJob job;
  std::vector<std::string> defaulted;  // the keys that were left to their defaults
  std::vector<std::string> notes;
  bool calibrated = false;

  [[nodiscard]] bool is_defaulted(std::string_view key) const {
    return std::ranges::count(defaulted, key) > 0;
  }
};

// With the profile that `calibration` names applied. `price` is for the caller, which may have several
// clusters.
ResolvedServing read_job(const Node& settings, DescriptorCache& descriptors);

Pins read_pins(const Node& settings);

// Settings that read back to the same value.
Node to_settings(const ServingJob& job);
Node to_settings(const Replica& replica, int replicas);

}  // namespace meshplan::serve
