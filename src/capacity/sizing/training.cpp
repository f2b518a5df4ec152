#include "meshplan/capacity/training.hpp"

#include <algorithm>
#include <cmath>

#include "meshplan/core/arithmetic.hpp"
#include "ops/blocks.hpp"
#include "ops/state.hpp"

namespace meshplan {
namespace {

int nodes_of(const Job& job) { return ceil_div(job.gpus, job.cluster.gpus_per_node); }

Interruptions interruptions_of(const Job& job, Bytes checkpoint, const RunAssumptions& assumptions) {
  const Seconds transfer = checkpoint / storage_bandwidth(job, assumptions);
  Interruptions interruptions{.stall = transfer, .restart = assumptions.restart_time + transfer};
  if (assumptions.failure_rate > 0) {
    interruptions.between_failures = 1000 * kDay / (assumptions.failure_rate * nodes_of(job));
  }
  if (assumptions.checkpoint == SaveMode::kAsync) {
    // Each GPU copies an equal share, as distributed checkpoints spread replicated state over its holders.
    interruptions.stall = std::min(transfer, checkpoint / job.gpus / job.cluster.host_bandwidth);
    interruptions.background_write = transfer;
  }
  return interruptions;
}

Seconds interval_between_saves(const Interruptions& interruptions, Seconds step_time, Seconds asked) {
  if (asked > Seconds{}) {
    return step_time * std::max({1.0, std::round(asked / step_time),
                                 std::ceil(interruptions.background_write / step_time)});
  }
  return interruptions.between_failures > Seconds{} ? best_interval(interruptions, step_time) : Seconds{};
}

}  // namespace

Bytes checkpoint_size(const Job& job) {
  if (job.forward_only) return {};
  Model trained = job.model;
  trained.layers += trained.mtp_layers;

  // The optimizer may also hold an FP32 copy of the gradients, which is not saved.
  const StateSizes state = ops::state_sizes(job, {.matrix = true});
  const Bytes master_and_moments =
      element_size(Precision::kFp32) + 2 * element_size(job.options.optimizer_precision);
  return (state.weight + std::min(state.optimizer, master_and_moments)) *
         (job.options.lora ? trained_parameters(job) : static_cast<double>(parameters(trained)));
}

BytesPerSecond storage_bandwidth(const Job& job, const RunAssumptions& assumptions) {
  return std::min(assumptions.storage_bandwidth, assumptions.storage_bandwidth_per_node * nodes_of(job));
}

TrainingRun training_run(const Job& job, Seconds step_time, const RunAssumptions& assumptions) {
  TrainingRun run;
  run.checkpoint_size = checkpoint_size(job);
  run.interruptions = interruptions_of(job, run.checkpoint_size, assumptions);
  run.checkpoint_interval =
      interval_between_saves(run.interruptions, step_time, assumptions.checkpoint_interval);
  if (run.checkpoint_interval > Seconds{}) run.goodput = goodput(run.interruptions, run.checkpoint_interval);
  const double useful_tokens = job.tokens_per_step() * job.useful_share();
  run.tokens_per_s = useful_tokens / step_time.value() * run.goodput.useful;

  run.tokens = assumptions.tokens;
  run.steps = std::ceil(run.tokens / useful_tokens);
  run.wall_time = step_time * (run.steps / run.goodput.useful);
  run.gpu_hours = job.gpus * (run.wall_time / kHour);
  run.energy = assumptions.node_power * run.wall_time * job.gpus / job.cluster.gpus_per_node;
  if (assumptions.price) run.cost = *assumptions.price * run.gpu_hours;
  if (run.interruptions.between_failures > Seconds{}) {
    run.failures = run.wall_time / run.interruptions.between_failures;
  }
  return run;
}

}  // namespace meshplan
