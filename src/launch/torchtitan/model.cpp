// torchtitan has no flags for a model's shape: it has families in Python, each with named flavours. A
// built-in model that is such a flavour goes by its name; any other shape of a family is built with its layer
// builder.
#include <array>

#include "meshplan/input/text.hpp"
#include "meshplan/launch/export.hpp"
#include "torchtitan.hpp"

namespace meshplan {
namespace {

struct Flavour {
  std::string_view model;
  std::string_view family;
  std::string_view name;
  std::string_view
      recipe;  // what its config function sets, where that matters and is not torchtitan's default
};

constexpr auto kFlavours = std::to_array<Flavour>({
    {"llama3.2-1b", "llama3", "1B"},
    {"llama3.2-3b", "llama3", "3B"},
    {"llama3.1-8b", "llama3", "8B", "training.local_batch_size=1 training.seq_len=8192"},
    {"llama3.1-70b", "llama3", "70B",
     "training.seq_len=8192 parallelism.tensor_parallel_degree=8 activation_checkpoint.mode=full"},
    {"llama3.1-405b", "llama3", "405B",
     "training.local_batch_size=2 training.seq_len=8192 parallelism.tensor_parallel_degree=8 "
     "activation_checkpoint.mode=full compile.enable=true compile.enable_async_tensor_parallel=true "
     "model.converters=float8"},
    {"qwen3-0.6b", "qwen3", "0.6B", "training.local_batch_size=4 training.seq_len=4096"},
    {"qwen3-1.7b", "qwen3", "1.7B", "training.local_batch_size=4 training.seq_len=4096"},
    {"qwen3-4b", "qwen3", "4B"},
    {"qwen3-8b", "qwen3", "8B"},
    {"qwen3-14b", "qwen3", "14B",
     "training.local_batch_size=4 training.seq_len=4096 activation_checkpoint.mode=full"},
    {"qwen3-32b", "qwen3", "32B",
     "training.local_batch_size=2 training.seq_len=4096 activation_checkpoint.mode=full"},
    {"qwen3-30b-a3b", "qwen3", "30B-A3B",
     "training.local_batch_size=2 training.seq_len=4096 activation_checkpoint.mode=full"},
    {"qwen3-235b-a22b", "qwen3", "235B-A22B"},
    {"deepseek-v2-lite", "deepseek_v3", "16B",
     "training.local_batch_size=4 training.seq_len=4096 training.disable_cuda_graphs=true "
     "compile.enable=true "
     "compile.components=loss parallelism.expert_parallel_degree=8 "
     "parallelism.pipeline_parallel_schedule=Interleaved1F1B"},
    {"deepseek-v2", "deepseek_v3", "236B"},
    {"deepseek-v3", "deepseek_v3", "671B",
     "training.local_batch_size=4 training.seq_len=4096 training.disable_cuda_graphs=true "
     "compile.enable=true "
     "compile.components=loss parallelism.expert_parallel_degree=2 "
     "parallelism.pipeline_parallel_schedule=Interleaved1F1B"},
    {"gpt-oss-20b", "gpt_oss", "20b",
     "training.local_batch_size=1 training.seq_len=8192 activation_checkpoint.mode=full"},
    {"gpt-oss-120b", "gpt_oss", "120b",
     "training.local_batch_size=1 training.seq_len=8192 activation_checkpoint.mode=full"},
});

// "qwen3_30b_a3b"
std::string recipe_name(std::string_view family, std::string_view flavour) {
  std::string name = argument_name(fmt::format("{}_{}", family, flavour));
  std::ranges::replace(name, '.', '_');
  return name;
}

// Release 0.4 trains a flavour on the longest sequence that it has, unless told otherwise.
Arguments::Entry longest_sequence(const Flavour& flavour, const Location& where) {
  const char* length = flavour.family == "deepseek_v3" ? "16384" : "131072";
  return {"--config", {flavour.family == "qwen3" ? "40960" : length}, where};
}

const Flavour* flavour_of(const Model& model) {
  const auto found = std::ranges::find(kFlavours, model.reference, &Flavour::model);
  return found == kFlavours.end() ? nullptr : &*found;
}

int count_layers(const Model& model, bool (Model::*test)(int) const) {
  int count = 0;
  for (int layer = 0; layer < model.layers; ++layer) count += (model.*test)(layer) ? 1 : 0;
  return count;
}

bool is_gpt_oss_shape(const Model& model) {
  return model.attention_sinks && model.heads == 64 && model.kv_heads == 8 && model.head_dim == 64 &&
         model.sliding_window == 128 && model.mlp_bias &&
         count_layers(model, &Model::is_moe_layer) == model.layers;
}

// A flavour of the model's family to start from, the name of the family's layer builder and its arguments.
struct Builder {
  std::string family;
  std::string base;
  std::string function;
  Words arguments;

