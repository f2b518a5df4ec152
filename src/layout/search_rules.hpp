// A stack's rules in the forms that let a search test many layouts quickly. Each refuses only what the whole
// rules do.
#pragma once

#include "meshplan/layout/job.hpp"

namespace meshplan {

// The same verdicts for this job, without the conditions that the job alone settles. They give no reasons.
StackRules rules_for(const Job& job);

// As `early_rules`, for a layout whose sharding is chosen too.
StackRules sharded_rules(StackRules rules);

// Without the rules on DeepEP's ranks, which `early_rules` keeps whole and no later choice can break.
StackRules after_experts(StackRules rules);

// `is_valid` for a layout whose TP, CP and expert degrees are known to divide the model.
bool later_choices_hold(const Job& job, const Layout& layout, bool any_stack);

}  // namespace meshplan
