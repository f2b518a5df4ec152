// torchtitan's options as settings, with torchtitan's own defaults.
#include <array>
#include <utility>

#include "meshplan/core/arithmetic.hpp"
#include "meshplan/input/limits.hpp"
#include "meshplan/input/text.hpp"
#include "torchtitan.hpp"

namespace meshplan {
namespace {

constexpr auto kTorchtitanUnmodelled = std::to_array<Unmodelled>({
    {"lora", "only adapters are trained, which needs far less memory and time than is estimated", true},
    {"parallelism.disable_loss_parallel", "every TP rank holds all the logits, so expect more memory"},
    {"parallelism.pipeline_parallel_schedule_csv", "the schedule in that file is not read"},
    {"optimizer.early_step_in_backward", "gradients are freed early, so expect less memory"},
    {"fault_tolerance.enable", "replicas then talk through torchft"},
    {"dist_moe", "its fused experts are estimated as the ordinary ones"},
    {"parallelism.fsdp_defer_gradient_reduction",
     "whole gradients are kept between micro-batches, so expect more memory"},
    {"override", "replaces parts of the model"},
    {"debug.deterministic", "deterministic kernels are slower"},
    {"training.deterministic", "deterministic kernels are slower"},
});

constexpr std::string_view kTorchtitanHarmless =
    "job. profil metrics. lr_scheduler optimizer. checkpoint. comm. valid dataset dataloader tokenizer "
    "assets "
    "steps max_norm seed gc_ dump_folder debug. float8. quantize. mx. memory_estimation module config reduce "
    "norm_type model.name model.flavor num_mtp_layers output_dir resume_step comm_backend";

class TorchtitanReader {
 public:
  TorchtitanReader(Arguments& arguments, const Model& model, Reading& reading)
      : arguments_(arguments),
        model_(model),
        reading_(reading),
        is_current_(arguments.has("module")),
        only_functions_(is_function_release(arguments)) {}

  void read(int gpus) {
    reading_.older_release = !is_current_;
    reading_.set("stack", only_functions_ ? "torchtitan" : "torchtitan-0.3");
    const int tp = degree("tp", "tensor");
    const int cp = degree("cp", "context");
    const int pp = degree("pp", "pipeline");
    degree("ep", "expert");
    degree("etp", "expert_tensor");
    const int dp = std::max(1, gpus / tp / cp / pp);
    read_sharding(dp, cp, pp);
    read_batch(dp, pp);
    const int most_layers = pp > 1 ? read_pipeline(pp) : model_.layers;
    if (pp == 1) reading_.set("vpp", 1);
    read_recompute(most_layers);
    read_precision();
    read_switches();
    read_compiler();
    for (const auto& [name, entry] : arguments_.entries()) {
      if (pp == 1 && name.starts_with("parallelism.pipeline_parallel")) arguments_.is_on(name);
    }
    arguments_.report(kTorchtitanUnmodelled, kTorchtitanHarmless, reading_.remarks);
  }

 private:
  int degree(const std::string& key, const std::string& kind) {
    return reading_.copy_integer(key, arguments_, "parallelism." + kind + "_parallel_degree", 1);
  }

  void unmodelled(const std::string& name, std::string text) {
    reading_.remarks.unmodelled.push_back(arguments_.remark(name, std::move(text)));
  }

