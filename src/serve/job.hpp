// What is to be served, on what, for whom; and the layouts that it can take.
#pragma once

#include <algorithm>
#include <cmath>
#include <compare>
#include <cstdint>
#include <optional>
#include <string>

#include "cost/inference/kernels.hpp"
#include "meshplan/hardware/cluster.hpp"
#include "meshplan/model/model.hpp"
#include "serve/engine.hpp"

namespace meshplan::serve {

inline constexpr int kMostClients = 1 << 24;
inline constexpr int kMostRequests = 1 << 20;
inline constexpr int kMostBatch = 1 << 14;
inline constexpr int kLeastStepTokens = 64;
inline constexpr int kMostStepTokens = 1 << 20;
inline constexpr int kMostDraftTokens = 64;
inline constexpr int kMostWorkerGpus = 1 << 10;
inline constexpr int kMostWorkers = 256;  // in one pool of one replica

inline constexpr double kFullestFraction = 0.97;  // of memory, that people give an engine

// The format of the bulk of a model's weights.
enum class Checkpoint : std::uint8_t { kBf16, kFp16, kFp8, kFp8Block, kNvfp4, kMxfp4, kInt4 };
constexpr auto names_of(Checkpoint /*tag*/) {
  return Names<7>{"bf16", "fp16", "fp8", "fp8-block", "nvfp4", "mxfp4", "int4"};
}

// What holds for every engine, from hardware/serving.yaml.
struct CommonConstants {
  cost::InferenceKernels kernels;  // of the job's GPU
  double routing_evenness = 1;     // the shape of the gamma distribution of the experts' popularity
  double routing_imbalance = 1;    // the share of the load that it predicts on the busiest rank that shows
  double exchange_exposed = 1;     // the share of the experts' all-to-all that nothing hides
  Seconds tokenising;              // of one prompt token
  double acceptance = 0;           // of draft tokens, unless the job says
};

// Closed-loop clients or Poisson arrivals, over all replicas; neither asks for as much as they can take.
struct Load {
  int concurrency = 0;
  double rate = 0;   // requests a second
  int requests = 0;  // 0: the steady state

  [[nodiscard]] bool is_given() const { return concurrency > 0 || rate > 0; }
};

struct Targets {
  std::optional<Seconds> ttft;
  std::optional<Seconds> tpot;
  double percentile = 0;  // 0: they hold for the mean
};

struct ServingJob {
  Model model;
  Cluster cluster;
  Engine engine;
  CommonConstants common;
  int gpus = 0;  // 0: the fewest that will do

  Checkpoint precision = Checkpoint::kBf16;
  Precision kv_precision = Precision::kBf16;
  int input_len = 0;
  int output_len = 0;
  double length_spread = 0;
  double prefix_hit = 0;
  int max_len = 0;
  double memory_fraction = 0;  // 0: the engine's own
  int draft_tokens = 0;
  double acceptance = 0;

  Load load;
  Targets targets;
  std::optional<double> price;  // of a GPU-hour
  double nic_gbps = 0;          // 0: the cluster's own
  std::string calibration;      // the profile's path, if one is applied

  [[nodiscard]] int longest(int mean) const {
    return static_cast<int>(std::lround(mean * (1 + length_spread)));
  }
  [[nodiscard]] int longest_request() const { return longest(input_len) + longest(output_len); }

  // Draft tokens count until the first that is refused, and the model adds one of its own (Leviathan et al.
  // 2023).
  [[nodiscard]] double tokens_a_step() const {
    return acceptance < 1 ? (1 - std::pow(acceptance, draft_tokens + 1)) / (1 - acceptance)
                          : draft_tokens + 1;
  }
};

// One instance of the engine. Experts are spread `ep` ways over a stage's GPUs, and sliced over the rest.
struct Worker {
  int tp = 1;
  int pp = 1;
  int ep = 1;
  int attention_dp = 1;
  int max_batch = 1;  // for one attention rank, as is `max_tokens`
  int max_tokens = 1;

  [[nodiscard]] int stage_gpus() const { return tp * attention_dp; }
  [[nodiscard]] int gpus() const { return stage_gpus() * pp; }
  // Batches that step together: one for each attention rank and for each micro-batch in the pipeline.
  [[nodiscard]] int lanes() const { return attention_dp * pp; }

  auto operator<=>(const Worker&) const = default;
};

// One replica: a worker that does both phases, or a pool of workers for each.
struct Replica {
  Worker decode;
  int decode_workers = 1;
  Worker prefill{};
  int prefill_workers = 0;

  [[nodiscard]] bool is_disaggregated() const { return prefill_workers > 0; }
  [[nodiscard]] int gpus() const { return decode.gpus() * decode_workers + prefill.gpus() * prefill_workers; }

  auto operator<=>(const Replica&) const = default;
};

// Whether the engine can split the model so; if not, and `why` is given, the reason.
bool can_split(const ServingJob& job, const Worker& worker, std::string* why);

// The same for what stops only some checkpoints or releases. A search avoids it, and a pinned layout is
// warned.
bool splits_evenly(const ServingJob& job, const Worker& worker, std::string* why);

}  // namespace meshplan::serve
