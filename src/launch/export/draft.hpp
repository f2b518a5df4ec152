// What one framework's exporter decides. export.cpp lays it out as a script.
#pragma once

#include <fmt/format.h>

#include <string>
#include <vector>

#include "launch/read/reading.hpp"
#include "meshplan/layout/job.hpp"

namespace meshplan {

// One shell array. Each flag is a line of words.
struct FlagGroup {
  std::string name;
  std::string comment;
  std::vector<Words> flags;

  template <class... Values>
  void add(const std::string& flag, const Values&... values) {
    flags.push_back({flag, setting_text(values)...});
  }
};

struct Draft {
  Words environment;  // NAME=value
  std::vector<FlagGroup> groups;
  std::string config_name;  // a file that the script writes into $CONFIG_DIR
  std::string config_text;
  Words setup;            // lines of shell before the launcher
  std::string entry;      // shell text: what torchrun starts
  std::string last_word;  // that must follow every flag
  Words caveats;
  Words assignments;  // of a config function, for a framework that has no flags
  Reading reading;    // what diagnosing all this gives
};

// The flags as the framework would get them.
inline Arguments arguments_of(const std::vector<FlagGroup>& groups) {
  Words words;
  for (const FlagGroup& group : groups) {
    for (const Words& flag : group.flags) words.insert(words.end(), flag.begin(), flag.end());
  }
  Arguments arguments;
  arguments.add_words(words, {"the exported script"});
  return arguments;
}

}  // namespace meshplan
