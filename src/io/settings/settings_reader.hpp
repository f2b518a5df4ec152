// What the readers of training and of serving settings share.
#pragma once

#include <string>
#include <string_view>

#include "meshplan/layout/settings.hpp"

namespace meshplan {

// `Resolved` has a `job`, the keys that were `defaulted`, and `notes`.
template <class Resolved>
class SettingsReader {
 public:
  explicit SettingsReader(const Node& settings) : settings_(&settings) {}

 protected:
  const Node* given(std::string_view key) {
    const Node* value = settings_->find(key);
    if (value == nullptr) resolved_.defaulted.emplace_back(key);
    return value;
  }

  Node given_or(const std::string& key, const std::string& text) {
    const Node* value = given(key);
    return value != nullptr ? *value : Node::scalar(key, text, {});
  }

  void read_model(DescriptorCache& descriptors) {
    const Node* model = settings_->find("model");
    if (model == nullptr) {
      throw InputError(settings_->where,
                       "no model is given: set model (--model llama70b); 'plan list' names them");
    }
    resolved_.job.model = descriptors.model(*model);
    if (!resolved_.job.model.caveat.empty()) resolved_.notes.push_back(resolved_.job.model.caveat);
  }

  const Node* settings_;
  Resolved resolved_;
};

}  // namespace meshplan