  template <class T>
  void pass(std::string_view name, const T& value) {
    arguments.push_back(fmt::format("{}={}", name, value));
  }
};

Builder deepseek_builder(const Model& model) {
  Builder builder{"deepseek_v3", "671B", "_build_dsv3_layers"};
  for (const auto& [name, value] :
       {std::pair{"n_dense_layers", model.layers - count_layers(model, &Model::is_moe_layer)},
        {"n_heads", model.heads},
        {"q_lora_rank", model.q_lora_rank},
        {"kv_lora_rank", model.kv_lora_rank},
        {"qk_nope_head_dim", model.qk_nope_dim},
        {"qk_rope_head_dim", model.qk_rope_dim},
        {"v_head_dim", model.v_head_dim},
        {"dense_hidden_dim", model.ffn},
        {"moe_hidden_dim", model.expert_ffn},
        {"num_experts", model.experts},
        {"num_shared_experts", model.shared_expert_ffn / model.expert_ffn},
        {"router_top_k", model.top_k}}) {
    builder.pass(name, value);
  }
  builder.pass("mscale", "1.0");
  return builder;
}

Builder builder_for(const Model& model) {
  if (model.has_mla()) return deepseek_builder(model);
  Builder builder{"llama3", model.tied_embeddings ? "1B" : "8B", "_build_llama3_layers"};
  if (model.attention_sinks) {
    builder = {"gpt_oss", "20b", "_build_gptoss_layers", {"load_balance_coeff=1e-3"}};
  } else {
    if (model.qk_norm == QkNorm::kPerHead) {
      builder = {"qwen3", model.tied_embeddings ? "0.6B" : "8B",
                 model.has_experts() ? "_build_qwen3_moe_layers" : "_build_qwen3_layers"};
      builder.pass("head_dim", model.head_dim);
    }
    builder.pass("n_heads", model.heads);
    builder.pass("n_kv_heads", model.kv_heads);
  }
  builder.pass(model.has_experts() && !model.attention_sinks ? "moe_hidden_dim" : "hidden_dim",
               model.has_experts() ? model.expert_ffn : model.ffn);
  if (model.has_experts()) {
    builder.pass("num_experts", model.experts);
    builder.pass("top_k", model.top_k);
  }
  return builder;
}

constexpr std::string_view kReshapedModel =
    R"(    # The initialisation is that of the {base} flavour; the shape is the plan's.
{start}    layers = {module}.{function}(
        n_layers={layers},
        dim={hidden},
        {arguments},
        rope=replace(base.layers[0].attention.rope, dim={rope_dim}),
    )
    {result} = replace(
        base,
        dim={hidden},
        vocab_size={vocab},
        tok_embeddings=replace(base.tok_embeddings, num_embeddings={vocab}, embedding_dim={hidden}),
        norm=replace(base.norm, normalized_shape={hidden}),
        lm_head=replace(base.lm_head, in_features={hidden}, out_features={vocab}),
        layers=layers,
    )
)";

// How a release's Python names the same things.
struct Dialect {
  bool flags = false;  // release 0.3
  std::string_view module;
  std::string_view result;
};

// Release 0.4's build_model_config refuses a sequence longer than the flavour was published for.
std::string flavour_code(const Job& job, const Dialect& dialect, std::string_view name,
                         const Words& arguments) {
  if (dialect.flags)
    return fmt::format("    spec = family.model_registry(\"{}\", {})\n", name, fmt::join(arguments, ", "));
  return fmt::format(
      "    model = flavors.MODEL_FLAVORS[\"{}\"][0]({}, seq_len={}, parallelism=parallelism)\n", name,
      fmt::join(arguments, ", "), job.seq_len);
}

std::string reshaped_code(const Job& job, const Dialect& dialect, Builder builder, const Words& backends) {
  const Model& model = job.model;
  builder.arguments.insert(builder.arguments.end(), backends.begin(), backends.end());
  const std::string sp = dialect.flags ? "" : "enable_sp=parallelism.enable_sequence_parallel";
  if (!dialect.flags) builder.arguments.push_back(sp);
  if (!dialect.flags && model.has_experts())
    builder.pass("enable_ep", "parallelism.expert_parallel_degree > 1");
  if (model.has_mla() && model.expert_groups > 0) {
    builder.pass("router_num_expert_groups", model.expert_groups);
    builder.pass("router_num_limited_groups", model.groups_per_token);
  }
  if (model.has_mla()) {
    builder.pass("router_score_func", dialect.flags ? R"("sigmoid")" : "flavors.Sigmoid.Config()");
    if (dialect.flags) builder.pass("non_blocking_capacity_factor", "None");
  }
  std::string code =
      fmt::format(kReshapedModel, fmt::arg("base", builder.base),
                  fmt::arg("start", flavour_code(job, dialect, builder.base, {backends.front()}) +
                                        fmt::format("    base = {}\n", dialect.result)),
                  fmt::arg("module", dialect.module), fmt::arg("result", dialect.result),
                  fmt::arg("function", builder.function), fmt::arg("layers", model.layers),
                  fmt::arg("hidden", model.hidden), fmt::arg("vocab", model.vocab),
                  fmt::arg("rope_dim", model.has_mla() ? model.qk_rope_dim : model.head_dim),
                  fmt::arg("arguments", fmt::format("{}", fmt::join(builder.arguments, ",\n        "))));
  if (model.mtp_layers > 0) {
    code += fmt::format("    {}.mtp_layers = {}._build_mtp_layers(layers[-1], dim={}, num_mtp_layers={}{})\n",
                        dialect.result, dialect.module, model.hidden, model.mtp_layers,
                        sp.empty() ? "" : ", " + sp);
  }
  return code;
}

}  // namespace

