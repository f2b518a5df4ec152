// A model's shape as Megatron's flags. Every default that would silently build another model is spelt out.
#include <cstdlib>

#include "launch/shell/expression.hpp"
#include "megatron.hpp"
#include "meshplan/core/format.hpp"
#include "meshplan/input/limits.hpp"
#include "meshplan/input/text.hpp"
#include "meshplan/model/model_file.hpp"

namespace meshplan {
namespace {

using LayerTest = bool (Model::*)(int) const;

// Runs of layers as Megatron spells them, "([0]*3+[1]*58)"; empty if the test holds for every layer.
std::string layer_pattern(const Model& model, LayerTest test) {
  Words runs;
  for (int start = 0, end = 0; start < model.layers; start = end) {
    while (end < model.layers && (model.*test)(end) == (model.*test)(start)) ++end;
    runs.push_back(fmt::format("[{:d}]*{}", (model.*test)(start), end - start));
  }
  if (runs.size() == 1 && (model.*test)(0)) return "";
  for (std::size_t period = 2; 2 * period <= runs.size(); period += 2) {
    if (runs.size() % period != 0 ||
        !std::equal(runs.begin() + static_cast<int>(period), runs.end(), runs.begin()))
      continue;
    return fmt::format("({})*{}", fmt::join(runs.begin(), runs.begin() + static_cast<int>(period), "+"),
                       runs.size() / period);
  }
  return fmt::format("({})", fmt::join(runs, "+"));
}

void add_attention_flags(const Model& model, FlagGroup& flags) {
  flags.add("--num-attention-heads", model.heads);
  if (model.has_mla()) {
    flags.add("--multi-latent-attention");
    if (model.q_lora_rank > 0) flags.add("--q-lora-rank", model.q_lora_rank);
    flags.add("--kv-lora-rank", model.kv_lora_rank);
    flags.add("--qk-head-dim", model.qk_nope_dim);
    flags.add("--qk-pos-emb-head-dim", model.qk_rope_dim);
    flags.add("--v-head-dim", model.v_head_dim);
  } else if (model.kv_heads != model.heads) {
    flags.add("--group-query-attention");
    flags.add("--num-query-groups", model.kv_heads);
  }
  flags.add("--kv-channels", model.v_head_dim);
  if (model.has_mla() || model.qk_norm != QkNorm::kNone) flags.add("--qk-layernorm");
  if (model.attention_sinks) flags.add("--softmax-type", "learnable");
  if (model.sliding_window == 0) return;
  flags.add("--window-size", fmt::format("{},0", model.sliding_window - 1));  // keys before the query's own
  const std::string pattern = layer_pattern(model, &Model::is_windowed_layer);
  if (!pattern.empty()) flags.add("--window-attn-skip-freq", pattern);
}

void add_expert_flags(const Model& model, FlagGroup& flags) {
  flags.add("--num-experts", model.experts);
  flags.add("--moe-router-topk", model.top_k);
  flags.add("--moe-ffn-hidden-size", model.expert_ffn);
  if (model.shared_expert_ffn > 0)
    flags.add("--moe-shared-expert-intermediate-size", model.shared_expert_ffn);
  if (model.shared_expert_gate) flags.add("--moe-shared-expert-gate");
  const std::string pattern = layer_pattern(model, &Model::is_moe_layer);
  if (!pattern.empty() && !is_megatron_hybrid(model)) flags.add("--moe-layer-freq", pattern);
}

// The keys of a model file, from the flags.
class ShapeReader {
 public:
  ShapeReader(Arguments& arguments, Remarks& remarks) : arguments_(arguments), remarks_(remarks) {
    keys_.where = {arguments.where("num_layers").source};
  }

