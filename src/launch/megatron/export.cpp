// A job and its layout as Megatron's flags.
#include "meshplan/launch/export.hpp"
#include "megatron.hpp"
#include "meshplan/core/format.hpp"
#include "meshplan/layout/placement.hpp"

namespace meshplan {
namespace {

constexpr int kAmaxHistory = 1024;  // steps; what NVIDIA's own recipes use with delayed scaling

bool has_grouped_gemm(const Job& job) { return job.cluster.gpu.supports(Precision::kBf16); }

bool uses_hybrid_ep(const Job& job, const Layout& layout) {
  return layout.dispatcher == Dispatcher::kDeepEp &&
         job.cluster.tiers.front().size > job.cluster.gpus_per_node;
}

// Delayed scaling cannot recompute norms and activations, nor whole layers under EP overlap.
std::string fp8_recipe(const Job& job, const Layout& layout) {
  if (job.precision != Precision::kFp8) return job.precision == Precision::kMxfp8 ? "mxfp8" : "blockwise";
  const bool recomputes = layout.recompute == Recompute::kSelective ||
                          (layout.recompute == Recompute::kFull && layout.ep_overlap);
  return job.model.has_experts() && recomputes ? "tensorwise" : "delayed";
}

FlagGroup megatron_shape_flags(const Job& job, const Layout& layout, Words& caveats) {
  const Model& model = job.model;
  FlagGroup flags = megatron_model_flags(model);
  if (model.position != Position::kLearned) {
    flags.add("--max-position-embeddings", std::max(model.max_positions, job.seq_len));
  }
  if (is_megatron_hybrid(model)) {
    std::ranges::find(flags.flags, "--hybrid-layer-pattern", [](const Words& flag) {
      return flag[0];
    })->back() = hybrid_pattern(model, layout.stage_layers);
    flags.add("--spec", "megatron.core.models.hybrid.hybrid_layer_specs", "hybrid_stack_spec");
  }
  add_megatron_recipe(job, flags, caveats);
  flags.add("--hidden-dropout", job.options.dropout);
  flags.add("--attention-dropout", job.options.dropout);
  return flags;
}

void add_megatron_sharding(const Layout& layout, FlagGroup& flags) {
  if (layout.sharding != Sharding::kNone) flags.add("--use-distributed-optimizer");
  if (uses_fsdp(layout)) {
    flags.add("--use-megatron-fsdp");
    flags.add("--data-parallel-sharding-strategy",
              layout.sharding == Sharding::kZero3 ? "optim_grads_params" : "optim_grads");
    flags.add("--ckpt-format", "fsdp_dtensor");
    flags.add("--no-gradient-accumulation-fusion");
  }
  const int copies = layout.dp * layout.cp / layout.shard_group;
  if (layout.sharding != Sharding::kNone && copies > 1)
    flags.add("--num-distributed-optimizer-instances", copies);
  if (layout.dp_overlap) flags.add("--overlap-grad-reduce");
  if (layout.dp_overlap && layout.sharding != Sharding::kNone) flags.add("--overlap-param-gather");
}

void add_megatron_experts(const Job& job, const Layout& layout, FlagGroup& flags) {
  flags.add("--expert-model-parallel-size", layout.ep);
  flags.add("--expert-tensor-parallel-size", layout.etp);  // left out, it would be TP
  const bool deepep = layout.dispatcher == Dispatcher::kDeepEp;
  flags.add("--moe-token-dispatcher-type", deepep ? "flex" : "alltoall");
  if (deepep) {
    flags.add("--moe-flex-dispatcher-backend", uses_hybrid_ep(job, layout) ? "hybridep" : "deepep");
    flags.add("--moe-router-dtype", "fp32");
  }
  if (has_grouped_gemm(job)) flags.add("--moe-grouped-gemm");
  flags.add("--moe-permute-fusion");
  if (job.fused_experts) flags.add("--use-transformer-engine-op-fuser");
  if (layout.ep_overlap) flags.add("--overlap-moe-expert-parallel-comm");
}

FlagGroup megatron_parallel_flags(const Job& job, const Layout& layout) {
  FlagGroup flags{"PARALLEL_ARGS"};
  flags.add("--seq-length", job.seq_len);
  flags.add("--global-batch-size", job.global_batch);
  flags.add("--micro-batch-size", layout.micro_batch);
  flags.add("--tensor-model-parallel-size", layout.tp);
  if (layout.sequence_parallel) flags.add("--sequence-parallel");
  if (layout.tp_overlap) flags.add("--tp-comm-overlap");
  flags.add("--pipeline-model-parallel-size", layout.pp);
  add_megatron_stages(job.model, layout, flags);
  flags.add("--context-parallel-size", layout.cp);
  constexpr EnumMap<CpComm, const char*> kCpTypes{{"p2p", "all_gather", "a2a"}};
  if (layout.cp > 1) flags.add("--cp-comm-type", kCpTypes[layout.cp_comm]);
  if (job.model.has_experts()) add_megatron_experts(job, layout, flags);
  add_megatron_sharding(layout, flags);
  return flags;
}

void add_megatron_recompute(const Job& job, const Layout& layout, FlagGroup& flags) {
  if (layout.recompute == Recompute::kNone) return;
  if (layout.recompute == Recompute::kFull) {
    const bool all = layout.recompute_layers >= std::ranges::max(layout.stage_layers);
    flags.add("--recompute-granularity", "full");
    flags.add("--recompute-method", all ? "uniform" : "block");
    return flags.add("--recompute-num-layers", all ? 1 : layout.recompute_layers);
  }
  flags.add("--recompute-granularity", "selective");
  if (layout.recompute == Recompute::kMoe) return flags.add("--recompute-modules", "moe");
  if (!job.model.has_experts()) return flags.add("--recompute-modules", "core_attn");
  flags.add("--recompute-modules", "layernorm");
  if (has_grouped_gemm(job)) flags.flags.back().emplace_back("moe_act");
  if (job.model.has_mla()) flags.flags.back().emplace_back("mla_up_proj");
}

// Each graph covers as much as Megatron allows beside the layout's recompute.
void add_megatron_graphs(const Job& job, const Layout& layout, FlagGroup& flags) {
  if (layout.recompute == Recompute::kFull) {
    flags.add("--cuda-graph-impl", "full_iteration");
    return flags.add("--no-check-for-nan-in-loss-and-grad");
  }
  flags.add("--cuda-graph-impl", "transformer_engine");
  if (layout.recompute == Recompute::kMoe) {
    flags.add("--cuda-graph-modules", "attn");
  } else if (job.model.has_experts()) {
    flags.add("--cuda-graph-modules", "attn", "moe_router", "moe_preprocess");
  } else if (layout.recompute == Recompute::kSelective && job.options.dropout > 0) {
    flags.add("--cuda-graph-modules", "mlp");
  }
}

FlagGroup megatron_kernel_flags(const Job& job, const Layout& layout) {
  FlagGroup flags{"KERNEL_ARGS"};
  flags.add("--transformer-impl", "transformer_engine");
  constexpr EnumMap<AttentionKernel, const char*> kBackends{{"auto", "flash", "unfused"}};
  flags.add("--attention-backend", kBackends[job.options.attention]);
  if (job.options.attention == AttentionKernel::kFlash2) flags.add("--flash-attention-version", 2);
  flags.add("--no-create-attention-mask-in-dataloader");
  if (job.data.packing == Packing::kMasked) flags.add("--dataloader-inter-document-masking");
  if (job.options.optimizer != Optimizer::kAdam) flags.add("--optimizer", job.options.optimizer);
  if (job.options.loss == Loss::kFused) {
    flags.add("--cross-entropy-loss-fusion");
    if (!is_release(job.stack, "0.19")) flags.add("--cross-entropy-fusion-impl", "te");
  }
  add_megatron_recompute(job, layout, flags);
  if (layout.cuda_graphs) add_megatron_graphs(job, layout, flags);
  if (layout.offload == Offload::kActivations)
    flags.add(
        "--cpu-offloading-num-layers",
        std::min(job.model.layers - 1, layout.offload_layers > 0 ? layout.offload_layers : job.model.layers));
  if (layout.offload == Offload::kOptimizer) {
    flags.add("--optimizer-cpu-offload");
    flags.add("--overlap-cpu-optimizer-d2h-h2d");
  }
  return flags;
}

void add_quantised_flags(const Job& job, const Layout& layout, FlagGroup& flags) {
  const bool gathers = job.options.fp8_param_gather && layout.sharding != Sharding::kNone;
  if (job.precision == Precision::kNvfp4) {
    flags.add("--fp4-format", "e2m1");
    flags.add("--fp4-recipe", "nvfp4");
    if (gathers) flags.add("--fp4-param-gather");
    return;
  }
  const std::string recipe = fp8_recipe(job, layout);
  flags.add("--fp8-format", job.precision == Precision::kFp8 ? "hybrid" : "e4m3");
  flags.add("--fp8-recipe", recipe);
  if (recipe == "delayed") {
    flags.add("--fp8-amax-history-len", kAmaxHistory);
    flags.add("--fp8-amax-compute-algo", "max");
  }
  if (!gathers) return;
  flags.add("--fp8-param-gather");
  if (recipe == "mxfp8" && !uses_fsdp(layout) && is_release(job.stack, "0.19"))
    flags.add("--reuse-grad-buf-for-mxfp8-param-ag");
}

FlagGroup megatron_precision_flags(const Job& job, const Layout& layout) {
  FlagGroup flags{"PRECISION_ARGS"};
  const bool wide_gradients = job.options.grad_precision == Precision::kFp32;
  if (unquantised(job.precision) == Precision::kBf16) {
    flags.add("--bf16");
    if (!wide_gradients) flags.add("--grad-reduce-in-bf16");
  } else if (job.precision == Precision::kFp16) {
    flags.add("--fp16");
    if (wide_gradients) flags.add("--accumulate-allreduce-grads-in-fp32");
  }
  if (uses_fsdp(layout) && wide_gradients && element_size(job.precision) < element_size(Precision::kFp32))
    flags.add("--megatron-fsdp-main-grads-dtype", "fp32");
  if (is_quantised(job.precision)) add_quantised_flags(job, layout, flags);
  const bool narrow_moments = job.options.optimizer_precision != Precision::kFp32;
  if (narrow_moments || layout.offload == Offload::kOptimizer) flags.add("--use-precision-aware-optimizer");
  if (narrow_moments) {
    flags.add("--exp-avg-dtype", job.options.optimizer_precision);
    flags.add("--exp-avg-sq-dtype", job.options.optimizer_precision);
  }
  return flags;
}

FlagGroup megatron_run_flags() {
  return {"RUN_ARGS",
          "Yours to replace: data, tokenizer, optimizer and checkpoints. As it is, it times 50 steps on mock "
          "data.",
          {{"--mock-data"},
           {"--tokenizer-type", "NullTokenizer"},
           {"--train-iters", "50"},
           {"--lr", "1e-4"},
           {"--eval-iters", "0"},
           {"--eval-interval", "1000"},
           {"--log-interval", "1"},
           {"--log-throughput"}}};
}

Words megatron_environment(const Job& job, const Layout& layout) {
  Words variables{fmt::format("{}={}", kMaxConnections, wants_many_connections(layout) ? 32 : 1)};
  if (layout.tp_overlap && !has_multicast(job.cluster)) variables.emplace_back("UB_SKIPMC=1");
  if (layout.cuda_graphs) variables.emplace_back("NCCL_GRAPH_REGISTER=0");  // it breaks expandable segments
  if (job.fused_experts) variables.emplace_back("NVTE_CUTEDSL_FUSED_GROUPED_MLP=1");
  if (uses_hybrid_ep(job, layout)) {
    variables.emplace_back("USE_MNNVL=1");
    variables.push_back(fmt::format("NVLINK_DOMAIN_SIZE={}", job.cluster.tiers.front().size));
    variables.push_back(fmt::format("NUM_OF_HYBRID_EP_RANKS_PER_NVLINK_DOMAIN={}",
                                    ranks_per_domain(job.cluster, {layout.ep * layout.etp, 1, job.gpus})));
  }
  return variables;
}

}  // namespace

std::optional<std::string> why_not_megatron(const Job& job) {
  const Model& model = job.model;
  if (!model.has_mla() && model.v_head_dim != model.head_dim) {
    return fmt::format("it has one head size, and {} has {} for keys and {} for values", model.name,
                       model.head_dim, model.v_head_dim);
  }
  if (job.options.loss == Loss::kChunked) return "it has no chunked loss";
  if (job.data.packing == Packing::kMasked && is_release(job.stack, "0.19"))
    return "release 0.19 cannot confine fused attention to documents";
  return why_no_megatron_layers(model);
}

Draft megatron_draft(const Job& job, const Layout& layout) {
  Draft draft{.entry = fmt::format(R"("${{MEGATRON_DIR:-.}}/pretrain_{}.py")",
                                   is_megatron_hybrid(job.model) ? "hybrid" : "gpt"),
              .caveats = megatron_model_caveats(job.model)};
  draft.environment = megatron_environment(job, layout);
  draft.groups = {megatron_shape_flags(job, layout, draft.caveats), megatron_parallel_flags(job, layout),
                  megatron_kernel_flags(job, layout), megatron_precision_flags(job, layout),
                  megatron_run_flags()};
  if (job.model.has_experts() && job.expert_imbalance == 1 && job.routing == Routing::kBalanced) {
    draft.caveats.emplace_back(
        "The prediction is for balanced routing, which --moe-router-force-load-balancing gives in a "
        "benchmark.");
  }
  Arguments arguments = arguments_of(draft.groups);
  use_megatron_names(arguments);
  read_megatron_settings(arguments, job.model, job.gpus, draft.reading);
  return draft;
}

}  // namespace meshplan
