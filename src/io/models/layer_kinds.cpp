#include "io/models/layer_kinds.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "meshplan/input/limits.hpp"
#include "meshplan/input/text.hpp"
#include "ops/blocks.hpp"
#include "ops/sublayer.hpp"

namespace meshplan {
namespace {

// A kind's name alone, or a map of `kind` and its sizes.
Sublayer read_sublayer(const Node* given, std::span<const ops::SublayerKind* const> kinds) {
  if (given == nullptr) return {};
  Node map = *given;
  if (map.kind == Node::Kind::kScalar)
    map = {.kind = Node::Kind::kMap,
           .key = map.key,
           .children = {Node::scalar("kind", map.text, map.where)},
           .where = map.where};
  std::vector<std::string_view> names;
  for (const ops::SublayerKind* kind : kinds) names.push_back(kind->name);
  Fields fields(map);
  const ops::SublayerKind& kind = *kinds[fields.required("kind").as_one_of(names)];
  for (const ops::SizeKey& key : kind.keys) fields.optional(key.name);
  fields.finish();

  Sublayer sublayer{std::string(kind.name)};
  for (const ops::SizeKey& key : kind.keys) {
    if (const Node* size = key.required ? &fields.required(key.name) : map.find(key.name))
      sublayer.sizes[std::string(key.name)] =
          key.most == 1 ? static_cast<int>(size->as_bool()) : size->as_int(key.least, key.most);
  }
  return sublayer;
}

LayerKind read_layer_kind(const Node& entry) {
  if (entry.key.size() != 1)
    entry.fail("a kind of layer goes by one letter, with which layer_pattern is spelt");
  Fields fields(entry);
  LayerKind layer{.mixer = read_sublayer(fields.optional("mixer"), ops::mixer_kinds()),
                  .feed_forward = read_sublayer(fields.optional("feed_forward"), ops::feed_forward_kinds())};
  const Node* name = fields.optional("name");
  fields.finish();
  if (!layer.mixer.exists() && !layer.feed_forward.exists())
    entry.fail("needs a mixer, a feed_forward or both");
  layer.name = name != nullptr ? name->as_text() : "layer " + entry.key;
  return layer;
}

const LayerKind& kind_of_layer(const Model& model, std::size_t layer) {
  return model.palette[static_cast<std::size_t>(model.layer_pattern[layer % model.layer_pattern.size()])];
}

// A layer that reuses another's keys or selection takes them from the last one with the same window.
void note_reuse(const Node& pattern, Model& model) {
  std::map<std::pair<std::string, int>, std::size_t> last_own;
  for (std::size_t layer = 0; std::cmp_less(layer, model.layers); ++layer) {
    const Sublayer& mixer = kind_of_layer(model, layer).mixer;
    const std::pair like{mixer.kind, mixer.size("window", 0)};
    if (mixer.size(ops::kReusesKey, 0) == 0) {
      last_own[like] = layer;
      continue;
    }
    if (!last_own.contains(like))
      pattern.fail(fmt::format("layer {} reuses an earlier layer like it, and there is none", layer));
    model.reads_earlier.resize(layer + 1);
    for (std::size_t between = last_own[like] + 1; between <= layer; ++between)
      model.reads_earlier[between] = true;
  }
}

}  // namespace

void read_layer_kinds(const Node& document, Model& model) {
  const Node* kinds = document.find("layer_kinds");
  for (const char* key : {"layer_pattern", "mtp_kind"}) {
    if (kinds == nullptr && document.find(key) != nullptr)
      document.find(key)->fail("means nothing without layer_kinds");
  }
  if (kinds == nullptr) return;
  for (const char* key : {"sliding_window", "dense_layers", "moe_every", "moe_layers"}) {
    if (const Node* rule = document.find(key))
      rule->fail("cannot be combined with layer_kinds, which say what each layer is");
  }
  const Fields must_be_a_map(*kinds);
  if (kinds->children.size() > ops::kMostLayerKinds)
    kinds->fail(fmt::format("has more than the limit of {} kinds", ops::kMostLayerKinds));
  std::string letters;
  for (const Node& entry : kinds->children) {
    model.palette.push_back(read_layer_kind(entry));
    letters += entry.key;
  }
  const auto entry_of = [&](const Node& where, std::string_view letter) {
    if (letter.size() != 1 || letters.find(letter) == std::string::npos)
      where.fail(fmt::format("{} is none of the letters of layer_kinds, {}", in_quotes(letter), letters));
    return static_cast<int>(letters.find(letter));
  };
  Fields all(document);
  const Node& pattern = all.required("layer_pattern");
  for (const char& letter : pattern.as_text()) {
    if (letter != ' ' && std::ssize(model.layer_pattern) < model.layers)
      model.layer_pattern.push_back(entry_of(pattern, {&letter, 1}));
  }
  if (model.layer_pattern.empty()) pattern.fail("names no layer");
  if (const Node* letter = document.find("mtp_kind")) model.mtp_kind = entry_of(*letter, letter->as_text());
  for (std::size_t layer = 0; std::cmp_less(layer, model.layers); ++layer) {
    const LayerKind& kind = kind_of_layer(model, layer);
    model.moe_layers.push_back(kind.feed_forward.exists() && ops::kind_of(kind.feed_forward).has_experts);
    model.windowed_layers.push_back(kind.mixer.size("window", 0) > 0);
    model.sliding_window = std::max(model.sliding_window, kind.mixer.size("window", 0));
  }
  note_reuse(pattern, model);
}

void settle_layer_kinds(const Node& document, Model& model) {
  for (std::size_t entry = 0; entry < model.palette.size(); ++entry) {
    const LayerKind& layer = model.palette[entry];
    const Node& where = document.find("layer_kinds")->children[entry];
    for (const Sublayer* part : {&layer.mixer, &layer.feed_forward}) {
      if (!part->exists()) continue;
      if (ops::kind_of(*part).has_experts && !model.has_experts())
        where.fail("has experts, so the model needs the key 'experts'");
      if (part->kind == "mlp" && part->size("ffn", model.ffn) == 0)
        where.fail("has an MLP, so it or the model needs the key 'ffn'");
      if (std::string why; !ops::kind_of(*part).divides(model, *part, {.cp_comm = CpComm::kAllGather}, &why))
        where.fail(why);
    }
    if (layer.mixer.kind != "attention") continue;
    const int kv_heads = layer.mixer.size("kv_heads", model.kv_heads);
    if (layer.mixer.size("heads", model.heads) % kv_heads != 0)
      where.fail(fmt::format("{} KV heads do not divide its heads", kv_heads));
    if (model.fewest_kv_heads == 0 || kv_heads < model.fewest_kv_heads) model.fewest_kv_heads = kv_heads;
  }
}

VisionTower read_vision_tower(const Node& map, int model_hidden) {
  constexpr int kMostPixels = 8192;
  Fields fields(map);
  const auto size = [&](std::string_view key, int most) { return fields.required(key).as_int(1, most); };
  VisionTower tower{.layers = size("layers", kMaxLayers),
                    .hidden = size("hidden", kMaxHidden),
                    .heads = size("heads", kMaxHeads),
                    .ffn = size("ffn", kMaxFfn),
                    .patch = size("patch", 64),
                    .image_size = size("image_size", kMostPixels)};
  const auto size_or = [&](std::string_view key, int most, int otherwise) {
    return fields.optional(key) != nullptr ? size(key, most) : otherwise;
  };
  tower.patch_inputs = size_or("patch_inputs", kMaxHidden, 3 * tower.patch * tower.patch);
  tower.merge = size_or("merge", 16, 1);
  tower.projectors = size_or("projectors", kMaxLayers, 1);
  tower.other_parameters = size_or("other_parameters", 1 << 30, 0);
  if (const Node* gated = fields.optional("gated")) tower.gated = gated->as_bool();
  if (const Node* tiles = fields.optional("tiles")) tower.tiles = tiles->as_bool();
  tower.projector = {tower.hidden * tower.merge * tower.merge, model_hidden};
  if (const Node* widths = fields.optional("projector")) {
    tower.projector.clear();
    if (widths->as_list().size() < 2 || widths->as_list().size() > 8)
      widths->fail("needs 2 to 8 widths, from its input's to its output's");
    for (const Node& width : widths->as_list()) tower.projector.push_back(width.as_int(1, kMaxFfn));
  }
  fields.finish();
  if (tower.hidden % tower.heads != 0)
    map.find("heads")->fail(fmt::format("does not divide the hidden size {}", tower.hidden));
  return tower;
}

}  // namespace meshplan
