#include "meshplan/launch/diagnosis.hpp"

#include <doctest/doctest.h>
#include <fmt/format.h>

#include <algorithm>

#include "launches.hpp"

namespace meshplan {
namespace {

struct Running {
  Launch launch = testing::launch_of(
      "LLAMA --use-distributed-optimizer --tensor-model-parallel-size 2 --sequence-parallel", "gpus: 32");
  Estimate predicted = estimate(launch.resolved.job, launch.layout);

  // A Megatron log whose steps take these multiples of the prediction, each followed by `timers`.
  [[nodiscard]] LogComparison against(const std::vector<double>& multiples,
                                      const std::string& timers = "") const {
    std::string log;
    int step = 0;
    for (const double multiple : multiples) {
      log += fmt::format(
          " [2026-01-01 10:00:00] iteration {:8}/     500 | consumed samples: 1 | elapsed time per iteration "
          "(ms): {:.3f} | "
          "global batch size:    64 |\n{}",
          ++step, predicted.step_time / kMillisecond * multiple, timers);
    }
    return compare_with_log(launch, predicted, read_training_log(log, "job.log")).value();
  }
};

TEST_CASE("warm-up steps are left out, and a job near its prediction is normal") {
  const LogComparison comparison = Running().against({30, 3, 1.2, 1.02, 1.03, 1.02, 1.01, 1.02});
  CHECK(comparison.measured.warm_up == 3);
  CHECK(comparison.gap == doctest::Approx(0.02).epsilon(0.001));
  CHECK(comparison.pace == Pace::kNormal);
  CHECK(comparison.causes.empty());
  CHECK(Running().against({9, 0.5, 0.5}).pace == Pace::kFast);
}

TEST_CASE("stalls and a lasting slowdown are not normal, though most steps are; one checkpoint is") {
  const Running job;
  const LogComparison stalling = job.against({9, 1, 1, 5, 1, 1, 5, 1, 1, 5, 1});
  CHECK(stalling.pace == Pace::kSlow);
  CHECK(stalling.causes.front().key == "input_pipeline");
  const LogComparison slowed = job.against({9, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1.3, 1.3, 1.3});
  CHECK(slowed.pace == Pace::kSlow);
  CHECK(slowed.causes.front().key == "slowdown");
  CHECK(job.against({9, 1, 1, 1, 1, 1, 1, 1, 1, 1, 6}).pace == Pace::kNormal);
}

TEST_CASE("a starved input pipeline leads when the log shows it, and is ruled out when the log clears it") {
  const Running job;
  const auto timer = [](Seconds wait) {
    return fmt::format("    batch-generator ..........: (0.40, {:.2f})\n", wait / kMillisecond);
  };
  CHECK(job.against({9, 1.5, 1.5, 1.5}, timer(job.predicted.step_time * 0.5)).causes.front().key ==
        "input_pipeline");
  CHECK(job.against({9, 1, 2.1, 1.4, 1.9, 1.1, 1.7}).causes.front().key == "input_pipeline");
  CHECK(std::ranges::count(job.against({9, 1.5, 1.5, 1.5}).causes, "input_pipeline", &Cause::key) == 1);
  CHECK(std::ranges::count(job.against({9, 1.5, 1.5, 1.5}, timer(2 * kMillisecond)).causes, "input_pipeline",
                           &Cause::key) == 0);
}

TEST_CASE("the network rate that explains a gap is recovered") {
  const Running job;
  Job slow = job.launch.resolved.job;
  set_nic_rate(slow.cluster, 20 * kGbps);
  const double multiple = estimate(slow, job.launch.layout).step_time / job.predicted.step_time;
  const std::vector<Cause> causes = job.against({9, multiple, multiple, multiple}).causes;
  const auto network = std::ranges::find(causes, "network", &Cause::key);
  REQUIRE(network != causes.end());
  CHECK(network->evidence.starts_with("At 20 Gb/s"));
}

TEST_CASE("DeepSpeed's and the Trainer's logs give a step time") {
  const Running job;  // of 64 sequences a step
  const auto seconds = [&](const std::string& log) {
    return compare_with_log(job.launch, job.predicted, read_training_log(log, "job.log"))
        .value()
        .measured.median.value();
  };
  CHECK(
      seconds("[INFO] [timer.py:264:stop] epoch=0/micro_step=80/global_step=20, RunningAvgSamplesPerSec=3.1, "
              "CurrSamplesPerSec=16.0, MemAllocated=20.1GB, MaxMemAllocated=61.5GB\n") == doctest::Approx(4));
  CHECK(seconds("steps: 20 loss: 7.1020 iter time (s): 14.660 samples/sec: 4.4\n") == doctest::Approx(14.66));
  CHECK(seconds("Loading checkpoint shards: 100%|####| 4/4 [00:02<00:00,  1.70it/s]\n"
                "  4%|#   | 20/500 [00:50<20:00,  2.50s/it]\r  4%|#   | 21/500 [00:52<19:57,  2.50s/it]\n"
                " 50%|##  | 5/10 [00:01<00:01,  9.00it/s]\n") == doctest::Approx(2.5));
  CHECK(
      seconds(
          "{'train_runtime': '800', 'train_samples_per_second': '8', 'train_steps_per_second': '0.125'}\n") ==
      doctest::Approx(8));
}

TEST_CASE("torchtitan's line gives a step time, and its FLOPs count the whole attention square") {
  // Its count for Llama 3 8B: 6 x 7,504,924,672 weights outside the embedding + 12 x 32 x 4,096 x 8,192.
  const double flops_per_token = 6 * 7'504'924'672.0 + 12.0 * 32 * 4096 * 8192;
  std::string log;
  for (const int step : {1, 10, 20, 30}) {
    const std::string line = fmt::format(
        "[titan] - INFO - \x1b[31mstep: {:2}  \x1b[32mloss:  7.1  \x1b[36mmemory: 52.10GiB(65.8%)  "
        "\x1b[34mtps: {}  \x1b[36mtflops: {:.2f}  \x1b[35mmfu: 35.1%\x1b[39m\n",
        step, step == 1 ? "812" : "6,000", flops_per_token * 6000 / 1e12);
    log += fmt::format("[rank0]:{0}[rank1]:{0}", line);
  }
  const Launch launch =
      testing::launch_of("--module llama3 --config llama3_8b --training.local_batch_size 2", "gpus: 8");
  const TrainingLog read = read_training_log(log, "job.log");
  const LogComparison comparison =
      compare_with_log(launch, estimate(launch.resolved.job, launch.layout), read).value();
  CHECK(read.peak_reserved / kGiB == doctest::Approx(52.1));
  CHECK(comparison.measured.reports == 3);
  CHECK(comparison.measured.median.value() == doctest::Approx(2 * 8192 / 6000.0));
  CHECK(comparison.counts[1].rate.value() == doctest::Approx(flops_per_token * 6000).epsilon(0.001));
  CHECK(comparison.counts[1].is_the_logs);
  CHECK_FALSE(comparison.counts[0].is_the_logs);
}

TEST_CASE("a log from a ramp-up is compared at its own batch, or not at all") {
  const std::string log =
      "iteration 20/99 | elapsed time per iteration (ms): 900 | global batch size: 16 |\n";
  LaunchInput input{"run.sh", testing::kLlama8bFlags, "job.log", log, parse_yaml("{gpus: 8}", "flags")};
  CHECK(read_launch(input, Catalog()).resolved.job.global_batch == 16);
  input.settings = parse_yaml("{gpus: 8, global_batch: 64}", "flags");
  CHECK_FALSE(steady_steps(read_training_log(log, "job.log"), read_launch(input, Catalog()).resolved.job));
}

TEST_CASE("a flag that is known to cost time outranks a loader that is merely untimed") {
  Running job;
  job.launch.remarks.unmodelled.push_back({.subject = "--deterministic-mode"});
  const std::vector<Cause> causes = job.against({9, 1.3, 1.3, 1.3}).causes;
  CHECK(std::ranges::find(causes, "not_modelled", &Cause::key) <
        std::ranges::find(causes, "input_pipeline", &Cause::key));
}

TEST_CASE("Megatron's memory lines are MiB, and a crash is found") {
  const TrainingLog log = read_training_log(
      "[Rank 0] (after 1 iterations) memory (MB) | allocated: 1.0 | max allocated: 2048.0 | reserved: 1.0 | "
      "max reserved: 3072.0\n"
      "[Rank 8] (after 1 iterations) memory (MB) | allocated: 1.0 | max allocated: 1024.0 | reserved: 1.0 | "
      "max reserved: 1024.0\n"
      "torch.OutOfMemoryError: CUDA out of memory.\n",
      "job.log");
  CHECK(log.peak_allocated == 2 * kGiB);
  CHECK(log.peak_reserved == 3 * kGiB);
  CHECK(log.out_of_memory.value().line == 3);
  CHECK_FALSE(steady_steps(log, {}));
}

}  // namespace
}  // namespace meshplan
