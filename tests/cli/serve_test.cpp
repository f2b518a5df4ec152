#include <doctest/doctest.h>

#include <nlohmann/json.hpp>

#include "run_plan.hpp"

namespace meshplan {
namespace {

constexpr const char* kBenchmark = R"(============ Serving Benchmark Result ============
Successful requests:                     160
Maximum request concurrency:             16
Total input tokens:                      163840
Total generated tokens:                  40960
Output token throughput (tok/s):         1100.00
---------------Time to First Token----------------
Mean TTFT (ms):                          330.00
-----Time per Output Token (excl. 1st token)------
Mean TPOT (ms):                          13.30
==================================================
)";

TEST_CASE("a served plan's JSON reads back as flags") {
  const nlohmann::json answer =
      run_plan("serve --model llama8b --gpus 2 --max-tpot 12ms --price 2 --json").json();
  const nlohmann::json& best = answer["recommended"];
  CHECK(best["cost_per_million_tokens"].get<double>() ==
        doctest::Approx(2e6 / 3600 / best["output_tokens_per_s_per_gpu"].get<double>()));
  const Outcome again = run_plan("serve --json " + flags_of(answer["job"]) + " " + flags_of(best["layout"]) +
                                 " --concurrency " + best["concurrency"].dump());
  CHECK(again.json()["recommended"]["tpot_ms"] == best["tpot_ms"]);
}

TEST_CASE("an overload or an impossible target exits 1, and says what would do") {
  const Outcome overload = run_plan("serve --model llama8b --gpus 1 --rate 100");
  CHECK(overload.code == 1);
  CHECK(overload.prints("Nothing meets the load"));
  CHECK(overload.prints("--gpus"));
  CHECK(run_plan("serve --model llama8b --gpus 1 --max-tpot 0.1ms").prints("Nothing meets the targets"));
  CHECK(run_plan("serve --model llama8b --gpus 3 --tp 3").code == 2);
  CHECK(run_plan("serve --model llama8b --max-tpot 30").code == 2);
}

TEST_CASE("a comparison keeps the jobs that do not fit, and prices each cluster") {
  const std::string jobs =
      "serve --model llama70b --gpus 1 --precision fp8 --cluster a100-40gb,h200 --price 1,4 ";
  const nlohmann::json each = run_plan(jobs + "--json").json()["comparison"];
  CHECK(each[0]["recommended"].is_null());
  CHECK(each[1]["job"]["price"] == 4);
  CHECK(std::ranges::count(run_plan(jobs + "--format csv").out, '\n') == 3);
}

TEST_CASE("an export starts each engine with the planned limits") {
  const Workspace folder;
  for (const char* program : {"vllm", "python", "trtllm-serve"})
    folder.write(std::string("bin/") + program, "#!/bin/sh\necho \"$@\"\n");
  const auto started = [&](const std::string& engine) {
    return folder.shell(
        "chmod +x bin/*; plan export --model qwen3-30b-a3b --gpus 2 --attention-dp 2 --ep 2 --max-batch 64 "
        "--max-tokens 4096 "
        "--concurrency 8 --out run.sh --to " +
        engine + " && TMPDIR=. MODEL='my model' PATH=bin:$PATH ./run.sh");
  };
  CHECK(
      started("vllm").prints("my model --port 8000 --tensor-parallel-size 1 --data-parallel-size 2 "
                             "--enable-expert-parallel --max-num-seqs 64"));
  CHECK(started("sglang").prints(
      "--tp-size 2 --attn-dp-size 2 --ep-size 2 --max-running-requests 128 --chunked-prefill-size 8192"));
  CHECK(started("trtllm").prints("--tp_size 2 --ep_size 2 --max_batch_size 64 --max_num_tokens 4096"));
  CHECK(run_plan("export --to vllm --model llama8b --gpus 1 --micro-batch 2").complains("is for training"));
}

TEST_CASE("a serving plan is saved, locked, and fails when it gets worse or misses a requirement") {
  const Workspace folder;
  REQUIRE(folder.plan("serve --model llama8b --gpus 1 --concurrency 32 --save chat.yaml").code == 0);
  CHECK(folder.plan("check chat.yaml --update").code == 0);
  CHECK(folder.plan("check .").code == 0);
  const Outcome longer = folder.shell("sed -i 's/input_len: 1024/input_len: 4096/' chat.yaml; plan check .");
  CHECK(longer.code == 1);
  CHECK(longer.prints("input_len went from 1024 to 4096"));
  CHECK(folder.plan("check . --update").code == 0);
  const Outcome demanding = folder.shell("echo 'require: {min_kv_tokens: 1M}' >> chat.yaml; plan check .");
  CHECK(demanding.code == 1);
  CHECK(demanding.prints("min_kv_tokens"));
  CHECK(folder.plan("estimate --plan chat.yaml").complains("a plan for serving"));
}

TEST_CASE("a benchmark's output is validated, and calibrates the engine") {
  const Workspace folder;
  folder.write("bench.txt", kBenchmark);
  const auto tpot = [&](const std::string& more) {
    return folder.plan("validate bench.txt --model llama8b --gpus 1 --json" + more)
        .json()["rows"][0]["predicted"]["tpot_ms"]
        .get<double>();
  };
  CHECK(tpot("") < 11);
  REQUIRE(folder.plan("calibrate --from bench.txt --model llama8b --gpus 1 --out ours.yaml").code == 0);
  CHECK(tpot(" --calibration ours.yaml") == doctest::Approx(13.3).epsilon(0.06));

  CHECK(folder.shell("head -5 bench.txt > cut.txt; plan validate cut.txt --model llama8b")
            .complains("cut.txt:1: this benchmark result is cut short"));
  folder.write("seconds.csv", "model,gpus,concurrency,tpot_ms\nllama8b,1,16,0.0133\n");
  CHECK(folder.plan("calibrate --from seconds.csv --out slip.yaml").code == 2);
  CHECK_FALSE(folder.has("slip.yaml"));
}

TEST_CASE("every measured serving run is predicted, and the logged caches within 3%") {
  const nlohmann::json summary =
      Workspace()
          .shell(
              "cd $SOURCE/tests/data/measured/serving; plan validate kv-capacity.csv speculative.csv --json")
          .json()["summary"];
  CHECK(summary["unpredicted"] == 0);
  CHECK(summary["serving"]["kv_tokens"]["p80_error"].get<double>() < 0.03);
}

}  // namespace
}  // namespace meshplan
