// Answers go to stdout; messages and progress go to stderr.
#pragma once

#include <chrono>
#include <mutex>
#include <string_view>

#include "meshplan/api/api.hpp"

namespace meshplan::api::cli {

// A reader that has left is no error; any other failure throws InputError.
void print_text(std::string_view text);

// Only on a terminal, and never under NO_COLOR.
bool wants_colour(int descriptor);

void log_message(Level level, std::string_view message);

// Messages, and a progress bar that appears on a terminal once the work has taken a second and leaves no
// trace. Any thread may use it.
class Console {
 public:
  Console();
  Console(const Console&) = delete;
  Console& operator=(const Console&) = delete;
  ~Console() { clear_progress(); }

  void log(Level level, std::string_view message);
  void show_progress(std::string_view task, double fraction, std::string_view detail);
  void clear_progress();

 private:
  std::chrono::steady_clock::time_point next_draw_;
  std::mutex mutex_;
  bool on_terminal_;
  bool drawn_ = false;
};

}  // namespace meshplan::api::cli
