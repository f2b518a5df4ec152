// A job and its layout as a DeepSpeed config, beside the script that trains with it.
#include "deepspeed.hpp"

namespace meshplan {
namespace {

std::string deepspeed_config(const Job& job, const Layout& layout) {
  Words zero{fmt::format(R"("stage": {})", static_cast<int>(layout.sharding)),
             fmt::format(R"("overlap_comm": {})", layout.dp_overlap)};
  const bool offloads = layout.offload == Offload::kOptimizer || layout.offload == Offload::kParameters;
  const Runtime& runtime = job.stack.runtime;
  if (runtime.bucket_elements > 0)
    zero.push_back(fmt::format(R"("reduce_bucket_size": {:.0f})", runtime.bucket_elements));
  // Stages 1 and 2 have no reduce-scatter. Reducing each slice to its owner moves as few bytes.
  if (!runtime.zero2_all_reduces) zero.emplace_back(R"("use_multi_rank_bucket_allreduce": false)");
  if (layout.offload == Offload::kParameters ||
      (offloads && runtime.offloads_parameters && layout.sharding == Sharding::kZero3))
    zero.emplace_back(R"("offload_param": {"device": "cpu", "pin_memory": true})");
  if (offloads) zero.emplace_back(R"("offload_optimizer": {"device": "cpu", "pin_memory": true})");
  Words members{
      fmt::format(R"("train_micro_batch_size_per_gpu": {})", layout.micro_batch),
      fmt::format(R"("gradient_accumulation_steps": {})", micro_batches(job, layout)),
      fmt::format(R"("bf16": {{"enabled": {}}})", job.precision == Precision::kBf16),
      fmt::format(R"("fp16": {{"enabled": {}}})", job.precision == Precision::kFp16),
      fmt::format(R"("data_types": {{"grad_accum_dtype": "{}"}})", name_of(job.options.grad_precision)),
      fmt::format("\"zero_optimization\": {{\n    {}\n  }}", fmt::join(zero, ",\n    "))};
  // DeepSpeed checks a stated batch before AutoTP has made its groups, and would refuse the right one.
  if (layout.tp == 1) {
    members.insert(members.begin(), fmt::format(R"("train_batch_size": {})", job.global_batch));
  } else {
    members.push_back(fmt::format(
        R"("tensor_parallel": {{"autotp_size": {}, "vocab_parallel_embedding": true, "vocab_parallel_lm_head": true}})",
        layout.tp));
  }
  if (layout.cp > 1) members.push_back(fmt::format(R"("sequence_parallel_size": {})", layout.cp));
  if (layout.ep > 1)
    members.push_back(fmt::format(R"("expert_parallel": {{"enabled": true, "autoep_size": {}}})", layout.ep));
  if (layout.pp > 1) {
    members.push_back(fmt::format(
        R"("pipeline": {{"stages": {}, "pipe_partitioned": false, "grad_partitioned": false}})", layout.pp));
  }
  // PyTorch's fused Adam needs no compiler on the nodes. The host's Adam is DeepSpeed's own.
  members.push_back(fmt::format(R"("optimizer": {{"type": "AdamW", "params": {{"lr": 1e-4{}}}}})",
                                offloads ? "" : R"(, "torch_adam": true, "fused": true)"));
  members.emplace_back(R"("gradient_clipping": 1.0)");
  return fmt::format("{{\n  {}\n}}\n", fmt::join(members, ",\n  "));
}

}  // namespace

std::optional<std::string> why_not_deepspeed(const Job& job) {
  if (job.options.optimizer_precision != Precision::kFp32) return "the exported optimizer keeps fp32 moments";
  return std::nullopt;
}

Draft deepspeed_draft(const Job& job, const Layout& layout) {
  Draft draft{
      .config_name = "ds_config.json",
      .config_text = deepspeed_config(job, layout),
      .setup = {"cat > \"$CONFIG_DIR/train.py\" <<'END_OF_TRAINER'\n" + deepspeed_trainer(job, layout) +
                "END_OF_TRAINER"},
      .entry =
          R"("${TRAIN_SCRIPT:-$CONFIG_DIR/train.py}" --deepspeed --deepspeed_config "$CONFIG_DIR/ds_config.json")"};
  Arguments arguments;
  add_deepspeed_config(parse_json(draft.config_text, draft.config_name), arguments, draft.reading.remarks);
  read_deepspeed_settings(arguments, job.gpus, draft.reading);
  return draft;
}

}  // namespace meshplan
