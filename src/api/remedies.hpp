// What a fine-tuning job could change about itself, beyond the layout that a search turns.
#pragma once

#include "api/planning.hpp"

namespace meshplan::api {

// Adds the changes that would make the job fit, the least invasive first, where nothing fits or only by
// offloading. Otherwise it adds what Liger's kernels and loss would gain. Only stacks that run Transformers
// have these.
void add_remedies(const Invocation& call, const Job& job, const SearchResult& result, Report& report,
                  Json& json);

}  // namespace meshplan::api
