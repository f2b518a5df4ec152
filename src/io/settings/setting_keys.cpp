#include "meshplan/layout/settings.hpp"

namespace meshplan {
namespace {

template <class Enum>
SettingKey choice_key(std::string_view key, std::string_view help) {
  constexpr auto kWords = names_of(Enum{});
  return {key, SettingKey::Type::kText, help, {kWords.begin(), kWords.end()}};
}

}  // namespace

const std::vector<SettingKey>& job_keys() {
  using enum SettingKey::Type;
  static const std::vector<SettingKey> keys{
      {"model", kText, "A built-in name, a YAML file, or a Hugging Face config.json or its folder"},
      {"gpus", kInteger, "Number of GPUs"},
      {"nodes", kInteger, "Number of whole nodes, in place of the number of GPUs"},
      {"cluster", kText, "A built-in name or a YAML file (default: dgx-h100)"},
      {"nic_gbps", kNumber, "Network rate in Gb/s per GPU, in place of the cluster's own"},
      {"stack", kText, "Training software: a built-in name or a YAML file (default: megatron)"},
      {"calibration", kText, "A profile written by 'plan calibrate'"},
      {"seq_len", kInteger, "Tokens per sequence (default: 8192, or the model's maximum if less)"},
      {"global_batch", kInteger, "Sequences per step (default: 4 Mi tokens, up to 16 Mi on large clusters)"},
      choice_key<Precision>("precision", "Number format (default: bf16, or fp16 on a GPU without it)"),
      {"grad_precision", kText, "Format in which gradients are summed", {"fp32", "bf16", "fp16"}},
      {"optimizer_precision", kText, "Format of Adam's moments", {"fp32", "bf16", "fp16"}},
      choice_key<AttentionKernel>("attention", "Attention kernel; flash is the best fused one for the GPU"),
      choice_key<Loss>("loss", "How the cross-entropy is computed"),
      {"dropout", kNumber, "Dropout rate, or true (0.1) or false"},
      {"fp8_param_gather", kSwitch, "Keep and gather the weights in their quantised format"},
      {"expert_imbalance", kNumber, "Tokens on the busiest expert rank over the mean (default: 1, balanced)"},
      {"forward_only", kSwitch, "Evaluation or batch inference: no backward pass and no optimizer"},
      {"memory_margin", kText, "GPU memory that a layout must leave free, as '4GiB' or '5%' (default: none)"},
  };
  return keys;
}

const std::vector<SettingKey>& layout_keys() {
  using enum SettingKey::Type;
  static const std::vector<SettingKey> keys{
      {"tp", kInteger, "Tensor parallel degree"},
      {"pp", kInteger, "Pipeline parallel degree"},
      {"vpp", kInteger, "Model chunks per pipeline rank"},
      {"cp", kInteger, "Context parallel degree"},
      {"ep", kInteger, "Expert parallel degree"},
      {"etp", kInteger, "Tensor parallel degree inside the experts"},
      {"dp", kInteger, "Data parallel degree: gpus / (tp * pp * cp)"},
      {"micro_batch", kInteger, "Sequences per micro-batch"},
      {"stage_layers", kCounts, "Layers per pipeline rank, as 15/16/16/15, or per chunk in model order"},
      choice_key<Schedule>("schedule", "Pipeline schedule (default: 1f1b, or interleaved when vpp > 1)"),
      choice_key<Sharding>("sharding", "ZeRO stage: which training state is sharded over dp * cp"),
      {"shard_group", kInteger,
       "Ranks that share one copy of the state; fewer than dp * cp is hybrid sharding"},
      choice_key<Recompute>("recompute", "What the backward pass computes again"),
      {"recompute_layers", kInteger,
       "Recompute only the first so many layers of each stage, or of each chunk when vpp > 1 (default: all; "
       "in a search, the fewest that fit)"},
      choice_key<Offload>("offload", "What is kept in host memory"),
      {"sequence_parallel", kSwitch, "Shard norms and residuals over the TP group"},
      {"tp_overlap", kSwitch, "Overlap TP traffic with its GEMMs"},
      {"dp_overlap", kSwitch, "Overlap gradient and weight traffic with compute"},
      {"ep_overlap", kSwitch, "Overlap expert traffic with another micro-batch's compute"},
      {"cuda_graphs", kSwitch, "Replay layers as CUDA graphs"},
      choice_key<Dispatcher>("dispatcher", "How tokens reach their experts"),
      choice_key<CpComm>("cp_comm", "How the CP group exchanges keys and values"),
  };
  return keys;
}

}  // namespace meshplan
