// A fine-tuning job as a config of TRL's SFT script or of Axolotl.
#include "launch/read/tools.hpp"
#include "meshplan/input/files.hpp"
#include "meshplan/launch/shell.hpp"
#include "ops/state.hpp"
#include "trainer.hpp"

namespace meshplan {
namespace {

class YamlLines {
 public:
  template <class T>
  void add(std::string_view key, const T& value) {
    text += fmt::format("{}: {}\n", key, setting_text(value));
  }

  std::string text;
};

// The Hub's name of a built-in model is in its source; any other is a checkpoint's folder.
std::string checkpoint_of(const Model& model) {
  constexpr std::string_view kHub = "https://huggingface.co/";
  if (model.source.starts_with(kHub))
    return model.source.substr(kHub.size(), model.source.find("/blob/") - kHub.size());
  const std::filesystem::path path(model.reference);
  if (files().is_folder(model.reference)) return model.reference;
  return path.filename() == "config.json" ? files().absolute(model.reference).parent_path().string() : "";
}

void name_checkpoint(const Job& job, Draft& draft) {
  const std::string checkpoint = checkpoint_of(job.model);
  draft.setup.emplace_back("");
  if (checkpoint.empty()) {
    draft.setup.emplace_back("MODEL=${MODEL:?name the checkpoint}");
    draft.caveats.emplace_back("Set MODEL to the checkpoint's folder or to its name on the Hub.");
  } else {
    draft.setup.push_back(fmt::format("MODEL=${{MODEL:-{}}}", shell_word(checkpoint)));
  }
}

std::string module_list(const Job& job, const LoraTargets& targets) {
  constexpr EnumMap<LoraTarget, const char*> kModules{{"q_proj", "k_proj", "v_proj", "o_proj",
                                                       "kv_a_proj_with_mqa", "kv_b_proj", "gate_proj",
                                                       "up_proj", "down_proj", ""}};
  Words modules;
  for (const LoraTarget target : all_of<LoraTarget>()) {
    if (!targets[static_cast<std::size_t>(target)] || target == LoraTarget::kOther) continue;
    modules.emplace_back(target == LoraTarget::kQ && job.model.q_lora_rank > 0 ? "q_a_proj, q_b_proj"
                                                                               : kModules[target]);
  }
  return fmt::format("[{}]", fmt::join(modules, ", "));
}

// The keys that the two tools share.
void add_common_keys(const Job& job, const Layout& layout, YamlLines& yaml) {
  yaml.add("gradient_accumulation_steps", micro_batches(job, layout));
  yaml.add("gradient_checkpointing", layout.recompute == Recompute::kFull);
  yaml.add("bf16", job.precision == Precision::kBf16);
  if (job.precision == Precision::kFp16) yaml.add("fp16", true);
  if (job.precision == Precision::kTf32) yaml.add("tf32", true);
  yaml.add("attn_implementation", EnumMap<AttentionKernel, const char*>{
                                      {"sdpa", "flash_attention_2", "eager"}}[job.options.attention]);
  if (job.options.compile) yaml.add("torch_compile", true);
  if (const std::optional<Lora>& lora = job.options.lora) {
    yaml.add("lora_r", lora->rank);
    yaml.add("lora_alpha", 2 * lora->rank);
    yaml.add("lora_dropout", lora->dropout);
    if (lora->trains_embedding || lora->trains_output) {
      yaml.add("lora_modules_to_save", !lora->trains_output     ? "[embed_tokens]"
                                       : lora->trains_embedding ? "[embed_tokens, lm_head]"
                                                                : "[lm_head]");
    }
    if (job.options.weights == WeightFormat::kNf4) yaml.add("load_in_4bit", true);
  }
}

void add_run_keys(const Job& job, YamlLines& yaml) {
  yaml.text += "\n# Yours to replace, with the data. As it is, it times 50 steps.\n";
  yaml.add("learning_rate", job.options.lora ? "2.0e-4" : "2.0e-5");
  yaml.add("max_steps", 50);
  yaml.add("logging_steps", 1);
  yaml.add("output_dir", "outputs");
}

const char* optim_of(const Job& job) {
  return EnumMap<Optimizer, const char*>{{"adamw_torch_fused", "adamw_bnb_8bit", "paged_adamw_8bit",
                                          "adafactor", "sgd", "muon"}}[job.options.optimizer];
}

std::string zero_config(const Layout& layout) {
  return fmt::format(
      "\n  train_micro_batch_size_per_gpu: auto\n  gradient_accumulation_steps: auto\n  bf16: {{enabled: "
      "auto}}\n"
      "  fp16: {{enabled: auto}}\n  zero_optimization: {{stage: {}, overlap_comm: {}{}{}}}",
      static_cast<int>(layout.sharding), layout.dp_overlap,
      layout.offload != Offload::kNone ? ", offload_optimizer: {device: cpu}" : "",
      layout.offload == Offload::kParameters ? ", offload_param: {device: cpu}" : "");
}

std::optional<std::string> why_not_trainer(const Job& job) {
  const TrainingOptions& options = job.options;
  if (options.weights == WeightFormat::kFp8 || options.weights == WeightFormat::kInt4)
    return fmt::format("it quantises a checkpoint to nf4 alone; for {} weights, train one that was saved so",
                       name_of(*options.weights));
  if (options.master_weights.value_or(MasterWeights::kNone) != MasterWeights::kNone &&
      job.stack.runtime.casts_weights)
    return "the Trainer's optimizers keep no master weights; use weights fp32";
  if (job.data.images_per_sample > 0) return "the export trains on text alone";
  return std::nullopt;
}

// What the config says when it is read back.
void finish_draft(const Job& job, const Layout& layout, std::string_view tool, Draft& draft) {
  if (layout.gpus() != layout.dp || layout.ep > 1)
    throw InputError(fmt::format(
        "cannot export to {}: the export has data parallelism alone; --to deepspeed has the rest", tool));
  if (layout.sharding != Sharding::kNone && layout.shard_group != layout.dp)
    throw InputError(fmt::format(
        "cannot export to {}: the export shards over all GPUs; give --shard-group {}", tool, layout.dp));
  if (job.options.lora && job.model.has_experts() && job.options.lora->adapts(LoraTarget::kUp))
    draft.caveats.emplace_back(
        "The prediction has adapters on the experts, whose tensors PEFT needs named in "
        "lora_target_parameters.");
  if (job.data.packing != Packing::kPadded)
    draft.caveats.emplace_back(
        "The prediction is for full sequences. Shorter samples take less time and memory.");
  Arguments arguments = flattened(parse_yaml(draft.config_text, "the exported config"));
  Tool::named(tool).translate(arguments);
  read_trainer_settings(arguments, job.gpus, draft.reading);
}

}  // namespace

std::optional<std::string> why_not_trl(const Job& job) {
  if (job.options.loss != Loss::kChunked)
    return "its SFT trainer always computes the loss in chunks; give --loss chunked";
  if (job.options.optimizer == Optimizer::kMuon) return "the Trainer has no Muon";
  return why_not_trainer(job);
}

std::optional<std::string> why_not_axolotl(const Job& job) {
  if (ops::weight_format(job) == WeightFormat::kFp32 &&
      element_size(job.precision) < element_size(Precision::kFp32))
    return "it loads the weights in the format that it computes in; give --weights bf16";
  if (job.options.loss == Loss::kFused) return "its loss is plain, or chunked by Liger";
  if (!job.stack.runtime.casts_weights) return "the export has DDP and FSDP; --to trl has DeepSpeed";
  return why_not_trainer(job);
}

Draft trl_draft(const Job& job, const Layout& layout) {
  const TrainingOptions& options = job.options;
  YamlLines yaml;
  yaml.add("max_length", job.seq_len);
  yaml.add("per_device_train_batch_size", layout.micro_batch);
  const bool wide = ops::weight_format(job) == WeightFormat::kFp32;
  yaml.add("dtype", wide ? "float32" : job.precision == Precision::kFp16 ? "float16" : "bfloat16");
  yaml.add("optim", optim_of(job));
  add_common_keys(job, layout, yaml);
  if (options.lora) {
    yaml.add("use_peft", true);
    yaml.add("lora_target_modules",
             options.lora->targets.all() ? "all-linear" : module_list(job, options.lora->targets));
  }
  if (options.weights == WeightFormat::kNf4) {
    yaml.add("use_bnb_nested_quant", true);
    if (layout.sharding != Sharding::kNone) yaml.add("bnb_4bit_quant_storage", "bfloat16");
  }
  if (options.liger) yaml.add("use_liger_kernel", true);
  if (job.data.packing == Packing::kMasked) yaml.add("packing", true);
  if (!job.stack.runtime.casts_weights) {
    yaml.text += "deepspeed:" + zero_config(layout) + "\n";
  } else if (layout.sharding != Sharding::kNone) {
    yaml.add("fsdp", "full_shard");
    yaml.add("fsdp_config",
             fmt::format("{{version: 2, reshard_after_forward: {}, cpu_offload: {}}}",
                         layout.sharding == Sharding::kZero3, layout.offload != Offload::kNone));
  }
  add_run_keys(job, yaml);
  yaml.add("save_strategy", "\"no\"");
  Draft draft{
      .config_name = "sft.yaml",
      .config_text = yaml.text,
      .entry =
          R"(-m trl.scripts.sft --config "$CONFIG_DIR/sft.yaml" --model_name_or_path "$MODEL" --dataset_name "${DATASET:-trl-lib/Capybara}")"};
  name_checkpoint(job, draft);
  finish_draft(job, layout, "trl", draft);
  return draft;
}

Draft axolotl_draft(const Job& job, const Layout& layout) {
  const TrainingOptions& options = job.options;
  YamlLines yaml;
  yaml.add("base_model", "given-on-the-command-line");
  yaml.add("sequence_len", job.seq_len);
  yaml.add("micro_batch_size", layout.micro_batch);
  yaml.add("optimizer", optim_of(job));
  add_common_keys(job, layout, yaml);
  if (element_size(job.precision) == element_size(Precision::kFp32)) yaml.add("float32", true);
  if (options.lora) {
    yaml.add("adapter", options.weights == WeightFormat::kNf4 ? "qlora" : "lora");
    yaml.add(options.lora->targets.all() ? "lora_target_linear" : "lora_target_modules",
             options.lora->targets.all() ? "true" : module_list(job, options.lora->targets));
  }
  if (options.loss == Loss::kChunked) {
    yaml.add("plugins", "[axolotl.integrations.liger.LigerPlugin]");
    yaml.add("liger_fused_linear_cross_entropy", true);
    for (const char* key : {"liger_rope", "liger_rms_norm", "liger_glu_activation"})
      yaml.add(key, options.liger);
  }
  yaml.add("sample_packing", job.data.packing == Packing::kMasked);
  yaml.add("pad_to_sequence_len", true);
  if (layout.sharding != Sharding::kNone) {
    yaml.add("fsdp_version", 2);
    yaml.add(
        "fsdp_config",
        fmt::format(
            "{{auto_wrap_policy: TRANSFORMER_BASED_WRAP, reshard_after_forward: {}, offload_params: {}}}",
            layout.sharding == Sharding::kZero3, layout.offload != Offload::kNone));
  }
  add_run_keys(job, yaml);
  yaml.add("datasets", "[{path: tatsu-lab/alpaca, type: alpaca}]");
  Draft draft{.config_name = "axolotl.yaml",
              .config_text = yaml.text,
              .entry = R"(-m axolotl.cli.train "$CONFIG_DIR/axolotl.yaml" --base_model "$MODEL")"};
  name_checkpoint(job, draft);
  finish_draft(job, layout, "axolotl", draft);
  return draft;
}

}  // namespace meshplan
