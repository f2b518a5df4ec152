// What a script's words can be seen to mean, without following it.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "script.hpp"

namespace meshplan {

// The length of "NAME=" or "NAME+=" if the word starts so, or 0.
std::size_t assignment_length(std::string_view word);

// A flag, or the assignment of flags, a sum, an option or a plain word; not that of a path or of nothing.
bool may_be_a_setting(std::string_view word);

// Whether a file that is sourced is a virtual environment's, Conda's or the like.
bool sets_up_software(std::string_view path);

// What `srun ... bash -c TEXT`, `sbatch ... --wrap TEXT` or `sbatch <<END` hands to another shell.
struct InnerScript {
  Words launcher;
  std::string text;
};

std::optional<InnerScript> inner_script(const ShellCommand& command);

// The second script that a command such as `srun bash train.sh 4` runs, or the end of the words.
Words::const_iterator script_among(const Words& words);

}  // namespace meshplan
