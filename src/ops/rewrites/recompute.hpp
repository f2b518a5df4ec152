// Which operations of a layer each kind of recompute runs a second time, and which tensors that frees.
#pragma once

#include <vector>

#include "ops/operation.hpp"

namespace meshplan::ops {

struct Recomputation {
  bool rerun = false;
  bool freed = false;  // what it keeps lives only during the block's backward pass
  Bytes output;        // held in its place, so that it need not run again
};

// One for each operation.
std::vector<Recomputation> recomputation_of(const Job& job, Recompute kind,
                                            const std::vector<Operation>& operations);

}  // namespace meshplan::ops
