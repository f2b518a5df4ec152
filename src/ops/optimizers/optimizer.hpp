// An optimizer is one file in this folder, and one entry in `kOptimizers`.
#pragma once

#include "meshplan/layout/job.hpp"
#include "ops/parameters.hpp"
#include "ops/rewrites/sharding.hpp"

namespace meshplan::ops {

// Each figure is for one parameter of a group.
struct OptimizerKind {
  Bytes (*state)(const Job&, ParameterGroup);         // beside any master weight
  Bytes (*host_state)(const Job&, ParameterGroup);    // the same when it is offloaded
  Bytes (*step_traffic)(const Job&, ParameterGroup);  // what a step reads and writes

  // Any work of a step beyond that one pass, for a rank's trained parameters. It must be linear in them.
  void (*add_operations)(StateOperations&, const Job&, const Layout&, const Parameters&) = nullptr;

  // Its `host_state` lies in unified memory, which the driver moves to the host when the GPU is full.
  bool paged = false;
};

extern const OptimizerKind kAdam, kAdam8Bit, kAdam8BitPaged, kAdafactor, kSgd, kMuon;

inline const OptimizerKind& optimizer_of(const Job& job) {
  static constexpr EnumMap<Optimizer, const OptimizerKind*> kOptimizers{
      {&kAdam, &kAdam8Bit, &kAdam8BitPaged, &kAdafactor, &kSgd, &kMuon}};
  return *kOptimizers[job.options.optimizer];
}

// The traffic of an optimizer that is one fused kernel. Clipping reads the gradient for its norm, then reads
// and rewrites it. The update reads it a third time, and rewrites the weight and its state.
Bytes fused_step_traffic(const Job& job, ParameterGroup group);

}  // namespace meshplan::ops
