#include "io/models/hf_config.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <vector>

#include "meshplan/input/embedded.hpp"
#include "meshplan/input/text.hpp"

namespace meshplan {
namespace {

const Node* non_null(const Node* node) {
  return node != nullptr && node->kind != Node::Kind::kNull ? node : nullptr;
}

bool is_switched_on(const Node* node) { return non_null(node) != nullptr && node->as_bool(); }

std::vector<std::string> words_under(const Node& map, std::string_view key) {
  std::vector<std::string> words;
  if (const Node* list = non_null(map.find(key))) {
    for (const Node& item : list->as_list()) words.push_back(item.as_text());
  }
  return words;
}

[[noreturn]] void refuse_model(const Node& evidence, std::string_view what) {
  evidence.fail(
      fmt::format("{}; meshplan plans decoder-only transformers, with attention in every layer", what));
}

void refuse_other_architectures(const Node& config) {
  if (const Node* both = config.find("is_encoder_decoder"); is_switched_on(both)) {
    refuse_model(*both, "this is an encoder-decoder model");
  }
  for (const Node& entry : config.children) {
    const bool state_space = entry.key.starts_with("mamba_") || entry.key.starts_with("ssm_") ||
                             entry.key == "hybrid_override_pattern" || entry.key == "state_size";
    if (state_space) refuse_model(entry, "this model has Mamba (state-space) layers, alone or as a hybrid");
    if (entry.key.starts_with("linear_") && entry.key.find("head") != std::string::npos) {
      refuse_model(entry, "this model has linear-attention layers");
    }
  }
  for (const std::string& name : words_under(config, "architectures")) {
    if (name.ends_with("ForMaskedLM"))
      refuse_model(*config.find("architectures"), "this is an encoder-only model");
  }
}

const Node* family_by_class(const Node& families, const Node& config) {
  for (const std::string& name : words_under(config, "architectures")) {
    for (const Node& family : families.children) {
      const std::vector<std::string> classes = words_under(family, "classes");
      if (std::find(classes.begin(), classes.end(), name) != classes.end()) return &family;
    }
  }
  return nullptr;
}

Node find_family(const Node& file, const Node& config) {
  const Node families = embedded_file("models/families/huggingface.yaml");
  const Node* type =
      config.find("model_type") != nullptr ? config.find("model_type") : file.find("model_type");
  const Node* family = nullptr;
  if (type != nullptr) family = families.find(type->as_text());
  if (type != nullptr && family == nullptr) family = families.find(type->text + "_text");
  if (family == nullptr) family = family_by_class(families, config);
  if (family != nullptr) return *family;

  if (type == nullptr) config.fail("has no model_type, so it is not the config.json of a Hugging Face model");
  std::vector<std::string> known;
  known.reserve(families.children.size());
  for (const Node& each : families.children) known.push_back(each.key);
  std::sort(known.begin(), known.end());
  type->fail(
      fmt::format("{} is not a family that meshplan can read ({}); describe the model in a YAML file instead",
                  in_quotes(type->text), fmt::join(known, ", ")));
}

// transformers leaves defaults out only of a nested config. A whole file without its sizes is damaged, and
// the class's defaults would stand for some other model.
void require_sizes(const Node& config, const Node& family) {
  if (family.key.ends_with("_text")) return;
  for (const auto& [key, synonym] : {std::pair{"num_hidden_layers", "n_layer"},
                                     {"hidden_size", "n_embd"},
                                     {"num_attention_heads", "n_head"},
                                     {"intermediate_size", "intermediate_size"},
                                     {"vocab_size", "vocab_size"}}) {
    if (config.find(key) != nullptr || config.find(synonym) != nullptr) continue;
    for (const char* name : {key, synonym}) {
      if (family.find("reads")->find(name) != nullptr)
        config.fail(fmt::format("the key '{}' is missing", name));
    }
  }
}

}  // namespace

HfConfig::HfConfig(const Node& file) : file_(&file), language_model_(&file) {
  if (const Node* nested = non_null(file.find("text_config"))) {
    const Fields must_be_a_map(*nested);
    language_model_ = nested;
    refuse_other_architectures(file);
  }
  refuse_other_architectures(*language_model_);
  family_ = find_family(file, *language_model_);
  for (const std::string& key : words_under(family_, "refuses")) {
    const Node* setting = language_model_->find(key);
    if (is_switched_on(setting))
      setting->fail("meshplan cannot describe a " + family_.key + " model with this on");
  }
  if (!is_multimodal()) require_sizes(file, family_);
}

bool HfConfig::reads(std::string_view key) const { return family_.find("reads")->find(key) != nullptr; }

const Node* HfConfig::value(std::initializer_list<std::string_view> synonyms) const {
  const auto own =
      std::find_if(synonyms.begin(), synonyms.end(), [&](std::string_view key) { return reads(key); });
  if (own == synonyms.end()) return nullptr;
  // The outer model holds the output layer, so its word on tying stands.
  if (*own == "tie_word_embeddings" && non_null(file_->find(*own)) != nullptr) return file_->find(*own);
  if (const Node* given = language_model_->find(*own)) return non_null(given);
  for (const std::string_view key : synonyms) {
    if (const Node* given = language_model_->find(key)) return non_null(given);
  }
  return non_null(family_.find("reads")->find(*own));
}

}  // namespace meshplan
