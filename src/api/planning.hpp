// What the commands that search or estimate have in common.
#pragma once

#include <string>
#include <vector>

#include "api/invocation.hpp"
#include "meshplan/search/search.hpp"
#include "meshplan/simulate/timeline.hpp"

namespace meshplan::api {

// From the layout flags and, where the command has them, --top, --threads, --exhaustive, --any-stack,
// --allow-tight and --pareto.
SearchOptions search_options(const Invocation& call);

// Says how long it took, with --verbose.
SearchResult run_search(const Invocation& call, const Job& job, const SearchOptions& options);

// The shortest `plan estimate` that gives this layout of this job: its name, then each flag with its value,
// quoted for the shell.
std::vector<std::string> explaining_command(const ResolvedJob& resolved, const Layout& layout);

// Enough of the step's tasks to draw its two ends; nothing for a pipeline too large for that.
Timeline tasks_to_draw(const Job& job, const Layout& layout);

Flag allow_tight_flag();
Flag html_flag();
std::vector<Flag> trace_flags();
void write_trace_if_asked(const Invocation& call, const Job& job, const Layout& layout);

}  // namespace meshplan::api
