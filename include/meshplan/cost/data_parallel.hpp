// The traffic of data parallelism, and the optimizer step.
//
// Gradients are reduce-scattered within a shard group and all-reduced between its copies; weights are
// gathered within it. Dense and expert parameters each use their own groups.
//
// This is version 1's view of the engine. It is exact for models whose layers `Block` can name, and throws
// InputError for others.
#pragma once

#include "meshplan/layout/job.hpp"
#include "meshplan/workload/parameters.hpp"
#include "meshplan/workload/part.hpp"

namespace meshplan {

// One collective for the dense parameters and one for the experts', as FSDP runs them for each block.
Seconds gather_time(const Job& job, const Layout& layout, const Parameters& parameters);
Seconds scatter_time(const Job& job, const Layout& layout, const Parameters& parameters);

// What a pipeline rank holds, and the compute that its once-a-step traffic can run beside.
struct RankLoad {
  Parameters parameters;
  double first_block = 0;   // the parameters that the forward pass needs first, and whose gradients come last
  Seconds forward_window;   // from its first task until it needs the last of its weights
  Seconds backward_window;  // from its first finished gradient until its last

  bool operator==(const RankLoad&) const = default;
};

struct StepWork {
  Seconds flush;     // the gradient reduction that is left exposed
  TimeParts update;  // the optimizer, the exposed gathering of new weights, and the host's work between steps
};

StepWork step_work(const Job& job, const Layout& layout, const RankLoad& load);

}  // namespace meshplan
