#include "io/models/hf_translation.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <limits>
#include <utility>
#include <vector>

#include "io/models/hf_config.hpp"
#include "io/models/hf_layers.hpp"
#include "io/models/recipe.hpp"
#include "meshplan/input/files.hpp"
#include "meshplan/input/limits.hpp"
#include "meshplan/input/text.hpp"

namespace meshplan {
namespace {

constexpr int kAnyInt = std::numeric_limits<int>::max();

// Every checkpoint calls its file config.json, so the folder names it. The Hub's cache keeps it in
// models--OWNER--NAME/snapshots/COMMIT.
std::string checkpoint_name(const std::string& source, const std::string& otherwise) {
  const std::filesystem::path file = files().absolute(source).lexically_normal();
  if (file.extension() != ".json") return otherwise;
  if (file.stem() != "config") return file.stem().string();
  const std::filesystem::path folder = file.parent_path();
  const bool cached = folder.parent_path().filename() == "snapshots";
  const std::string name = (cached ? folder.parent_path().parent_path() : folder).filename().string();
  if (name.starts_with("models--")) return name.substr(name.rfind("--") + 2);
  return name.empty() ? otherwise : name;
}

class HfTranslator {
 public:
  explicit HfTranslator(const Node& file)
      : config_(file), keys_{.kind = Node::Kind::kMap, .where = file.where} {}

  Node translate() && {
    outline();
    describe();
    attention();
    if (config_.family().find("layers") != nullptr) {
      layer_kinds();
    } else {
      windows();
      place_experts();
    }
    if (const Node* fixed = config_.family().find("fixed")) {
      for (const Node& entry : fixed->children) set(entry.key, entry.text);
    }
    keys_.children.push_back(recipe_of(config_));
    return std::move(keys_);
  }

 private:
  using Synonyms = std::initializer_list<std::string_view>;

  void describe() {
    const std::string& family = config_.family().key;
    const Node tower = vision_tower_of(config_, hidden_);
    set("name", checkpoint_name(keys_.where.source, family));
    set("source",
        fmt::format("{}, read as Hugging Face's {}{}", keys_.where.source, family,
                    config_.is_multimodal() && tower.children.empty() ? " (the language model alone)" : ""));
    if (!tower.children.empty()) keys_.children.push_back(tower);
  }

  void outline() {
    layers_ = listed_blocks(config_);
    if (layers_ > 0) set("layers", std::to_string(layers_));
    if (layers_ == 0) layers_ = needed("layers", {"num_hidden_layers", "n_layer"}, kMaxLayers);
    hidden_ = needed("hidden", {"hidden_size", "n_embd"}, kMaxHidden);
    needed("vocab", {"vocab_size"}, kMaxVocab);
    if (config_.reads("n_inner")) {
      set("ffn", std::to_string(4 * hidden_));
      copy("ffn", {"n_inner"}, 1, kMaxFfn);
    } else if (config_.reads("intermediate_size")) {
      needed("ffn", {config_.reads("intermediate_size_mlp") ? "intermediate_size_mlp" : "intermediate_size"},
             kMaxFfn);
    }
    copy("residual_streams", {"hc_mult"}, 1, kMaxHeads);
    if (copy("per_layer_input", {"hidden_size_per_layer_input"}, 0, kMaxHeadDim) > 0)
      copy("per_layer_vocab", {"vocab_size_per_layer_input"}, 1, kMaxVocab);
    copy("max_positions", {"max_position_embeddings", "n_positions"}, 1, kAnyInt);
    copy("mtp_layers", {"num_nextn_predict_layers", "num_mtp_layers", "mtp_num_hidden_layers"}, 0,
         kMaxLayers);
    copy_switch("tied_embeddings", "tie_word_embeddings");
    copy_switch("mlp_bias", "mlp_bias");
  }

  void attention() {
    needed("heads", {"num_attention_heads", "n_head"}, kMaxHeads);
    copy("kv_heads", {"num_key_value_heads"}, 1, kMaxHeads);
    if (!config_.reads("kv_lora_rank")) copy("head_dim", {"head_dim"}, 1, kMaxHeadDim);
    copy("v_head_dim", {"v_head_dim"}, 1, kMaxHeadDim);
    copy_switch("qkv_bias", config_.reads("qkv_bias") ? "qkv_bias" : "attention_bias");
    copy_switch("output_bias", "attention_bias");
    if (is_on("use_qk_norm")) set("qk_norm", "head");
    if (!config_.reads("kv_lora_rank")) return;
    needed("kv_lora_rank", {"kv_lora_rank"}, kMaxHidden);
    needed("qk_nope_dim", {"qk_nope_head_dim"}, kMaxHeadDim);
    needed("v_head_dim", {"v_head_dim"}, kMaxHeadDim);
    copy("qk_rope_dim", {"qk_rope_head_dim"}, 0, kMaxHeadDim);
    copy("q_lora_rank", {"q_lora_rank"}, 0, kMaxHidden);
  }

