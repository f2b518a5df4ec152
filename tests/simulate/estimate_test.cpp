#include "meshplan/simulate/estimate.hpp"

#include <doctest/doctest.h>

#include <cmath>
#include <numeric>

#include "support/scenario.hpp"
#include "support/support.hpp"

namespace meshplan {
namespace {

using doctest::Approx;
using testing::Mentions;
using testing::scenario;

Estimate estimate_of(const std::string& settings) {
  const auto [job, layout] = scenario(settings);
  return estimate(job, layout);
}

double share(const Estimate& result, Part part) { return result.time[part] / result.step_time; }

// With a vocabulary of next to nothing and free sends, all stages are alike and the closed forms hold.
Estimate of_uniform_pipeline(const std::string& layout) {
  auto run = scenario("model: llama70b, gpus: 4, pp: 4, global_batch: 16, " + layout);
  run.job.model.vocab = 128;
  run.job.stack.runtime.pp_contention = 0;
  return estimate(run.job, run.layout);
}

double bubble_over_work(const Estimate& result) {
  const TimeParts& time = result.time;
  return time[Part::kBubble] / (time[Part::kGemm] + time[Part::kAttention] + time[Part::kMemoryBound]);
}

}  // namespace

TEST_CASE("the bubble is (p - 1) / m of the work, and (p - 1) / (v m) when interleaved") {
  CHECK(bubble_over_work(of_uniform_pipeline("schedule: gpipe")) == Approx(3.0 / 16).epsilon(0.005));
  CHECK(bubble_over_work(of_uniform_pipeline("schedule: 1f1b")) == Approx(3.0 / 16).epsilon(0.005));
  CHECK(bubble_over_work(of_uniform_pipeline("vpp: 5")) == Approx(3.0 / (5 * 16)).epsilon(0.005));
}

TEST_CASE("stages in lockstep lose their jitter on every task, and a lone stage loses nothing") {
  const auto slowdown = [](const std::string& settings) {
    auto run = scenario("model: llama8b, gpus: 4, global_batch: 512, " + settings);
    const Seconds steady = estimate(run.job, run.layout).step_time;
    run.job.stack.runtime.pp_jitter = 0.1;
    return estimate(run.job, run.layout).step_time / steady;
  };
  CHECK(slowdown("pp: 4") == Approx(1.1).epsilon(0.002));
  CHECK(slowdown("tp: 4") == 1);
}

TEST_CASE("without dp_overlap every kind of sharding exposes its traffic") {
  for (const std::string sharding : {"zero1", "zero2", "zero3"}) {
    const std::string job = "model: llama8b, gpus: 64, global_batch: 128, sharding: " + sharding;
    CHECK(estimate_of(job + ", dp_overlap: false").time[Part::kDp] > estimate_of(job).time[Part::kDp]);
  }
}

TEST_CASE("gathering weights in FP8 saves memory only where they are sharded") {
  const auto saved = [](const std::string& sharding) {
    const std::string job = "model: llama8b, gpus: 8, precision: fp8, sharding: " + sharding;
    return estimate_of(job + ", fp8_param_gather: false").memory.peak_allocated -
           estimate_of(job).memory.peak_allocated;
  };
  CHECK(saved("none") == Bytes{});
  CHECK(saved("zero1") / Bytes(2 * 32 * 218.1e6) ==
        Approx(1).epsilon(0.001));  // 16 bits of each layer's GEMM weights
}

TEST_CASE("a GEMM of more tiles than 64 bits count has a finite time") {
  auto run = scenario(
      "model: mixtral-8x7b, gpus: 1, seq_len: 16777216, global_batch: 16777216, micro_batch: 16777216");
  run.job.model.experts = run.job.model.top_k = 16384;
  CHECK(std::isfinite(estimate(run.job, run.layout).step_time.value()));
}

TEST_CASE("stage r holds p - r micro-batches under 1F1B, and all of them under GPipe") {
  const Estimate result = of_uniform_pipeline("schedule: 1f1b");
  for (std::size_t r = 0; r < 4; ++r) CHECK(result.memory.stages[r].micro_batches_in_flight == 4 - r);
  CHECK(of_uniform_pipeline("schedule: gpipe").memory.stages[3].micro_batches_in_flight == 16);
  CHECK(of_uniform_pipeline("vpp: 5").memory.stages[0].micro_batches_in_flight == Approx(4 * (1 + 3.0 / 20)));
}

TEST_CASE("the parts of time and of memory add up") {
  for (const char* settings :
       {"model: llama70b, gpus: 64, tp: 4, pp: 4, vpp: 5, cp: 2",
        "model: llama8b, gpus: 8, stack: torchtitan",
        ("model: deepseek-v3, gpus: 2048, global_batch: 8192, pp: 16, ep: 64, schedule: dualpipe, "
         "ep_overlap: true, precision: fp8"),
        "model: gpt3-175b, gpus: 64, tp: 8, pp: 8, schedule: zero-bubble",
        "model: llama8b, gpus: 4, pp: 2, forward_only: true"}) {
    CAPTURE(settings);
    const Estimate result = estimate_of(settings);
    CHECK(result.time.total() / result.step_time == Approx(1).epsilon(1e-9));
    for (const StageMemory& stage : result.memory.stages) {
      const auto& parts = stage.parts.values;
      CHECK(std::accumulate(parts.begin(), parts.end(), Bytes{}) / stage.allocated ==
            Approx(1).epsilon(1e-9));
      for (const Bytes part : parts) CHECK(part > Bytes(-1));
    }
  }
}

TEST_CASE("each group is shown on the link that it crosses") {
  const Estimate result = estimate_of("model: llama70b, gpus: 64, tp: 8, pp: 4");
  REQUIRE(result.links.size() == 3);
  CHECK(result.links[0].group == "tp");
  CHECK(result.links[0].link == Mentions{"NVLink"});
  CHECK(result.links[1].link == Mentions{"InfiniBand"});
  CHECK(result.links[2].link == Mentions{"InfiniBand"});
}

TEST_CASE("overlap hides traffic, but never all of its cost") {
  const auto check_overlap = [](const std::string& job, const std::string& flag, Part part) {
    const Seconds with = estimate_of(job + ", " + flag + ": true").time[part];
    CHECK(with > Seconds{});
    CHECK(with < estimate_of(job + ", " + flag + ": false").time[part]);
  };
  check_overlap("model: llama70b, gpus: 64, tp: 8, pp: 4", "tp_overlap", Part::kTp);
  check_overlap("model: llama8b, gpus: 64", "dp_overlap", Part::kDp);
  check_overlap("model: qwen3-30b-a3b, gpus: 32, ep: 16", "ep_overlap", Part::kEp);
}

TEST_CASE("small micro-batches wait for the host, unless CUDA graphs launch them") {
  const std::string job = "model: llama3.2-1b, gpus: 8, tp: 8, seq_len: 2048, global_batch: 64";
  const Estimate starved = estimate_of(job);
  CHECK(share(starved, Part::kHost) > 0.4);
  CHECK(starved.bottleneck == Mentions{"host"});
  CHECK(share(estimate_of(job + ", micro_batch: 32"), Part::kHost) < 0.05);
  CHECK(share(estimate_of(job + ", cuda_graphs: true"), Part::kHost) < share(starved, Part::kHost) / 2);
}

TEST_CASE("FP8 is faster than BF16, but not twice as fast") {
  const std::string job = "model: llama70b, gpus: 64, tp: 4, pp: 4";
  const Estimate bf16 = estimate_of(job);
  const Estimate fp8 = estimate_of(job + ", precision: fp8");
  CHECK(bf16.step_time / fp8.step_time == Approx(1.45).epsilon(0.1));
  CHECK(fp8.time[Part::kMemoryBound] > bf16.time[Part::kMemoryBound]);
  CHECK(fp8.time[Part::kAttention] / bf16.time[Part::kAttention] ==
        Approx(1).epsilon(0.02));  // but for clocks
}

TEST_CASE("full recompute runs the layers' forward pass again") {
  const Estimate plain = of_uniform_pipeline("recompute: none");
  CHECK(of_uniform_pipeline("recompute: full").time[Part::kGemm] / plain.time[Part::kGemm] ==
        Approx(4.0 / 3).epsilon(0.02));
  CHECK(of_uniform_pipeline("recompute: full, recompute_layers: 10").time[Part::kGemm] /
            plain.time[Part::kGemm] ==
        Approx(7.0 / 6).epsilon(0.02));
}

TEST_CASE("offloading costs less over NVLink-C2C than over PCIe, and must fit in the host") {
  const std::string job = "model: llama8b, gpus: 4, offload: activations, cluster: ";
  CHECK(estimate_of(job + "gh200").time[Part::kOffload] <
        estimate_of(job + "dgx-h100").time[Part::kOffload] / 4);

  // A master weight, its gradient and two moments, all in FP32.
  auto run = scenario("model: llama8b, gpus: 8, offload: optimizer");
  CHECK(estimate(run.job, run.layout).memory.host_needed.value() == Approx(16 * 8'030'261'248.0));
  run.job.cluster.host_memory = 64 * kGiB;
  CHECK(estimate(run.job, run.layout).memory.verdict == Verdict::kOom);
}

TEST_CASE("an unpadded vocabulary draws a warning") {
  const std::string job = "model: gpt2, gpus: 1, global_batch: 8, micro_batch: 8, stack: ";
  CHECK(estimate_of(job + "hf-trainer").warnings.at(0) == Mentions{"50,257"});
  for (const std::string& warning : estimate_of(job + "megatron").warnings)
    CHECK(warning != Mentions{"16 bytes"});
}

TEST_CASE("a default that had to give way draws a warning") {
  const Estimate across_nodes = estimate_of("model: llama70b, gpus: 64, tp: 16");
  CHECK_FALSE(across_nodes.layout.tp_overlap);
  CHECK(across_nodes.warnings.at(0) == Mentions{"beyond the NVLink domain"});
  CHECK(estimate_of("model: llama70b, gpus: 64, tp: 16, cluster: gb200-nvl72").layout.tp_overlap);
  CHECK(estimate_of("model: llama70b, gpus: 64, tp: 8, seq_len: 8191").warnings.at(0) ==
        Mentions{"Sequence parallelism is off"});
  CHECK(estimate_of("model: llama8b, gpus: 8, stack: hf-trainer, attention: unfused").warnings.at(0) ==
        Mentions{"unfused"});
}

TEST_CASE("the verdict is tight within the model's error of the capacity, on either side") {
  Job job = scenario("model: llama8b, gpus: 8").job;
  job.stack.runtime.memory_error = 0.04;
  const Bytes capacity = job.cluster.gpu.memory;
  CHECK(verdict_on(job, 0.95 * capacity) == Verdict::kFits);
  CHECK(verdict_on(job, 0.98 * capacity) == Verdict::kTight);
  CHECK(verdict_on(job, 1.03 * capacity) == Verdict::kTight);
  CHECK(verdict_on(job, 1.05 * capacity) == Verdict::kOom);
}

TEST_CASE("the error band comes from the runs that the job most resembles") {
  CHECK(estimate_of("model: llama70b, gpus: 64, tp: 8, pp: 4").band.set == "dense-hopper");
  CHECK(estimate_of("model: llama70b, gpus: 64, tp: 8, pp: 4").band.unvalidated.empty());
  CHECK(estimate_of("model: llama70b, gpus: 64, tp: 4, cluster: gb200-nvl72").band.set == "dense-blackwell");
  CHECK(estimate_of("model: mixtral-8x7b, gpus: 64, ep: 8").band.set == "moe");
  CHECK(estimate_of("model: llama70b, gpus: 16384, tp: 8").band.unvalidated ==
        std::vector<std::string>{"16,384 GPUs"});
}

TEST_CASE("the band widens with each step away from the evidence") {
  const auto band = [](const std::string& keys) { return estimate_of(keys).band.relative; };
  const double usual = band("model: llama70b, gpus: 64, tp: 4, pp: 4");
  CHECK(band("model: llama70b, gpus: 16384, tp: 4, pp: 4") > usual);
  CHECK(band("model: llama70b, gpus: 64, tp: 16, pp: 4") > usual);
  CHECK(band("model: mixtral-8x7b, gpus: 64, ep: 8, pp: 4") > usual);
  CHECK(band("model: gpt2, gpus: 8, tp: 4") > usual);  // it waits for the host
  CHECK(band("model: llama70b, gpus: 512, stack: torchtitan, tp: 8") >
        band("model: llama8b, gpus: 8, stack: torchtitan"));
}

}  // namespace meshplan