  Node read() && {
    put("name", kScriptModelName);
    layers_ = copy("layers", "num_layers", 0);
    const int hidden = copy("hidden", "hidden_size", 0);
    const bool gated = arguments_.is_on("swiglu") || arguments_.is_on("quick_geglu");
    put("gated", gated);
    const auto plain_ffn = std::int64_t{4} * std::min(hidden, 1 << 20);
    ffn_ = copy("ffn", "ffn_hidden_size", static_cast<int>(gated ? plain_ffn * 2 / 3 / 64 * 64 : plain_ffn));
    put("tied_embeddings", !arguments_.is_on("untie_embeddings_and_output_weights"));
    put("norm", lower_case(arguments_.text("normalization")) == "rmsnorm" ? Norm::kRms : Norm::kLayer);
    const bool bias = arguments_.is_on("add_bias_linear", true);
    put("bias", bias);
    put("qkv_bias", arguments_.is_on("add_qkv_bias") || bias);
    put("mtp_layers", arguments_.integer("mtp_num_layers", 0).value_or(0));
    read_positions();
    read_attention();
    read_window();
    if (arguments_.integer("num_experts", 0).value_or(0) > 1) read_experts();
    std::vector<bool> sparse(static_cast<std::size_t>(std::min(layers_, kMaxLayers)),
                             keys_.find("experts") != nullptr && keys_.find("moe_layers") == nullptr);
    if (const Node* listed = keys_.find("moe_layers")) {
      for (const Node& layer : listed->as_list())
        sparse[static_cast<std::size_t>(layer.as_int(0, layers_ - 1))] = true;
    }
    read_layer_kind_flags(arguments_, sparse, keys_);
    return std::move(keys_);
  }

 private:
  template <class T>
  void put(const std::string& key, const T& value, const std::string& from = "") {
    put_node(keys_,
             Node::scalar(key, setting_text(value), from.empty() ? keys_.where : arguments_.where(from)));
  }

  // An `otherwise` of 0 leaves the key out.
  int copy(const std::string& key, const std::string& name, int otherwise) {
    const int value = arguments_.integer(name, 0).value_or(otherwise);
    if (value > 0) put(key, value, arguments_.has(name) ? name : "");
    return value;
  }

  void read_positions() {
    const std::string type = arguments_.text("position_embedding_type", "learned_absolute");
    const bool rotary =
        arguments_.is_on("use_rotary_position_embeddings") || type.ends_with("rope") || type == "yarn";
    put("position", rotary                       ? Position::kRope
                    : type == "learned_absolute" ? Position::kLearned
                                                 : Position::kNone);
    copy("max_positions", "max_position_embeddings", arguments_.integer("seq_length").value_or(0));
  }

  void read_attention() {
    const int heads = copy("heads", "num_attention_heads", 0);
    const bool qk_norm = arguments_.is_on("qk_layernorm");
    put("attention_sinks", arguments_.text("softmax_type") == "learnable");
    if (arguments_.is_on("multi_latent_attention")) {
      copy("q_lora_rank", "q_lora_rank", 0);
      copy("kv_lora_rank", "kv_lora_rank", 32);
      copy("qk_nope_dim", "qk_head_dim", 128);
      copy("qk_rope_dim", "qk_pos_emb_head_dim", 64);
      copy("v_head_dim", "v_head_dim", 128);
      arguments_.value("kv_channels");
      return;
    }
    put("qk_norm", qk_norm ? QkNorm::kPerHead : QkNorm::kNone);
    copy("head_dim", "kv_channels", 0);
    copy("kv_heads", "num_key_value_heads", 0);  // Megatron-DeepSpeed's flag
    if (arguments_.is_on("group_query_attention")) {
      copy("kv_heads", "num_query_groups", 1);
    } else if (const int groups = arguments_.integer("num_query_groups").value_or(1);
               groups > 1 && groups != heads) {
      remarks_.traps.push_back(arguments_.remark(
          "num_query_groups",
          fmt::format("is ignored without --group-query-attention: the model has {} KV heads, not {}", heads,
                      groups)));
    }
  }

  void read_window() {
    const Words window = arguments_.list("window_size");
    const Integer before = window.empty() ? std::nullopt : parse_integer(window.front());
    if (!before || *before < 0) return;
    put("sliding_window", std::min<std::int64_t>(*before, 1 << 29) + 1, "window_size");
    put_layers("windowed_layers", "window_attn_skip_freq",
               [](int layer, auto n) { return (layer + 1) % n != 0; });
  }

  void read_experts() {
    copy("experts", "num_experts", 0);
    copy("top_k", "moe_router_topk", 2);
    copy("expert_ffn", "moe_ffn_hidden_size", ffn_);
    if (copy("shared_expert_ffn", "moe_shared_expert_intermediate_size", 0) > 0) {
      put("shared_expert_gate", arguments_.is_on("moe_shared_expert_gate"));
    }
    put_layers("moe_layers", "moe_layer_freq", [](int layer, auto n) { return layer % n == 0; });
  }

