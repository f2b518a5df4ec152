// Which operations of a block each kind of recompute runs a second time, and which tensors that frees.
//
// This is version 1's view of the engine. It is exact for models whose layers `Block` can name, and throws
// InputError for others.
#pragma once

#include <vector>

#include "meshplan/workload/operations.hpp"

namespace meshplan {

struct Recomputation {
  bool rerun = false;
  bool freed = false;  // its `kept` lives only during the block's backward pass
};

// One for each operation.
std::vector<Recomputation> plan_recompute(const Job& job, Recompute kind, Block block,
                                          const std::vector<Operation>& operations);

}  // namespace meshplan
