// What a log of Megatron, torchtitan, NeMo, nanotron, DeepSpeed or the Hugging Face Trainer says of a running
// job.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "meshplan/core/error.hpp"
#include "meshplan/core/units.hpp"

namespace meshplan {

// One line of progress: the mean over the steps since the line before. What the line lacks is 0.
struct StepReport {
  std::int64_t step = 0;
  Seconds time;                     // Megatron's
  double tokens_per_s_per_gpu = 0;  // torchtitan's
  FlopsPerSecond flop_rate;         // per GPU, by the framework's own count
  int global_batch = 0;
  Seconds data_wait;         // a step's time in Megatron's batch-generator timer, on the slowest rank
  double samples_per_s = 0;  // DeepSpeed's and the Trainer's, of the whole job
};

struct TrainingLog {
  std::string path;
  std::vector<StepReport> reports;  // in step order, one for each step
  Bytes peak_allocated;             // of the fullest rank that reports; 0 if none does
  Bytes peak_reserved;
  std::optional<Location> out_of_memory;
  int allocation_retries = 0;
  int attempts = 1;   // runs and restarts in the file; all else here is of the last
  std::string gpu{};  // as the driver names it, if the log does
};

TrainingLog read_training_log(std::string_view text, const std::string& path);

}  // namespace meshplan
