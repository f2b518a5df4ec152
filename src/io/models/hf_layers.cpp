#include "io/models/hf_layers.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "meshplan/input/limits.hpp"
#include "meshplan/input/text.hpp"

namespace meshplan {
namespace {

// A list's entries, or a string's letters.
std::vector<Node> entries_of(const Node& list) {
  if (list.kind != Node::Kind::kScalar) return list.as_list();
  if (std::ssize(list.text) > kMaxLayers)
    list.fail(fmt::format("has more than the limit of {} layers", kMaxLayers));
  std::vector<Node> letters;
  for (const char letter : list.text)
    letters.push_back(Node::scalar(list.key, std::string(1, letter), list.where));
  return letters;
}

const Node* block_list(const HfConfig& config) {
  const Node* list = config.value({"layers_block_type", "layer_types"});
  return list != nullptr ? list : config.value("hybrid_override_pattern");
}

// Each rule gives a layer as the text of an entry of `layer_kinds`.
class LayerRules {
 public:
  LayerRules(const HfConfig& config, const std::vector<bool>& windowed, const std::vector<bool>& sparse)
      : config_(config), windowed_(windowed), sparse_(sparse), layers_(static_cast<int>(sparse.size())) {}

  std::string layer(int index) {
    static constexpr std::array<std::pair<std::string_view, std::string (LayerRules::*)()>, 6> kRules{{
        {"nemotron", &LayerRules::nemotron},
        {"delta_net", &LayerRules::delta_net},
        {"indexed", &LayerRules::indexed},
        {"compressed", &LayerRules::compressed},
        {"gemma4", &LayerRules::gemma4},
        {"mimo", &LayerRules::mimo},
    }};
    index_ = index;
    const std::string_view rule = config_.family().find("layers")->text;
    return (this->*std::ranges::find(kRules, rule, [](const auto& each) { return each.first; })->second)();
  }

  // Prediction layers have plain attention, where the model's last layer may not.
  std::string prediction_layer() {
    const std::string& rule = config_.family().find("layers")->text;
    if (rule == "nemotron")
      return "{name: prediction layer, mixer: attention, feed_forward: " + nemotron_experts() + "}";
    return rule == "delta_net" ? with_feed_forward("gated attention", "attention, output_gate: true") : "";
  }

 private:
  std::string nemotron() {
    const std::size_t type = entry(*block_list(config_))
                                 .as_one_of({"M", "mamba", "linear_attention", "*", "attention",
                                             "full_attention", "-", "mlp", "E", "moe"});
    if (type >= 8) return "{name: MoE layer, feed_forward: " + nemotron_experts() + "}";
    if (type >= 6) return "{name: MLP layer, feed_forward: mlp}";
    if (type >= 3) return "{name: attention layer, mixer: attention}";
    return fmt::format(
        "{{name: Mamba layer, mixer: {{kind: mamba2, heads: {}, head_dim: {}, groups: {}, state: {}, "
        "convolution: {}, "
        "chunk: {}, convolution_bias: {}, bias: {}}}}}",
        size({"mamba_num_heads"}), size({"mamba_head_dim"}), size({"n_groups", "mamba_n_groups"}),
        size({"ssm_state_size"}), size({"conv_kernel", "mamba_d_conv"}),
        size({"chunk_size", "mamba_chunk_size"}), is_on({"use_conv_bias", "mamba_conv_bias"}),
        is_on({"use_bias"}));
  }

  [[nodiscard]] std::string nemotron_experts() const {
    if (config_.value("moe_latent_size") == nullptr) return "experts";
    return fmt::format("{{kind: experts, latent: {}}}", size({"moe_latent_size"}));
  }

  std::string delta_net() {
    const Node* types = config_.value("layer_types");
    const bool linear = types != nullptr
                            ? entry(*types).as_one_of({"linear_attention", "full_attention"}) == 0
                            : (index_ + 1) % size({"full_attention_interval"}) != 0;
    if (!linear) return prediction_layer();
    return with_feed_forward(
        "DeltaNet",
        fmt::format(
            "gated_delta_net, key_heads: {}, value_heads: {}, key_dim: {}, value_dim: {}, convolution: {}",
            size({"linear_num_key_heads"}), size({"linear_num_value_heads"}), size({"linear_key_head_dim"}),
            size({"linear_value_head_dim"}), size({"linear_conv_kernel_dim"})));
  }

