// One plan's check, once its files are read.
#pragma once

#include "meshplan/capacity/check.hpp"

namespace meshplan {

struct LoadedPlan {
  PlanFile file;
  Job job;
  RunAssumptions assumptions;
  PlanInputs inputs;
};

// Fills in `check`, whose `baseline` is set if there is one, and touches no file. Returns the plan's present
// figures if it fits. Throws InputError if it pins an invalid layout that no baseline shows was once valid.
std::optional<Baseline> check_plan(const LoadedPlan& plan, const CheckOptions& options, PlanCheck& check);

}  // namespace meshplan
