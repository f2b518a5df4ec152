// What one GPU of a worker holds, as its engine budgets it, and so how much KV cache there is:
//
//   total   fraction x memory - weights - activations - runtime (- graphs)        vLLM
//   static  fraction x (memory free before loading) - weights                     SGLang
//   free    fraction x (memory - weights - activations - runtime - graphs)        TensorRT-LLM
#pragma once

#include <cstdint>
#include <vector>

#include "serve/operations.hpp"

namespace meshplan::serve {

// Recurrent states are kept in FP32, whatever the format of keys and values.
inline constexpr Bytes kStateElement{4};

// Of the stage that has room for the fewest requests.
struct WorkerMemory {
  Bytes capacity;
  Bytes weights;
  Bytes activations;  // at the peak of the largest step
  Bytes runtime;      // the CUDA context, communicators and graphs
  Bytes kv_cache;     // below 0: the rest alone overruns the budget
  double fraction = 0;

  // Of a whole worker, with every layer counted at full length, as the engines log it.
  std::int64_t kv_tokens = 0;

  // What one request takes on this GPU. Windows stop growing, so it is a line through the job's own lengths.
  Bytes per_request;
  Bytes per_token;
  Bytes longest_request;  // at max_len

  [[nodiscard]] Bytes request(double tokens) const { return per_request + per_token * tokens; }
  [[nodiscard]] bool fits() const { return kv_cache >= longest_request && kv_cache > Bytes{}; }
};

WorkerMemory memory_of(const ServingJob& job, const Worker& worker, const ForwardPass& pass);

}  // namespace meshplan::serve
