// The workers that a search considers.
#pragma once

#include <string>
#include <vector>

#include "serve/job.hpp"

namespace meshplan::serve {

// What the user limits each dimension to; an empty list leaves it free.
struct PoolPins {
  std::vector<int> tp, pp, ep, attention_dp, workers;
};

struct Pins {
  PoolPins both;  // of workers that do both phases; a pool takes from these what its own leave free
  PoolPins prefill;
  PoolPins decode;
  std::vector<int> replicas, max_batch, max_tokens;
  std::vector<bool> disaggregate;  // empty: only if a pool is pinned

  [[nodiscard]] bool offers(bool disaggregated) const;
  [[nodiscard]] PoolPins of_pool(const PoolPins& own) const;
};

struct Space {
  std::vector<Worker> workers;  // that fit
  int too_large = 0;
  std::string why_none;  // if there are no workers
};

// `gpus`, unless empty, lists the sizes that a worker may have.
Space workers_for(const ServingJob& job, const PoolPins& pool, const Pins& pins,
                  const std::vector<int>& gpus);

// With the engine's own limits on a step, or the first that are pinned.
Worker with_limits(const ServingJob& job, Worker worker, const Pins& pins);

// The one layout that the pins name, with 1 for any degree left out. Throws InputError if the job cannot have
// it.
Replica pinned_replica(const ServingJob& job, const Pins& pins, int& replicas);

}  // namespace meshplan::serve
