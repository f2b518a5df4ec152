// A Hugging Face config.json as its class in transformers would see it: the keys that the class reads, with
// the class's defaults. The classes are described in models/families/huggingface.yaml.
#pragma once

#include <initializer_list>
#include <string>
#include <string_view>

#include "meshplan/input/node.hpp"

namespace meshplan {

class HfConfig {
 public:
  // Throws InputError, with the reason, for a model that is not decoder-only, or whose shape is not known.
  explicit HfConfig(const Node& file);

  // The value under any of the names that classes give one setting. Null if this class reads none of them,
  // or if the value is null.
  [[nodiscard]] const Node* value(std::initializer_list<std::string_view> synonyms) const;
  [[nodiscard]] const Node* value(std::string_view key) const { return value({key}); }
  [[nodiscard]] bool reads(std::string_view key) const;

  [[nodiscard]] const Node& file() const { return *file_; }
  [[nodiscard]] const Node& family() const { return family_; }
  [[nodiscard]] const Node& language_model() const { return *language_model_; }
  [[nodiscard]] bool is_multimodal() const { return language_model_ != file_; }

 private:
  const Node* file_;
  const Node* language_model_;
  Node family_;
};

}  // namespace meshplan
