// The shell's commands that only test or change its own variables.
#pragma once

#include <optional>

#include "condition.hpp"
#include "variables.hpp"

namespace meshplan {

// Nothing if the command is not one of them.
std::optional<Truth> run_builtin(const Words& words, ShellVariables& variables);

}  // namespace meshplan
