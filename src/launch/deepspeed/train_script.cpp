// DeepSpeed has no trainer of its own, so an export brings one, which builds the model with transformers.
#include "deepspeed.hpp"
#include "layout/transformers_type.hpp"

namespace meshplan {
namespace {

constexpr std::string_view kTrainerHead =
    R"py("""Trains a transformers model under DeepSpeed. Put your own data in batches()."""

import argparse
import json
import os
import time
import types

import deepspeed
import torch
from deepspeed.accelerator import get_accelerator
from deepspeed.module_inject.auto_tp import AutoTP
from deepspeed.module_inject.autotp_config import AutoTPConfig
from deepspeed.module_inject.tp_plan_converter import TPPlanConverter
from deepspeed.pipe import LayerSpec, PipelineModule, TiedLayerSpec
from deepspeed.runtime.pipe.topology import PipeModelDataParallelTopology
from deepspeed.runtime.sequence_parallel import ulysses_sp
from deepspeed.runtime.tensor_parallel.config import _get_hf_tp_plan
from deepspeed.sequence.cross_entropy import vocab_parallel_cross_entropy
from torch import distributed, nn
from torch.nn.attention import SDPBackend, sdpa_kernel
from transformers import AutoConfig, AutoModelForCausalLM
from transformers.models.gemma3.modeling_gemma3 import Gemma3TextScaledWordEmbedding

)py";

constexpr std::string_view kTrainerBody = R"py(

def batches(settings, tp, cp):
    """Made-up tokens, one document a sequence. The ranks of one replica must get the same ones."""
    size = settings["train_micro_batch_size_per_gpu"]
    stage_ranks = distributed.get_world_size() // len(STAGE_LAYERS)
    generator = torch.Generator().manual_seed(distributed.get_rank() % stage_ranks // (tp * cp))
    while True:
        tokens = torch.randint(MODEL["vocab_size"], (size, SEQ_LEN + 1), generator=generator)
        yield tokens[:, :-1].contiguous(), tokens[:, 1:].contiguous()


def cross_entropy(logits, labels, cap, head):
    logits = cap * torch.tanh(logits / cap) if cap else logits
    if not hasattr(head, "vocab_start_index"):
        return nn.functional.cross_entropy(logits.flatten(0, -2).float(), labels.flatten(), reduction="sum")
    share = head.vocab_start_index, head.vocab_end_index, head.vocab_size  # that of this TP rank
    return vocab_parallel_cross_entropy(logits, labels, head.mp_group, None, *share, reduction="sum")


if LOSS == "fused":
    cross_entropy = torch.compile(cross_entropy)


def summed_loss(model, hidden, labels):
    cap = getattr(model.config, "final_logit_softcapping", None)
    return cross_entropy(model.lm_head(hidden), labels, cap, model.lm_head)


def mean_loss(model, hidden, labels):
    if LOSS != "chunked":
        return summed_loss(model, hidden, labels) / labels.numel()
    tiled = ulysses_sp.TiledFusedLogitsLoss.apply
    return tiled(summed_loss, model, hidden, labels, None, 8, [model.lm_head.weight], "sum") / labels.numel()


def backbone(model):
    return model.transformer if hasattr(model, "transformer") else model.model


def forward(model, tokens, positions, labels):
    hidden = backbone(model)(input_ids=tokens, position_ids=positions, use_cache=False)[0]
    return mean_loss(model, hidden, labels)


def build_model(dtype):
    model = AutoModelForCausalLM.from_config(AutoConfig.for_model(**MODEL), dtype=dtype, attn_implementation=ATTENTION)
    built = sum(getattr(p, "ds_numel", p.numel()) for p in model.parameters())
    if built != PARAMETERS:
        raise SystemExit(f"transformers built {built:,} parameters, not the {PARAMETERS:,} that were planned")
    if MODEL["model_type"] == "gemma2":  # AutoTP knows this embedding only by Gemma 3's name for it
        model.get_input_embeddings().__class__ = Gemma3TextScaledWordEmbedding
    if RECOMPUTE:
        model.gradient_checkpointing_enable()
    return model.train()


class Elsewhere(nn.Module):
    """Stands in for a part of the model that another stage holds."""

    def forward(self, hidden, *args, **kwargs):
        return hidden


class Stage(nn.Module):
    def __init__(self, index, dtype, device):
        super().__init__()
        with torch.device("meta"):
            self.model = build_model(dtype)
        self.first, self.last = index == 0, index == len(STAGE_LAYERS) - 1
        body = backbone(self.model)
        layers = body.h if hasattr(body, "h") else body.layers
        start = sum(STAGE_LAYERS[:index])
        for layer in [*range(start), *range(start + STAGE_LAYERS[index], len(layers))]:
            layers[layer] = Elsewhere()
        if not self.first:
            self.model.set_input_embeddings(Elsewhere())
        if not self.first and hasattr(body, "wpe"):
            body.wpe = Elsewhere()
            body.wpe.forward = lambda positions: positions.new_zeros(())
        if not self.last:
            self.model.lm_head = Elsewhere()
            setattr(body, "ln_f" if hasattr(body, "ln_f") else "norm", Elsewhere())
        self.model.to_empty(device=device).initialize_weights()

    @property
    def weight(self):  # what the first and the last stage share, if the embeddings are tied
        return (self.model.get_input_embeddings() if self.first else self.model.lm_head).weight

    def forward(self, inputs):
        return backbone(self.model)(**{"input_ids" if self.first else "inputs_embeds": inputs}, use_cache=False)[0]


def split_stage(stage, tp, group):
    """The engine's own AutoTP would take the other stages for data parallel ranks."""
    model, deepspeed.utils.groups._TENSOR_MODEL_PARALLEL_GROUP = stage.model, group
    plan = AutoTPConfig(tp_size=tp, layer_specs=TPPlanConverter.convert(_get_hf_tp_plan(model)))
    options = {"partition_config": plan, "vocab_parallel_lm_head": stage.last, "model_config": model.config}
    autotp = AutoTP(model, (), "", None, (nn.Linear, nn.Embedding), None, training_mode=True, **options)
    autotp.set_tensor_parallel_config(tp, group)
    autotp.update_linear_policies()
    autotp._replace_module(model)
    if stage.first:
        autotp._replace_untied_input_embedding()
    autotp.register_replicated_grad_hooks(model)


def build_pipeline(settings, dtype, device, tp):
    last = len(STAGE_LAYERS) - 1
    specs = [
        TiedLayerSpec("embedding", Stage, index, dtype, device)
        if MODEL["tie_word_embeddings"] and index in (0, last)
        else LayerSpec(Stage, index, dtype, device)
        for index in range(last + 1)
    ]
    grid = PipeModelDataParallelTopology(last + 1, tp, distributed.get_world_size() // (last + 1) // tp)
    pipeline = PipelineModule(specs, topology=grid, partition_method="uniform")
    stage = next(module for module in pipeline.modules() if isinstance(module, Stage))
    pipeline.loss_fn = lambda hidden, labels: mean_loss(stage.model, hidden, labels)
    if tp > 1:
        split_stage(stage, tp, pipeline.mpu().get_slice_parallel_group())
        del settings["tensor_parallel"]
    return pipeline


def start(settings, tp, cp):
    accelerator = get_accelerator()
    device = accelerator.current_device_name()
    dtype = torch.bfloat16 if settings["bf16"]["enabled"] else torch.half if settings["fp16"]["enabled"] else torch.float
    torch.manual_seed(0)
    mpu = None
    alike = {"glm4_moe": "deepseek_v3", "olmoe": "qwen3_moe"}.get(MODEL["model_type"])
    if alike and "expert_parallel" in settings:  # AutoEP has no preset of its own for it
        settings["expert_parallel"]["preset_model"] = alike
    if len(STAGE_LAYERS) > 1:
        model = build_pipeline(settings, dtype, device, tp)
    elif settings["zero_optimization"]["stage"] == 3 and tp == 1:
        with deepspeed.zero.Init(config_dict_or_path={**settings, "train_batch_size": None}):
            model = build_model(dtype)
    else:  # AutoTP and AutoEP split a whole model, which only the host may have room for
        with torch.device(device if PARAMETERS * dtype.itemsize < accelerator.total_memory() / 2 else "cpu"):
            model = build_model(dtype)
    if len(STAGE_LAYERS) == 1:
        model.forward = types.MethodType(forward, model)
    if cp > 1:
        size = settings["train_micro_batch_size_per_gpu"]
        mpu = ulysses_sp.UlyssesSPAttentionHF.register_with_transformers(model, ATTENTION, cp, size, SEQ_LEN)
    return deepspeed.initialize(model=model, config=settings, mpu=mpu)[0]


def train_step(engine, data, cp):
    if len(STAGE_LAYERS) > 1:
        return engine.train_batch(data)
    for _ in range(engine.gradient_accumulation_steps()):
        tokens, labels = next(data)
        whole = tokens, torch.arange(SEQ_LEN).expand_as(tokens), labels
        loss = engine(*(part.chunk(cp, 1)[distributed.get_rank() % cp].contiguous().to(engine.device) for part in whole))
        engine.backward(loss)
        engine.step()
    return loss


def main():
    parser = deepspeed.add_config_arguments(argparse.ArgumentParser())
    parser.add_argument("--max_steps", type=int, default=50)
    arguments = parser.parse_args()
    with open(arguments.deepspeed_config) as file:
        settings = json.load(file)
    tp = settings.get("tensor_parallel", {}).get("autotp_size", 1)
    cp = settings.get("sequence_parallel_size", 1)
    accelerator = get_accelerator()
    accelerator.set_device(int(os.environ["LOCAL_RANK"]))
    deepspeed.init_distributed()
    engine, data = start(settings, tp, cp), batches(settings, tp, cp)
    tokens = settings["train_micro_batch_size_per_gpu"] * settings["gradient_accumulation_steps"] * SEQ_LEN
    tokens /= tp * cp * len(STAGE_LAYERS)
    with sdpa_kernel([*KERNELS, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH], set_priority=True):
        for step in range(1, arguments.max_steps + 1):
            accelerator.reset_peak_memory_stats()
            began = time.perf_counter()
            loss = train_step(engine, data, cp).item()
            peaks = torch.tensor([accelerator.max_memory_reserved(), accelerator.max_memory_allocated()]).to(engine.device)
            distributed.all_reduce(peaks, distributed.ReduceOp.MAX)
            reserved, allocated = (peaks / 2**30).tolist()
            if distributed.get_rank() == 0:
                rate = tokens / (time.perf_counter() - began)
                memory = f"memory: {reserved:.2f}GiB  allocated: {allocated:.2f}GiB"
                print(f"step: {step}  loss: {loss:.4f}  {memory}  tps: {rate:,.1f}", flush=True)
    distributed.destroy_process_group()


if __name__ == "__main__":
    main()
)py";

struct PythonDict {
  std::string text;