  void read_sharding(int dp, int cp, int pp) {
    const std::string shard_key = "parallelism.data_parallel_shard_degree";
    const std::string replicate_key = "parallelism.data_parallel_replicate_degree";
    const int replicate = arguments_.integer(replicate_key).value_or(1);
    const int shard = arguments_.integer(shard_key, -1).value_or(-1);
    if (shard < 0 ? dp % replicate != 0 : std::int64_t{shard} * replicate != dp) {
      throw InputError(
          arguments_.where(shard < 0 ? replicate_key : shard_key),
          fmt::format("replicate degree {} x shard degree {} is not the dp of {} that the GPUs leave",
                      replicate, shard, dp));
    }
    const std::string policy_key = "parallelism.fsdp_reshard_after_forward";
    const std::string policy = arguments_.text(policy_key, "default");
    if (policy == "always" && pp > 1)
      unmodelled(
          policy_key,
          "a pipeline that keeps its weights gathered is estimated, so expect less memory and more time");
    const int group = dp / replicate * cp;
    // Release 0.4 has no DDP: what stands for it is FSDP over one rank that keeps its weights gathered.
    if (group == 1 && (only_functions_ ? policy == "never" : replicate > 1))
      return reading_.set("sharding", Sharding::kNone);
    reading_.set("sharding", policy == "never" ? Sharding::kZero2 : Sharding::kZero3,
                 arguments_.where(policy_key));
    if (replicate > 1) reading_.set("shard_group", group, arguments_.where(replicate_key));
  }

  // In sequences, from a key that counts sequences or from the later one that counts tokens.
  std::optional<int> sequences(const std::string& key, const std::string& token_key, int seq_len) {
    const int tokens = arguments_.integer(token_key, -1).value_or(-1);
    if (tokens > 0 && tokens % seq_len != 0) {
      arguments_.value(token_key)->fail(fmt::format("is not a whole number of sequences of {}", seq_len));
    }
    const int count = tokens > 0 ? tokens / seq_len : arguments_.integer(key, -1).value_or(-1);
    return count > 0 ? std::optional(count) : std::nullopt;
  }

  void read_batch(int dp, int pp) {
    const int seq_len = reading_.copy_integer("seq_len", arguments_, "training.seq_len", 2048);
    const std::string token_key = "training.num_tokens_per_microbatch_per_dp_rank";
    const Location where =
        arguments_.where(arguments_.has(token_key) ? token_key : "training.local_batch_size");
    int local =
        sequences("training.local_batch_size", token_key, seq_len)
            .value_or(only_functions_ && arguments_.text("config").empty() ? std::max(1, 16384 / seq_len)
                                                                           : 8);
    int micro_batch = local;
    if (pp > 1 && (arguments_.has(token_key) || only_functions_)) {
      local =
          checked_product(local, arguments_.integer("parallelism.num_pp_microbatches").value_or(1), 1, where);
    } else if (pp > 1) {
      micro_batch = arguments_.integer("parallelism.pipeline_parallel_microbatch_size").value_or(1);
    }
    const int one_pass = checked_product(local, dp, 1, where);
    const int batch = sequences("training.global_batch_size", "training.num_tokens_per_train_step", seq_len)
                          .value_or(one_pass);
    reading_.set("micro_batch", micro_batch, where);
    reading_.set("global_batch", batch, where);
    if (pp > 1 && batch > one_pass) {
      unmodelled("training.global_batch_size",
                 fmt::format("the pipeline fills and drains {} times a step, not once, so expect more bubble",
                             batch / one_pass));
    }
  }

