// Configs in YAML or JSON, on their own or named by a command, and the tools that they are for.
#pragma once

#include "launch/shell/script.hpp"
#include "source.hpp"

namespace meshplan {

// A file that a script names, looked for beside the script and then from here.
std::optional<std::string> named_file(const std::string& script, const std::string& name);

// Throws InputError, naming what the file is, for a config of no tool that can be read.
LaunchSource read_config_file(const LaunchInput& input);

// Adds the configs that the command names to its flags, and puts them all into one vocabulary if they are a
// tool's.
void complete_from_tool(const ShellScript& script, const ShellCommand& launch,
                        std::span<const std::string> launcher, LaunchSource& source);

// Adds the keys of the DeepSpeed config that the arguments name, or that the script writes.
void complete_deepspeed(const std::vector<ShellCommand>& documents, const Location& where,
                        LaunchSource& source);

}  // namespace meshplan
