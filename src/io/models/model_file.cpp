#include "meshplan/model/model_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <initializer_list>
#include <utility>

#include "io/models/layer_kinds.hpp"
#include "io/models/recipe.hpp"
#include "meshplan/input/limits.hpp"

namespace meshplan {
namespace {

constexpr int kMaxNormsPerLayer = 8;
constexpr int kMaxResidualStreams = 16;
constexpr int kMaxPositions = 1 << 30;

constexpr std::array kModelKeys{"name",
                                "title",
                                "source",
                                "layers",
                                "hidden",
                                "heads",
                                "kv_heads",
                                "head_dim",
                                "v_head_dim",
                                "ffn",
                                "gated",
                                "vocab",
                                "tied_embeddings",
                                "norm",
                                "norms_per_layer",
                                "qk_norm",
                                "position",
                                "max_positions",
                                "bias",
                                "qkv_bias",
                                "output_bias",
                                "mlp_bias",
                                "attention_sinks",
                                "sliding_window",
                                "full_attention_every",
                                "windowed_layers",
                                "q_lora_rank",
                                "kv_lora_rank",
                                "qk_nope_dim",
                                "qk_rope_dim",
                                "experts",
                                "top_k",
                                "expert_groups",
                                "groups_per_token",
                                "expert_ffn",
                                "shared_expert_ffn",
                                "shared_expert_gate",
                                "dense_layers",
                                "moe_every",
                                "moe_layers",
                                "mtp_layers",
                                "recipe",
                                "seq_len",
                                "global_batch",
                                "layer_kinds",
                                "layer_pattern",
                                "mtp_kind",
                                "mtp_shares_layer",
                                "residual_streams",
                                "per_layer_input",
                                "per_layer_vocab",
                                "vision",
                                "caveat"};

class ModelReader {
 public:
  // Unknown keys come first: a misspelt one would otherwise show as a missing or inconsistent value.
  explicit ModelReader(const Node& document) : document_(document), fields_(document) {
    for (const char* key : kModelKeys) fields_.optional(key);
    fields_.finish();
  }

  Model read() && {
    read_outline();
    read_attention();
    read_window();
    read_layer_kinds(document_, model_);
    read_experts();
    settle_layer_kinds(document_, model_);
    if (has("vision")) model_.vision = read_vision_tower(*document_.find("vision"), model_.hidden);
    model_.recipe = read_model_recipe(document_.find("recipe"), model_.gated);
    return std::move(model_);
  }

 private:
  void read_outline() {
    model_.name = fields_.required("name").as_text();
    model_.title = text("title", model_.name);
    model_.source = text("source", "");
    model_.layers = size("layers", kMaxLayers);
    model_.hidden = size("hidden", kMaxHidden);
    model_.vocab = size("vocab", kMaxVocab);
    model_.gated = flag("gated", true);
    model_.tied_embeddings = flag("tied_embeddings", false);
    model_.norm = choice("norm", Norm::kRms);
    model_.norms_per_layer = size_or("norms_per_layer", kMaxNormsPerLayer, 2);
    model_.position = choice("position", Position::kRope);
    model_.max_positions = model_.position == Position::kLearned ? size("max_positions", kMaxSeqLen)
                                                                 : amount("max_positions", kMaxPositions);
    const bool bias = flag("bias", false);
    model_.qkv_bias = flag("qkv_bias", bias);
    model_.output_bias = flag("output_bias", bias);
    model_.mlp_bias = flag("mlp_bias", bias);
    model_.mtp_layers = amount("mtp_layers", kMaxMtpLayers);
    model_.mtp_shares_layer = flag("mtp_shares_layer", false);
    model_.residual_streams = size_or("residual_streams", kMaxResidualStreams, 1);
    model_.per_layer_input = amount("per_layer_input", kMaxHeadDim);
    model_.per_layer_vocab = size_or("per_layer_vocab", kMaxVocab, model_.vocab);
    model_.caveat = text("caveat", "");
    model_.seq_len = size_or("seq_len", kMaxSeqLen, 0);
    model_.global_batch = size_or("global_batch", kMaxGlobalBatch, 0);
  }

