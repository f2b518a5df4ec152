// Megatron's arguments as settings, with Megatron's own defaults.
#include <array>

#include "launch/trainer/trainer.hpp"
#include "megatron.hpp"
#include "meshplan/core/arithmetic.hpp"
#include "meshplan/core/format.hpp"

namespace meshplan {
namespace {

constexpr std::string_view kAdapters =
    "only adapters are trained, which needs far less memory and time than is estimated";
constexpr std::string_view kDocuments =
    "attention stops at document ends, so it costs less than is estimated unless --doc-len gives their "
    "length";
constexpr std::string_view kOtherLayers =
    "changes what the layers are; plain transformer layers are estimated";
constexpr std::string_view kGrowingBatch =
    "the batch changes during the run; only the size shown above is estimated";
constexpr std::string_view kFusionOff = "a fusion is off, so expect more memory-bound time";
constexpr std::string_view kTunesTraffic = "changes how traffic overlaps or is routed";

constexpr auto kMegatronUnmodelled = std::to_array<Unmodelled>({
    {"lora", kAdapters, true},
    {"peft", kAdapters, true},
    {"freeze_all_layers", "frozen weights have no gradients or optimizer state", true},
    {"reset_attention_mask", kDocuments, true},
    {"dataloader_inter_document_masking", kDocuments, true},
    {"sft", kDocuments, true},
    {"variable_seq_lengths", "shorter sequences cost less than is estimated", true},
    {"spec", kOtherLayers},
    {"heterogeneous_layers_config_path", kOtherLayers},
    {"yaml_cfg", "settings in that file are not read"},
    {"use_checkpoint_args", "the checkpoint's own arguments replace these"},
    {"rampup_batch_size", kGrowingBatch},
    {"step_batch_size_schedule", kGrowingBatch},
    {"moe_expert_capacity_factor", "tokens are dropped or padded; dropless routing is estimated"},
    {"moe_shared_expert_overlap", kTunesTraffic},
    {"delay_wgrad_compute", kTunesTraffic},
    {"defer_embedding_wgrad_compute", kTunesTraffic},
    {"no_overlap_p2p_communication", kTunesTraffic},
    {"hybrid_context_parallel", kTunesTraffic},
    {"microbatch_group_size_per_v", "groups of pp micro-batches are estimated"},
    {"use_tp_pp_dp_mapping", "pipeline ranks lie closer than DP ranks; the default order is estimated"},
    {"fine_grained_activation_offloading",
     "offloads chosen modules, so expect less memory than is estimated"},
    {"distribute_saved_activations", "splits recompute's saved inputs over TP, so expect less memory"},
    {"first_last_layers_bf16", "the end layers stay in BF16, so expect a little more time"},
    {"fp32_residual_connection", "activations take more memory"},
    {"deterministic_mode", "deterministic kernels are slower"},
    {"empty_unused_memory_level", "emptying the allocator's cache each step costs time"},
    {"no_gradient_accumulation_fusion", kFusionOff},
    {"no_masked_softmax_fusion", kFusionOff},
    {"no_bias_", kFusionOff},
    {"no_rope_fusion", kFusionOff},
    {"no_fp8_wgrad", "weight gradients are computed in 16 bits, so expect more time"},
    {"deepspeed", "this is Megatron-DeepSpeed; it is estimated as Megatron with the same ZeRO stage"},
});

constexpr std::string_view kMegatronHarmless =
    "lr adam sgd weight_decay clip seed init save load ckpt checkpoint finetune data split log eval valid "
    "train_ exit token vocab merge wandb tensorboard rotary rope yarn mscale original_max norm_ layernorm "
    "loss hysteresis timeout backend workers profil moe_router moe_aux moe_permute moe_z fp8_ fp4_ mxfp8 "
    "gelu relu glu_linear clamp_value mcore manual_gc eod reset_position scheduler scaling softmax mmap "
    "rerun rng check_for d2h graph ddp experimental rank fusion_impl no_position is_hybrid_model muon_ "
    "dsa_indexer_";

// A flag that is "on" names the place of a setting; one that is absent leaves it implied.
Location place_if_on(Arguments& arguments, const std::string& name) {
  return arguments.is_on(name) ? arguments.where(name) : Location{};
}

class MegatronReader {
 public:
  MegatronReader(Arguments& arguments, const Model& model, Reading& reading)
      : arguments_(arguments), model_(model), reading_(reading) {}

