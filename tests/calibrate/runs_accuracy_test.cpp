// Holds the predictions to the measured runs. Each limit is the figure of docs/accuracy.md with a little
// room, so a change that makes a set worse fails here.
#include <doctest/doctest.h>

#include <algorithm>
#include <map>
#include <numeric>

#include "meshplan/calibrate/accuracy.hpp"
#include "meshplan/calibrate/run_fit.hpp"
#include "meshplan/calibrate/runs.hpp"
#include "meshplan/calibrate/validation.hpp"
#include "meshplan/layout/validity.hpp"
#include "support/scenario.hpp"
#include "support/support.hpp"

namespace meshplan {
namespace {

constexpr const char* kMeasuredRuns = MESHPLAN_SOURCE_DIR "/tests/data/measured/runs.csv";

const Accuracy& accuracy_on_runs() {
  static const Accuracy accuracy =
      accuracy_of(validate({kMeasuredRuns}, Node{.kind = Node::Kind::kMap}, Catalog()));
  return accuracy;
}

const std::vector<MeasuredRun>& measured_runs() {
  static const std::vector<MeasuredRun> runs = [] {
    DescriptorCache descriptors{Catalog()};
    return load_runs(kMeasuredRuns, descriptors);
  }();
  return runs;
}

double share_of(const EnumMap<Verdict, int>& verdicts, Verdict verdict) {
  return verdicts[verdict] / std::accumulate(verdicts.values.begin(), verdicts.values.end(), 0.0);
}

MeasuredRun run_slower_than_predicted(const std::string& settings, double factor) {
  const auto [job, layout] = testing::scenario(settings);
  return {.measured = {.step_time = estimate(job, layout).step_time * factor}, .job = job, .layout = layout};
}

}  // namespace

TEST_CASE("no set of measured runs is predicted worse than it was") {
  const std::map<std::string, double> limits{
      {"one-gpu", 0.010},         {"dense-hopper", 0.032}, {"one-node-b200", 0.020}, {"a100-papers", 0.030},
      {"dense-blackwell", 0.036}, {"fsdp", 0.032},         {"moe", 0.103},           {"bede", 0.040},
      {"sweeps", 0.036}};
  const Accuracy& accuracy = accuracy_on_runs();
  CHECK(accuracy.unpredicted == 0);
  REQUIRE(accuracy.sets.size() == limits.size());
  for (const SetAccuracy& set : accuracy.sets) {
    CAPTURE(set.set);
    CHECK(set.time.mean <= limits.at(set.set));
  }
  CHECK(accuracy.mean_rank_correlation >= 0.90);
  CHECK(accuracy.mean_loss <= 0.015);
}

TEST_CASE("memory and its verdicts are predicted no worse than they were") {
  const Accuracy& accuracy = accuracy_on_runs();
  CHECK(accuracy.allocated.mean <= 0.004);
  CHECK(accuracy.reserved.mean <= 0.035);
  CHECK(accuracy.ran[Verdict::kOom] == 0);
  CHECK(accuracy.ran_out_of_memory[Verdict::kFits] == 0);
  CHECK(share_of(accuracy.ran, Verdict::kTight) <= 0.06);
  CHECK(share_of(accuracy.ran_out_of_memory, Verdict::kOom) >= 0.75);
}

TEST_CASE("every measured run is a valid layout on its own stack") {
  for (const MeasuredRun& run : measured_runs()) {
    CAPTURE(run.label.id);
    CHECK(why_invalid(run.job, run.layout).value_or("") == "");
  }
}

// Heywood's benchmark of GPT-2 124M, batch 8 of 1,024 tokens, in samples a second; no constant is fitted to
// it.
TEST_CASE("forward passes alone come near the Bede inference table") {
  const std::map<std::string, double> measured{
      {"dgx-v100, precision: fp32", 24.4},  {"dgx-v100, precision: fp16", 41.9},
      {"dgx-a100, precision: tf32", 72.9},  {"dgx-a100, precision: fp16", 72.8},
      {"h100-pcie, precision: tf32", 80.7}, {"h100-pcie, precision: fp16", 82.8},
      {"gh200, precision: tf32", 119.9},    {"gh200, precision: fp16", 111.5}};
  std::vector<double> errors;
  for (const auto& [where, samples_per_s] : measured) {
    const auto [job, layout] = testing::scenario(
        "model: gpt2, stack: hf-trainer, gpus: 1, global_batch: 8, micro_batch: 8, forward_only: true, "
        "attention: unfused, cluster: " +
        where);
    errors.push_back(estimate(job, layout).step_time / Seconds(8 / samples_per_s) - 1);
  }
  CHECK(summarise_errors(errors).mean <= 0.063);
}

TEST_CASE("one run is enough to tune a stack, and the tuning carries to a like layout") {
  const StackFit fit = fit_stack({run_slower_than_predicted("model: llama70b, gpus: 64, tp: 4, pp: 4", 1.2)});
  CHECK(fit.error_before == doctest::Approx(1 - 1 / 1.2));
  CHECK(fit.error_after < 0.01);

  MeasuredRun other = run_slower_than_predicted("model: llama70b, gpus: 128, tp: 4, pp: 8", 1.2);
  for (const TunedConstant& tuned : fit.constants) {
    update_runtime(other.job.stack.runtime, parse_yaml(tuned.key + ": " + tuned.after, "profile"));
  }
  CHECK(estimate(other.job, other.layout).step_time / *other.measured.step_time ==
        doctest::Approx(1).epsilon(0.02));
}

TEST_CASE("tuning finds the cause that the runs single out") {
  std::vector<MeasuredRun> runs;
  for (const std::string micro_batch : {"1", "2", "16"}) {
    auto [job, layout] =
        testing::scenario("model: llama8b, gpus: 8, tp: 8, seq_len: 2048, micro_batch: " + micro_batch);
    Job slow_host = job;
    slow_host.stack.runtime.launch_time = 300 * kMicrosecond;
    runs.push_back(
        {.measured = {.step_time = estimate(slow_host, layout).step_time}, .job = job, .layout = layout});
  }
  Runtime runtime = runs[0].job.stack.runtime;
  for (const TunedConstant& tuned : fit_stack(runs).constants) {
    update_runtime(runtime, parse_yaml(tuned.key + ": " + tuned.after, "profile"));
  }
  CHECK(runtime.launch_time / kMicrosecond == doctest::Approx(300).epsilon(0.03));
  CHECK(runtime.gemm_slowdown == doctest::Approx(1).epsilon(0.02));

  runs.push_back(run_slower_than_predicted("model: llama8b, gpus: 8, stack: torchtitan", 1));
  CHECK(testing::error_of([&] { return fit_stack(runs); }) == testing::Mentions{"a profile tunes one stack"});
}

}  // namespace meshplan