  [[nodiscard]] std::string indexer() const {
    return fmt::format("index_heads: {}, index_head_dim: {}, index_top_k: {}", size({"index_n_heads"}),
                       size({"index_head_dim"}), size({"index_topk"}));
  }

  std::string indexed() {
    bool shared = false;
    const Node* types = config_.value("indexer_types");
    if (types == nullptr) types = config_.value("index_topk_pattern");
    if (types != nullptr) {
      shared = entry(*types).as_one_of({"F", "full", "S", "shared"}) >= 2;
    } else if (config_.reads("index_topk_freq")) {
      shared = std::max(0, index_ - size({"index_skip_topk_offset"}, 0) + 1) %
                   std::max(1, size({"index_topk_freq"}, 0)) !=
               0;
    }
    return with_feed_forward(shared ? "shared-index" : "sparse",
                             fmt::format("sparse_attention, {}, reuses: {}", indexer(), shared));
  }

  // A layer has the window alone, or compression with an indexer, or heavy compression without.
  std::string compressed() {
    std::size_t type = index_ >= 2 && index_ % 2 == 1 ? 1 : 2;
    if (const Node* types = config_.value("layer_types")) {
      type = entry(*types).as_one_of({"sliding_attention", kCompressions[1], kCompressions[2]});
    } else if (const Node* ratios = config_.value("compress_ratios")) {
      type = entry(*ratios).as_one_of({"0", "4", "128"});
    }
    std::string mixer = fmt::format(
        "compressed_attention, query_rank: {}, output_groups: {}, output_rank: {}, window: {}",
        size({"q_lora_rank"}), size({"o_groups"}), size({"o_lora_rank"}), size({"sliding_window"}));
    if (type == 0) return with_feed_forward("windowed", mixer);
    const Node* rates = config_.value("compress_rates");
    const Node* rate = rates != nullptr ? rates->find(kCompressions[type]) : nullptr;
    mixer += fmt::format(", compression: {}",
                         rate != nullptr ? rate->as_int(1, kMaxHeadDim)
                                         : size({type == 1 ? "compress_rate_csa" : "compress_rate_hca"}));
    return type == 1 ? with_feed_forward("compressed sparse", mixer + ", " + indexer())
                     : with_feed_forward("heavily compressed", mixer);
  }

  // Its last layer sees everything, whatever the config says.
  std::string gemma4() {
    const bool windowed = is_windowed() && index_ + 1 < layers_;
    const bool reuses = index_ >= layers_ - size({"num_kv_shared_layers"}, 0);
    const bool keys_as_values = !windowed && is_on({"attention_k_eq_v"});
    int head_dim = size({windowed ? "head_dim" : "global_head_dim"});
    int kv_heads = size({keys_as_values && config_.value("num_global_key_value_heads") != nullptr
                             ? "num_global_key_value_heads"
                             : "num_key_value_heads"});
    if (const Node* overrides = config_.value("per_layer_config")) {
      head_dim = size({"head_dim"});
      kv_heads = size({"num_key_value_heads"});
      for (const Node& own : overrides->children) {
        if (Node::scalar(overrides->key, own.key, own.where).as_int(0, kMaxLayers) != index_) continue;
        Fields fields(own);
        if (const Node* value = fields.optional("head_dim")) head_dim = value->as_int(1, kMaxHeadDim);
        if (const Node* value = fields.optional("num_key_value_heads"))
          kv_heads = value->as_int(1, kMaxHeads);
        fields.finish();
      }
    }
    const int ffn = size({"intermediate_size"}) * (reuses && is_on({"use_double_wide_mlp"}) ? 2 : 1);
    return fmt::format(
        "{{name: {} layer{}, mixer: {{kind: attention, kv_heads: {}, head_dim: {}, window: {}, "
        "keys_as_values: {}, reuses: {}}}, "
        "feed_forward: {{kind: {}: {}}}}}",
        windowed ? "windowed" : "global", reuses ? " with shared keys" : "", kv_heads, head_dim,
        windowed ? size({"sliding_window"}) : 0, keys_as_values, reuses,
        is_on({"enable_moe_block"}) ? "experts, own_norms: true, shared_ffn" : "mlp, ffn", ffn);
  }