std::optional<std::string> why_no_torchtitan_model(const Model& model) {
  if (flavour_of(model) != nullptr || is_gpt_oss_shape(model)) return std::nullopt;
  const int moe_layers = count_layers(model, &Model::is_moe_layer);
  const bool deepseek = model.has_mla() && model.has_experts() &&
                        model.is_moe_layer(model.layers - moe_layers) && model.moe_every == 1 &&
                        model.moe_layers.empty() && model.shared_expert_ffn % model.expert_ffn == 0 &&
                        !model.tied_embeddings;
  const bool qwen = model.qk_norm == QkNorm::kPerHead;
  const std::pair<bool, const char*> lacks[] = {
      {!model.gated, "a plain MLP"},
      {model.norm != Norm::kRms, "LayerNorm"},
      {model.position != Position::kRope, "positions other than RoPE"},
      {model.qkv_bias || model.output_bias || model.mlp_bias, "biases"},
      {model.sliding_window > 0, "a sliding window"},
      {model.attention_sinks, "attention sinks"},
      {model.norms_per_layer != 2 || model.qk_norm == QkNorm::kFull, "these norms"},
      {model.has_mla() && !deepseek, "latent attention with these MLPs"},
      {model.has_experts() && !deepseek &&
           (!qwen || moe_layers < model.layers || model.shared_expert_ffn > 0),
       "experts with this attention"},
      {model.mtp_layers > 0 && !deepseek, "multi-token prediction without latent attention"},
      {!deepseek &&
           (model.v_head_dim != model.head_dim || (!qwen && model.head_dim * model.heads != model.hidden)),
       "this head size"}};
  for (const auto& [lacked, what] : lacks) {
    if (lacked)
      return fmt::format(
          "none of its families (Llama 3, Qwen 3, DeepSeek V3, gpt-oss) builds {}, which has {}", model.name,
          what);
  }
  return std::nullopt;
}

