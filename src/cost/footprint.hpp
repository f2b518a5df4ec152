// What a stack really holds, beyond the tensors that the operations name.
//
//   needed = (allocated + cached) * (1 + allocator_slack) + CUDA context + communicators *
//   communicator_memory
#pragma once

#include "ops/operation.hpp"
#include "ops/state.hpp"

namespace meshplan::cost {

Bytes kept_by(const Job& job, const ops::Operation& operation);
Bytes scratch_of(const Job& job, const ops::Operation& operation);

// ops::state_of, with whatever else the stack keeps for each trained parameter.
State standing_state(const Job& job, const Layout& layout, const ops::Parameters& parameters);

// What the allocator keeps of FSDP's reduction buffers, which another stream frees too late to be used again.
inline Bytes cached_buffers(const Job& job, Bytes largest_reduction) {
  return job.stack.runtime.cached_reduce_buffers * largest_reduction;
}

// From the bytes that a rank allocates to those that its GPU must have.
class MemoryNeed {
 public:
  MemoryNeed(const Job& job, const Layout& layout);

  [[nodiscard]] Bytes outside_allocator() const { return outside_allocator_; }
  [[nodiscard]] Bytes reserved(Bytes allocated) const { return allocated * with_slack_; }
  [[nodiscard]] Bytes needed(Bytes allocated) const { return reserved(allocated) + outside_allocator_; }

 private:
  double with_slack_;
  Bytes outside_allocator_;
};

// What a node's host holds when each of its GPUs offloads so much.
inline Bytes on_one_host(const Job& job, Bytes each) {
  return each * std::min(job.gpus, job.cluster.gpus_per_node);
}

}  // namespace meshplan::cost