  void read(int gpus) {
    reading_.refusal = why_megatron_refuses(arguments_);
    const int tp = reading_.copy_integer("tp", arguments_, "tensor_model_parallel_size", 1);
    const int pp = reading_.copy_integer("pp", arguments_, "pipeline_model_parallel_size", 1);
    const int cp = reading_.copy_integer("cp", arguments_, "context_parallel_size", 1);
    const int micro_batch = reading_.copy_integer("micro_batch", arguments_, "micro_batch_size", 1);
    const int dp = std::max(1, gpus / tp / pp / cp);
    const int one_round = checked_product(
        dp, micro_batch, reading_.tool ? arguments_.integer("gradient_accumulation_steps").value_or(1) : 1,
        arguments_.where("micro_batch_size"));
    if (arguments_.is_unresolved("global_batch_size")) {
      arguments_.value("global_batch_size");  // the planner's default is nearer than one round would be
    } else {
      reading_.copy_integer("global_batch", arguments_, "global_batch_size", one_round);
    }
    if (arguments_.integer("seq_length")) reading_.copy_integer("seq_len", arguments_, "seq_length", 0);
    read_megatron_stages(arguments_, model_, pp, reading_);
    reading_.copy_switch("sequence_parallel", arguments_, "sequence_parallel");
    reading_.copy_switch("tp_overlap", arguments_, "tp_comm_overlap");
    read_context_traffic();
    read_experts(tp);
    read_sharding(dp * cp);
    read_recompute();
    read_offload();
    read_precision();
    read_optimizer();
    read_kernels();
    read_padding(tp);
    read_mask(micro_batch);
    if (reading_.tool) read_adapter_arguments(arguments_, reading_);
    if (is_megatron_hybrid(model_)) arguments_.list("spec");
    if (arguments_.is_on("use_transformer_engine_op_fuser") && model_.has_experts())
      reading_.set("fused_experts", true);
    reading_.report(arguments_, kMegatronUnmodelled, kMegatronHarmless);
  }

 private:
  void unmodelled(const std::string& name, std::string text) {
    reading_.remarks.unmodelled.push_back(arguments_.remark(name, std::move(text)));
  }

  void read_padding(int tp) {
    const std::int64_t multiple = arguments_.integer("make_vocab_size_divisible_by").value_or(1);
    const std::int64_t padded = round_up(std::int64_t{model_.vocab}, multiple * tp);
    if (padded > model_.vocab + model_.vocab / 20) {
      unmodelled("make_vocab_size_divisible_by",
                 fmt::format("pads the vocabulary to {}; the usual padding is estimated", padded));
    }
  }

  // The loader makes the mask from two FP32 matrices, and sends a byte an element to the GPU.
  void read_mask(int micro_batch) {
    constexpr int kHarmlessLength = 8192;
    const double length = arguments_.integer("seq_length").value_or(0);
    if (!arguments_.is_on("create_attention_mask_in_dataloader", true) || length <= kHarmlessLength) return;
    const Bytes matrix = length * length * element_size(Precision::kFp32);
    reading_.remarks.traps.push_back(
        {arguments_.where("seq_length"), "--no-create-attention-mask-in-dataloader",
         fmt::format("is left out, so a mask that causal attention has no use for takes {} more on the GPU "
                     "than is estimated, and {} in each of the loader's workers",
                     format_bytes(matrix / 4 * micro_batch), format_bytes(matrix * 2))});
  }

  // Megatron's FSDP has a flag of its own for gradients, and without it keeps them as the weights are.
  void read_fsdp_gradients(Precision weights, bool asks_for_fp32) {
    const std::string name = "megatron_fsdp_main_grads_dtype";
    const bool wide = arguments_.text(name).ends_with("32");
    reading_.set("grad_precision", wide ? Precision::kFp32 : weights, arguments_.where(name));
    if (wide || !asks_for_fp32 || arguments_.has("world_size")) return;
    reading_.remarks.traps.push_back({arguments_.where("use_megatron_fsdp"),
                                      "--megatron-fsdp-main-grads-dtype",
                                      "is not fp32, so FSDP keeps 16-bit gradients; release 0.21 stops "
                                      "unless --grad-reduce-in-bf16 says so"});
  }

  void read_context_traffic() {
    const Words types = arguments_.list("cp_comm_type");
    const std::string type = types.empty() ? "p2p" : types.front();
    CpComm comm = type == "a2a" ? CpComm::kAllToAll : CpComm::kRing;
    if (type == "all_gather" || type == "allgather") comm = CpComm::kAllGather;
    reading_.set("cp_comm", comm, arguments_.where("cp_comm_type"));
    if (type == "a2a+p2p") unmodelled("cp_comm_type", "a2a+p2p is estimated as a ring");
  }