  // Returns the most layers in a chunk.
  int read_pipeline(int pp) {
    const std::string prefix = "parallelism.pipeline_parallel_";
    const std::string name = lower_case(arguments_.text(prefix + "schedule", "1F1B"));
    const bool one_chunk = name == "1f1b" || name == "gpipe";
    if (name == "gpipe") reading_.set("schedule", Schedule::kGpipe, arguments_.where(prefix + "schedule"));
    if (!one_chunk && name != "interleaved1f1b")
      unmodelled(prefix + "schedule", "is estimated as Interleaved1F1B");

    const int first =
        std::min(kMaxLayers, arguments_.integer(prefix + "first_stage_less_layers", 0).value_or(1));
    const int last =
        std::min(kMaxLayers, arguments_.integer(prefix + "last_stage_less_layers", 0).value_or(1));
    const std::optional<int> per_stage = arguments_.integer(prefix + "layers_per_stage");
    const auto chunks = per_stage ? ceil_div(std::int64_t{model_.layers} + first + last, *per_stage)
                                  : std::int64_t{pp} * (one_chunk ? 1 : 2);
    arguments_.rename(prefix + "module_fqns_per_model_part", "parallelism.module_fqns_per_model_part");
    std::vector<int> counts = stages_in_list();
    Location where = arguments_.where("parallelism.module_fqns_per_model_part");
    if (counts.empty()) {
      counts = torchtitan_split(model_.layers, static_cast<int>(std::min<std::int64_t>(chunks, 1 << 20)),
                                first, last);
      where = arguments_.where(prefix + (per_stage ? "layers_per_stage" : "first_stage_less_layers"));
    }
    if (counts.empty() || std::ssize(counts) % pp != 0) {
      throw InputError(arguments_.where(prefix + "degree"),
                       fmt::format("torchtitan cannot lay {} layers out as {} stages on pp {}", model_.layers,
                                   counts.empty() ? chunks : std::ssize(counts), pp));
    }
    reading_.set("vpp", std::ssize(counts) / pp, where);
    reading_.set("stage_layers", counts, where);
    return std::ranges::max(counts);
  }

  // From a list of lists, in which "]" ends each stage.
  std::vector<int> stages_in_list() {
    const std::string key = "parallelism.module_fqns_per_model_part";
    if (!arguments_.is_on(key)) return {};
    std::vector<int> counts;
    int layers = 0;
    for (const std::string& item : arguments_.entries().at(key).values) {
      if (item == "]") counts.push_back(std::exchange(layers, 0));
      if (item.starts_with("layers.")) ++layers;
    }
    if (counts.empty())
      reading_.remarks.unresolved.push_back(
          arguments_.remark(key, "is not read from flags; the usual split is assumed"));
    return counts;
  }

  void read_recompute(int most_layers) {
    const std::string key = "activation_checkpoint.mode";
    const std::string mode = argument_name(arguments_.text(key, only_functions_ ? "default" : "selective"));
    if (mode == "default") {
      reading_.set("recompute", Recompute::kNone, arguments_.where(key));
      reading_.remarks.unmodelled.push_back(
          {arguments_.where(key), "DefaultActivationRematConfig",
           "keeps what every GEMM gives, and is estimated as no recomputation, so expect less memory"});
      return;
    }
    const std::string option =
        arguments_.text("activation_checkpoint.selective_ac_option", is_current_ ? "op" : "2");
    const std::int64_t every = mode == "selective" ? parse_integer(option).value_or(0) : 0;  // n-th layer
    reading_.set("recompute",
                 every > 0 ? Recompute::kFull : named<Recompute>(mode).value_or(Recompute::kSelective),
                 arguments_.where(key));
    if (every > 1) reading_.set("recompute_layers", most_layers / every, arguments_.where(key));
    if (!named<Recompute>(mode))
      unmodelled(key, fmt::format("{} is estimated as selective", in_quotes(mode)));
  }

