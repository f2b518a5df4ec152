// The rules of a job's own stack.
#pragma once

#include <string>

#include "core/refusal.hpp"
#include "meshplan/layout/job.hpp"

namespace meshplan {

// The layout must already hold by arithmetic.
bool stack_accepts(const Job& job, const Layout& layout, std::string* why);

// The switches that the job's stack accepts with this layout, but does not act on.
Traits ignored_switches(const Job& job, const Layout& layout);

}  // namespace meshplan
