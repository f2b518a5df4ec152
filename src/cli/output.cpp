#include "output.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <utility>

#include "meshplan/report/text.hpp"

namespace meshplan::api::cli {
namespace {

constexpr std::string_view kClearLine = "\r\x1b[K";

// Gives errno, or 0 once all is written.
int write_all(int descriptor, std::string_view text) {
  while (!text.empty()) {
    const ssize_t written = write(descriptor, text.data(), text.size());
    if (written < 0 && errno != EINTR && errno != EAGAIN) return errno;
    if (written > 0) text.remove_prefix(static_cast<std::size_t>(written));
  }
  return 0;
}

bool is_terminal(int descriptor) {
  const char* term = std::getenv("TERM");
  return isatty(descriptor) != 0 && (term == nullptr || std::string_view(term) != "dumb");
}

}  // namespace

void print_text(std::string_view text) {
  const int failure = write_all(STDOUT_FILENO, text);
  if (failure != 0 && failure != EPIPE) {
    throw InputError(fmt::format("cannot write to standard output: {}", std::strerror(failure)));
  }
}

bool wants_colour(int descriptor) { return is_terminal(descriptor) && std::getenv("NO_COLOR") == nullptr; }

Console::Console()
    : next_draw_(std::chrono::steady_clock::now() + std::chrono::seconds(1)),
      on_terminal_(is_terminal(STDERR_FILENO)) {}

void Console::clear_progress() {
  const std::scoped_lock lock(mutex_);
  if (std::exchange(drawn_, false)) write_all(STDERR_FILENO, kClearLine);
}

void Console::log(Level level, std::string_view message) {
  clear_progress();
  log_message(level, message);
}

void Console::show_progress(std::string_view task, double fraction, std::string_view detail) {
  if (!on_terminal_) return;
  const std::scoped_lock lock(mutex_);
  const auto now = std::chrono::steady_clock::now();
  if (now < next_draw_) return;
  next_draw_ = now + std::chrono::milliseconds(100);
  drawn_ = true;

  constexpr int kCells = 24;
  const double done = std::clamp(fraction, 0.0, 1.0);
  std::string bar;
  for (int cell = 0; cell < kCells; ++cell) bar += cell + 1 <= done * kCells ? "█" : "░";
  const std::string line = fmt::format("{} {} {:3.0f}% {}", task, bar, 100 * done, displayable(detail));
  // A line that wrapped could not be cleared.
  write_all(STDERR_FILENO, fmt::format("{}{}", kClearLine, wrap_words(line, 79).front()));
}

}  // namespace meshplan::api::cli
