// One replica under a load, event by event. A request is tokenised, goes to the least loaded lane, and,
// between pools, has its cache sent over. A run of like steps is one event, so the cost grows with the
// requests and not with their tokens. Lengths and arrivals come from a fixed seed.
#pragma once

#include <vector>

#include "serve/step_timer.hpp"

namespace meshplan::serve {

struct Traffic {
  int clients = 0;
  double rate = 0;
  int warm_up = 0;  // requests that finish before any is counted
  int counted = 0;
  bool ends = false;       // no more than these are sent
  bool staggered = false;  // the clients start part of the way through a request, not all at once
};

// Steps of one kind on the workers of one pool, summed.
struct StepTally {
  StepTime time;
  double steps = 0;
  double sequences = 0;  // that decode, on a whole worker
};

struct Simulation {
  std::vector<double> ttft;  // seconds, for each counted request
  std::vector<double> tpot;
  Seconds latency;  // the mean
  double output_tokens = 0;
  Seconds span;  // from the warm-up's end

  StepTally decoding;    // steps without a prompt
  StepTally prefilling;  // steps with one
  int preemptions = 0;
  Seconds transfer;  // of a mean request's cache between the pools
};

// `prefill` is null unless the replica is disaggregated.
Simulation simulate(const ServingJob& job, const Replica& replica, StepTimer& decode, StepTimer* prefill,
                    const Traffic& traffic);

// The ranks of a prefill lane each send their part of the cache, over NVLink only if the whole replica shares
// it.
Seconds cache_transfer_time(const ServingJob& job, const Replica& replica, const WorkerMemory& prefill,
                            double tokens);

}  // namespace meshplan::serve