  void read_precision() {
    const bool fp32 = arguments_.text("training.mixed_precision_param") == "float32";
    Precision precision = fp32 ? Precision::kFp32 : Precision::kBf16;
    if (arguments_.is_on("float8.enable_float8_linear")) precision = Precision::kFp8;
    for (const std::string& converter : arguments_.list("model.converters")) {
      if (converter.ends_with("float8")) precision = Precision::kFp8;
      if (converter.ends_with("mx") || converter.ends_with("mxfp8")) precision = Precision::kMxfp8;
      if (converter == "nvfp4") unmodelled("model.converters", "NVFP4 is estimated as BF16, which is slower");
      if (converter.find("lora") != std::string::npos)
        unmodelled("model.converters", std::string(kTorchtitanUnmodelled[0].effect));
    }
    reading_.set("precision", precision);  // a config function may quantise, which no flag shows
    reading_.copy_switch("fp8_param_gather", arguments_, "float8.enable_fsdp_float8_all_gather");
    const bool all_bf16 = arguments_.text("training.dtype") == "bfloat16";
    const bool bf16_moments = arguments_.text("optimizer.implementation") == "fused_opt_states_bf16" ||
                              arguments_.text("moment_dtype") == "bfloat16";
    const bool bf16_gradients = arguments_.text("training.mixed_precision_reduce") == "bfloat16";
    reading_.set("grad_precision", all_bf16 || bf16_gradients ? Precision::kBf16 : Precision::kFp32);
    reading_.set("optimizer_precision", all_bf16 || bf16_moments ? Precision::kBf16 : Precision::kFp32);
    if (all_bf16) reading_.set("weights", WeightFormat::kBf16, arguments_.where("training.dtype"));
    if (!lower_case(arguments_.text("optimizer.name", "adam")).starts_with("adam"))
      unmodelled("optimizer.name", "Adam's state and step are estimated");
  }

  void read_switches() {
    reading_.copy_switch("sequence_parallel", arguments_, "parallelism.enable_sequence_parallel", true);
    reading_.copy_switch("tp_overlap", arguments_, "compile.enable_async_tensor_parallel");
    reading_.set("cuda_graphs", is_current_ && !arguments_.is_on("training.disable_cuda_graphs"),
                 arguments_.where("training.disable_cuda_graphs"));
    reading_.set("offload",
                 arguments_.is_on("training.enable_cpu_offload") ? Offload::kOptimizer : Offload::kNone);
    const bool ring = arguments_.text("parallelism.context_parallel_rotate_method") == "alltoall";
    reading_.set("cp_comm", ring ? CpComm::kRing : CpComm::kAllGather);
    if (arguments_.is_on("ulysses")) reading_.set("cp_comm", CpComm::kAllToAll, arguments_.where("ulysses"));
    reading_.set("dp_overlap", true);
    reading_.set("ep_overlap", false);
    const bool deep = is_among(arguments_.text("moe_comm_backend"), {"deepep", "hybridep"});
    reading_.set("dispatcher", deep ? Dispatcher::kDeepEp : Dispatcher::kAllToAll);
    const bool triton = arguments_.text("attn_backend") == "flex" && only_functions_;
    reading_.set("attention", triton ? AttentionKernel::kFlash2 : AttentionKernel::kFlash);
    reading_.set("dropout", 0);
  }

  // Release 0.4 compiles the loss and the layers' cheap parts unless told not to.
  void read_compiled_regions() {
    const Words regions = arguments_.list("local_compile_regions");
    const bool fused = !arguments_.has("local_compile_regions") || std::ranges::count(regions, "loss") > 0;
    const Loss whole = fused ? Loss::kFused : Loss::kPlain;
    reading_.set("loss", arguments_.text("loss") == "chunked" ? Loss::kChunked : whole);
  }

  void read_compiler() {
    if (only_functions_) return read_compiled_regions();
    const Words parts = arguments_.list("compile.components");
    const auto compiles = [&](const char* part) {
      return arguments_.is_on("compile.enable") &&
             (parts.empty() || std::ranges::find(parts, part) != parts.end());
    };
    const Loss whole = compiles("loss") ? Loss::kFused : Loss::kPlain;
    reading_.set("loss", arguments_.text("loss") == "chunked" ? Loss::kChunked : whole);
    if (compiles("model")) return;
    const Remark flag = arguments_.remark("compile.enable", "");
    reading_.compile_flag =
        flag.subject.ends_with("training.compile") ? "--training.compile" : "--compile.enable";
    if (arguments_.is_on("compile.enable")) reading_.compile_flag = "--compile.components model,loss";
    reading_.set("compile", false);
    reading_.remarks.traps.push_back(
        {flag.where, "torch.compile",
         fmt::format("is off for the model, so its layers are slower and keep more; turn it on with {}",
                     reading_.compile_flag)});
    if (arguments_.is_on("compile.enable_async_tensor_parallel"))
      reading_.refusal = "async TP needs " + reading_.compile_flag;
  }

