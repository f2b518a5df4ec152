// The text of --help, and what the man page shares with it.
#pragma once

#include <string>
#include <vector>

#include "commands.hpp"

namespace meshplan::api::cli {

// A term and what it means.
struct HelpEntry {
  std::string term;
  std::string meaning;
};

struct HelpSection {
  std::string title;
  std::vector<HelpEntry> entries;
};

std::string overview_help();
std::string command_help(const Command& command);

std::string usage_of(const Command& command);
std::vector<HelpSection> flag_sections(const std::vector<Flag>& flags);  // one for each group
const std::vector<HelpSection>& general_sections();                      // exit codes and environment

inline constexpr const char* kTagline = "plan and simulate the training of large models on NVIDIA clusters";
inline constexpr const char* kFlagConventions =
    "A switch takes true or false; bare, it is true. The flag --micro-batch is the key micro_batch in YAML, "
    "CSV and JSON.";

}  // namespace meshplan::api::cli
