// A layout under a load, and how it fares.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "serve/band.hpp"
#include "serve/simulate.hpp"

namespace meshplan::serve {

struct Latency {
  Seconds mean;
  Seconds p50;
  Seconds p90;
  Seconds p99;
  Seconds judged;  // the one that the job's targets hold for
};

// Where the workers' time goes. With two pools, the prefill steps are one's and the decode steps the other's.
struct Spending {
  StepParts decode_step;    // a mean step without a prompt
  StepParts prefill_step;   // and with one
  double decode_share = 0;  // of the GPUs' time; the rest is idle
  double prefill_share = 0;
  double batch = 0;  // sequences that decode in a mean step of one worker
  Seconds transfer;
  double preemptions = 0;  // for each request
};

// What keeps a deployment from serving more.
enum class Limit : std::uint8_t { kLoad, kKvCache, kMaxBatch, kPrefillPool, kSteps, kTtft, kTpot };
constexpr auto names_of(Limit /*tag*/) {
  return Names<7>{"load", "kv_cache", "max_batch", "prefill_pool", "steps", "max_ttft", "max_tpot"};
}

struct Deployment {
  Replica replica;
  int replicas = 1;
  WorkerMemory memory;  // of a worker that decodes
  WorkerMemory prefill_memory;

  Load load;
  double concurrency = 0;  // with arrivals, the mean of the requests in the system
  Latency ttft;
  Latency tpot;
  double output_tokens_per_s = 0;
  double requests_per_s = 0;
  double most_requests_per_s = 0;  // with arrivals: what it can take at all
  bool overloaded = false;         // its queue grows without end, and the figures are those of a full engine

  Spending time;
  Limit limit = Limit::kLoad;
  Band band;
  std::vector<std::string> warnings;

  [[nodiscard]] int gpus() const { return replica.gpus() * replicas; }
  [[nodiscard]] double per_gpu() const { return output_tokens_per_s / gpus(); }
  [[nodiscard]] bool meets_ttft(const Targets& targets) const {
    return !overloaded && (!targets.ttft || ttft.judged <= *targets.ttft);
  }
  [[nodiscard]] bool meets_tpot(const Targets& targets) const {
    return !targets.tpot || tpot.judged <= *targets.tpot;
  }
  [[nodiscard]] bool meets(const Targets& targets) const {
    return meets_ttft(targets) && meets_tpot(targets);
  }
};

// Evaluates one replica's layout under any load. It keeps what it has priced, so it is for one thread at a
// time.
class Evaluator {
 public:
  // The job must outlive it.
  Evaluator(const ServingJob& job, const Replica& replica);

  [[nodiscard]] const Replica& replica() const { return replica_; }
  [[nodiscard]] const WorkerMemory& memory() const { return decode_.memory(); }
  [[nodiscard]] bool fits() const { return memory().fits() && (!prefill_ || prefill_->memory().fits()); }

  // The most requests that one replica decodes at once. Further ones only queue.
  [[nodiscard]] int most_clients() const;
  // The requests a second that one replica finishes when it is full.
  double most_rate();

  // It must fit. Replicas share the load evenly, and arrivals at random.
  Deployment at(const Load& load, int replicas);

 private:
  Simulation run(const Traffic& traffic);
  [[nodiscard]] Traffic steady(int clients) const;
  [[nodiscard]] Deployment summary(Simulation run, int replicas) const;
  [[nodiscard]] Limit limit_of(const Deployment& deployment) const;

  const ServingJob* job_;
  Replica replica_;
  StepTimer decode_;
  std::optional<StepTimer> prefill_;
  std::optional<Deployment> full_;
};

// How many requests of the job's mean length one attention rank's cache holds, as the engine admits them.
double requests_held(const ServingJob& job, const WorkerMemory& memory);

// "the weights take ..., which leaves ...": why a worker does not fit.
std::string why_no_fit(const ServingJob& job, const WorkerMemory& memory);

// "2 × tp 4", "3 × (tp 4) prefill + attention dp 16, ep 16 decode"
std::string describe(const Replica& replica, int replicas);

// What keeps it from the load and the targets, as predicates: "has a mean TPOT of 31 ms".
std::vector<std::string> misses_of(const ServingJob& job, const Deployment& deployment);

std::optional<double> cost_per_million_tokens(const ServingJob& job, const Deployment& deployment);

}  // namespace meshplan::serve