// "varlen" is FlashAttention. "flex" is PyTorch's Triton kernel, which is taken to be as fast as
// FlashAttention 2.
std::string_view torchtitan_attention(const Job& job, const Layout& layout) {
  const bool newer = has_newer_flash(job);
  if (unquantised(job.precision) != Precision::kBf16) return "flex";
  if (job.options.attention == AttentionKernel::kFlash2 && newer) return "flex";
  if (layout.cp > 1 && layout.cp_comm == CpComm::kAllGather) return newer ? "flex_flash" : "flex";
  // Release 0.3 cannot capture "varlen" in a graph, and FlashAttention 2 takes no values narrower than the
  // keys.
  if (layout.cuda_graphs && is_release(job.stack, "0.3")) return newer ? "flex_flash" : "flex";
  return job.model.has_mla() && !newer ? "flex" : "varlen";
}

TorchtitanModel torchtitan_model(const Job& job, const Layout& layout) {
  const Model& model = job.model;
  const Dialect dialect = is_release(job.stack, "0.3") ? Dialect{true, "family", "spec.model"}
                                                       : Dialect{false, "flavors", "model"};
  Words backends{fmt::format(R"(attn_backend="{}")", torchtitan_attention(job, layout))};
  if (model.has_experts() && dialect.flags) {
    backends.push_back(fmt::format(R"(moe_comm_backend="{}")",
                                   layout.dispatcher == Dispatcher::kDeepEp ? "deepep" : "standard"));
  }
  if (const Flavour* flavour = flavour_of(model)) {
    if (model.mtp_layers > 0) backends.push_back(fmt::format("num_mtp_layers={}", model.mtp_layers));
    return {std::string(flavour->family), flavour_code(job, dialect, flavour->name, backends)};
  }
  const Builder builder = builder_for(model);
  return {builder.family, reshaped_code(job, dialect, builder, backends)};
}

std::optional<std::string> read_torchtitan_model(Arguments& arguments, Remarks& remarks) {
  const std::string config = arguments.text("config");
  const std::string wanted =
      recipe_name(arguments.text("model.name", "llama3"), arguments.text("model.flavor"));
  for (const Flavour& flavour : kFlavours) {
    const std::string name = recipe_name(flavour.family, flavour.name);
    if (name == wanted && !config.starts_with(name)) {
      if (is_function_release(arguments) && !arguments.has("training.seq_len"))
        arguments.add("training.seq_len", longest_sequence(flavour, arguments.where("model.flavor")));
      return std::string(flavour.model);
    }
    if (!config.starts_with(name) || flavour.recipe.empty()) continue;
    Arguments recipe;
    const Location where = arguments.where("config");
    recipe.add("loss", {"--config", {"chunked"}, where});
    for (const std::string_view setting : split(flavour.recipe, ' ')) {
      const std::vector<std::string_view> parts = split(setting, '=');
      if (is_function_release(arguments) && parts[0].starts_with("compile.")) continue;
      recipe.add(std::string(parts[0]), {"--config", {std::string(parts[1])}, where});
    }
    if (is_function_release(arguments)) recipe.add("training.seq_len", longest_sequence(flavour, where));
    const std::string variant = config.substr(name.size());
    if (variant == "_float8" || variant == "_mxfp8") {
      recipe.add("model.converters", {"--config", {variant.substr(1)}, where});
    } else if (!variant.empty()) {
      remarks.unresolved.push_back(
          arguments.remark("config", fmt::format("is a recipe that is not known here; {} is assumed", name)));
    }
    arguments.fill_from(recipe);
    for (const auto& [key, entry] : recipe.entries())
      arguments.is_on(key);  // whether or not a flag overrides it
    return std::string(flavour.model);
  }
  if (!config.empty() && arguments.text("module") != "meshplan_job") {
    remarks.unresolved.push_back(arguments.remark(
        "config", "is in a module that is not here; what is left out takes torchtitan's defaults"));
  }
  return std::nullopt;
}

}  // namespace meshplan
