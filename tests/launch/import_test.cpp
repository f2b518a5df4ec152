// Each framework's own defaults and traps.
#include <doctest/doctest.h>
#include <fmt/format.h>

#include "launches.hpp"
#include "meshplan/launch/export.hpp"
#include "support/support.hpp"

namespace meshplan {
namespace {

using testing::launch_of;
using testing::Mentions;
using testing::text_of;

TEST_CASE("Megatron's defaults are read, not the stack's") {
  const Launch launch = launch_of(
      "--num-layers 24 --hidden-size 1024 --num-attention-heads 16 --seq-length 1024 "
      "--max-position-embeddings 1024 "
      "--micro-batch-size 4 --tensor-model-parallel-size 2 --fp16 --tokenizer-type GPT2BPETokenizer",
      "gpus: 8");
  const Job& job = launch.resolved.job;
  CHECK(job.model.name == "gpt2-medium");
  CHECK(job.global_batch == 16);  // one micro-batch on each of 4 replicas
  CHECK(job.options.dropout == 0.1);
  CHECK(job.options.grad_precision == Precision::kFp16);
  CHECK(job.options.loss == Loss::kPlain);
  CHECK(launch.layout.sharding == Sharding::kNone);
  CHECK_FALSE((launch.layout.sequence_parallel || launch.layout.tp_overlap || launch.layout.dp_overlap));
}

TEST_CASE("defaults that silently change the model are followed and pointed out") {
  const Launch launch = launch_of(
      "--num-layers 32 --hidden-size 4096 --ffn-hidden-size 14336 --num-attention-heads 32 "
      "--num-query-groups 8 "
      "--swiglu --normalization RMSNorm --use-rotary-position-embeddings --seq-length 4096 --bf16 "
      "--num-experts 8 --disable-bias-linear "
      "--tensor-model-parallel-size 2 --sequence-parallel --expert-model-parallel-size 4",
      "gpus: 8, model: mixtral-8x7b");
  CHECK(launch.resolved.job.model.kv_heads == 32);
  CHECK(launch.resolved.job.model.tied_embeddings);
  CHECK(launch.layout.etp == 2);
  for (const char* trap : {"ignored without --group-query-attention", "each expert is split over all 2",
                           "--hidden-dropout", "is not mixtral-8x7b"}) {
    CHECK(text_of(launch.remarks.traps) == Mentions{trap});
  }
  CHECK(text_of(launch.remarks.unmodelled) == Mentions{"allgather"});
}

TEST_CASE("each of Megatron's ways to split a pipeline") {
  const auto split_by = [](const std::string& flags) {
    return launch_of("LLAMA --pipeline-model-parallel-size " + flags, "gpus: 4").layout.stage_layers;
  };
  CHECK(split_by("2 --num-layers-per-virtual-pipeline-stage 8") == std::vector{8, 8, 8, 8});
  CHECK(split_by("4 --decoder-last-pipeline-num-layers 5") == std::vector{9, 9, 9, 5});
  CHECK(split_by("2 --decoder-first-pipeline-num-layers 14 --num-virtual-stages-per-pipeline-rank 2") ==
        std::vector{7, 9, 7, 9});
  CHECK(split_by("4 --num-layers 30 --account-for-embedding-in-pipeline-split "
                 "--account-for-loss-in-pipeline-split") == std::vector{7, 8, 8, 7});
  CHECK(split_by("2 --pipeline-model-parallel-layout \"Et*10|(t*11|)*2,L\"") == std::vector{10, 11, 11, 0});
}

TEST_CASE("a launch that Megatron would refuse is still read") {
  CHECK(launch_of("LLAMA --tensor-model-parallel-size 2 --tp-comm-overlap", "gpus: 4").refusal.value_or("") ==
        Mentions{"needs sequence_parallel"});
  CHECK(launch_of("export CUDA_DEVICE_MAX_CONNECTIONS=1\npython t.py LLAMA --use-megatron-fsdp --ckpt-format "
                  "fsdp_dtensor",
                  "gpus: 4")
            .refusal.value_or("") == Mentions{"FSDP refuses"});
}

TEST_CASE("flags that Megatron's own validation refuses") {
  for (const auto& [flags, rule] : std::initializer_list<std::pair<std::string, std::string>>{
           {"--virtual-pipeline-model-parallel-size 2", "is no flag"},
           {"--use-distributed-optimizer --overlap-param-gather", "needs --overlap-grad-reduce"},
           {"--recompute-granularity full", "needs --recompute-method"},
           {"--use-distributed-optimizer --optimizer-cpu-offload", "needs --use-precision-aware-optimizer"},
           {"--position-embedding-type learned_absolute --max-position-embeddings 4096",
            "8192 is more than --max-position-embeddings 4096"},
           {"--num-layers-per-virtual-pipeline-stage 3", "3 does not divide the 16 layers"},
           {"--recompute-granularity ful", "'ful', not one of full, selective"},
           {"--use-torch-fsdp2", "without pipeline and expert parallelism"},
           {"--num-virtual-stages-per-pipeline-rank 2 --no-overlap-p2p-communication", "need pp above 2"},
           {"--distribute-saved-activations", "needs full recompute"},
           {"--num-layers 31", "cannot split 31 layers evenly over 2"}}) {
    CHECK(launch_of("LLAMA --pipeline-model-parallel-size 2 " + flags, "gpus: 4").refusal.value_or("") ==
          Mentions{rule});
  }
  CHECK(text_of(launch_of("LLAMA --tensor-model-parallel-size 2", "gpus: 4").remarks.traps) ==
        Mentions{"CUDA_DEVICE_MAX_CONNECTIONS"});
}

TEST_CASE("advice drops the flags that the script has, however it spelt them") {
  const Launch launch = launch_of(
      "LLAMA --pipeline-model-parallel-size 4 --num-layers-per-virtual-pipeline-stage 4 "
      "--recompute-activations",
      "gpus: 8");
  const auto flags_for = [&](const auto& change) {
    Change changed{.options = launch.resolved.job.options, .estimate = {.layout = launch.layout}};
    change(changed.estimate.layout);
    return in_the_launchs_flags(launch, {changed}).at(0).flags;
  };
  CHECK(flags_for([](Layout& layout) { layout.stage_layers.assign(4 * std::size_t(layout.vpp = 4), 2); }) ==
        "--num-virtual-stages-per-pipeline-rank 4 and drop --num-layers-per-virtual-pipeline-stage");
  CHECK(flags_for([](Layout& layout) { layout.recompute = Recompute::kNone; }) ==
        "drop --recompute-activations");
  CHECK(flags_for([](Layout& layout) { layout.tp = 2, layout.dp = layout.shard_group = 1; }) ==
        "CUDA_DEVICE_MAX_CONNECTIONS=1 --tensor-model-parallel-size 2");
}

TEST_CASE("Megatron's own fused loss is judged with its FP32 copy of the logits") {
  const auto logit_size = [](const std::string& flags) {
    const Launch launch = launch_of("LLAMA --cross-entropy-loss-fusion" + flags, "gpus: 8");
    return launch.resolved.job.stack.runtime.fused_logit_size.value();
  };
  CHECK(logit_size("") == 2 + 4);
  CHECK(logit_size(" --cross-entropy-fusion-impl te") == 2);
}

TEST_CASE("no release of torchtitan splits a KV head") {
  CHECK(launch_of("--model.flavor 8B --parallelism.tensor_parallel_degree 16", "gpus: 16")
            .refusal.value_or("") == Mentions{"8 KV heads"});
}

TEST_CASE("advice for an eager torchtitan of 2025 is in its own flags, and turns the compiler on") {
  const std::string flags =
      "--model.flavor 8B --training.local_batch_size 2 --training.seq_len 8192 "
      "--parallelism.tensor_parallel_degree 4 --activation_checkpoint.mode full";
  const Launch launch = launch_of(flags, "gpus: 8");
  const Job& job = launch.resolved.job;
  std::string advised;
  for (const Change& change : in_the_launchs_flags(launch, improvements(job, estimate(job, launch.layout))))
    advised += change.flags + "\n";
  CHECK(advised == Mentions{"--compile.enable --parallelism.enable_async_tensor_parallel"});
  CHECK(advised == Mentions{"--activation_checkpoint.mode"});
  CHECK(advised.find("cuda_graphs") == std::string::npos);
  CHECK(launch_of(flags + " --parallelism.enable_async_tensor_parallel", "gpus: 8").refusal.value_or("") ==
        Mentions{"needs --compile.enable"});
}

TEST_CASE("the user's flags win, and take along what followed from the old value") {
  const Layout layout =
      launch_of("LLAMA --pipeline-model-parallel-size 2 --num-virtual-stages-per-pipeline-rank 2",
                "gpus: 8, pp: 4")
          .layout;
  CHECK(layout.stage_layers == std::vector{8, 8, 8, 8});
  CHECK(layout.vpp == 1);
}

TEST_CASE("the dump at the top of a log is a launch") {
  std::string log = "0: ------------------------ arguments ------------------------\n";
  for (const auto& [name, value] : std::initializer_list<std::pair<std::string, std::string>>{
           {"add_bias_linear", "False"},
           {"add_qkv_bias", "False"},
           {"attention_backend", "AttnBackend.auto"},
           {"bf16", "True"},
           {"cp_comm_type", "['p2p']"},
           {"exp_avg_dtype", "torch.float32"},
           {"ffn_hidden_size", "14336"},
           {"fp16", "False"},
           {"fp8", "hybrid"},
           {"global_batch_size", "128"},
           {"group_query_attention", "True"},
           {"hidden_size", "4096"},
           {"micro_batch_size", "2"},
           {"normalization", "RMSNorm"},
           {"num_attention_heads", "32"},
           {"num_experts", "None"},
           {"num_layers", "32"},
           {"num_query_groups", "8"},
           {"overlap_grad_reduce", "False"},
           {"pipeline_model_parallel_size", "2"},
           {"position_embedding_type", "rope"},
           {"recompute_granularity", "None"},
           {"recompute_modules", "['core_attn']"},
           {"reset_attention_mask", "False"},
           {"seq_length", "4096"},
           {"sft_tokenizer_prompt_format", "plain"},
           {"swiglu", "True"},
           {"untie_embeddings_and_output_weights", "True"},
           {"use_distributed_optimizer", "True"},
           {"virtual_pipeline_model_parallel_size", "4"},
           {"vocab_size", "None"},
           {"world_size", "16"}}) {
    log += fmt::format("0:   {} {} {}\n", name, std::string(48 - name.size(), '.'), value);
  }
  const Launch launch =
      launch_of(log + "0:  > padded vocab (size: 128256) with 0 dummy tokens (new size: 128256)\n");
  CHECK(launch.resolved.job.model.name == "llama3.1-8b");
  CHECK(launch.resolved.job.precision == Precision::kFp8);
  CHECK(launch.layout.dp == 8);
  CHECK(launch.layout.vpp == 4);
  CHECK(launch.layout.recompute == Recompute::kNone);
  CHECK_FALSE(launch.layout.dp_overlap);
  CHECK(text_of(launch.remarks.unmodelled) + text_of(launch.remarks.unresolved) == "");
}

constexpr const char* kTitanToml = R"(# a job of 2025
[model]
name = "llama3"
flavor = "70B"  # of Llama 3.1
converters = [
  "float8",
]
[training]
local_batch_size = 8
seq_len = 8_192
[parallelism]
data_parallel_replicate_degree = 2
data_parallel_shard_degree = 4
tensor_parallel_degree = 8
pipeline_parallel_degree = 2
pipeline_parallel_schedule = 'Interleaved1F1B'
enable_async_tensor_parallel = true
[activation_checkpoint]
mode = "selective"
)";

TEST_CASE("a torchtitan TOML file") {
  const Launch launch = launch_of(kTitanToml);
  const Job& job = launch.resolved.job;
  CHECK(job.model.name == "llama3.1-70b");
  CHECK(job.stack.name == "torchtitan-0.3");
  CHECK(job.gpus == 128);
  CHECK(job.global_batch == 64);
  CHECK(job.precision == Precision::kFp8);
  CHECK(launch.layout.shard_group == 4);
  CHECK(launch.layout.tp_overlap);
  CHECK(launch.layout.stage_layers == std::vector{20, 21, 20, 19});  // 82 shared out, less the two ends
  CHECK(launch.layout.recompute == Recompute::kFull);                // its "selective" was every second layer
  CHECK(launch.layout.recompute_layers == 10);
  CHECK_FALSE(job.options.compile);
  CHECK(testing::error_of([] { launch_of("[model]\nflavor = \"8B\n"); }) == Mentions{"run.sh:2"});
}

TEST_CASE("torchtitan flags, over a TOML file or a recipe, in sequences or tokens") {
  const testing::ScratchDir folder;
  const std::string file = folder.write("job.toml", kTitanToml);
  const Launch over_file =
      launch_of("CONFIG_FILE=" + file + " ./run_train.sh --training.local-batch-size 16");
  CHECK(over_file.resolved.job.global_batch == 128);

  const Launch recipe = launch_of(
      "NGPU=8 MODULE=llama3 CONFIG=llama3_8b ./run_train.sh --parallelism.tensor_parallel_degree 2 "
      "--parallelism.no-enable-sequence-parallel activation-checkpoint:full");
  CHECK(recipe.resolved.job.global_batch == 4);
  CHECK(recipe.resolved.job.seq_len == 8192);
  CHECK(recipe.layout.recompute == Recompute::kFull);
  CHECK_FALSE(recipe.layout.sequence_parallel);

  const Launch tokens = launch_of(
      "--training.max_context_length 4096 --training.num_tokens_per_microbatch_per_dp_rank 8192 "
      "--training.num_tokens_per_train_step 262144",
      "gpus: 8, model: llama8b");
  CHECK(tokens.layout.micro_batch == 2);
  CHECK(tokens.resolved.job.global_batch == 64);
}

TEST_CASE("a DeepSpeed config, alone or with the Trainer's flags for what is auto") {
  const Launch alone = launch_of(
      R"({"train_batch_size": 64, "train_micro_batch_size_per_gpu": 2, "gradient_accumulation_steps": 4,
      "fp16": {"enabled": true}, "zero_optimization": {"stage": 3, "offload_optimizer": {"device": "cpu"}, "offload_param": {"device": "cpu"}}})",
      "model: llama8b");
  CHECK(alone.resolved.job.gpus == 8);
  CHECK(alone.resolved.job.precision == Precision::kFp16);
  CHECK(alone.layout.sharding == Sharding::kZero3);
  CHECK(alone.layout.offload == Offload::kParameters);
  CHECK(alone.layout.dp_overlap);
  CHECK(text_of(alone.remarks.unresolved) == Mentions{"seq_len"});

  const Launch trainer = launch_of(
      "cat > ds.json <<EOF\n{\"train_micro_batch_size_per_gpu\": \"auto\", \"gradient_accumulation_steps\": "
      "\"auto\",\n"
      "\"bf16\": {\"enabled\": \"auto\"}, \"zero_optimization\": {\"stage\": ${STAGE:-2}}}\nEOF\n"
      "deepspeed --num_gpus 4 sft.py --deepspeed ds.json --bf16 True --per_device_train_batch_size 2 "
      "--gradient_accumulation_steps 3 "
      "--gradient_checkpointing --model_max_length 2048",
      "model: llama8b");
  CHECK(trainer.resolved.job.global_batch == 24);
  CHECK(trainer.resolved.job.seq_len == 2048);
  CHECK(trainer.layout.sharding == Sharding::kZero2);
  CHECK(trainer.layout.recompute == Recompute::kFull);
  CHECK(testing::error_of([] { launch_of(R"({"train_batch_size": 8})", "gpus: 8"); }) == Mentions{"--model"});
}

}  // namespace
}  // namespace meshplan