  // Only the families with windows have layer types that `windowed_layers` knows.
  void layer_kinds() {
    const bool has_windows = config_.reads("sliding_window_pattern");
    const std::vector<Node> keys =
        layer_kinds_of(config_, has_windows ? windowed_layers() : std::vector<bool>(), moe_layers());
    keys_.children.insert(keys_.children.end(), keys.begin(), keys.end());
    const auto has_experts = [](const Node& kind) {
      const Node* part = kind.find("feed_forward");
      return part != nullptr &&
             (part->find("kind") != nullptr ? part->find("kind") : part)->text == "experts";
    };
    if (std::ranges::any_of(keys.front().children, has_experts)) experts();
  }

  // Llama 4's chunks count as windows of the same length: exact up to one chunk, an upper bound beyond.
  void windows() {
    const std::vector<bool> windowed = windowed_layers();
    if (config_.reads("use_sliding_window") && !is_on("use_sliding_window")) return;
    if (std::find(windowed.begin(), windowed.end(), true) == windowed.end()) return;
    if (copy("sliding_window", {"sliding_window", "attention_chunk_size"}, 0, kAnyInt) == 0) return;
    for (int every = 0; every <= layers_; ++every) {
      if (windowed != by_layer([&](int layer) { return every == 0 || (layer + 1) % every != 0; })) continue;
      set("full_attention_every", std::to_string(every));
      return;
    }
    set_layers("windowed_layers", windowed);
  }

  [[nodiscard]] std::vector<bool> windowed_layers() const {
    if (const Node* types = config_.value("layer_types")) return per_layer(*types, is_window_type);
    if (const Node* rope = config_.value("no_rope_layers"); rope != nullptr && !rope->children.empty()) {
      return per_layer(*rope, [](const Node& uses_rope) { return uses_rope.as_bool(); });
    }
    if (const Node* pattern = config_.value({"sliding_window_pattern", "no_rope_layer_interval"})) {
      const int every = pattern->as_int(1, kAnyInt);
      return by_layer([&](int layer) { return (layer + 1) % every != 0; });
    }
    const Node* rule = config_.family().find("windows");
    const int boundary = number("max_window_layers", 0, layers_);
    return by_layer([&](int layer) {
      return rule == nullptr ||
             (rule->text == "late" ? layer >= boundary : layer < boundary && layer % 2 == 0);
    });
  }

  static bool is_window_type(const Node& type) {
    if (type.as_text() == "full_attention") return false;
    if (type.text == "sliding_attention" || type.text == "chunked_attention") return true;
    type.fail("meshplan knows full, sliding and chunked attention, not " + in_quotes(type.text));
  }

  // False if there are none.
  bool experts() {
    if (copy("experts", {"num_experts", "num_local_experts", "n_routed_experts"}, 0, kMaxExperts) == 0)
      return false;
    needed("top_k", {"num_experts_per_tok", "experts_per_token", "top_k_experts"}, kMaxExperts);
    // A class's default groups may not suit a config that sets only its number of experts.
    const int groups = number("n_group", 0, 0);
    if (groups > 1 && number("n_routed_experts", 0, 0) % groups == 0 &&
        copy("groups_per_token", {"topk_group"}, 1, kMaxExperts) > 0)
      copy("expert_groups", {"n_group"}, 1, kMaxExperts);
    const int width = needed(
        "expert_ffn",
        {config_.reads("moe_intermediate_size") ? "moe_intermediate_size" : "intermediate_size"}, kMaxFfn);
    if (const Node* shared = config_.value("n_shared_experts")) {
      set("shared_expert_ffn", std::to_string(width * shared->as_int(0, kMaxFfn / width)));
    }
    if (copy("shared_expert_ffn", {"shared_expert_intermediate_size"}, 0, kMaxFfn) > 0)
      set("shared_expert_gate", "true");
    copy("shared_expert_ffn", {"moe_shared_expert_intermediate_size"}, 0, kMaxFfn);
    return true;
  }

  void place_experts() {
    const std::vector<bool> sparse = moe_layers();
    const auto first_sparse = std::find(sparse.begin(), sparse.end(), true);
    if (first_sparse == sparse.end() || !experts()) return;
    const int first = static_cast<int>(first_sparse - sparse.begin());
    for (int every = 1; every <= first + 1; ++every) {
      if (sparse != by_layer([&](int layer) { return layer >= first && (layer + 1) % every == 0; })) continue;
      set("dense_layers", std::to_string(first < every ? 0 : first));
      set("moe_every", std::to_string(every));
      return;
    }
    set_layers("moe_layers", sparse);
  }

