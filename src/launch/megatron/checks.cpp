// What Megatron's own validation refuses in the flags themselves, which a Layout has no way to get wrong.
#include "megatron.hpp"
#include "meshplan/input/text.hpp"

namespace meshplan {
namespace {

// Only flags whose choices have stayed the same over the releases, or only grown to these.
std::optional<std::string> why_no_choice(Arguments& arguments) {
  for (const auto& [name, choices] :
       {std::pair{"recompute_granularity", "full, selective"},
        {"recompute_method", "uniform, block"},
        {"fp8_recipe", "delayed, tensorwise, blockwise, mxfp8, custom"},
        {"data_parallel_sharding_strategy", "no_shard, optim, optim_grads, optim_grads_params"}}) {
    const std::string value = arguments.text(name);
    if (value.empty() || fmt::format(", {},", choices).find(", " + value + ",") != std::string::npos)
      continue;
    return fmt::format("{} is {}, not one of {}", arguments.entries().at(name).spelling, in_quotes(value),
                       choices);
  }
  return std::nullopt;
}

}  // namespace

std::optional<std::string> why_megatron_refuses(Arguments arguments) {
  if (arguments.has("world_size")) return std::nullopt;  // it printed its dump, so it had accepted them
  const auto on = [&](const char* name) { return arguments.is_on(name); };
  const auto spelt = [&](const char* name, std::string_view start) {
    return arguments.has(name) && arguments.entries().at(name).spelling.starts_with(start);
  };
  const std::string granularity = arguments.text("recompute_granularity");
  const bool shards = on("use_distributed_optimizer") || on("use_megatron_fsdp") || on("use_torch_fsdp2");
  const int positions = arguments.integer("max_position_embeddings").value_or(0);
  const int seq_len = arguments.integer("seq_length").value_or(0);
  const int ways_to_interleave = static_cast<int>(on("num_layers_per_virtual_pipeline_stage")) +
                                 static_cast<int>(on("num_virtual_stages_per_pipeline_rank")) +
                                 static_cast<int>(on("pipeline_model_parallel_layout"));
  const bool learned = arguments.text("position_embedding_type", "learned_absolute") == "learned_absolute" &&
                       !on("use_rotary_position_embeddings");
  if (learned && positions > 0 && seq_len > positions) {
    return fmt::format("--seq-length {} is more than --max-position-embeddings {}", seq_len, positions);
  }
  if (auto why = why_no_choice(arguments)) return why;
  const auto degree = [&](const std::string& kind) {
    return arguments.integer(kind + "_model_parallel_size").value_or(1);
  };
  const std::pair<bool, const char*> rules[] = {
      {spelt("num_virtual_stages_per_pipeline_rank", "--virtual"),
       "--virtual-pipeline-model-parallel-size is no flag of Megatron's; it is "
       "--num-virtual-stages-per-pipeline-rank"},
      {ways_to_interleave > 1,
       "only one of the layout string and the two flags for virtual stages may be given"},
      {on("overlap_param_gather") && !on("overlap_grad_reduce"),
       "--overlap-param-gather needs --overlap-grad-reduce"},
      {on("overlap_param_gather") && !shards, "--overlap-param-gather needs --use-distributed-optimizer"},
      {on("fp8_param_gather") && !shards, "--fp8-param-gather needs --use-distributed-optimizer"},
      {granularity == "full" && (!on("recompute_method") || !arguments.has("recompute_num_layers")),
       "--recompute-granularity full needs --recompute-method and --recompute-num-layers"},
      {granularity == "selective" && (on("recompute_method") || on("recompute_num_layers")),
       "--recompute-granularity selective takes no --recompute-method or --recompute-num-layers"},
      {on("optimizer_cpu_offload") && !on("use_precision_aware_optimizer"),
       "--optimizer-cpu-offload needs --use-precision-aware-optimizer"},
      {on("use_precision_aware_optimizer") && !shards,
       "--use-precision-aware-optimizer needs --use-distributed-optimizer"},
      {spelt("use_megatron_fsdp", "--use-megatron") && arguments.text("ckpt_format") != "fsdp_dtensor",
       "--use-megatron-fsdp needs --ckpt-format fsdp_dtensor"},
      {on("use_torch_fsdp2") && (degree("pipeline") > 1 || degree("expert") > 1),
       "--use-torch-fsdp2 works without pipeline and expert parallelism only"},
      {on("use_torch_fsdp2") && (on("use_distributed_optimizer") || on("fp16")),
       "--use-torch-fsdp2 refuses --use-distributed-optimizer and --fp16"},
      {on("use_torch_fsdp2") &&
           !(on("untie_embeddings_and_output_weights") && on("no_gradient_accumulation_fusion")),
       "--use-torch-fsdp2 needs --untie-embeddings-and-output-weights and --no-gradient-accumulation-fusion"},
      {ways_to_interleave > 0 && !on("pipeline_model_parallel_layout") && degree("pipeline") == 2 &&
           on("no_overlap_p2p_communication"),
       "with --no-overlap-p2p-communication, virtual stages need pp above 2"},
      {on("distribute_saved_activations") && !on("checkpoint_activations") &&
           (granularity != "full" || degree("tensor") == 1 || on("sequence_parallel")),
       "--distribute-saved-activations needs full recompute, tp above 1 and no --sequence-parallel"},
      {on("optimizer_cpu_offload") && on("fp8_param_gather") &&
           arguments.text("fp8_recipe", "delayed") != "delayed",
       "--optimizer-cpu-offload with --fp8-param-gather needs --fp8-recipe delayed"},
      {on("multi_latent_attention") && on("group_query_attention"),
       "--multi-latent-attention refuses --group-query-attention"},
      {on("bf16") && on("fp16"), "--bf16 and --fp16 exclude each other"}};
  for (const auto& [broken, rule] : rules) {
    if (broken) return rule;
  }
  return std::nullopt;
}

void check_megatron_environment(const Variables& environment, std::string_view script, Arguments& arguments,
                                Launch& launch) {
  if (arguments.has("world_size")) return;  // it started
  const Job& job = launch.resolved.job;
  const Layout& layout = launch.layout;
  const auto value = [&](const char* name) { return environment.contains(name) ? environment.at(name) : ""; };
  // A variable that the script never names may come from outside, so only a wrong value is a refusal.
  const auto require = [&](const char* name, const char* wanted, const char* when) {
    if (script.find(name) == std::string_view::npos) {
      launch.remarks.traps.push_back(
          {Location{arguments.where("num_layers").source}, name,
           fmt::format("is not set here; with {}, Megatron stops unless the environment has it at {}", when,
                       wanted)});
    } else if (!launch.refusal && !value(name).empty() && !has_unknown(value(name)) &&
               value(name) != wanted) {
      launch.refusal = fmt::format("{} needs {}={}", when, name, wanted);
    }
  };
  if (needs_one_connection(job, layout)) require(kMaxConnections, "1", "TP or CP before Blackwell");
  if (!launch.refusal && uses_fsdp(layout) && value(kMaxConnections) == "1")
    launch.refusal = fmt::format("FSDP refuses {}=1", kMaxConnections);
  if (layout.tp_overlap && !has_multicast(job.cluster))
    require("UB_SKIPMC", "1", "TP overlap on GPUs that cannot multicast");
  if (arguments.text("cuda_graph_impl") == "transformer_engine" &&
      value("PYTORCH_CUDA_ALLOC_CONF").find("expandable_segments:True") != std::string::npos)
    require("NCCL_GRAPH_REGISTER", "0", "a graph over expandable segments");
}

}  // namespace meshplan
