// What a pipeline rank does once a step: it reduces its gradients, updates its weights, and gathers them
// anew.
#pragma once

#include <limits>

#include "meshplan/layout/job.hpp"
#include "meshplan/workload/part.hpp"
#include "ops/parameters.hpp"

namespace meshplan::cost {

// What a pipeline rank holds, and the compute that its traffic can run beside. The windows' default is
// endless, which makes `step_cost` a floor.
struct RankLoad {
  static constexpr Seconds kEndless{std::numeric_limits<double>::infinity()};

  ops::Parameters parameters;
  double first_block = 0;  // the parameters that the forward pass needs first, and whose gradients come last
  Seconds forward_window = kEndless;   // from its first task until it needs the last of its weights
  Seconds backward_window = kEndless;  // from its first finished gradient until its last

  bool operator==(const RankLoad&) const = default;
};

struct StepCost {
  Seconds flush;     // the gradient reduction that is left exposed
  TimeParts update;  // the optimizer, the exposed gathering of new weights, and the host's work between steps
};

StepCost step_cost(const Job& job, const Layout& layout, const RankLoad& load);

// A floor under `update`, linear in the parameters: the step of an optimizer on the host.
Seconds host_update_time(const Job& job, const Layout& layout, const ops::Parameters& parameters);

}  // namespace meshplan::cost