  void read_attention() {
    model_.heads = size("heads", kMaxHeads);
    model_.kv_heads = size_or("kv_heads", kMaxHeads, model_.heads);
    if (model_.heads % model_.kv_heads != 0) {
      fail_at("kv_heads",
              fmt::format("{} does not divide the {} attention heads", model_.kv_heads, model_.heads));
    }
    model_.qk_norm = choice("qk_norm", QkNorm::kNone);
    model_.attention_sinks = flag("attention_sinks", false);
    model_.kv_lora_rank = amount("kv_lora_rank", kMaxHidden);
    if (model_.has_mla()) return read_latent_attention();

    refuse_without("kv_lora_rank", {"q_lora_rank", "qk_nope_dim", "qk_rope_dim"});
    if (!has("head_dim") &&
        (model_.hidden % model_.heads != 0 || model_.hidden / model_.heads > kMaxHeadDim)) {
      fail_at("heads",
              fmt::format("{} heads do not divide the hidden size {} into parts of at most {}; set head_dim",
                          model_.heads, model_.hidden, kMaxHeadDim));
    }
    model_.head_dim = size_or("head_dim", kMaxHeadDim, model_.hidden / model_.heads);
    model_.v_head_dim = size_or("v_head_dim", kMaxHeadDim, model_.head_dim);
  }

  void read_latent_attention() {
    model_.q_lora_rank = amount("q_lora_rank", kMaxHidden);
    model_.qk_nope_dim = size("qk_nope_dim", kMaxHeadDim);
    model_.qk_rope_dim = fields_.required("qk_rope_dim").as_int(0, kMaxHeadDim);
    model_.v_head_dim = size_or("v_head_dim", kMaxHeadDim, model_.qk_nope_dim);
    model_.head_dim = model_.qk_nope_dim + model_.qk_rope_dim;
    if (size_or("head_dim", 2 * kMaxHeadDim, model_.head_dim) != model_.head_dim) {
      fail_at("head_dim",
              fmt::format("with latent attention it is qk_nope_dim + qk_rope_dim = {}", model_.head_dim));
    }
    if (model_.kv_heads != model_.heads) {
      fail_at("kv_heads",
              fmt::format("with latent attention each of the {} heads has its own keys", model_.heads));
    }
    if (model_.qk_norm != QkNorm::kNone) fail_at("qk_norm", "latent attention has norms of its own");
  }

  void read_window() {
    model_.sliding_window = amount("sliding_window", kMaxPositions);
    if (model_.sliding_window == 0)
      return refuse_without("sliding_window", {"full_attention_every", "windowed_layers"});
    model_.full_attention_every = amount("full_attention_every", kMaxLayers);
    model_.windowed_layers = listed_layers("windowed_layers", {"full_attention_every"});
  }