  // The flag is a period, which `in_period` explains, or a list of ones and zeros.
  void put_layers(const std::string& key, const std::string& name, bool (*in_period)(int, std::int64_t)) {
    const std::optional<Node> flag = arguments_.value(name);
    if (!flag || layers_ > kMaxLayers) return;
    const Integer period = parse_integer(flag->text);
    const std::string marks = period ? "" : expand_repeats(flag->text).value_or("");
    if (period ? *period < 1
               : std::ssize(marks) != layers_ || marks.find_first_not_of("01") != std::string::npos) {
      flag->fail(fmt::format("must be a period, or a list of {} ones and zeros", layers_));
    }
    std::vector<int> listed;
    for (int layer = 0; layer < layers_; ++layer) {
      if (period ? in_period(layer, *period) : marks[layer] == '1') listed.push_back(layer);
    }
    if (listed.empty() && key == "windowed_layers") return put("sliding_window", 0);
    if (std::ssize(listed) < layers_) put(key, fmt::format("{}", fmt::join(listed, ",")), name);
  }

  Arguments& arguments_;
  Remarks& remarks_;
  Node keys_;
  int layers_ = 0;
  int ffn_ = 0;
};

// The flags of `model` that `other` lacks.
Words flags_apart(const Model& model, const Model& other) {
  const std::vector<Words> others = megatron_model_flags(other).flags;
  const bool has_dense_mlp = !model.has_experts() || !layer_pattern(model, &Model::is_moe_layer).empty();
  Words apart;
  for (const Words& flag : megatron_model_flags(model).flags) {
    if (flag[0] == "--ffn-hidden-size" && !has_dense_mlp) continue;
    if (std::ranges::find(others, flag) == others.end())
      apart.push_back(fmt::format("{}", fmt::join(flag, " ")));
  }
  return apart;
}

bool is_same_shape(const Model& model, Model built, bool vocab_known) {
  if (!vocab_known) built.vocab = model.vocab;
  return model.layers == built.layers && model.hidden == built.hidden && flags_apart(model, built).empty() &&
         flags_apart(built, model).empty();
}

int usual_vocab(const std::string& tokenizer) {
  if (tokenizer.starts_with("GPT2") || tokenizer.empty()) return 50257;
  if (tokenizer == "Llama2Tokenizer" || tokenizer.find("SentencePiece") != std::string::npos) return 32000;
  return tokenizer.starts_with("TikToken") ? 131072 : 128256;
}

// Of the built-in models of that shape, the one whose vocabulary is nearest.
std::optional<Model> built_in_like(const Model& built, bool vocab_known, const Catalog& catalog) {
  std::optional<Model> best;
  for (const std::string& name : catalog.names(DescriptorKind::kModel)) {
    Model model = load_model(catalog, Node::scalar("model", name, {}));
    if (model.layers != built.layers || why_no_megatron_layers(model) ||
        !is_same_shape(model, built, vocab_known) || !megatron_model_caveats(model).empty())
      continue;
    if (!best || std::abs(model.vocab - built.vocab) < std::abs(best->vocab - built.vocab))
      best = std::move(model);
  }
  return best;
}

bool spells_a_shape(Arguments& arguments, bool has_stand_in) {
  for (const char* name : {"num_layers", "hidden_size", "num_attention_heads"}) {
    if (arguments.integer(name)) continue;
    if (has_stand_in) return false;
    const Remark flag = arguments.remark(name, "");
    if (!arguments.has(name))
      throw InputError(fmt::format("the launch does not give {}; name the model with --model", name));
    throw InputError(
        flag.where,
        fmt::format("{} is {}, which the script does not set; give it with --set NAME=VALUE, or name "
                    "the model with --model",
                    flag.subject, in_quotes(spelled_out(arguments.entries().at(name).values.front()))));
  }
  return !has_stand_in ||
         std::ranges::none_of(Words{"ffn_hidden_size", "num_query_groups", "kv_channels", "num_experts"},
                              [&](const std::string& name) { return arguments.is_unresolved(name); });
}

Model read_shape(Arguments& arguments, const std::optional<Model>& named, const Catalog& catalog,
                 Remarks& remarks) {
  Node keys = ShapeReader(arguments, remarks).read();
  const std::string tokenizer = arguments.text("tokenizer_type");
  std::optional<int> vocab = arguments.integer("vocab_size");
  if (!vocab) vocab = arguments.integer("padded_vocab_size");
  put_node(keys,
           Node::scalar("vocab", setting_text(vocab.value_or(named ? named->vocab : usual_vocab(tokenizer))),
                        keys.where));
  Model built = read_model_keys(keys);
  built.reference = built.name;
  if (named && is_same_shape(*named, built, true)) return *named;
  if (named) {
    const auto listed = [](const Words& flags) {
      return flags.empty() ? "nothing more" : fmt::format("{}", fmt::join(flags, " "));
    };
    remarks.traps.push_back(
        {keys.where, "the model",
         fmt::format("is not {}, which needs {} where the flags come to {}; the flags are used", named->name,
                     listed(flags_apart(*named, built)), listed(flags_apart(built, *named)))});
    return built;
  }
  const bool vocab_known = vocab || tokenizer.starts_with("GPT2");
  Model model = built_in_like(built, vocab_known, catalog).value_or(built);
  if (!vocab) {
    remarks.unresolved.push_back(
        {arguments.has("tokenizer_type") ? arguments.where("tokenizer_type") : keys.where, "the vocabulary",
         fmt::format("is in the tokenizer's files; {} is assumed (--vocab sets it)",
                     format_integer(model.vocab))});
  }
  return model;
}

}  // namespace

FlagGroup megatron_model_flags(const Model& model) {
  FlagGroup flags{"MODEL_ARGS"};
  flags.add("--num-layers", model.layers);
  flags.add("--hidden-size", model.hidden);
  flags.add("--ffn-hidden-size", model.ffn);
  add_attention_flags(model, flags);
  if (model.has_experts()) add_expert_flags(model, flags);
  add_layer_kind_flags(model, flags);
  if (is_megatron_hybrid(model)) flags.add("--hybrid-layer-pattern", hybrid_pattern(model, {model.layers}));
  if (model.mtp_layers > 0) flags.add("--mtp-num-layers", model.mtp_layers);
  if (model.gated) flags.add("--swiglu");
  flags.add("--normalization", model.norm == Norm::kRms ? "RMSNorm" : "LayerNorm");
  const bool learned = model.position == Position::kLearned;
  flags.add("--position-embedding-type", learned ? "learned_absolute" : name_of(model.position));
  if (learned) flags.add("--max-position-embeddings", model.max_positions);
  if (!model.mlp_bias) flags.add("--disable-bias-linear");
  if (!model.mlp_bias && model.qkv_bias) flags.add("--add-qkv-bias");
  if (!model.tied_embeddings) flags.add("--untie-embeddings-and-output-weights");
  flags.add("--vocab-size", model.vocab);
  return flags;
}

Words megatron_model_caveats(const Model& model) {
  Words caveats;
  if (model.norms_per_layer != 2) {
    caveats.push_back(
        fmt::format("The model has {} norms a layer and Megatron's flags build 2: pass a layer --spec.",
                    model.norms_per_layer));
  }
  if (model.qk_norm == QkNorm::kFull) {
    caveats.emplace_back("The model norms queries and keys across heads; --qk-layernorm norms each head.");
  }
  if (model.output_bias != model.mlp_bias || (model.mlp_bias && !model.qkv_bias)) {
    caveats.emplace_back(
        "Megatron's flags give biases to every linear layer, to QKV alone or to none; the model differs.");
  }
  return caveats;
}

Model read_megatron_model(Arguments& arguments, const std::optional<Model>& named, const Catalog& catalog,
                          Remarks& remarks) {
  if (const std::string pattern = arguments.text("hybrid_layer_pattern"); !pattern.empty()) {
    const std::string_view layers = split(pattern, '/').front();
    arguments.add("num_layers", {"--hybrid-layer-pattern",
                                 {setting_text(std::ssize(layers) - std::ranges::count(layers, '|'))},
                                 arguments.where("hybrid_layer_pattern")});
  }
  if (!spells_a_shape(arguments, named.has_value())) return *named;
  Model model = read_shape(arguments, named, catalog, remarks);
  model.groups_per_token = std::min(model.experts, arguments.integer("moe_router_group_topk").value_or(0));
  model.expert_groups = model.groups_per_token == 0
                            ? 0
                            : std::clamp(arguments.integer("moe_router_num_groups").value_or(1),
                                         model.groups_per_token, model.experts);
  constexpr double kMegatronRopeBase = 10'000;
  const double base = named ? model.recipe.rope_base : 0;
  if (base > 0 && base != kMegatronRopeBase && !arguments.has("rotary_base")) {
    remarks.traps.push_back({Location{arguments.where("num_layers").source}, "--rotary-base",
                             fmt::format("is left out, so it is 10000; {} has {:.0f}", model.name, base)});
  }
  return model;
}

}  // namespace meshplan