  // transformers doubles the KV heads of windowed layers, which is what the checkpoint's own keys say.
  std::string mimo() {
    const Node* pattern =
        config_.value("layer_types") == nullptr ? config_.value("hybrid_layer_pattern") : nullptr;
    if (pattern != nullptr ? !entry(*pattern).as_bool()
                           : !is_windowed() || (index_ == 0 && config_.value("layer_types") == nullptr))
      return with_feed_forward("global", "attention");
    const int kv_heads = config_.value("swa_num_key_value_heads") != nullptr
                             ? size({"swa_num_key_value_heads"})
                             : 2 * size({"num_key_value_heads"});
    return with_feed_forward("windowed", fmt::format("attention, kv_heads: {}, window: {}, sinks: true",
                                                     kv_heads, size({"sliding_window"})));
  }

  [[nodiscard]] std::string with_feed_forward(std::string_view name, const std::string& mixer) const {
    const bool sparse = sparse_[static_cast<std::size_t>(index_)];
    return fmt::format("{{name: {} {}layer, mixer: {{kind: {}}}, feed_forward: {}}}", name,
                       sparse ? "MoE " : "", mixer, sparse ? "experts" : "mlp");
  }

  // This layer's entry in a list that has one for each.
  const Node& entry(const Node& list) {
    std::vector<Node>& entries = lists_[&list];
    if (entries.empty()) entries = entries_of(list);
    if (std::ssize(entries) < layers_)
      list.fail(fmt::format("has {} entries for {} layers", entries.size(), layers_));
    return entries[static_cast<std::size_t>(index_)];
  }

  [[nodiscard]] int size(std::initializer_list<std::string_view> synonyms, int least = 1) const {
    const Node* value = config_.value(synonyms);
    if (value == nullptr) config_.language_model().fail(fmt::format("'{}' has no value", *synonyms.begin()));
    return value->as_int(least, kMaxFfn);
  }
  [[nodiscard]] bool is_on(std::initializer_list<std::string_view> synonyms) const {
    return config_.value(synonyms) != nullptr && config_.value(synonyms)->as_bool();
  }
  [[nodiscard]] bool is_windowed() const { return windowed_[static_cast<std::size_t>(index_)]; }

  static constexpr std::array<std::string_view, 3> kCompressions{"", "compressed_sparse_attention",
                                                                 "heavily_compressed_attention"};

  const HfConfig& config_;
  const std::vector<bool>& windowed_;
  const std::vector<bool>& sparse_;
  int layers_;
  int index_ = 0;
  std::map<const Node*, std::vector<Node>> lists_;
};

}  // namespace

int listed_blocks(const HfConfig& config) {
  if (!config.reads("layers_block_type")) return 0;
  const Node* list = block_list(config);
  if (list == nullptr)
    config.language_model().fail("has neither layers_block_type nor hybrid_override_pattern");
  if (entries_of(*list).empty()) list->fail("names no layer");
  return static_cast<int>(entries_of(*list).size());
}

std::vector<Node> layer_kinds_of(const HfConfig& config, const std::vector<bool>& windowed,
                                 const std::vector<bool>& sparse) {
  LayerRules rules(config, windowed, sparse);
  std::vector<std::string> kinds;
  std::string text = "layer_kinds: {";
  const auto letter_of = [&](const std::string& kind) {
    const auto letter = static_cast<char>('A' + (std::ranges::find(kinds, kind) - kinds.begin()));
    if (letter > 'Z') config.language_model().fail("has too many kinds of layer");
    if (letter - 'A' == std::ssize(kinds)) text += fmt::format("{}: {}, ", letter, kinds.emplace_back(kind));
    return letter;
  };
  std::string rest = "}, layer_pattern: ";
  for (int layer = 0; layer < std::ssize(sparse); ++layer) rest += letter_of(rules.layer(layer));
  const Node* predicts = config.value({"num_nextn_predict_layers", "mtp_num_hidden_layers"});
  if (predicts != nullptr && predicts->text != "0" && !rules.prediction_layer().empty())
    rest += fmt::format(", mtp_kind: {}", letter_of(rules.prediction_layer()));
  return parse_yaml("{" + text + rest + "}", config.language_model().where.source).children;
}

}  // namespace meshplan
