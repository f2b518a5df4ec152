// A job and its layout for torchtitan. Release 0.3 takes flags, and a config function for what has no flag.
#include "meshplan/launch/export.hpp"
#include "meshplan/core/arithmetic.hpp"
#include "torchtitan.hpp"

namespace meshplan {
namespace {

constexpr std::string_view kJobModule =
    R"py("""What torchtitan has no flags for: the model, its quantisation, the loss and the data."""

from dataclasses import dataclass, replace

import torch
from torchtitan.components import loss{more_components}
from torchtitan.components.dataloader import BaseDataLoader
from torchtitan.components.optimizer import default_adamw
from torchtitan.components.tokenizer import BaseTokenizer
from torchtitan.models import {family} as family
from torchtitan.trainer import Trainer

{tokenizer}
class MadeUpData(BaseDataLoader):
    """Random tokens. A sequence is one document, so attention spans it, as was estimated."""

    @dataclass(kw_only=True, slots=True)
    class Config(BaseDataLoader.Config):
        pass

    def __init__(self, config, *, dp_rank, seq_len, local_batch_size, **unused):
        self.positions = torch.arange(seq_len).repeat(local_batch_size, 1)
        self.generator = torch.Generator().manual_seed(dp_rank)

    def __iter__(self):
        while True:
            tokens = torch.randint({vocab}, self.positions.shape, generator=self.generator)
            yield {{"input": tokens, "positions": self.positions}}, tokens.roll(-1, 1)

    def state_dict(self):
        return {{}}

    def load_state_dict(self, state_dict):
        pass


def planned() -> Trainer.Config:
{model}    for layer in spec.model.layers:
        rope = layer.attention.rope
        layer.attention.rope = replace(rope, max_seq_len=max(rope.max_seq_len, {seq_len}))
{converters}    config = Trainer.Config(
        model_spec=spec,
        loss={loss},
        optimizer=default_adamw(lr=1e-4),
        hf_assets_path=".",
        tokenizer=NoTokenizer.Config(),
        dataloader=MadeUpData.Config(),
    )
{stages}    return config
)py";

std::string converter_code(const Job& job) {
  if (!is_quantised(job.precision)) return "";
  const bool mx = job.precision == Precision::kMxfp8;
  Words converters{
      mx ? R"(MXFP8LinearConverter.Config(fqns=["attention", "feed_forward", "shared_experts"], )"
         : R"(Float8LinearConverter.Config(filter_fqns=["lm_head", "router.gate"], )"};
  if (job.model.has_experts())
    converters.emplace_back(mx ? "MXFP8GroupedExpertsConverter.Config("
                               : "Float8GroupedExpertsConverter.Config(");
  std::string code;
  for (const std::string& converter : converters) {
    code += fmt::format(
        "    converter = quantization.{}model_compile_enabled=True)\n"
        "    spec.model = converter.build().convert(spec.model)\n",
        converter);
  }
  return code;
}

std::string loss_code(const Job& job) {
  const std::string plain =
      fmt::format("{}.Config(global_vocab_size={})",
                  job.model.mtp_layers > 0 ? "family.mtp.MTPLoss" : "loss.CrossEntropyLoss", job.model.vocab);
  return job.options.loss == Loss::kChunked ? fmt::format("loss.ChunkedLossWrapper.Config(loss_fn={})", plain)
                                            : plain;
}

FlagGroup torchtitan_parallel_flags(const Job& job, const Layout& layout) {
  FlagGroup flags{"PARALLEL_ARGS"};
  flags.add("--training.seq_len", job.seq_len);
  flags.add("--training.global_batch_size", job.global_batch);
  // A pipeline takes a rank's whole share of the batch in one pass.
  flags.add("--training.local_batch_size", layout.pp > 1 ? job.global_batch / layout.dp : layout.micro_batch);
  const int shard = layout.sharding == Sharding::kNone ? 1 : layout.shard_group / layout.cp;
  flags.add("--parallelism.data_parallel_replicate_degree", layout.dp / shard);
  flags.add("--parallelism.data_parallel_shard_degree", shard);
  if (layout.sharding != Sharding::kNone) {
    // By default it reshards, except in a pipeline; that is what zero3 means on this stack.
    flags.add("--parallelism.fsdp_reshard_after_forward",
              layout.sharding == Sharding::kZero3 ? "default" : "never");
  }
  flags.add("--parallelism.tensor_parallel_degree", layout.tp);
  if (layout.tp > 1 && !layout.sequence_parallel) flags.add("--parallelism.no-enable_sequence_parallel");
  flags.add("--parallelism.context_parallel_degree", layout.cp);
  if (job.model.has_experts()) flags.add("--parallelism.expert_parallel_degree", layout.ep);
  flags.add("--parallelism.pipeline_parallel_degree", layout.pp);
  if (layout.pp > 1) {
    flags.add("--parallelism.pipeline_parallel_schedule", kTorchtitanSchedules[layout.schedule]);
    flags.add("--parallelism.pipeline_parallel_microbatch_size", layout.micro_batch);
  }
  if (const std::optional<OwnSplit> split = layout.pp > 1 ? as_own_split(job, layout) : std::nullopt) {
    flags.add("--parallelism.pipeline_parallel_first_stage_less_layers", split->first);
    flags.add("--parallelism.pipeline_parallel_last_stage_less_layers", split->last);
    if (layout.vpp > 2) flags.add("--parallelism.pipeline_parallel_layers_per_stage", split->per_stage);
  }
  return flags;
}

FlagGroup torchtitan_kernel_flags(const Job& job, const Layout& layout) {
  FlagGroup flags{"KERNEL_ARGS"};
  flags.add("--compile.enable");
  flags.add("--compile.components", job.options.loss == Loss::kPlain ? "model" : "model,loss");
  if (layout.tp_overlap) flags.add("--compile.enable_async_tensor_parallel");
  if (!layout.cuda_graphs) flags.add("--training.disable_cuda_graphs");
  flags.add("--training.mixed_precision_param",
            unquantised(job.precision) == Precision::kBf16 ? "bfloat16" : "float32");
  if (job.options.optimizer_precision == Precision::kBf16)
    flags.add("--optimizer.implementation", "fused_opt_states_bf16");
  if (layout.offload == Offload::kOptimizer) flags.add("--training.enable_cpu_offload");
  return flags;
}

Draft torchtitan_flags_draft(const Job& job, const Layout& layout) {
  Draft draft{.entry = "-m torchtitan.train --module meshplan_job --config planned"};
  draft.groups = {
      torchtitan_parallel_flags(job, layout),
      torchtitan_kernel_flags(job, layout),
      {"RUN_ARGS",
       "Yours to replace: data, optimizer and checkpoints. As it is, it times 50 steps on made-up tokens.",
       {{"--training.steps", "50"}, {"--metrics.log_freq", "1"}}}};
  draft.last_word = fmt::format("activation-checkpoint:{}", name_of(layout.recompute));
  const TorchtitanModel model = torchtitan_model(job, layout);
  const bool split_by_flags = layout.pp == 1 || as_own_split(job, layout);
  draft.config_text = fmt::format(
      kJobModule, fmt::arg("more_components", is_quantised(job.precision) ? ", quantization" : ""),
      fmt::arg("family", model.family), fmt::arg("model", model.code), fmt::arg("seq_len", job.seq_len),
      fmt::arg("tokenizer", kNoTokenizer), fmt::arg("vocab", job.model.vocab),
      fmt::arg("converters", converter_code(job)), fmt::arg("loss", loss_code(job)),
      fmt::arg("stages", split_by_flags
                             ? ""
                             : fmt::format("    config.parallelism.module_fqns_per_model_part = {}\n",
                                           listed_stages(layout))));
  return draft;
}

// What a plain `pip install torch torchtitan` lacks.
Words packages_needed(const Job& job, const Layout& layout) {
  Words notes;
  if (is_quantised(job.precision)) notes.emplace_back("Quantised training needs torchao.");
  if (layout.dispatcher == Dispatcher::kDeepEp) notes.emplace_back("The dispatcher needs DeepEP.");
  const std::string_view backend = torchtitan_attention(job, layout);
  if (backend != "flex" && has_newer_flash(job)) {
    const bool third = backend == "varlen" && job.cluster.gpu.architecture == "hopper";
    notes.push_back(fmt::format(
        "Attention needs FlashAttention {}; --attention flash2 plans with PyTorch's own.", third ? 3 : 4));
  }
  return notes;
}

}  // namespace

std::optional<OwnSplit> as_own_split(const Job& job, const Layout& layout) {
  for (const auto& [first, last] : {std::pair{1, 1}, {0, 0}, {0, 1}, {1, 0}, {1, 2}, {2, 2}}) {
    const int counted = job.model.layers + first + last;
    const int per_stage = ceil_div(counted, layout.chunks());
    if (torchtitan_split(job.model.layers, layout.chunks(), first, last) != layout.stage_layers) continue;
    if (layout.vpp <= 2 || ceil_div(counted, per_stage) == layout.chunks())
      return OwnSplit{first, last, per_stage};
  }
  return std::nullopt;
}

std::string listed_stages(const Layout& layout) {
  std::string stages;
  int layer = 0;
  for (int chunk = 0; chunk < layout.chunks(); ++chunk) {
    Words names;
    if (chunk == 0) names.emplace_back(R"("tok_embeddings")");
    for (int i = 0; i < layout.stage_layers[chunk]; ++i)
      names.push_back(fmt::format(R"("layers.{}")", layer++));
    if (chunk + 1 == layout.chunks()) names.emplace_back(R"("norm", "lm_head")");
    stages += fmt::format("        [{}],\n", fmt::join(names, ", "));
  }
  return "[\n" + stages + "    ]";
}

// The stack takes these, since other releases and forks run them.
std::optional<std::string> why_not_torchtitan(const Job& job) {
  const bool older = is_release(job.stack, "0.3");
  if (job.precision == Precision::kFp8 && !older) return "fp8 was last in release 0.3; give --release 0.3";
  if (job.options.dropout > 0) return "its models have no dropout";
  if (job.options.attention == AttentionKernel::kUnfused) return "its models have no unfused attention";
  if (job.options.grad_precision == Precision::kFp16 || job.options.optimizer_precision == Precision::kFp16)
    return "it keeps nothing in fp16";
  if (job.options.fp8_param_gather) return "only its releases of 2025 had fp8_param_gather";
  if (job.options.grad_precision == Precision::kBf16 && older) return "release 0.3 reduces gradients in fp32";
  return why_no_torchtitan_model(job.model);
}

Draft torchtitan_draft(const Job& job, const Layout& layout) {
  Draft draft = is_release(job.stack, "0.3") ? torchtitan_flags_draft(job, layout)
                                             : torchtitan_function_draft(job, layout);
  draft.config_name = "meshplan_job.py";
  draft.setup = {R"(export PYTHONPATH="$CONFIG_DIR${PYTHONPATH:+:$PYTHONPATH}")"};
  draft.caveats = packages_needed(job, layout);
  Arguments arguments = arguments_of(draft.groups);
  arguments.add("module", {"--module", {"meshplan_job"}});
  if (!draft.last_word.empty())
    arguments.add("activation_checkpoint.mode", {draft.last_word, {setting_text(layout.recompute)}});
  arguments.add("config", {"--config", {"planned"}});
  use_torchtitan_names(arguments);
  read_config_function(draft.config_text, {draft.config_name, 1}, arguments, draft.reading.remarks);
  read_torchtitan_settings(arguments, job.model, job.gpus, draft.reading);
  return draft;
}

}  // namespace meshplan
