// What Megatron's scripts must hold to start, and to train the model that was named.
#include <doctest/doctest.h>

#include "launches.hpp"
#include "meshplan/launch/export.hpp"
#include "support/support.hpp"

namespace meshplan {
namespace {

using testing::launch_of;
using testing::Mentions;
using testing::text_of;

std::string megatron_script(const std::string& yaml) {
  const Node settings = parse_yaml("{" + yaml + "}", "flags");
  const Job job = read_job(as_one_layout(settings), Catalog()).job;
  return export_script(job, estimate(job, read_layout(settings, job)), Framework::kMegatron, true).text;
}

TEST_CASE("a Megatron script has the RoPE, norms and router of the model's config") {
  const std::string llama = megatron_script("model: llama3.2-1b, gpus: 8");
  for (const char* flag : {"--rotary-base 500000\n", "--rope-scaling-factor 32\n", "--norm-epsilon 1e-05\n"})
    CHECK(llama == Mentions{flag});
  const std::string deepseek = megatron_script("model: deepseek-v3, gpus: 8");
  for (const char* flag :
       {"--moe-router-num-groups 8\n", "--moe-router-group-topk 4\n", "--rotary-scaling-factor 40\n",
        "--moe-router-score-function sigmoid\n", "--moe-router-topk-scaling-factor 2.5\n"})
    CHECK(deepseek == Mentions{flag});
  CHECK(megatron_script("model: nemotron4-15b, gpus: 8") == Mentions{"--squared-relu"});
  CHECK(megatron_script("model: gemma-2b, gpus: 8") ==
        Mentions{"do not build all of gemma-2b: its gated gelu"});
}

TEST_CASE("built-in models export as their published configs do" *
          doctest::skip(testing::samples().empty())) {
  const auto model_flags = [](const std::string& model) {
    const std::string script = megatron_script("gpus: 8, model: " + model);
    const std::size_t start = script.find("  --norm-epsilon");
    return script.substr(start, script.find("\n)", start) - start);
  };
  for (const char* name :
       {"deepseek-v2-lite", "deepseek-v3", "gemma-2-9b", "gemma-3-27b", "glm-4.5", "gpt-neox-20b",
        "gpt-oss-20b", "kimi-k2", "llama-2-7b", "llama-3.1-70b", "llama-3.2-1b", "llama-4-scout",
        "mixtral-8x7b", "olmo-2-7b", "qwen2.5-7b", "qwen3-30b-a3b", "qwen3-32b"}) {
    CHECK(model_flags(name) == model_flags(testing::samples() + "/hf-configs/" + name + ".json"));
  }
}

TEST_CASE("a Megatron script asks for the placement and the variables that its machine needs") {
  const std::string racks = megatron_script(
      "model: deepseek-v3, cluster: gb200-nvl72, gpus: 256, pp: 8, ep: 32, dispatcher: deepep");
  CHECK(racks == Mentions{"#SBATCH --segment=16\n"});  // 64 GPUs of each rack, four a node
  CHECK(racks == Mentions{"NUM_OF_HYBRID_EP_RANKS_PER_NVLINK_DOMAIN=32\n"});
  CHECK(megatron_script("model: llama70b, cluster: dgx-a100, gpus: 64, tp: 8") == Mentions{"UB_SKIPMC=1"});
  const std::string hopper = megatron_script("model: llama70b, gpus: 64, tp: 8");
  CHECK(hopper.find("UB_SKIPMC") == std::string::npos);
  CHECK(hopper.find("--segment") == std::string::npos);
}

TEST_CASE("a Megatron launch is held to the variables that its layout needs") {
  const std::string overlap = "LLAMA --tensor-model-parallel-size 2 --sequence-parallel --tp-comm-overlap";
  CHECK(text_of(launch_of(overlap, "gpus: 8, cluster: dgx-a100").remarks.traps) == Mentions{"UB_SKIPMC"});
  const std::string graphs =
      "PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True\nNCCL_GRAPH_REGISTER=1\n"
      "python pretrain_gpt.py LLAMA --cuda-graph-impl transformer_engine";
  CHECK(launch_of(graphs, "gpus: 8").refusal.value_or("") == Mentions{"NCCL_GRAPH_REGISTER=0"});
}

TEST_CASE("the loader's mask is a trap for long sequences") {
  const std::string flags = "LLAMA --seq-length 131072";
  CHECK(text_of(launch_of(flags, "gpus: 8").remarks.traps) ==
        Mentions{"16.0 GiB more on the GPU"});  // 2^34 bytes
  CHECK(launch_of(flags + " --no-create-attention-mask-in-dataloader", "gpus: 8").remarks.traps.empty());
}

TEST_CASE("Megatron's FSDP keeps BF16 gradients unless its own flag says otherwise") {
  const auto gradients = [](const std::string& flag) {
    return launch_of("LLAMA --use-megatron-fsdp --ckpt-format fsdp_dtensor " + flag, "gpus: 8")
        .resolved.job.options.grad_precision;
  };
  CHECK(gradients("") == Precision::kBf16);
  CHECK(gradients("--megatron-fsdp-main-grads-dtype fp32") == Precision::kFp32);
}

TEST_CASE("a release is a stack, named with or without its patch number") {
  const auto stack_after = [](const char* release, const char* yaml) {
    Node settings = parse_yaml(yaml, "flags");
    choose_release(Catalog(), Node::scalar("release", release, {}), settings);
    return settings.find("stack")->text;
  };
  CHECK(stack_after("0.19", "{gpus: 8}") == "megatron-0.19");
  CHECK(stack_after("v0.3.0", "{stack: titan}") == "torchtitan-0.3");
  CHECK(stack_after("0.21", "{stack: megatron}") == "megatron");
  CHECK_THROWS_WITH(stack_after("0.2", "{gpus: 8}"), doctest::Contains("the releases are 0.21, 0.19"));
  CHECK_THROWS_WITH(stack_after("0.21", "{stack: megatron-0.19}"), doctest::Contains("is for Megatron-LM"));
  for (const Framework framework : all_of<Framework>())
    CHECK(release_title(stack_of_release(Catalog(), framework, {}), framework) == target_release(framework));
}

}  // namespace
}  // namespace meshplan