  void read_experts(int tp) {
    const int ep = reading_.copy_integer("ep", arguments_, "expert_model_parallel_size", 1);
    reading_.copy_switch("ep_overlap", arguments_, "overlap_moe_expert_parallel_comm");
    const std::string type = arguments_.text("moe_token_dispatcher_type", "allgather");
    const bool deepep = arguments_.is_on("moe_enable_deepep") || type == "flex";
    reading_.set("dispatcher", deepep ? Dispatcher::kDeepEp : Dispatcher::kAllToAll,
                 arguments_.where("moe_token_dispatcher_type"));
    const bool grouped = arguments_.is_on("moe_grouped_gemm");
    if (!model_.has_experts()) {
      arguments_.value("expert_tensor_parallel_size");
      return reading_.set("etp", 1);
    }
    if (!arguments_.is_on("moe_router_force_load_balancing")) reading_.set("routing", Routing::kNatural);
    reading_.copy_integer("etp", arguments_, "expert_tensor_parallel_size", tp);
    if (tp > 1 && !arguments_.has("expert_tensor_parallel_size")) {
      reading_.remarks.traps.push_back(
          {arguments_.where("tensor_model_parallel_size"), "--expert-tensor-parallel-size",
           fmt::format("is left out, so each expert is split over all {} TP ranks", tp)});
    }
    const Location experts = arguments_.where("num_experts");
    if (type == "allgather" && ep > 1) {
      reading_.remarks.unmodelled.push_back({experts, "--moe-token-dispatcher-type",
                                             "allgather, the default, sends every token to every expert "
                                             "rank; the faster alltoall is estimated"});
    }
    if (!grouped && model_.experts > ep) {
      reading_.remarks.unmodelled.push_back(
          {experts, "--moe-grouped-gemm", "is off, so experts run one by one; grouped GEMMs are estimated"});
    }
  }

  void read_sharding(int replicas) {
    const std::string strategy = arguments_.text("data_parallel_sharding_strategy", "optim_grads_params");
    reading_.set("sharding", Sharding::kNone);
    const auto choose = [&](const std::string& name, Sharding sharding) {
      if (!arguments_.is_on(name)) return;
      reading_.set("sharding", sharding_ = sharding, arguments_.where(name));
    };
    choose("use_distributed_optimizer", Sharding::kZero1);
    const auto stages = Names<4>{"no_shard", "optim", "optim_grads", "optim_grads_params"};
    choose("use_megatron_fsdp", static_cast<Sharding>(std::min<std::ptrdiff_t>(
                                    3, std::ranges::find(stages, strategy) - stages.begin())));
    choose("use_torch_fsdp2",
           arguments_.is_on("torch_fsdp2_reshard_after_forward", true) ? Sharding::kZero3 : Sharding::kZero2);
    choose("zero_stage", static_cast<Sharding>(std::min(3, arguments_.integer("zero_stage", 0).value_or(0))));
    reading_.older_release = arguments_.has("zero_stage") || arguments_.has("checkpoint_activations");

    const int copies = arguments_.integer("num_distributed_optimizer_instances").value_or(1);
    if (replicas % copies != 0) {
      arguments_.value("num_distributed_optimizer_instances")
          ->fail(fmt::format("{} does not divide dp x cp = {}", copies, replicas));
    }
    if (copies > 1)
      reading_.set("shard_group", replicas / copies, arguments_.where("num_distributed_optimizer_instances"));

    const bool reduces = arguments_.is_on("overlap_grad_reduce");
    const bool gathers = arguments_.is_on("overlap_param_gather");
    const bool fsdp = sharding_ >= Sharding::kZero2;  // which overlaps whatever the flags say
    reading_.set("dp_overlap", reduces || fsdp, place_if_on(arguments_, "overlap_grad_reduce"));
    if (fsdp) arguments_.is_on("no_gradient_accumulation_fusion");
    if (reduces && !gathers && sharding_ == Sharding::kZero1) {
      unmodelled("overlap_grad_reduce",
                 "comes without --overlap-param-gather, so the gather is exposed; add that flag for the time "
                 "estimated");
    }
  }