  template <class T>
  void add(std::string_view key, const T& value) {
    text += fmt::format("    \"{}\": {},\n", key, value);
  }
  void add(std::string_view key, bool value) { add(key, value ? "True" : "False"); }
  void add_text(std::string_view key, std::string_view value) { add(key, fmt::format("\"{}\"", value)); }
};

// Each family has its own names for the same sizes.
void add_expert_keys(const Model& model, std::string_view type, PythonDict& keys) {
  keys.add("num_experts_per_tok", model.top_k);
  if (type == "deepseek_v3" || type == "glm4_moe") {
    keys.add("n_routed_experts", model.experts);
    keys.add("n_shared_experts", model.shared_expert_ffn / model.expert_ffn);
    keys.add("first_k_dense_replace", model.dense_layers);
    keys.add("n_group", std::max(1, model.expert_groups));
    keys.add("topk_group", std::max(1, model.groups_per_token));
  } else {
    keys.add(type.starts_with("qwen") || type == "olmoe" ? "num_experts" : "num_local_experts",
             model.experts);
  }
  const bool all_experts = type == "mixtral" || type == "gpt_oss" || type == "olmoe" || type == "llama4_text";
  keys.add(all_experts ? "intermediate_size" : "moe_intermediate_size", model.expert_ffn);
  if (!all_experts) keys.add("intermediate_size", model.ffn);
  if (type == "qwen2_moe") keys.add("shared_expert_intermediate_size", model.shared_expert_ffn);
  if (type == "glm4_moe") keys.add("use_qk_norm", model.qk_norm == QkNorm::kPerHead);
  if (type != "llama4_text") return;
  keys.add("intermediate_size_mlp", model.ffn);
  keys.add("interleave_moe_layer_step", model.moe_every);
}

void add_attention_keys(const Model& model, PythonDict& keys) {
  keys.add("num_key_value_heads", model.has_mla() ? model.heads : model.kv_heads);
  keys.add("attention_bias", model.qkv_bias);
  if (model.has_mla()) {
    keys.add("q_lora_rank", model.q_lora_rank > 0 ? std::to_string(model.q_lora_rank) : "None");
    keys.add("kv_lora_rank", model.kv_lora_rank);
    keys.add("qk_nope_head_dim", model.qk_nope_dim);
    keys.add("qk_rope_head_dim", model.qk_rope_dim);
    keys.add("v_head_dim", model.v_head_dim);
  } else {
    keys.add("head_dim", model.head_dim);
  }
  if (model.sliding_window == 0) return;
  keys.add("sliding_window", model.sliding_window);
  std::string kinds;
  for (int layer = 0; layer < model.layers; ++layer) kinds += model.is_windowed_layer(layer) ? 's' : 'f';
  if (kinds.find('f') == std::string::npos) return;
  keys.add(
      "layer_types",
      fmt::format(R"(["sliding_attention" if kind == "s" else "full_attention" for kind in "{}"])", kinds));
}

std::string transformers_config(const Job& job) {
  const Model& model = job.model;
  const std::string_view type = transformers_type(model);
  PythonDict keys;
  keys.add_text("model_type", type);
  keys.add("vocab_size", model.vocab);
  keys.add("num_hidden_layers", model.layers);
  keys.add("hidden_size", model.hidden);
  keys.add("num_attention_heads", model.heads);
  keys.add("max_position_embeddings", std::max(model.max_positions, job.seq_len));
  keys.add("tie_word_embeddings", model.tied_embeddings);
  keys.add("pad_token_id", "None");
  if (type == "gpt2") {
    keys.add("n_inner", model.ffn);
    keys.add("num_key_value_heads", model.heads);  // which Ulysses asks for
    for (const char* key : {"attn_pdrop", "resid_pdrop", "embd_pdrop"})
      keys.add(key, fmt::format("{:#}", job.options.dropout));
    return keys.text;
  }
  add_attention_keys(model, keys);
  keys.add("attention_dropout", job.options.dropout);
  if (model.has_experts()) {
    add_expert_keys(model, type, keys);
  } else {
    keys.add("intermediate_size", model.ffn);
    keys.add("mlp_bias", model.mlp_bias);
  }
  return keys.text;
}

// PyTorch's fused kernels take no sinks or capped scores, and a window only as a dense mask.
std::string_view transformers_attention(const Job& job) {
  if (job.options.attention == AttentionKernel::kUnfused) return "eager";
  const bool windowed = job.model.sliding_window > 0 && job.model.sliding_window < job.seq_len;
  const bool capped = transformers_type(job.model) == "gemma2";
  return windowed || capped || job.model.attention_sinks ? "flex_attention" : "sdpa";
}

}  // namespace

std::string deepspeed_trainer(const Job& job, const Layout& layout) {
  return fmt::format(
      "{}MODEL = {{\n{}}}\nPARAMETERS = {}\nSEQ_LEN = {}\nSTAGE_LAYERS = [{}]\nRECOMPUTE = {}\nLOSS = "
      "\"{}\"\n"
      "ATTENTION = \"{}\"\nKERNELS = [{}SDPBackend.FLASH_ATTENTION]\n{}",
      kTrainerHead, transformers_config(job), parameters(job.model), job.seq_len,
      fmt::join(layout.stage_layers, ", "), layout.recompute == Recompute::kNone ? "False" : "True",
      name_of(job.options.loss), transformers_attention(job),
      job.options.attention == AttentionKernel::kFlash ? "SDPBackend.CUDNN_ATTENTION, " : "", kTrainerBody);
}

}  // namespace meshplan
