// The library's commands, and those that only a shell has use for.
#pragma once

#include <vector>

#include "api/invocation.hpp"

namespace meshplan::api::cli {

// The first runs when none is named.
const std::vector<Command>& all_commands();

Command completion_command();
Command man_command();

}  // namespace meshplan::api::cli
