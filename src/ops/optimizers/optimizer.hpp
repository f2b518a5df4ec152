// An optimizer is one file in this folder, and one entry in `kOptimizers`.
#pragma once

#include "meshplan/layout/job.hpp"
#include "ops/parameters.hpp"

namespace meshplan::ops {

// Each figure is for one parameter of a group.
struct OptimizerKind {
  Bytes (*state)(const Job&, ParameterGroup);         // beside any master weight
  Bytes (*host_state)(const Job&, ParameterGroup);    // the same when it is offloaded
  Bytes (*step_traffic)(const Job&, ParameterGroup);  // what a step reads and writes
};

extern const OptimizerKind kAdam;

inline const OptimizerKind& optimizer_of(const Job& job) {
  static constexpr EnumMap<Optimizer, const OptimizerKind*> kOptimizers{{&kAdam}};
  return *kOptimizers[job.options.optimizer];
}

}  // namespace meshplan::ops
