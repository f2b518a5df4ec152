// Why a layout cannot run: by arithmetic, or by the rules of the job's stack.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "meshplan/layout/job.hpp"

namespace meshplan {

// The first rule broken, with the numbers that break it. `any_stack` lifts the stack's own rules.
std::optional<std::string> why_invalid(const Job& job, const Layout& layout, bool any_stack = false);

// The same answer without building the sentence. Empty `stage_layers` are not checked.
bool is_valid(const Job& job, const Layout& layout, bool any_stack = false);

// The split that people get when they name none: even; else with the embedding and the loss counted as
// layers; else as even as it can be, with the end chunks the lighter ones. A stack with
// `ends_count_as_layers` always counts them, and gives what is left over to the first chunks.
std::vector<int> conventional_split(const Job& job, int pp, int vpp);

// The split with each boundary moved to the nearest layer at which a stage can start.
std::vector<int> aligned_split(const Model& model, std::vector<int> split);

}  // namespace meshplan
