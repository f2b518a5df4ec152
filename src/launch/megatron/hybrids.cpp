// Layers of several kinds as Megatron's flags: its hybrid model, which pretrain_hybrid.py builds from a
// pattern of Mamba, attention, MLP and expert layers, and the attention variants of its GPT model.
#include <map>

#include "launch/shell/expression.hpp"
#include "megatron.hpp"
#include "meshplan/input/limits.hpp"
#include "meshplan/input/text.hpp"

namespace meshplan {
namespace {

struct SizeFlag {
  std::string_view kind;
  const char* key;
  const char* name;
  int otherwise;  // Megatron's default
};

constexpr auto kSizeFlags = std::to_array<SizeFlag>({
    {"mamba2", "heads", "mamba_num_heads", 0},
    {"mamba2", "head_dim", "mamba_head_dim", 64},
    {"mamba2", "groups", "mamba_num_groups", 8},
    {"mamba2", "state", "mamba_state_dim", 128},
    {"gated_delta_net", "key_heads", "linear_num_key_heads", 16},
    {"gated_delta_net", "value_heads", "linear_num_value_heads", 32},
    {"gated_delta_net", "key_dim", "linear_key_head_dim", 128},
    {"gated_delta_net", "value_dim", "linear_value_head_dim", 128},
    {"gated_delta_net", "convolution", "linear_conv_kernel_dim", 4},
    {"sparse_attention", "index_heads", "dsa_indexer_n_heads", 0},
    {"sparse_attention", "index_head_dim", "dsa_indexer_head_dim", 0},
    {"sparse_attention", "index_top_k", "dsa_indexer_topk", 0},
    {"experts", "latent", "moe_latent_size", 0},
});

// Sizes without a flag, at the only value that Megatron builds.
bool is_megatrons_own(const Sublayer& part, std::string_view key, int size) {
  if (std::ranges::any_of(kSizeFlags,
                          [&](const SizeFlag& flag) { return flag.kind == part.kind && flag.key == key; }))
    return true;
  if (part.kind == "mamba2")
    return size == (key == "convolution" ? 4 : key == "chunk" ? 128 : key == "convolution_bias" ? 1 : 0);
  return key == "output_gate" || size == 0;
}

const LayerKind& layer_at(const Model& model, int layer) {
  return model.palette[static_cast<std::size_t>(
      model.layer_pattern[static_cast<std::size_t>(layer) % model.layer_pattern.size()])];
}

std::string symbols_of(const LayerKind& layer) {
  const std::string mixer = !layer.mixer.exists() ? "" : layer.mixer.kind == "mamba2" ? "M" : "*";
  return mixer + (!layer.feed_forward.exists() ? "" : layer.feed_forward.kind == "experts" ? "E" : "-");
}

// "kind: mamba2, heads: 64, ..."
std::string sublayer_text(Arguments& arguments, std::string_view kind, int usual_heads = 0) {
  std::string text = fmt::format("kind: {}", kind);
  for (const SizeFlag& flag : kSizeFlags) {
    if (flag.kind != kind) continue;
    const int size = arguments.integer(flag.name).value_or(flag.otherwise > 0 ? flag.otherwise : usual_heads);
    if (size > 0) text += fmt::format(", {}: {}", flag.key, size);
  }
  return text;
}

}  // namespace

std::optional<std::string> why_no_megatron_layers(const Model& model) {
  std::string lacks = fmt::format("its flags cannot build the layers of {}", model.name);
  if (model.residual_streams > 1 || model.per_layer_input > 0 || model.has_mixer("compressed_attention") ||
      (is_megatron_hybrid(model) && model.has_mixer("gated_delta_net")))
    return lacks;
  for (int layer = 0; !model.palette.empty() && layer < model.layers; ++layer) {
    const LayerKind& kind = layer_at(model, layer);
    if (symbols_of(kind).size() != (is_megatron_hybrid(model) ? 1U : 2U)) return lacks;
    for (const Sublayer* part : {&kind.mixer, &kind.feed_forward}) {
      for (const auto& [key, size] : part->sizes) {
        if (!is_megatrons_own(*part, key, size))
          return fmt::format("{}, which have a {} of their own", lacks, key);
      }
    }
  }
  return std::nullopt;
}

void add_layer_kind_flags(const Model& model, FlagGroup& flags) {
  std::map<std::string, int> sizes;
  bool gated = false;
  for (const LayerKind& layer : model.palette) {
    gated = gated || layer.mixer.size("output_gate", 0) != 0;
    for (const SizeFlag& flag : kSizeFlags) {
      const Sublayer& part = flag.kind == "experts" ? layer.feed_forward : layer.mixer;
      if (part.kind == flag.kind && part.size(flag.key, flag.otherwise) > 0)
        sizes[flag.name] = part.size(flag.key, flag.otherwise);
    }
  }
  for (const auto& [name, size] : sizes) {
    std::string flag = "--" + name;
    std::ranges::replace(flag, '_', '-');
    flags.add(flag, size);
  }
  if (gated) flags.add("--attention-output-gate");
  if (model.mtp_shares_layer && model.mtp_layers > 0) flags.add("--mtp-use-repeated-layer");
  if (model.has_mixer("sparse_attention")) flags.add("--experimental-attention-variant", "dsa");
  if (!model.has_mixer("gated_delta_net")) return;
  flags.add("--experimental-attention-variant", "gated_delta_net");
  std::vector<int> linear;
  linear.reserve(static_cast<std::size_t>(model.layers));
  for (int layer = 0; layer < model.layers; ++layer)
    linear.push_back(layer_at(model, layer).mixer.kind == "attention" ? 0 : 1);
  flags.add("--linear-attention-freq", fmt::format("[{}]", fmt::join(linear, ",")));
}

std::string hybrid_pattern(const Model& model, const std::vector<int>& split) {
  std::string pattern;
  int layer = 0;
  for (std::size_t chunk = 0; chunk < split.size(); ++chunk) {
    if (chunk > 0) pattern += '|';
    for (int i = 0; i < split[chunk]; ++i) pattern += symbols_of(layer_at(model, layer++));
  }
  const LayerKind& predicts = model.mtp_kind < 0 ? layer_at(model, model.layers - 1)
                                                 : model.palette[static_cast<std::size_t>(model.mtp_kind)];
  for (int depth = 0; depth < model.mtp_layers; ++depth) pattern += "/" + symbols_of(predicts);
  return pattern;
}

void read_layer_kind_flags(Arguments& arguments, const std::vector<bool>& sparse, Node& keys) {
  const std::string variant = arguments.text("experimental_attention_variant");
  const std::optional<Node> hybrid = arguments.value("hybrid_layer_pattern");
  const bool gated = arguments.is_on("attention_output_gate");
  const std::string experts = sublayer_text(arguments, "experts");
  if (!hybrid && variant.empty() && !gated && !arguments.has("moe_latent_size")) return;
  const int hidden = arguments.integer("hidden_size").value_or(0);
  const std::string attention = variant == "dsa" ? sublayer_text(arguments, "sparse_attention")
                                : arguments.is_on("multi_latent_attention")
                                    ? "kind: latent_attention"
                                    : fmt::format("kind: attention, output_gate: {}", gated);
  const std::map<char, std::string> parts{
      {'M',
       "mixer: {" +
           sublayer_text(arguments, "mamba2", hidden / arguments.integer("mamba_head_dim").value_or(64) * 2) +
           "}"},
      {'G', "mixer: {" + sublayer_text(arguments, "gated_delta_net") + "}"},
      {'*', "mixer: {" + attention + "}"},
      {'-', "feed_forward: mlp"},
      {'E', "feed_forward: {" + experts + "}"}};

  Words kinds;
  std::string text;
  const auto letter_of = [&](const std::string& symbols) {
    const auto letter = static_cast<char>('A' + (std::ranges::find(kinds, symbols) - kinds.begin()));
    if (letter - 'A' < std::ssize(kinds)) return letter;
    text += fmt::format("{}: {{name: \"{} layer\"", letter, kinds.emplace_back(symbols));
    for (const char symbol : symbols) {
      if (!parts.contains(symbol))
        hybrid->fail(in_quotes({&symbol, 1}) +
                     " is a kind of layer that meshplan does not read here; name the model with --model");
      text += ", " + parts.at(symbol);
    }
    text += "}, ";
    return letter;
  };
  std::string rest = "layer_pattern: ";
  if (hybrid) {
    const std::vector<std::string_view> depths = split(hybrid->text, '/');
    for (const char symbol : depths.front()) {
      if (symbol != '|') rest += letter_of({symbol});
    }
    if (depths.size() > 1)
      rest += fmt::format(", mtp_layers: {}, mtp_kind: {}", depths.size() - 1,
                          letter_of(std::string(depths[1].substr(0, 2))));
  } else {
    const bool linear = variant == "gdn" || variant == "gated_delta_net";
    if (!linear && !variant.empty() && variant != "dsa")
      arguments.value("experimental_attention_variant")
          ->fail("is a variant that meshplan does not read from flags; name the model with --model");
    const std::string frequency = linear ? arguments.text("linear_attention_freq", "1") : "1";
    const Integer period = parse_integer(frequency);
    const std::string marks = period ? "" : expand_repeats(frequency).value_or("");
    if (period ? *period < 1 : marks.size() != sparse.size())
      arguments.value("linear_attention_freq")->fail("must be a period, or a one or a zero for each layer");
    for (std::size_t layer = 0; layer < sparse.size(); ++layer) {
      const bool recurrent =
          period ? (layer + 1) % static_cast<std::size_t>(*period) != 0 : marks[layer] == '1';
      rest += letter_of({recurrent ? 'G' : '*', sparse[layer] ? 'E' : '-'});
    }
  }
  rest += fmt::format(", mtp_shares_layer: {}", arguments.is_on("mtp_use_repeated_layer"));
  std::erase_if(keys.children, [](const Node& key) { return key.key == "moe_layers"; });
  for (Node& key :
       parse_yaml(fmt::format("{{layer_kinds: {{{}}}, {}}}", text, rest), keys.where.source).children)
    put_node(keys, std::move(key));
}

}  // namespace meshplan
