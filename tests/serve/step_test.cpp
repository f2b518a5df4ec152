#include <doctest/doctest.h>

#include "serve/routing.hpp"
#include "serving.hpp"

namespace meshplan::serve {
namespace {

using doctest::Approx;

WorkerMemory memory_for(const std::string& keys) {
  const Served served(keys);
  return StepTimer(served.job, served.worker()).memory();
}

TEST_CASE("a token's cache is its keys and values on one GPU, or its latent on every one") {
  CHECK(memory_for("model: llama70b, tp: 4").per_token == Bytes(80 * 2 * 2 * 128 * 2));
  CHECK(memory_for("model: llama70b, tp: 16").per_token == Bytes(80 * 2 * 1 * 128 * 2));
  CHECK(memory_for("model: llama70b, tp: 4, pp: 2, kv_precision: fp8").per_token == Bytes(40 * 2 * 2 * 128));
  CHECK(memory_for("model: deepseek-v3, tp: 8, cluster: h200").per_token == Bytes(61 * 576 * 2));
}

TEST_CASE("windows stop growing, and a recurrent state never grows") {
  const WorkerMemory windowed = memory_for("model: gpt-oss-20b, input_len: 4096");
  CHECK(windowed.per_token == Bytes(12 * 2 * 8 * 64 * 2));
  CHECK(windowed.per_request == windowed.per_token * 128);
  // Nemotron 3 Nano has 6 layers of attention and 23 of Mamba-2, with 64 heads of 64 x 128 each.
  const WorkerMemory hybrid = memory_for("model: nemotron3-nano-30b-a3b");
  CHECK(hybrid.per_token == Bytes(6 * 2 * 2 * 128 * 2));
  CHECK(hybrid.per_request / (kStateElement * 23 * 64 * 64 * 128) == Approx(1).epsilon(0.05));
}

TEST_CASE("one request decodes at about the speed at which its weights are read") {
  const Served served("model: llama8b, concurrency: 1, input_len: 128");
  const Seconds reading =
      Bytes(2.0 * (8'030'261'248 - 128'256LL * 4096)) / served.job.cluster.gpu.memory_bandwidth;
  CHECK(served.pinned().tpot.mean > reading);
  CHECK(served.pinned().tpot.mean < 1.7 * reading);
}

TEST_CASE("one token touches its own experts, and many touch them all") {
  const Served served("model: qwen3-30b-a3b");
  CHECK(expert_load(served.job.model, served.job.common, 1, 1).touched == Approx(8));
  CHECK(expert_load(served.job.model, served.job.common, 1, 8192).touched == Approx(128).epsilon(0.01));
}

TEST_CASE("drafts make the tokens of a geometric series, and cached prompts are not computed") {
  CHECK(Served("model: llama8b, draft_tokens: 3, acceptance: 0.5").job.tokens_a_step() == Approx(1.875));
  const std::string job = "model: llama70b, tp: 4, concurrency: 1, input_len: 8192";
  const Deployment plain = Served(job).pinned();
  CHECK(Served(job + ", draft_tokens: 3, acceptance: 0.8").pinned().tpot.mean < plain.tpot.mean / 2);
  CHECK(Served(job + ", prefix_hit: 0.75").pinned().ttft.mean < plain.ttft.mean / 2);
}

TEST_CASE("every built-in model can be served") {
  for (const std::string& name : Catalog().names(DescriptorKind::kModel)) {
    CAPTURE(name);
    const Deployment deployment =
        Served(
            "cluster: gb200, pp: 8, precision: fp8, concurrency: 8, input_len: 512, output_len: 32, model: " +
            name)
            .pinned();
    CHECK(deployment.memory.kv_tokens > 0);
    CHECK(deployment.tpot.mean > 100 * kMicrosecond);
    CHECK(deployment.tpot.mean < 1 * kSecond);
  }
}

}  // namespace
}  // namespace meshplan::serve
