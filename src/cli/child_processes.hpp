// Runs programs side by side and hands over their output line by line. No shell is involved.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace meshplan::api::cli {

// A signal asked `plan` to stop, and its children have ended.
struct Interrupted {
  int signal = 0;
};

struct ChildLine {
  std::size_t child = 0;  // its place among the commands
  bool on_stderr = false;
  std::string_view text;
};

struct ChildExit {
  int code = 0;
  int signal = 0;  // that ended it, if one did
};

// Each command is a program's path and its arguments. Throws MachineError if one cannot start, and
// Interrupted on SIGINT, SIGTERM or SIGHUP. However it leaves, no child is left running.
std::vector<ChildExit> run_children(const std::vector<std::vector<std::string>>& commands,
                                    const std::function<void(const ChildLine&)>& on_line);

}  // namespace meshplan::api::cli
