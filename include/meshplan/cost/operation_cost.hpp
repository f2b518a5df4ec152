// Operations to seconds, as they run inside a training step.
//
// Kernels run at their table rate times the GPU's `training_rate`, on the slowest of the job's GPUs. Traffic
// that nothing overlaps costs `collective_slowdown` times its benchmark time plus `collective_wait`. TP
// overlap is the Distributed GEMM of CUTLASS: with TP slices, time = slice + (TP - 1) * max(slice, transfer).
//
// This is version 1's view of the engine. It is exact for models whose layers `Block` can name, and throws
// InputError for others.
#pragma once

#include <vector>

#include "meshplan/workload/operations.hpp"

namespace meshplan {

struct PassCost {
  Seconds compute;
  Seconds traffic;  // how long its collectives run
  Seconds exposed;  // what they add to the step
};

struct OperationCost {
  Part compute_part = Part::kMemoryBound;
  Part traffic_part = Part::kTp;
  PassCost forward;
  PassCost backward;
  Seconds weight_gradient;  // the share of `backward.compute` that a schedule may put off
};

// One for each operation of a block.
std::vector<OperationCost> operation_costs(const Job& job, const Layout& layout,
                                           const std::vector<Operation>& operations);

// A memory-bound kernel, a collective and a send, inside a step.
Seconds pass_time(const Job& job, Bytes moved);
Seconds traffic_time(const Job& job, const Group& group, Collective op, Bytes size);
Seconds transfer_time(const Job& job, const Group& group, int from, int to, Bytes size);

}  // namespace meshplan
