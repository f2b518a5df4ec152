#include "layout/fields.hpp"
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
      {"stack", kText,
       "Training software: a built-in name or a YAML file (default: megatron; for LoRA, hf-trainer)"},
      {"calibration", kText, "A profile written by 'plan calibrate'"},
      {"seq_len", kInteger, "Tokens per sequence (default: 8192, or the model's maximum if less)"},
      {"global_batch", kInteger, "Sequences per step (default: 4 Mi tokens, up to 16 Mi on large clusters)"},
      {"batch_tokens", kText, "Tokens per step, as 4M, in place of the number of sequences"},
      choice_key<Packing>(
          "packing",
          "Attention spans the sequence (none, the default) or each document (masked); or one "
          "document is padded to the sequence"),
      {"doc_len", kInteger, "Mean tokens in a document (default: a quarter of the sequence)"},
      {"images_per_sample", kInteger, "Images in each sequence; without any, the vision tower is not loaded"},
      {"image_size", kInteger, "Pixels along an image's side (default: the tower's usual size)"},
      {"train_vision", kSwitch,
       "Train the vision tower too; it is frozen by default, and its projector is not"},
      {"mtp_layers", kInteger, "Multi-token prediction layers to train (default: the model's own)"},
      choice_key<Precision>("precision", "Number format (default: bf16, or fp16 on a GPU without it)"),
      {"grad_precision", kText, "Format in which gradients are summed", {"fp32", "bf16", "fp16"}},
      choice_key<Optimizer>("optimizer", "The optimizer (default: adam)"),
      {"optimizer_precision", kText, "Format of Adam's moments", {"fp32", "bf16", "fp16"}},
      choice_key<AttentionKernel>("attention", "Attention kernel; flash is the best fused one for the GPU"),
      choice_key<Loss>("loss", "How the cross-entropy is computed"),
      {"dropout", kNumber, "Dropout rate, or true (0.1) or false"},
      {"fp8_param_gather", kSwitch, "Keep and gather the weights in their quantised format"},
      choice_key<Routing>("routing",
                          "Forced to balance, as in benchmarks (the default), or left to the router"),
      {"expert_imbalance", kNumber, "Tokens on the busiest expert rank over the mean, in place of routing"},
      {"fused_experts", kSwitch, "Run the experts' MLP as one fused grouped kernel (Megatron on Blackwell)"},
      {"tuning",
       kText,
       "Train every weight (the default), or adapters; qlora is lora with nf4 weights",
       {"full", "lora", "qlora"}},
      {"lora_rank", kInteger, "Rank of the adapters (default: 16)"},
      {"lora_targets", kText,
       "Matrices with adapters, as q/v: any of q k v o gate up down kv_down kv_up, or attention, or all (the "
       "default)"},
      {"lora_dropout", kNumber, "Dropout rate on the adapters' inputs (default: 0)"},
      {"also_trained", kText, "Trained in full beside the adapters: embedding, output or embedding/output"},
      choice_key<WeightFormat>("weights", "Format in which the weights are stored (default: the stack's)"),
      choice_key<MasterWeights>("master_weights", "The optimizer's own copy of 16-bit weights"),
      {"liger", kSwitch, "Use Liger's fused kernels and its chunked loss"},
      {"compile", kSwitch, "Run the model through torch.compile"},
      {"forward_only", kSwitch, "Evaluation or batch inference: no backward pass and no optimizer"},
      {"memory_margin", kText, "GPU memory that a layout must leave free, as '4GiB' or '5%' (default: none)"},
  };
  return keys;
}

const std::vector<SettingKey>& layout_keys() {
  static const std::vector<SettingKey> keys = [] {
    using enum SettingKey::Type;
    std::vector<SettingKey> made;
    for_each_layout_field([&]<class Value, class Pinned>(const LayoutField<Value, Pinned>& field) {
      if constexpr (std::is_enum_v<Value>) {
        made.push_back(choice_key<Value>(field.key, field.help));
      } else {
        made.push_back(
            {field.key,
             std::is_same_v<Value, int> ? kInteger : (std::is_same_v<Value, bool> ? kSwitch : kCounts),
             field.help});
      }
    });
    return made;
  }();
  return keys;
}

}  // namespace meshplan
