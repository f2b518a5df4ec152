// Vision towers, as the classes of transformers build them. `other_parameters` counts their norms, biases and
// position tables.
#include <fmt/format.h>

#include <cmath>

#include "io/models/hf_layers.hpp"
#include "meshplan/input/embedded.hpp"
#include "meshplan/input/limits.hpp"

namespace meshplan {
namespace {

class TowerConfig {
 public:
  TowerConfig(const Node& given, const Node& family) : given_(given), defaults_(*family.find("reads")) {}

  // Kimi's checkpoints put `vt_` before the names that its class reads.
  [[nodiscard]] const Node& value(const std::string& key) const {
    for (const Node* value : {given_.find(key), given_.find("vt_" + key)}) {
      if (value != nullptr && value->kind != Node::Kind::kNull) return *value;
    }
    return *defaults_.find(key);
  }
  std::int64_t operator[](const std::string& key) const { return value(key).as_int(1, kMaxHidden); }

  [[nodiscard]] std::int64_t layers() const {
    return (*this)[defaults_.find("depth") != nullptr ? "depth" : "num_hidden_layers"];
  }
  [[nodiscard]] std::int64_t hidden() const { return (*this)["hidden_size"]; }

  // The first bias and, in each layer, two LayerNorms and the biases of attention and the MLP.
  [[nodiscard]] std::int64_t norms_and_biases() const {
    return hidden() + layers() * (9 * hidden() + (*this)["intermediate_size"]);
  }

 private:
  const Node& given_;
  const Node& defaults_;
};

// One more merger reads each of the layers in `deepstack_visual_indexes`, and normalises whole tokens.
std::string qwen_tower(const TowerConfig& c, bool deep) {
  const std::int64_t merge = c["spatial_merge_size"];
  const std::int64_t wide = c.hidden() * merge * merge;
  const std::int64_t out = c["out_hidden_size"];
  const auto more = deep ? std::ssize(c.value("deepstack_visual_indexes").children) : 0;
  return fmt::format(
      "merge: {}, image_size: 448, patch_inputs: {}, projector: [{}, {}, {}], projectors: {}, "
      "other_parameters: {}",
      merge, c["in_channels"] * c["temporal_patch_size"] * c["patch_size"] * c["patch_size"], wide, wide, out,
      1 + more,
      c.norms_and_biases() + (c["num_position_embeddings"] + 2) * c.hidden() + (1 + more) * (wide + out) +
          more * 2 * wide);
}

std::string kimi_tower(const TowerConfig& c, std::int64_t out) {
  const std::int64_t merge = c.value("merge_kernel_size").as_list().at(0).as_int(1, 16);
  const std::int64_t wide = c.hidden() * merge * merge;
  return fmt::format(
      "merge: {}, image_size: 448, projector: [{}, {}, {}], other_parameters: {}", merge, wide, wide, out,
      c.norms_and_biases() + (c["pos_emb_height"] * c["pos_emb_width"] + 4) * c.hidden() + wide + out);
}

// Patches are averaged into 256 tokens.
std::string gemma3_tower(const TowerConfig& c, std::int64_t out) {
  const std::int64_t side = c["image_size"] / c["patch_size"];
  return fmt::format("merge: {}, image_size: {}, tiles: true, projector: [{}, {}], other_parameters: {}",
                     std::max<std::int64_t>(1, side / 16), c["image_size"], c.hidden(), out,
                     c.norms_and_biases() + (side * side + 3) * c.hidden());
}

std::string gemma4_tower(const TowerConfig& c, std::int64_t out) {
  return fmt::format(
      "gated: true, merge: {}, image_size: 768, projector: [{}, {}], other_parameters: {}",
      c["pooling_kernel_size"], c.hidden(), out,
      2 * c["position_embedding_size"] * c.hidden() + c.layers() * (4 * c.hidden() + 2 * c["head_dim"]));
}

// It has a class token and two more LayerNorms, and its patch embedding has no bias.
std::string llama4_tower(const TowerConfig& c, std::int64_t out) {
  const std::int64_t side = c["image_size"] / c["patch_size"];
  return fmt::format(
      "merge: {}, image_size: {}, tiles: true, projector: [{}, {}, {}, {}], other_parameters: {}",
      std::lround(1 / c.value("pixel_shuffle_ratio").as_positive()), c["image_size"], c["intermediate_size"],
      c["projector_input_dim"], c["projector_output_dim"], out,
      c.norms_and_biases() + (side * side + 5) * c.hidden());
}

}  // namespace

Node vision_tower_of(const HfConfig& config, int model_hidden) {
  const Node* given = config.file().find("vision_config");
  const Node* type = config.file().find("model_type");
  if (given == nullptr || given->kind != Node::Kind::kMap || type == nullptr) return {};
  const Node families = embedded_file("models/families/vision.yaml");
  const Node* family = families.find(type->text);
  if (family == nullptr) return {};
  const TowerConfig tower(*given, *family);
  const std::string& rule = family->find("tower")->text;
  const std::string own = rule.starts_with("qwen") ? qwen_tower(tower, rule == "qwen_deepstack")
                          : rule == "kimi"         ? kimi_tower(tower, model_hidden)
                          : rule == "gemma3"       ? gemma3_tower(tower, model_hidden)
                          : rule == "gemma4"       ? gemma4_tower(tower, model_hidden)
                                                   : llama4_tower(tower, model_hidden);
  return parse_yaml(fmt::format("vision: {{layers: {}, hidden: {}, heads: {}, ffn: {}, patch: {}, {}}}",
                                tower.layers(), tower.hidden(),
                                tower[rule.starts_with("qwen") ? "num_heads" : "num_attention_heads"],
                                tower["intermediate_size"], tower["patch_size"], own),
                    given->where.source)
      .children.front();
}

}  // namespace meshplan
