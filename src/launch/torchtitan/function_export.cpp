// A job and its layout as a config function of torchtitan 0.4, which has no flags for either.
#include "torchtitan.hpp"

namespace meshplan {
namespace {

constexpr std::string_view kFunctionModule = R"py("""The planned job, as a config function of torchtitan."""

import os
from dataclasses import dataclass, replace

import torch
from torchtitan.components import loss, optim
from torchtitan.components.data.collators import TextCollator
from torchtitan.components.data.dataset import TextSequence
from torchtitan.components.data.loader import BaseDataLoader
from torchtitan.components.data.types import DatasetBuildContext
from torchtitan.components.tokenizer import BaseTokenizer
from torchtitan.config import TrainingConfig, transform
from torchtitan.config.parallelism import ParallelismConfig
from torchtitan.distributed import activation_remat, context_parallel
from torchtitan.models.common import attention
from torchtitan.models.common.attention import cp_attention, cp_mla
from torchtitan.models.common.moe import token_dispatcher
from torchtitan.models.{family} import flavors
from torchtitan.trainer import Trainer

{tokenizer}
class MadeUpData(BaseDataLoader):
    """Random tokens. A sequence is one document, so attention spans it, as was estimated."""

    @dataclass(kw_only=True, slots=True)
    class Config(BaseDataLoader.Config):
        pass

    def __init__(self, config, *, dp_rank, dp_world_size, **sizes):
        self.max_num_documents, self.length = config.max_num_documents, sizes["max_context_length"]
        context = DatasetBuildContext(read_options=None, num_mtp_layers=config.num_mtp_layers, **sizes)
        self.collate = TextCollator.Config().build(context=context)
        self.generator = torch.Generator().manual_seed(dp_rank)

    def __iter__(self):
        while True:
            rows = torch.randint({vocab}, (self.max_num_documents, self.length + 1), generator=self.generator).numpy()
            yield self.collate([TextSequence(input_ids=row[:-1], labels=row[1:]) for row in rows])

    def state_dict(self):
        return {{}}

    def load_state_dict(self, state_dict):
        pass

{remat}
def planned() -> Trainer.Config:
    parallelism = ParallelismConfig()
{parallelism}
{model}
    training = TrainingConfig(max_context_length={seq_len})
    config = Trainer.Config(model=None, parallelism=parallelism, training=training)
    config.model = model  # checked at the end, once the transforms have been applied
{settings}
    # Yours to replace: data, optimizer and checkpoints. As it is, it times $STEPS steps on made-up tokens.
    config.training.steps = int(os.environ.get("STEPS", "50"))
    config.metrics.log_freq = 1
    config.hf_assets_path = "."
    config.tokenizer = NoTokenizer.Config()
    config.dataloader = MadeUpData.Config(max_num_documents={micro_batch}, num_mtp_layers={mtp_layers})
    config.optim.optimizer.optimizers = [optim.AdamW.Config(pattern=".*", lr=1e-4{moments})]
    return transform.apply_transforms(config, [{transforms}])
)py";

// Its own default keeps every GEMM's output. Gate and up are one GEMM, so half of them is every second
// layer's.
constexpr std::string_view kEverySecondGemm = R"py(
class EverySecondGemm(activation_remat.ActivationRematConfig):
    """Keeps what attention, the exchanges and half of the plain GEMMs give, and recomputes the rest."""

    def apply(self, model, **hooks):
        super().apply(model, **hooks)
        for block in list(model.layers.values())[1::2]:
            block.configure_remat_regions(self.save_regions, ["*.wo.linear", "*.grouped_mm"])

)py";

constexpr EnumMap<Recompute, std::string_view> kRemat{
    {"None",
     R"(EverySecondGemm(save_regions=["*"], recompute_regions=["*.wo.linear", "*.w13.linear", "*.grouped_mm"]))",
     "", "activation_remat.FullActivationRematConfig()"}};

// Assignments in the function. Each is also a line of advice, should it change.
struct Assignments {
  Words lines;

  template <class T>
  void add(std::string_view name, const T& value) {
    lines.push_back(fmt::format("{} = {}", name, value));
  }
  void add(std::string_view name, bool value) { add(name, value ? "True" : "False"); }
  void add_text(std::string_view name, std::string_view value) { add(name, fmt::format("\"{}\"", value)); }

  [[nodiscard]] std::string code() const { return fmt::format("    {}\n", fmt::join(lines, "\n    ")); }
};

void assign_pipeline(const Job& job, const Layout& layout, Assignments& code) {
  code.add_text("parallelism.pipeline_parallel_schedule", kTorchtitanSchedules[layout.schedule]);
  code.add("parallelism.num_pp_microbatches", micro_batches(job, layout));
  if (const std::optional<OwnSplit> split = as_own_split(job, layout)) {
    code.add("parallelism.pipeline_parallel_first_stage_less_layers", split->first);
    code.add("parallelism.pipeline_parallel_last_stage_less_layers", split->last);
    if (layout.vpp > 2) code.add("parallelism.pipeline_parallel_layers_per_stage", split->per_stage);
    return;
  }
  code.add("parallelism.pipeline_parallel_module_fqns_per_model_part", listed_stages(layout));
}

Assignments assign_parallelism(const Job& job, const Layout& layout) {
  Assignments code;
  const int shard = layout.sharding == Sharding::kNone ? 1 : layout.shard_group / layout.cp;
  code.add("parallelism.data_parallel_replicate_degree", layout.dp / shard);
  code.add("parallelism.data_parallel_shard_degree", shard);
  code.add_text("parallelism.fsdp_reshard_after_forward",
                layout.sharding == Sharding::kZero3 ? "default" : "never");
  code.add("parallelism.tensor_parallel_degree", layout.tp);
  code.add("parallelism.enable_sequence_parallel", layout.tp == 1 || layout.sequence_parallel);
  code.add("parallelism.context_parallel_degree", layout.cp);
  if (layout.cp > 1 && layout.cp_comm == CpComm::kAllGather) {
    // Head and tail of a micro-batch are those of a sequence only if it holds one.
    code.add("parallelism.context_parallel_load_balancer",
             layout.micro_batch == 1 ? "context_parallel.HeadTailCPLoadBalancer.Config()"
                                     : "context_parallel.PTRRFlexAttentionCPLoadBalancer.Config()");
  }
  if (job.model.has_experts()) code.add("parallelism.expert_parallel_degree", layout.ep);
  code.add("parallelism.pipeline_parallel_degree", layout.pp);
  if (layout.pp > 1) assign_pipeline(job, layout, code);
  return code;
}

Assignments assign_training(const Job& job, const Layout& layout) {
  Assignments code;
  code.add("config.training.num_tokens_per_microbatch_per_dp_rank",
           fmt::format("{} * {}", layout.micro_batch, job.seq_len));
  code.add("config.training.num_tokens_per_train_step",
           fmt::format("{} * {}", job.global_batch, job.seq_len));
  code.add_text("config.training.mixed_precision_param",
                unquantised(job.precision) == Precision::kBf16 ? "bfloat16" : "float32");
  code.add_text("config.training.mixed_precision_reduce",
                job.options.grad_precision == Precision::kFp32 ? "float32" : "bfloat16");
  code.add("config.training.disable_cuda_graphs", !layout.cuda_graphs);
  if (layout.offload == Offload::kOptimizer) {
    code.add("config.training.enable_cpu_offload", true);
    code.add("config.debug.distinct_seed_mesh_axes", R"(["pp", "dp_shard"])");
  }
  code.add("config.activation_remat", kRemat[layout.recompute]);
  const std::string whole =
      fmt::format("{}.Config(global_vocab_size={})",
                  job.model.mtp_layers > 0 ? "flavors.MTPLoss" : "loss.CrossEntropyLoss", job.model.vocab);
  code.add("config.loss", job.options.loss == Loss::kChunked
                              ? fmt::format("loss.ChunkedLossWrapper.Config(loss_fn={})", whole)
                              : whole);
  if (job.options.loss == Loss::kPlain)
    code.add("config.model.local_compile_regions", R"(["fused_binary_activation", "rope"])");
  return code;
}

std::string context_parallel_map(const Job& job, const Layout& layout) {
  const bool gathers = layout.cp_comm == CpComm::kAllGather;
  const bool varlen = torchtitan_attention(job, layout) == "varlen";
  const std::string_view kind = gathers ? "AllGatherKV" : "Ulysses";
  if (job.model.has_mla())
    return gathers ? "attention.MLAAttention: cp_mla.AllGatherKVMLAFlexAttention"
                   : "attention.MLAAttention: cp_mla.UlyssesMLAAttention";
  constexpr std::string_view kPair = "attention.{1}InnerAttention: cp_attention.{0}{1}InnerAttention";
  std::string map = fmt::format(kPair, kind, varlen ? "Varlen" : "Flex");
  if (job.model.sliding_window > 0 && !varlen) map += ", " + fmt::format(kPair, kind, "SlidingWindowFlex");
  return map;
}

Words transforms(const Job& job, const Layout& layout) {
  Words list;
  if (layout.cp > 1)
    list.push_back(fmt::format("ContextParallelTransform(inner_attention_map={{{}}})",
                               context_parallel_map(job, layout)));
  if (layout.tp_overlap)
    list.emplace_back(
        "AsyncTensorParallelTransform(enable_sequence_parallel=True, disable_inplace_wgrad_accum=True)");
  if (layout.dispatcher == Dispatcher::kDeepEp) {
    list.push_back(
        fmt::format("TokenDispatcherTransform(dispatcher=token_dispatcher.DeepEPTokenDispatcher, "
                    "num_max_tokens_per_rank={})",
                    std::int64_t{layout.micro_batch} * job.seq_len / layout.cp / layout.tp));
  }
  return list;
}

std::string converters(const Job& job) {
  if (!is_quantised(job.precision)) return "";
  constexpr std::string_view kConvert = "    model = transform.MXFP8{}.build().convert(model)\n";
  return fmt::format(kConvert,
                     R"(LinearConverter.Config(fqns=["attention", "feed_forward.w", "shared_experts"]))") +
         (job.model.has_experts() ? fmt::format(kConvert, "GroupedLinearConverter.Config()") : "");
}

}  // namespace

Draft torchtitan_function_draft(const Job& job, const Layout& layout) {
  const TorchtitanModel model = torchtitan_model(job, layout);
  const Assignments parallelism = assign_parallelism(job, layout);
  const Assignments training = assign_training(job, layout);
  const Words added = transforms(job, layout);
  Draft draft{.entry = "-m torchtitan.train --module meshplan_job --config planned"};
  draft.config_text = fmt::format(
      kFunctionModule, fmt::arg("family", model.family), fmt::arg("tokenizer", kNoTokenizer),
      fmt::arg("vocab", job.model.vocab),
      fmt::arg("remat", layout.recompute == Recompute::kSelective ? kEverySecondGemm : ""),
      fmt::arg("parallelism", parallelism.code()), fmt::arg("model", model.code + converters(job)),
      fmt::arg("seq_len", job.seq_len), fmt::arg("settings", training.code()),
      fmt::arg("micro_batch", layout.micro_batch), fmt::arg("mtp_layers", job.model.mtp_layers),
      fmt::arg("moments",
               job.options.optimizer_precision == Precision::kBf16 ? R"(, moment_dtype="bfloat16")" : ""),
      fmt::arg("transforms", added.empty() ? ""
                                           : fmt::format("\n        transform.{},\n    ",
                                                         fmt::join(added, ",\n        transform."))));
  draft.assignments = parallelism.lines;
  draft.assignments.insert(draft.assignments.end(), training.lines.begin(), training.lines.end());
  for (const std::string& name : added)
    draft.assignments.push_back(fmt::format("config = apply_transforms(config, [{}])", name));
  return draft;
}

}  // namespace meshplan
