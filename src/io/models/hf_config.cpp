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

void refuse_encoders(const Node& config) {
  const std::string only = "; meshplan plans decoder-only transformers and their hybrids";
  if (const Node* both = config.find("is_encoder_decoder"); is_switched_on(both))
    both->fail("this is an encoder-decoder model" + only);
  for (const std::string& name : words_under(config, "architectures")) {
    if (name.ends_with("ForMaskedLM"))
      config.find("architectures")->fail("this is an encoder-only model" + only);
  }
}

// A checkpoint's own code may add recurrent layers to a class that has none.
void refuse_stray_recurrence(const Node& config, const Node& family) {
  if (family.find("layers") != nullptr) return;
  for (const Node& entry : config.children) {
    if (entry.key.starts_with("mamba_") || entry.key.starts_with("ssm_") ||
        entry.key == "hybrid_override_pattern" ||
        (entry.key.starts_with("linear_") && entry.key.find("head") != std::string::npos))
      entry.fail(fmt::format("belongs to Mamba or linear-attention layers, which a {} model does not have",
                             family.key));
  }
}

bool matches(std::string_view key, std::string_view pattern) {
  if (pattern.starts_with('*')) return key.ends_with(pattern.substr(1));
  return pattern.ends_with('*') ? key.starts_with(pattern.substr(0, pattern.size() - 1)) : key == pattern;
}

// A family that reads just the keys which the config has, provided that every one is understood.
Node family_of_unknown(const Node& type, const Node& config) {
  const Node rules = embedded_file("models/families/unknown.yaml");
  const std::vector<std::string> understood = words_under(rules, "understood");
  const std::vector<std::string> harmless = words_under(rules, "harmless");
  Node reads{.kind = Node::Kind::kMap, .key = "reads"};
  std::vector<std::string> doubts;
  for (const Node& entry : config.children) {
    const auto is_it = [&](const std::string& pattern) { return matches(entry.key, pattern); };
    if (std::ranges::any_of(understood, is_it)) {
      reads.children.push_back({.key = entry.key});
    } else if (entry.key == "hidden_act") {
      // Only with SiLU is it safe to take the MLP for a gated one.
      if (entry.text != "silu" && entry.text != "swish")
        doubts.push_back("hidden_act " + in_quotes(entry.text));
    } else if (non_null(&entry) != nullptr && std::ranges::none_of(harmless, is_it)) {
      doubts.push_back(in_quotes(entry.key));
    }
  }
  for (const char* key :
       {"num_hidden_layers", "hidden_size", "num_attention_heads", "intermediate_size", "vocab_size"}) {
    if (reads.find(key) == nullptr) doubts.push_back(fmt::format("the lack of '{}'", key));
  }
  if (!doubts.empty()) {
    type.fail(fmt::format(
        "{} is not a family that meshplan knows, and it does not understand {}, which may bear on the shape; "
        "describe the model in a YAML file instead",
        in_quotes(type.text), fmt::join(doubts, ", ")));
  }
  const std::string caveat = fmt::format(
      "The model_type {} is unknown, so its config is read as a Llama's would be. Every key that bears on "
      "its shape is "
      "understood, but its class may add norms or biases that no key shows.",
      in_quotes(type.text));
  Node family{.kind = Node::Kind::kMap, .key = "llama", .children = {reads}};
  family.children.push_back(
      {.kind = Node::Kind::kMap, .key = "fixed", .children = {Node::scalar("caveat", caveat, {})}});
  if (reads.find("max_window_layers") != nullptr)
    family.children.push_back(Node::scalar("windows", "late", {}));
  return family;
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
  return family_of_unknown(*type, config);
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
    refuse_encoders(file);
  }
  refuse_encoders(*language_model_);
  family_ = find_family(file, *language_model_);
  refuse_stray_recurrence(*language_model_, family_);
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
