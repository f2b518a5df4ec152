// The Trainer's arguments as settings, with the Trainer's own defaults.
#include "meshplan/input/text.hpp"
#include "trainer.hpp"

namespace meshplan {
namespace {

constexpr int kTrainerMicroBatch = 8;

bool has_part(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

// Modules by the names that transformers and Megatron-Bridge give them.
std::string targets_of(const std::string& module) {
  for (const auto& [names, targets] : {std::pair{"all all-linear all_linear", "all"},
                                       {"q_proj q_a_proj q_b_proj", "q"},
                                       {"k_proj", "k"},
                                       {"v_proj", "v"},
                                       {"o_proj dense linear_proj", "o"},
                                       {"qkv_proj query_key_value c_attn linear_qkv", "q/k/v"},
                                       {"gate_proj w1", "gate"},
                                       {"up_proj w3 c_fc dense_h_to_4h", "up"},
                                       {"gate_up_proj linear_fc1", "gate/up"},
                                       {"down_proj w2 dense_4h_to_h linear_fc2", "down"},
                                       {"c_proj", "o/down"},
                                       {"kv_a_proj_with_mqa", "kv_down"},
                                       {"kv_b_proj", "kv_up"}}) {
    if (has_part(fmt::format(" {} ", names), " " + module + " ")) return targets;
  }
  return "";
}

void read_lora_modules(Arguments& arguments, Reading& reading) {
  Words targets;
  for (const std::string& module : arguments.list("lora_target_modules")) {
    targets.push_back(targets_of(module));
    if (!targets.back().empty()) continue;
    reading.remarks.unmodelled.push_back(arguments.remark(
        "lora_target_modules",
        fmt::format("{} is no module that meshplan knows, so every matrix is adapted", in_quotes(module))));
    targets.back() = "all";
  }
  // PEFT's own choice for Llama and its kin.
  if (targets.empty()) targets = {"q/v"};
  reading.set("lora_targets", fmt::format("{}", fmt::join(targets, "/")),
              arguments.where("lora_target_modules"));
  Words ends;
  for (const std::string& module : arguments.list("lora_modules_to_save")) {
    if (has_part(module, "embed") || module == "wte") ends.emplace_back("embedding");
    if (has_part(module, "lm_head")) ends.emplace_back("output");
  }
  if (!ends.empty())
    reading.set("also_trained", fmt::format("{}", fmt::join(ends, "/")),
                arguments.where("lora_modules_to_save"));
}

void read_optim(Arguments& arguments, Reading& reading) {
  const std::string name = lower_case(arguments.text("optim", "adamw_torch_fused"));
  Optimizer optimizer = Optimizer::kAdam;
  if (has_part(name, "8bit"))
    optimizer = name.starts_with("paged") ? Optimizer::kAdam8BitPaged : Optimizer::kAdam8Bit;
  if (const std::optional<Optimizer> same = named<Optimizer>(name)) optimizer = *same;
  if (optimizer != Optimizer::kAdam) reading.set("optimizer", optimizer, arguments.where("optim"));
  if (!named<Optimizer>(name) &&
      ((!name.starts_with("adamw") && !name.starts_with("paged_adamw")) || has_part(name, "4bit")))
    reading.remarks.unmodelled.push_back(
        arguments.remark("optim", fmt::format("is estimated as {}", name_of(optimizer))));
}

// FSDP is asked for by a switch, by words such as "full_shard auto_wrap offload", or by a config of its own.
void read_fsdp(Arguments& arguments, int gpus, Reading& reading) {
  std::string words;
  for (const char* name : {"fsdp", "fsdp_sharding_strategy", "fsdp_reshard_after_forward"})
    words += lower_case(fmt::format(" {} ", fmt::join(arguments.list(name), " ")));
  const bool configured = std::ranges::any_of(arguments.entries(), [](const auto& entry) {
    return entry.second.spelling.starts_with("fsdp_config.");
  });
  const bool offloads = arguments.is_on("fsdp_offload_params") || has_part(words, "offload");
  const bool shards = arguments.is_on("fsdp", configured) && !has_part(words, "no_shard");
  const bool keeps_gathered = has_part(words, "grad_op") || has_part(words, "zero2") ||
                              has_part(words, " 2 ") || has_part(words, " false ");
  reading.set("sharding",
              !shards          ? Sharding::kNone
              : keeps_gathered ? Sharding::kZero2
                               : Sharding::kZero3,
              arguments.where("fsdp"));
  reading.set("offload", !shards || !offloads ? Offload::kNone
                         : keeps_gathered     ? Offload::kOptimizer
                                              : Offload::kParameters);
  const int node = arguments.integer("gpus_per_node").value_or(8);
  if (shards && has_part(words, "hybrid") && gpus % node == 0) reading.set("shard_group", node);
}

}  // namespace

void read_adapter_arguments(Arguments& arguments, Reading& reading) {
  const bool four_bits = arguments.is_on("load_in_4bit");
  // A rank that was typed means adapters, unless a switch says otherwise.
  const bool adapts =
      arguments.is_on("use_peft", arguments.has("lora_r") && arguments.entries().at("lora_r").typed);
  if (!adapts) {
    for (const char* name : {"lora_r", "lora_dropout", "lora_target_modules", "lora_modules_to_save"})
      arguments.list(name);
    if (four_bits)
      reading.remarks.traps.push_back(arguments.remark(
          "load_in_4bit", "comes without adapters, and quantised weights cannot be trained"));
    return;
  }
  reading.set("tuning", "lora", arguments.where("use_peft"));
  reading.copy_integer("lora_rank", arguments, "lora_r", Lora{}.rank);
  reading.set("lora_dropout", arguments.text("lora_dropout", "0"), arguments.where("lora_dropout"));
  read_lora_modules(arguments, reading);
  if (four_bits) reading.set("weights", WeightFormat::kNf4, arguments.where("load_in_4bit"));
  if (Arguments(arguments).is_on("load_in_8bit"))
    reading.set("weights", WeightFormat::kFp8, arguments.where("load_in_8bit"));
}

void read_trainer_recipe(Arguments& arguments, Reading& reading) {
  if (arguments.integer("max_length")) reading.copy_integer("seq_len", arguments, "max_length", 0);
  if (const std::string kernel = arguments.text("attn_implementation"); !kernel.empty()) {
    const bool older_flash = has_part(kernel, "flash") && !kernel.ends_with('3') && !kernel.ends_with('4');
    reading.set("attention",
                kernel == "eager" ? AttentionKernel::kUnfused
                : older_flash     ? AttentionKernel::kFlash2
                                  : AttentionKernel::kFlash,
                arguments.where("attn_implementation"));
  }
  if (arguments.is_on("use_liger_kernel")) reading.set("liger", true, arguments.where("use_liger_kernel"));
  if (arguments.is_on("chunked_loss")) reading.set("loss", Loss::kChunked, arguments.where("chunked_loss"));
  if (arguments.is_on("torch_compile")) reading.set("compile", true, arguments.where("torch_compile"));
  if (arguments.is_on("packing")) {
    reading.remarks.unresolved.push_back(arguments.remark(
        "packing",
        "attention stops at the ends of documents, whose length is not known; --doc-len gives it"));
    reading.remarks.unresolved.back().saves_time = true;
  }
  read_optim(arguments, reading);
  read_adapter_arguments(arguments, reading);
}

void read_trainer_settings(Arguments& arguments, int gpus, Reading& reading) {
  reading.set("stack", "hf-trainer");
  const int micro_batch =
      reading.copy_integer("micro_batch", arguments, "per_device_train_batch_size", kTrainerMicroBatch);
  const Location steps = arguments.where("gradient_accumulation_steps");
  reading.set(
      "global_batch",
      checked_product(micro_batch, arguments.integer("gradient_accumulation_steps").value_or(1), gpus, steps),
      steps);
  reading.set("recompute", arguments.is_on("gradient_checkpointing") ? Recompute::kFull : Recompute::kNone,
              arguments.where("gradient_checkpointing"));
  read_fsdp(arguments, gpus, reading);

  const std::string dtype = arguments.text("dtype");
  const bool fp16 = arguments.is_on("fp16") ||
                    (!arguments.is_on("bf16") && has_part(dtype, "float16") && !has_part(dtype, "bf"));
  const bool narrow = dtype == "auto" || dtype.ends_with("16");
  const bool tf32 = arguments.is_on("tf32");
  const Precision half = fp16 ? Precision::kFp16 : Precision::kBf16;
  reading.set("precision", arguments.is_on("bf16") || fp16 || narrow ? half
                           : tf32                                    ? Precision::kTf32
                                                                     : Precision::kFp32);
  if (narrow) reading.set("weights", half);
  if (dtype.ends_with("32")) reading.set("weights", WeightFormat::kFp32);
  read_trainer_recipe(arguments, reading);
  if (dtype.empty() && reading.said.find("tuning") == nullptr && reading.implied.find("tuning") == nullptr) {
    Remark& doubt = reading.remarks.unresolved.emplace_back();
    doubt.subject = "the weights' format";
    doubt.text =
        "is set where the code loads the model; fp32 is estimated, and --weights bf16 halves the state";
  }
  reading.set("dp_overlap", true);
  for (const char* key : {"tp", "pp", "vpp", "cp", "ep", "etp"}) reading.set(key, 1);
  for (const char* key : {"sequence_parallel", "tp_overlap", "ep_overlap", "cuda_graphs"})
    reading.set(key, false);
  reading.set("dispatcher", Dispatcher::kAllToAll);
  if (arguments.integer("sequence_parallel_size").value_or(1) > 1)
    reading.remarks.unmodelled.push_back(arguments.remark(
        "sequence_parallel_size", "whole sequences are estimated, so expect far less memory"));
}

}  // namespace meshplan
