// A DeepSpeed config as settings, with DeepSpeed's own defaults.
#include <array>

#include "deepspeed.hpp"
#include "launch/trainer/trainer.hpp"
#include "meshplan/input/text.hpp"

namespace meshplan {
namespace {

constexpr std::string_view kZeroPlusPlus = "ZeRO++ moves fewer bytes between nodes than is estimated";

constexpr auto kDeepSpeedUnmodelled = std::to_array<Unmodelled>({
    {"zero_optimization.zero_quantized", kZeroPlusPlus, true},
    {"activation_checkpointing.partition_activations", "splits saved inputs over TP, so expect less memory"},
    {"activation_checkpointing.cpu_checkpointing", "keeps saved inputs on the host, so expect less memory"},
    {"zero_optimization.offload_optimizer.ratio", "all of the optimizer is estimated as offloaded"},
    {"compile", "DeepCompile reorders the traffic"},
    {"amp.enabled", "Apex's mixed precision is estimated as fp32"},
});

constexpr std::string_view kDeepSpeedHarmless =
    "optimizer. scheduler clipping print wall_clock loss_scale hysteresis scale_power bucket stage3_ "
    "contiguous "
    "partitions _partitioned sub_group pin_memory log save output tensorboard wandb monitor profil "
    "deepspeed data "
    "learning_rate lr warmup weight_decay epochs eval report model_name seed checkpoint prescale untested "
    "auto_cast enabled";

// The keys that may be "auto", with the Trainer's flags that then give them.
constexpr std::array<std::pair<const char*, const char*>, 3> kTrainerFlags{
    {{"train_micro_batch_size_per_gpu", "per_device_train_batch_size"},
     {"bf16.enabled", "bf16"},
     {"fp16.enabled", "fp16"}}};

void flatten(const Node& node, const std::string& path, Arguments& into, std::vector<Node>& automatic) {
  if (node.kind == Node::Kind::kMap) {
    for (const Node& child : node.children)
      flatten(child, (path.empty() ? "" : path + ".") + child.key, into, automatic);
  } else if (node.kind == Node::Kind::kScalar && node.text == "auto") {
    automatic.push_back(Node::scalar(path, "", node.where));
  } else if (node.kind == Node::Kind::kScalar) {
    into.add(argument_name(path), {path, {node.text}, node.where});
  }
}

void read_deepspeed_batch(Arguments& arguments, int dp, Reading& reading) {
  const std::optional<int> batch = arguments.integer("train_batch_size");
  const std::optional<int> micro = arguments.integer("train_micro_batch_size_per_gpu");
  const std::optional<int> steps = arguments.integer("gradient_accumulation_steps");
  const Location where = arguments.where(batch ? "train_batch_size" : "train_micro_batch_size_per_gpu");
  const int micro_batch = micro.value_or(batch ? std::max(1, *batch / dp / steps.value_or(1)) : 1);
  reading.set("micro_batch", micro_batch, where);
  if (!batch && !micro) return;
  const int product = checked_product(micro_batch, steps.value_or(1), dp, where);
  if (batch && steps && *batch != product) {
    throw InputError(where,
                     fmt::format("train_batch_size {} is not micro-batch {} x {} accumulation steps x dp {}",
                                 *batch, micro_batch, *steps, dp));
  }
  reading.set("global_batch", batch.value_or(product), where);
}

// Stages 1 and 2 all-reduce, unless the config has each slice sent to its owner alone.
void read_zero_traffic(Arguments& arguments, Reading& reading) {
  const auto decide = [&](const char* key, const auto& value) {
    put_node(reading.runtime, Node::scalar(key, setting_text(value), {}));
  };
  const bool scatters = arguments.is_on("zero_optimization.reduce_scatter", true);
  const bool all_reduces =
      arguments.is_on("zero_optimization.use_multi_rank_bucket_allreduce", true) || !scatters;
  decide("zero1_all_reduces", all_reduces);
  decide("zero2_all_reduces", all_reduces);
  if (const std::optional<Node> bucket = arguments.value("zero_optimization.reduce_bucket_size"))
    put_node(reading.runtime, Node::scalar("bucket_elements", bucket->text, bucket->where));
}

void read_zero(Arguments& arguments, Reading& reading) {
  const std::optional<Node> given = arguments.value("zero_optimization.stage");
  const int stage = given ? given->as_int(0, 3) : 0;
  reading.set("sharding", static_cast<Sharding>(stage), arguments.where("zero_optimization.stage"));
  reading.copy_switch("dp_overlap", arguments, "zero_optimization.overlap_comm", stage == 3);
  if (const int group = arguments.integer("zero_optimization.mics_shard_size", -1).value_or(-1); group > 0) {
    reading.set("shard_group", group, arguments.where("zero_optimization.mics_shard_size"));
    reading.older_release = true;
  }
  const std::string device_key = "zero_optimization.offload_optimizer.device";
  const std::string device =
      arguments.text(device_key, arguments.is_on("zero_optimization.cpu_offload") ? "cpu" : "none");
  const bool with_weights =
      arguments.text("zero_optimization.offload_param.device", "none") != "none" && stage == 3;
  reading.set("offload",
              with_weights       ? Offload::kParameters
              : device == "none" ? Offload::kNone
                                 : Offload::kOptimizer,
              arguments.where(device_key));
  read_zero_traffic(arguments, reading);
  if (device == "nvme")
    reading.remarks.unmodelled.push_back(
        arguments.remark(device_key, "NVMe is estimated as host memory, which is faster"));
  const std::string hpz_key = "zero_optimization.zero_hpz_partition_size";
  if (arguments.integer(hpz_key, 0).value_or(1) > 1) {
    reading.remarks.unmodelled.push_back(arguments.remark(hpz_key, std::string(kZeroPlusPlus)));
  }
}

// Settings that cost little near their defaults, and are not modelled.
void note_far_from_default(Arguments& arguments, Reading& reading) {
  for (const auto& [name, usual] : {std::pair{"allgather_bucket_size", 5e8},
                                    {"stage3_prefetch_bucket_size", 5e8},
                                    {"stage3_max_live_parameters", 1e9},
                                    {"stage3_param_persistence_threshold", 1e6}}) {
    const std::string key = std::string("zero_optimization.") + name;
    if (const std::optional<Node> value = arguments.value(key); value && value->as_number() > usual) {
      reading.remarks.unmodelled.push_back(
          arguments.remark(key, "is larger than usual, so expect more memory than is estimated"));
    }
  }
  const bool splits_table = arguments.is_on("tensor_parallel.vocab_parallel_embedding");
  const bool splits_logits = arguments.is_on("tensor_parallel.vocab_parallel_lm_head");
  if (arguments.integer("tensor_parallel.autotp_size", 0) > 1 && !(splits_table && splits_logits)) {
    reading.remarks.unmodelled.push_back(
        arguments.remark("tensor_parallel.autotp_size",
                         "needs vocab_parallel_embedding and vocab_parallel_lm_head to split the vocabulary, "
                         "as is estimated"));
  }
  if (!is_among(lower_case(arguments.text("optimizer.type", "adam")),
                {"adam", "adamw", "fusedadam", "cpuadam"}))
    reading.remarks.unmodelled.push_back(
        arguments.remark("optimizer.type", "Adam's state and step are estimated"));
}

std::array<int, 3> read_model_degrees(Arguments& arguments, Reading& reading) {
  const int tp = std::max(1, arguments.integer("tensor_parallel.autotp_size", 0).value_or(1));
  reading.set("tp", tp, arguments.where("tensor_parallel.autotp_size"));
  return {tp, reading.copy_integer("pp", arguments, "pipeline.stages", 1),
          reading.copy_integer("cp", arguments, "sequence_parallel_size", 1)};
}

}  // namespace

void add_deepspeed_config(const Node& config, Arguments& arguments, Remarks& remarks) {
  if (config.kind != Node::Kind::kMap) config.fail("a DeepSpeed config is a JSON object");
  std::vector<Node> automatic;
  flatten(config, "", arguments, automatic);
  arguments.rename("bfloat16.enabled", "bf16.enabled");
  for (const auto& [key, flag] : kTrainerFlags) arguments.rename(flag, key);
  const bool has_precision = arguments.has("bf16.enabled") || arguments.has("fp16.enabled");
  for (const Node& key : automatic) {
    if (arguments.has(key.key)) continue;
    if (key.key == "train_micro_batch_size_per_gpu" || key.key == "gradient_accumulation_steps") {
      remarks.unresolved.push_back(
          {key.where, key.key,
           "is \"auto\", which the Trainer's flags set; --micro-batch and --global-batch give it"});
    } else if (key.key.ends_with("16.enabled") && !has_precision &&
               (key.key[0] == 'b' || config.find("bf16") == nullptr)) {
      remarks.unresolved.push_back({key.where, key.key, "is \"auto\", and is taken as true"});
      arguments.add(key.key, {key.key, {"true"}, key.where});
    }
  }
}

int deepspeed_gpus(Arguments& arguments) {
  Reading unused;
  const auto [tp, pp, cp] = read_model_degrees(arguments, unused);
  const int batch = arguments.integer("train_batch_size").value_or(0);
  const std::optional<int> micro = arguments.integer("train_micro_batch_size_per_gpu");
  const std::optional<int> steps = arguments.integer("gradient_accumulation_steps");
  if (!micro || !steps) return 0;
  return checked_product(batch / *micro / *steps, std::int64_t{tp} * pp, cp,
                         arguments.where("train_batch_size"));
}

void read_deepspeed_settings(Arguments& arguments, int gpus, Reading& reading) {
  const auto [tp, pp, cp] = read_model_degrees(arguments, reading);
  reading.copy_integer("ep", arguments, "expert_parallel.autoep_size", 1);
  read_deepspeed_batch(arguments, std::max(1, gpus / tp / pp / cp), reading);
  arguments.rename("seq_len", "max_length");
  read_trainer_recipe(arguments, reading);
  for (const char* name : {"dtype", "tf32"}) arguments.list(name);  // the engine casts the weights itself
  read_zero(arguments, reading);
  note_far_from_default(arguments, reading);

  Precision precision = arguments.is_on("fp16.enabled") ? Precision::kFp16 : Precision::kFp32;
  if (arguments.is_on("bf16.enabled")) precision = Precision::kBf16;
  reading.set(
      "precision", precision,
      precision == Precision::kFp32 ? Location{} : arguments.where(setting_text(precision) + ".enabled"));
  reading.set("grad_precision", arguments.text("data_types.grad_accum_dtype", setting_text(precision)),
              arguments.where("data_types.grad_accum_dtype"));

  // The section only tunes the checkpointing that the model's code asks for, but is seldom there without it.
  const bool tunes_checkpoints = std::ranges::any_of(arguments.entries(), [](const auto& entry) {
    return entry.first.starts_with("activation_checkpointing.");
  });
  const bool checkpoints = arguments.is_on("gradient_checkpointing", tunes_checkpoints) ||
                           arguments.is_on("pipeline.activation_checkpoint_interval");
  reading.set("recompute", checkpoints ? Recompute::kFull : Recompute::kNone);
  for (const char* key : {"sequence_parallel", "tp_overlap", "ep_overlap", "cuda_graphs"})
    reading.set(key, false);
  for (const char* key : {"vpp", "etp"}) reading.set(key, 1);
  reading.set("dispatcher", Dispatcher::kAllToAll);
  reading.set("cp_comm", CpComm::kAllToAll);
  reading.set("optimizer_precision", Precision::kFp32);
  reading.set("fp8_param_gather", false);
  reading.report(arguments, kDeepSpeedUnmodelled, kDeepSpeedHarmless);
}

}  // namespace meshplan
