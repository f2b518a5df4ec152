// The prediction for one layout of one job: a pure function of the two.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "meshplan/layout/job.hpp"
#include "meshplan/workload/part.hpp"

namespace meshplan {

struct Pipeline;
struct Playback;

// `tight`: within the model's own error of the limit, on either side.
enum class Verdict : std::uint8_t { kFits, kTight, kOom };
constexpr auto names_of(Verdict /*tag*/) { return Names<3>{"fits", "tight", "oom"}; }

enum class MemoryPart : std::uint8_t { kWeights, kGradients, kOptimizer, kActivations, kLogits, kBuffers };
constexpr auto names_of(MemoryPart /*tag*/) {
  return Names<6>{"weights", "gradients", "optimizer", "activations", "logits", "buffers"};
}

// One pipeline rank at its fullest moment.
struct StageMemory {
  EnumMap<MemoryPart, Bytes> parts;  // they add up to `allocated`
  Bytes allocated;
  Bytes reserved;  // with the allocator's slack
  Bytes host;      // offloaded by each of its GPUs
  int layers = 0;
  double micro_batches_in_flight = 0;
};

struct MemoryEstimate {
  std::vector<StageMemory> stages;
  int fullest_stage = 0;
  Bytes peak_allocated;
  Bytes peak_reserved;
  Bytes overhead;  // outside the allocator: the CUDA context and NCCL's buffers
  Bytes capacity;
  Bytes host_needed;  // per node
  Bytes host_capacity;
  Verdict verdict = Verdict::kFits;

  [[nodiscard]] Bytes needed() const { return peak_reserved + overhead; }
  [[nodiscard]] Bytes headroom() const { return capacity - needed(); }
};

// The slowest link that one kind of group talks over.
struct GroupLink {
  std::string group;  // tp, cp, ep, etp, pp, dp, expert_dp
  int size = 1;
  std::string tier;
  std::string link;
  BytesPerSecond bandwidth;
};

// How far off the step time may be, judged by the errors on runs whose source was left out of the fit.
struct ErrorBand {
  double relative = 0;                   // four such runs in five were within their own
  std::string set;                       // the runs that it most resembles; empty if the stack has none
  std::vector<std::string> unvalidated;  // what this job has that no measured run had
};

struct Estimate {
  Layout layout;
  int micro_batches = 0;
  Seconds step_time;
  TimeParts time;  // of the busiest pipeline rank; the parts add up to `step_time`
  int busiest_stage = 0;
  double tokens_per_s_per_gpu = 0;
  Flops model_flops;  // per step: causal attention halved, no recomputation
  double mfu = 0;     // over the dense 16-bit peak
  MemoryEstimate memory;
  std::vector<GroupLink> links;
  ErrorBand band;
  std::string bottleneck;             // one sentence
  std::vector<std::string> warnings;  // cliffs and assumptions, a sentence each
};

// The layout must be valid for the job, if need be with the stack's rules lifted.
Estimate estimate(const Job& job, const Layout& layout);

// What the layout chooses that no measured run did. Another layout of the same job may do without these.
std::vector<std::string> unproven_choices(const Job& job, const Layout& layout);

// What a GPU must hold for a peak of `allocated`, and the verdict on that. Both grow with their argument.
Bytes memory_needed(const Job& job, const Layout& layout, Bytes allocated);
Verdict verdict_on(const Job& job, Bytes needed);

// The same for a pipeline's fullest rank; and what one node must hold of what the pipeline offloads.
Bytes memory_needed(const Job& job, const Layout& layout, const Pipeline& pipeline);
Bytes host_needed(const Job& job, const Pipeline& pipeline);

Seconds step_time(const Pipeline& pipeline, const Playback& playback);

// Whether what the layout offloads fits in its nodes' memory.
bool fits_on_host(const Job& job, const MemoryEstimate& memory);

}  // namespace meshplan