  [[nodiscard]] std::vector<bool> moe_layers() const {
    if (config_.value("moe_layers") != nullptr) return listed("moe_layers");
    if (config_.value({"num_experts", "num_local_experts", "n_routed_experts"}) == nullptr)
      return by_layer([](int) { return false; });
    if (const Node* types = config_.value("mlp_layer_types"))
      return per_layer(*types, [](const Node& type) { return type.as_one_of({"dense", "sparse"}) == 1; });
    if (const Node* flags = config_.value("moe_layer_freq");
        flags != nullptr && flags->kind == Node::Kind::kList)
      return per_layer(*flags, [](const Node& flag) { return flag.as_bool(); });
    const std::vector<bool> dense = listed("mlp_only_layers");
    const int first = number("first_k_dense_replace", 0, 0);
    const int step = number(
        config_.reads("decoder_sparse_step") ? "decoder_sparse_step" : "interleave_moe_layer_step", 1, 1);
    const int frequency = number("moe_layer_freq", 1, 1);
    return by_layer([&](int layer) {
      return layer >= first && (layer + 1) % step == 0 && layer % frequency == 0 &&
             !dense[static_cast<std::size_t>(layer)];
    });
  }

  template <class Rule>
  [[nodiscard]] std::vector<bool> by_layer(Rule holds) const {
    std::vector<bool> flags(static_cast<std::size_t>(layers_));
    for (int layer = 0; layer < layers_; ++layer) flags[static_cast<std::size_t>(layer)] = holds(layer);
    return flags;
  }

  // People cut a model down by lowering its layer count alone, so a longer list is fine.
  [[nodiscard]] std::vector<bool> per_layer(const Node& list, bool (*holds)(const Node&)) const {
    const std::vector<Node> items = list.as_list();
    if (std::ssize(items) < layers_)
      list.fail(fmt::format("has {} entries for {} layers", items.size(), layers_));
    return by_layer([&](int layer) { return holds(items[static_cast<std::size_t>(layer)]); });
  }

  [[nodiscard]] std::vector<bool> listed(std::string_view key) const {
    std::vector<bool> flags(static_cast<std::size_t>(layers_));
    if (const Node* list = config_.value(key)) {
      for (const Node& item : list->as_list()) {
        const auto layer = static_cast<std::size_t>(item.as_int(0, kAnyInt));
        if (layer < flags.size()) flags[layer] = true;
      }
    }
    return flags;
  }

  [[nodiscard]] bool is_on(std::string_view key) const {
    return config_.value(key) != nullptr && config_.value(key)->as_bool();
  }

  [[nodiscard]] int number(std::string_view key, int min, int otherwise) const {
    return config_.value(key) != nullptr ? config_.value(key)->as_int(min, kAnyInt) : otherwise;
  }

  // Values are checked here so that an error names the config's key. Returns 0 for no value.
  int copy(const std::string& key, Synonyms from, int min, int max) {
    const Node* value = config_.value(from);
    if (value == nullptr) return 0;
    const int number = value->as_int(min, max);
    set(key, std::to_string(number), value->where.source == keys_.where.source ? value->where.line : 0);
    return number;
  }

  int needed(const std::string& key, Synonyms from, int max) {
    const int number = copy(key, from, 1, max);
    if (number == 0) config_.language_model().fail(fmt::format("'{}' has no value", *from.begin()));
    return number;
  }

  void copy_switch(const std::string& key, std::string_view from) {
    if (is_on(from)) set(key, "true");
  }

  void set_layers(const std::string& key, const std::vector<bool>& flags) {
    std::string list;
    for (std::size_t layer = 0; layer < flags.size(); ++layer) {
      if (flags[layer]) list += (list.empty() ? "" : ",") + std::to_string(layer);
    }
    set(key, list);
  }

  void set(const std::string& key, std::string text, int line = 0) {
    std::erase_if(keys_.children, [&](const Node& entry) { return entry.key == key; });
    keys_.children.push_back(Node::scalar(key, std::move(text), {keys_.where.source, line}));
  }

  HfConfig config_;
  Node keys_;
  int layers_ = 0;
  int hidden_ = 0;
};

}  // namespace

Node translate_hf_config(Node document) {
  const bool ours = document.find("layers") != nullptr || document.find("extends") != nullptr;
  const bool foreign = document.find("model_type") != nullptr || document.find("architectures") != nullptr ||
                       document.where.source.ends_with(".json");
  if (ours || !foreign) return document;
  return HfTranslator(document).translate();
}

}  // namespace meshplan