  Arguments& arguments_;
  const Model& model_;
  Reading& reading_;
  bool is_current_;  // a release that has config functions, not TOML files
  bool only_functions_;
};

}  // namespace

void use_torchtitan_names(Arguments& arguments) {
  Words names;
  for (const auto& [name, entry] : arguments.entries()) names.push_back(name);
  for (const std::string& name : names) {
    const std::size_t dot = name.rfind('.');
    const std::string option = name.substr(dot + 1);
    if (dot != std::string::npos && option.starts_with("no_"))
      arguments.rename(name, name.substr(0, dot + 1) + option.substr(3), true);
    const bool parallel = option.find("_parallel") != std::string::npos;
    if (parallel && (name.starts_with("training.") || name.starts_with("experimental.")))
      arguments.rename(name, "parallelism." + option);
  }
  for (const auto& [from, to] :
       {std::pair{"training.batch_size", "training.local_batch_size"},
        {"training.max_context_length", "training.seq_len"},
        {"training.compile", "compile.enable"},
        {"training.fsdp_reshard_after_forward", "parallelism.fsdp_reshard_after_forward"},
        {"parallelism.enable_async_tensor_parallel", "compile.enable_async_tensor_parallel"},
        {"quantize.linear.float8.enable_fsdp_float8_all_gather", "float8.enable_fsdp_float8_all_gather"}}) {
    arguments.rename(from, to);
  }
}

bool is_function_release(Arguments& arguments) {
  const bool has_flags = std::ranges::any_of(arguments.entries(), [](const auto& entry) {
    return entry.second.spelling.starts_with("--") && entry.second.spelling.find('.') != std::string::npos;
  });
  return (arguments.is_on("release") || arguments.text("module").starts_with("torchtitan_recipes")) &&
         !has_flags;
}

int torchtitan_gpus(Arguments& arguments, std::string_view log) {
  double gpus = arguments.integer("parallelism.data_parallel_shard_degree", -1).value_or(-1);
  for (const std::string kind :
       {"data_parallel_replicate", "tensor_parallel", "context_parallel", "pipeline_parallel"}) {
    gpus *= arguments.integer("parallelism." + kind + "_degree").value_or(1);
  }
  // "... device mesh with parallelism: pp=1, dp_replicate=1, dp_shard=8, cp=1, tp=8, ep=1", or in 2025
  // "... device mesh with ['dp_shard', 'tp'], [8, 8]".
  if (const std::size_t at = log.find("device mesh with"); gpus < 0 && at != std::string_view::npos) {
    std::string_view line = log.substr(at, log.find('\n', at) - at);
    line = line.substr(0, std::min(line.find(" ep="), line.rfind(']')));
    gpus = 1;
    for (const std::string_view item : split(line.substr(line.rfind('[') + 1), ',')) {
      gpus *= static_cast<double>(parse_integer(item.substr(item.find('=') + 1)).value_or(1));
    }
  }
  return gpus >= 1 && gpus <= kMaxGpus ? static_cast<int>(gpus) : 0;
}

void read_torchtitan_settings(Arguments& arguments, const Model& model, int gpus, Reading& reading) {
  TorchtitanReader(arguments, model, reading).read(gpus);
}

std::vector<int> torchtitan_split(int layers, int chunks, int first, int last) {
  const int counted = layers + first + last;
  if (counted / chunks < std::max({1, first, last})) return {};
  std::vector<int> counts(chunks, counted / chunks);
  for (int chunk = 0; chunk < counted % chunks; ++chunk) ++counts[chunk];
  counts.front() -= first;
  counts.back() -= last;
  return counts;
}

}  // namespace meshplan