  void read_recompute() {
    const std::string granularity = arguments_.text("recompute_granularity");
    const std::string method = arguments_.text("recompute_method");
    const std::optional<int> layers = arguments_.integer("recompute_num_layers", 0);
    Words modules = arguments_.list("recompute_modules");
    if (arguments_.is_on("moe_layer_recompute")) modules.emplace_back("moe");
    const auto has = [&](const char* module) { return std::ranges::find(modules, module) != modules.end(); };
    const bool selective = arguments_.is_on("recompute_activations") || granularity == "selective" ||
                           arguments_.is_on("moe_layer_recompute");
    Recompute kind = Recompute::kNone;
    if (selective) kind = has("moe") && model_.has_experts() ? Recompute::kMoe : Recompute::kSelective;
    if (arguments_.is_on("checkpoint_activations") || granularity == "full") kind = Recompute::kFull;
    reading_.set("recompute", kind, arguments_.where("recompute_granularity"));
    if (kind == Recompute::kFull && method == "block" && layers) {
      reading_.set("recompute_layers", *layers, arguments_.where("recompute_num_layers"));
    }
    if (kind == Recompute::kFull && method == "uniform" && layers.value_or(1) > 1) {
      unmodelled("recompute_num_layers",
                 "keeps fewer inputs but brings back more layers at once; 1 is estimated");
    }
    if (kind == Recompute::kSelective && model_.has_experts() != (has("moe_act") || has("layernorm"))) {
      unmodelled(arguments_.has("recompute_modules") ? "recompute_modules" : "recompute_granularity",
                 fmt::format("is estimated as recomputing {}",
                             model_.has_experts() ? "layernorm, moe_act and mla_up_proj" : "core_attn"));
    } else if (selective && (has("mlp") || has("shared_experts"))) {
      unmodelled("recompute_modules",
                 "recomputing dense MLPs costs more time and less memory than is estimated");
    }
  }

  void read_offload() {
    reading_.set("offload", Offload::kNone);
    if (const int layers = arguments_.integer("cpu_offloading_num_layers", 0).value_or(0); layers > 0) {
      reading_.set("offload", Offload::kActivations, arguments_.where("cpu_offloading_num_layers"));
      if (layers < model_.layers - 1)
        reading_.set("offload_layers", layers, arguments_.where("cpu_offloading_num_layers"));
    }
    if (!arguments_.is_on("optimizer_cpu_offload")) return;
    reading_.set("offload", Offload::kOptimizer, arguments_.where("optimizer_cpu_offload"));
    if (const auto share = arguments_.value("optimizer_offload_fraction");
        share && share->as_fraction() < 1) {
      unmodelled("optimizer_offload_fraction", "offloads only a part; all is estimated as offloaded");
    }
  }

  void read_precision() {
    const bool bf16 = arguments_.is_on("bf16");
    const bool fp16 = arguments_.is_on("fp16");
    const bool narrow =
        arguments_.is_on("grad_reduce_in_bf16") || arguments_.text("main_grads_dtype").ends_with("16");
    const bool wide = arguments_.is_on("accumulate_allreduce_grads_in_fp32");
    reading_.set("precision", Precision::kFp32);
    reading_.set("grad_precision", fp16 && !wide ? Precision::kFp16 : Precision::kFp32);
    if (bf16 || fp16)
      reading_.set("precision", bf16 ? Precision::kBf16 : Precision::kFp16,
                   arguments_.where(bf16 ? "bf16" : "fp16"));
    if (bf16 && narrow) reading_.set("grad_precision", Precision::kBf16, arguments_.where("bf16"));
    if ((bf16 || fp16) && arguments_.is_on("use_megatron_fsdp"))
      read_fsdp_gradients(bf16 ? Precision::kBf16 : Precision::kFp16, bf16 ? !narrow : wide);

    const std::string recipe = arguments_.text("fp8_recipe");
    if (arguments_.is_on("fp8")) {
      const Precision scaled = recipe == "mxfp8" ? Precision::kMxfp8 : Precision::kFp8;
      reading_.set("precision", recipe == "blockwise" ? Precision::kFp8Block : scaled,
                   arguments_.where("fp8"));
      arguments_.list("fp8");
    }
    if (arguments_.is_on("fp4")) reading_.set("precision", Precision::kNvfp4, arguments_.where("fp4"));
    reading_.copy_switch("fp8_param_gather", arguments_,
                         arguments_.is_on("fp4") ? "fp4_param_gather" : "fp8_param_gather");
  }

