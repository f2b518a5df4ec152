// From the words after a command's name to its settings. Values stay text: their readers check them.
#pragma once

#include <string>
#include <vector>

#include "commands.hpp"

namespace meshplan::api::cli {

// Throws InputError for an unknown flag.
Settings parse_arguments(const Command& command, const std::vector<std::string>& words);

}  // namespace meshplan::api::cli
