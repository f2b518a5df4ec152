// What to say when a search has no plan to offer.
#pragma once

#include <string>

#include "meshplan/core/workers.hpp"
#include "space.hpp"

namespace meshplan {

// The rule that stands in the way of the layout most like what was asked for.
std::string why_none_is_valid(const Space& space);

// The fewest GPUs, above the job's own, on which a layout with these pins fits; 0 if none was found.
int fewest_gpus_that_fit(const Space& space, Workers& workers);

}  // namespace meshplan
