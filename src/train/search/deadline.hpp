#pragma once

#include "meshplan/search/search.hpp"

namespace meshplan {

// Whether any plan that could be recommended takes at most so long a step. A no is far quicker than a search.
bool has_plan_within(const Job& job, const SearchOptions& options, Seconds step_time);

}  // namespace meshplan