  void read_experts() {
    model_.experts = amount("experts", kMaxExperts);
    if (!model_.has_experts()) {
      refuse_without("experts",
                     {"top_k", "expert_ffn", "shared_expert_ffn", "shared_expert_gate", "dense_layers",
                      "moe_every", "moe_layers", "expert_groups", "groups_per_token"});
      model_.ffn = has("layer_kinds") ? amount("ffn", kMaxFfn) : size("ffn", kMaxFfn);
      return;
    }
    model_.top_k = size("top_k", kMaxExperts);
    if (model_.top_k > model_.experts) {
      fail_at("top_k", fmt::format("{} is more than the {} experts", model_.top_k, model_.experts));
    }
    model_.expert_groups = amount("expert_groups", model_.experts);
    if (model_.expert_groups == 0) refuse_without("expert_groups", {"groups_per_token"});
    if (model_.expert_groups > 0) model_.groups_per_token = size("groups_per_token", model_.expert_groups);
    model_.expert_ffn = has("ffn") && !has("expert_ffn") ? size("ffn", kMaxFfn) : size("expert_ffn", kMaxFfn);
    model_.shared_expert_ffn = amount("shared_expert_ffn", kMaxFfn);
    if (model_.shared_expert_ffn == 0) refuse_without("shared_expert_ffn", {"shared_expert_gate"});
    model_.shared_expert_gate = flag("shared_expert_gate", false);
    if (has("layer_kinds")) {
      if (std::ranges::count(model_.moe_layers, true) == 0)
        fail_at("experts", "no layer in layer_pattern has experts");
      model_.ffn = size_or("ffn", kMaxFfn, model_.expert_ffn);
      return;
    }
    model_.dense_layers = amount("dense_layers", kMaxLayers);
    model_.moe_every = size_or("moe_every", kMaxLayers, 1);
    model_.moe_layers = listed_layers("moe_layers", {"dense_layers", "moe_every"});

    int with_experts = 0;
    for (int layer = 0; layer < model_.layers; ++layer) with_experts += model_.is_moe_layer(layer) ? 1 : 0;
    if (with_experts == 0) {
      fail_at(model_.dense_layers > 0 ? "dense_layers" : "moe_every",
              fmt::format("leaves none of the {} layers with experts", model_.layers));
    }
    model_.ffn =
        with_experts < model_.layers ? size("ffn", kMaxFfn) : size_or("ffn", kMaxFfn, model_.expert_ffn);
  }

  // Layer numbers, from 0, for a pattern that the keys in `rules` cannot express.
  std::vector<bool> listed_layers(std::string_view key, std::initializer_list<std::string_view> rules) const {
    const Node* list = document_.find(key);
    if (list == nullptr) return {};
    for (const std::string_view rule : rules) {
      if (has(rule)) list->fail(fmt::format("cannot be combined with {}", rule));
    }
    const std::vector<Node> items = list->as_list();
    if (items.empty()) list->fail("lists no layer");
    std::vector<bool> listed(static_cast<std::size_t>(model_.layers));
    for (const Node& item : items) listed[static_cast<std::size_t>(item.as_int(0, model_.layers - 1))] = true;
    return listed;
  }

  // A zero or false beside a feature that is off says nothing wrong.
  void refuse_without(std::string_view needed, std::initializer_list<std::string_view> keys) const {
    for (const std::string_view key : keys) {
      const Node* value = document_.find(key);
      if (value == nullptr || value->text == "0" || value->text == "false") continue;
      value->fail(fmt::format("means nothing without {}", needed));
    }
  }

  [[noreturn]] void fail_at(std::string_view key, const std::string& cause) const {
    (has(key) ? *document_.find(key) : document_).fail(cause);
  }

  [[nodiscard]] bool has(std::string_view key) const { return document_.find(key) != nullptr; }

  int size(std::string_view key, int max) {
    if (!has(key)) document_.fail(fmt::format("the key '{}' is missing", key));
    return size_or(key, max, 0);
  }

  [[nodiscard]] int size_or(std::string_view key, int max, int otherwise) const {
    return has(key) ? document_.find(key)->as_int(1, max) : otherwise;
  }

  [[nodiscard]] int amount(std::string_view key, int max) const {
    return has(key) ? document_.find(key)->as_int(0, max) : 0;
  }

  [[nodiscard]] bool flag(std::string_view key, bool otherwise) const {
    return has(key) ? document_.find(key)->as_bool() : otherwise;
  }

  [[nodiscard]] std::string text(std::string_view key, const std::string& otherwise) const {
    return has(key) ? document_.find(key)->as_text() : otherwise;
  }

  template <class Enum>
  [[nodiscard]] Enum choice(std::string_view key, Enum otherwise) const {
    return has(key) ? document_.find(key)->as<Enum>() : otherwise;
  }

  const Node& document_;
  Fields fields_;
  Model model_;
};

}  // namespace

Model read_model_keys(const Node& document) { return ModelReader(document).read(); }

}  // namespace meshplan
