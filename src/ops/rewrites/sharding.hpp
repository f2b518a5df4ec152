// The operations that a layout adds to the model's own, for the state that goes with some parameters: casts,
// FSDP's gathers, the reduction of gradients, offloading, and the optimizer's step.
//
// Gradients are reduce-scattered within a shard group and all-reduced between its copies; weights are
// gathered within it. Dense and expert parameters each use their own groups.
#pragma once

#include <string_view>
#include <vector>

#include "ops/parameters.hpp"
#include "ops/work.hpp"

namespace meshplan::ops {

struct StateOperation {
  std::string_view name;
  Work work;
};
using StateOperations = std::vector<StateOperation>;

// Around one block, for every micro-batch.
struct BlockStateOperations {
  StateOperations forward;
  StateOperations backward;
};

// The embedding and the head stay gathered between their passes. `offloaded` is the activations that go to
// the host.
BlockStateOperations block_state_operations(const Job& job, const Layout& layout,
                                            const Parameters& parameters, bool stays_gathered,
                                            Bytes offloaded);

// For one pipeline rank, once a step.
struct StepOperations {
  StateOperations reduction;  // of the gradients
  StateOperations update;     // the optimizer's step
  StateOperations gathering;  // of the new weights
};

StepOperations step_operations(const Job& job, const Layout& layout, const Parameters& parameters);

// The collectives of one block's gather, and of its reduction.
void add_gather(StateOperations& list, const Job& job, const Layout& layout, const Parameters& parameters);
void add_reduction(StateOperations& list, const Job& job, const Layout& layout, const Parameters& parameters);

}  // namespace meshplan::ops
