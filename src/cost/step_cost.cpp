#include "step_cost.hpp"

#include <algorithm>

#include "meshplan/cost/overlap.hpp"
#include "ops/rewrites/sharding.hpp"
#include "pricer.hpp"

namespace meshplan::cost {

StepCost step_cost(const Job& job, const Layout& layout, const RankLoad& load) {
  const Runtime& runtime = job.stack.runtime;
  const Pricer pricer(job, layout);
  const auto exposed = [&](const ops::StateOperations& collectives, Seconds window) {
    Seconds traffic;
    for (const ops::StateOperation& collective : collectives) traffic += pricer.of(collective.work).traffic;
    if (traffic == Seconds{} || !layout.dp_overlap) return traffic;
    // The first block's share has no compute beside it, whatever the window.
    const Seconds alone = traffic * std::min(1.0, load.first_block / load.parameters.total());
    return alone + exposed_beside(window, traffic - alone, runtime.dp_contention);
  };

  const ops::StepOperations operations = ops::step_operations(job, layout, load.parameters);
  StepCost step{.flush = exposed(operations.reduction, load.backward_window)};
  step.update[Part::kHost] = runtime.step_overhead;
  step.update[Part::kDp] = exposed(operations.gathering, load.forward_window);
  for (const ops::StateOperation& operation : operations.update) {
    const WorkCost cost = pricer.of(operation.work);
    step.update[Part::kOptimizer] += cost.compute;
    step.update[cost.traffic_part] += cost.exposed;
  }
  return step;
}

Seconds host_update_time(const Job& job, const Layout& layout, const ops::Parameters& parameters) {
  Seconds time;
  for (const ops::StateOperation& operation : ops::step_operations(job, layout, parameters).update) {
    if (std::holds_alternative<ops::HostUpdate>(operation.work))
      time += Pricer(job, layout).of(operation.work).compute;
  }
  return time;
}

}  // namespace meshplan::cost
