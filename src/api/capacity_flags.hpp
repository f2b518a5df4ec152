// What --tokens, --price, the goodput flags and --save add to the commands that find or explain a layout.
#pragma once

#include <optional>
#include <utility>
#include <vector>

#include "api/invocation.hpp"
#include "meshplan/capacity/training.hpp"
#include "meshplan/report/json.hpp"
#include "meshplan/report/report.hpp"
#include "meshplan/simulate/estimate.hpp"

namespace meshplan::api {

std::vector<Flag> capacity_flags();

// Nothing without --tokens. Checks the flags either way, so call it before any long work.
RunAssumptions run_assumptions(const Invocation& call, const Job& job);

std::optional<RunAssumptions> asked_run(const Invocation& call, const Job& job);

// With --tokens, adds a section to the report and the key `training` to the estimate's JSON.
void add_capacity(const Invocation& call, const Job& job, const Estimate& estimate, Report& report,
                  Json& json);

// With --tokens, adds days, GPU-hours, energy and cost to a CSV table with a row for each of these estimates.
void add_capacity_columns(const Invocation& call,
                          const std::vector<std::pair<const Job*, Seconds>>& step_times, Report& report);

void save_if_asked(const Invocation& call, const Job& job, const Layout& layout);
void save_plan(const Invocation& call, const std::string& text);
void say_nothing_is_saved(const Invocation& call);

}  // namespace meshplan::api
