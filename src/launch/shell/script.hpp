// Reads a shell script statically: which commands it would run, and with what words. It runs nothing.
#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "meshplan/launch/launch.hpp"
#include "variables.hpp"

namespace meshplan {

struct ShellCommand {
  Words words;
  int line = 0;
  std::string input;  // its here-document; of a here-document itself, the file that it is written to
  std::map<std::string, Words> environment{};  // the variables as it starts, if it has a flag or a config
};

struct ShellScript {
  std::vector<ShellCommand> commands;      // `eval`, `bash -c` and functions opened out
  std::vector<ShellCommand> documents;     // here-documents, each as one word
  std::map<std::string, Words> variables;  // as the script leaves them
  std::set<std::string> names_read;
  std::vector<Remark> guesses;  // branches and loops that only running could decide
  std::string source;
};

// `given` are the variables that the script starts with; "1", "2", ... are its arguments.
ShellScript follow_script(std::string_view text, const std::string& source, const Variables& given);

}  // namespace meshplan