  void read_optimizer() {
    arguments_.is_on("use_precision_aware_optimizer");
    const std::string first = arguments_.text("exp_avg_dtype", "fp32");
    const std::string second = arguments_.text("exp_avg_sq_dtype", "fp32");
    const Precision half = first == "fp16" || first == "torch.float16" ? Precision::kFp16 : Precision::kBf16;
    reading_.set("optimizer_precision", first.ends_with("32") ? Precision::kFp32 : half,
                 arguments_.where("exp_avg_dtype"));
    if (first.ends_with("32") != second.ends_with("32") || first.ends_with('8')) {
      unmodelled(arguments_.has("exp_avg_dtype") ? "exp_avg_dtype" : "exp_avg_sq_dtype",
                 "both moments are estimated at one size, of 16 or 32 bits");
    }
    const std::string name = arguments_.text("optimizer", "adam");
    if (name == "sgd" || name.ends_with("muon")) {
      reading_.set("optimizer", name == "sgd" ? Optimizer::kSgd : Optimizer::kMuon,
                   arguments_.where("optimizer"));
    } else if (name != "adam") {
      unmodelled("optimizer", "Adam's state and step are estimated");
    }
  }

  void read_kernels() {
    const std::string backend = arguments_.text("attention_backend");
    const bool own_layers =
        arguments_.is_on("use_legacy_models") || arguments_.text("transformer_impl") == "local";
    const bool newer_flash = arguments_.integer("flash_attention_version").value_or(2) > 2;
    const bool wants_flash = arguments_.is_on("use_flash_attn");
    AttentionKernel kernel =
        backend.ends_with("flash") && !newer_flash ? AttentionKernel::kFlash2 : AttentionKernel::kFlash;
    if (backend.ends_with("unfused") || backend.ends_with("local")) kernel = AttentionKernel::kUnfused;
    if (own_layers) kernel = wants_flash ? AttentionKernel::kFlash2 : AttentionKernel::kUnfused;
    // Left to choose, Transformer Engine takes the best kernel that can run the job, as the stack's default
    // does.
    if (kernel != AttentionKernel::kFlash)
      reading_.set("attention", kernel, arguments_.where("attention_backend"));
    reading_.set("loss", arguments_.is_on("cross_entropy_loss_fusion") ? Loss::kFused : Loss::kPlain,
                 place_if_on(arguments_, "cross_entropy_loss_fusion"));
    reading_.native_loss =
        arguments_.is_on("cross_entropy_loss_fusion") && arguments_.text("cross_entropy_fusion_impl") != "te";
    const bool graphs = arguments_.is_on("enable_cuda_graph") || arguments_.is_on("external_cuda_graph");
    reading_.copy_switch("cuda_graphs", arguments_, "cuda_graph_impl", graphs);
    reading_.copy_switch("forward_only", arguments_, "skip_train");

    constexpr double kMegatronDropout = 0.1;
    const auto rate = [&](const char* name) {
      const std::optional<Node> value = arguments_.value(name);
      return value ? value->as_fraction() : kMegatronDropout;
    };
    const double hidden = rate("hidden_dropout");
    const double attention = rate("attention_dropout");
    reading_.set("dropout", std::max(hidden, attention), arguments_.where("hidden_dropout"));
    for (const std::string kind : {"hidden", "attention"}) {
      if (arguments_.has(kind + "_dropout") || model_.norm != Norm::kRms) continue;
      reading_.remarks.traps.push_back(
          {Location{arguments_.where("num_layers").source}, fmt::format("--{}-dropout", kind),
           "is left out, so it is 0.1; models of this kind usually train with 0"});
    }
  }

  Arguments& arguments_;
  const Model& model_;
  Reading& reading_;
  Sharding sharding_ = Sharding::kNone;
};

}  // namespace

void use_megatron_names(Arguments& arguments) {
  arguments.rename("no_create_attention_mask_in_dataloader", "create_attention_mask_in_dataloader", true);
  arguments.rename("disable_bias_linear", "add_bias_linear", true);
  arguments.rename("torch_fsdp2_no_reshard_after_forward", "torch_fsdp2_reshard_after_forward", true);
  for (const auto& [from, to] :
       {std::pair{"fp8_format", "fp8"},
        {"fp8_hybrid", "fp8"},
        {"fp8_e4m3", "fp8"},
        {"fp4_format", "fp4"},
        {"use_custom_fsdp", "use_megatron_fsdp"},
        {"hybrid_override_pattern", "hybrid_layer_pattern"},
        {"encoder_num_layers", "num_layers"},
        {"encoder_seq_length", "seq_length"},
        {"virtual_pipeline_model_parallel_size", "num_virtual_stages_per_pipeline_rank"},
        {"activations_checkpoint_method", "recompute_method"}}) {
    arguments.rename(from, to);
  }
}

void read_megatron_settings(Arguments& arguments, const Model& model, int gpus, Reading& reading) {
  MegatronReader(arguments, model, reading).read(gpus);
}

}  // namespace meshplan
