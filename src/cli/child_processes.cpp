#include "child_processes.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>

#include "meshplan/core/error.hpp"
#include "meshplan/input/text.hpp"

namespace meshplan::api::cli {
namespace {

volatile std::sig_atomic_t stop_signal = 0;

// While it lives, the signals that would end `plan` only set stop_signal.
class DeferredStop {
 public:
  DeferredStop() {
    stop_signal = 0;
    for (std::size_t i = 0; i < kSignals.size(); ++i) {
      previous_[i] = std::signal(kSignals[i], [](int signal) { stop_signal = signal; });
      if (previous_[i] == SIG_IGN) std::signal(kSignals[i], SIG_IGN);  // as under nohup
    }
  }
  DeferredStop(const DeferredStop&) = delete;
  DeferredStop& operator=(const DeferredStop&) = delete;
  ~DeferredStop() {
    for (std::size_t i = 0; i < kSignals.size(); ++i) std::signal(kSignals[i], previous_[i]);
  }

 private:
  static constexpr std::array kSignals{SIGINT, SIGTERM, SIGHUP};
  std::array<void (*)(int), kSignals.size()> previous_{};
};

// Child i writes its stdout into pipe 2i and its stderr into pipe 2i + 1.
class Children {
 public:
  Children() = default;
  Children(const Children&) = delete;
  Children& operator=(const Children&) = delete;
  ~Children() {
    for (const pid_t pid : running_) ::kill(pid, SIGKILL);
    for (const pollfd& pipe : pipes_) {
      if (pipe.fd >= 0) ::close(pipe.fd);
    }
    wait();
  }

  void start(std::vector<std::string> command) {
    const std::array outputs{open_pipe(), open_pipe()};
    std::vector<char*> arguments;
    arguments.reserve(command.size() + 1);
    for (std::string& word : command) arguments.push_back(word.data());
    arguments.push_back(nullptr);

    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_adddup2(&actions, outputs[0], STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, outputs[1], STDERR_FILENO);
    pid_t pid = 0;
    const int failure = posix_spawn(&pid, arguments.front(), &actions, nullptr, arguments.data(), environ);
    posix_spawn_file_actions_destroy(&actions);
    for (const int output : outputs) ::close(output);
    if (failure != 0)
      throw MachineError(
          fmt::format("cannot run {}: {}", printable(command.front()), std::strerror(failure)));
    running_.push_back(pid);
  }

  // Returns once every pipe is closed.
  void relay(const std::function<void(const ChildLine&)>& on_line) {
    constexpr int kPollMilliseconds = 200;  // bounds the wait for a signal that came just before the call
    std::vector<std::string> pending(pipes_.size());
    for (std::size_t open = pipes_.size(); open > 0 && stop_signal == 0;) {
      if (::poll(pipes_.data(), pipes_.size(), kPollMilliseconds) <= 0) continue;
      for (std::size_t i = 0; i < pipes_.size(); ++i) {
        if (pipes_[i].revents == 0) continue;
        if (!read_some(pipes_[i], pending[i])) --open;
        for (std::size_t end = 0; (end = pending[i].find('\n')) != std::string::npos;
             pending[i].erase(0, end + 1)) {
          on_line({i / 2, i % 2 == 1, std::string_view(pending[i]).substr(0, end)});
        }
      }
    }
  }

  std::vector<ChildExit> wait() {
    std::vector<ChildExit> exits;
    for (const pid_t pid : running_) {
      int status = 0;
      while (::waitpid(pid, &status, 0) < 0 && errno == EINTR) continue;
      exits.push_back(WIFSIGNALED(status) ? ChildExit{0, WTERMSIG(status)}
                                          : ChildExit{WEXITSTATUS(status), 0});
    }
    running_.clear();
    return exits;
  }

 private:
  // Keeps the end to read from, and gives the other.
  int open_pipe() {
    std::array<int, 2> ends{};
    if (::pipe2(ends.data(), O_CLOEXEC) != 0)
      throw MachineError(fmt::format("cannot make a pipe: {}", std::strerror(errno)));
    pipes_.push_back({ends[0], POLLIN, 0});
    return ends[1];
  }

  // False at the pipe's end, which also ends its last line.
  static bool read_some(pollfd& pipe, std::string& pending) {
    std::array<char, 4096> buffer{};
    const ssize_t count = ::read(pipe.fd, buffer.data(), buffer.size());
    if (count > 0) pending.append(buffer.data(), static_cast<std::size_t>(count));
    if (count > 0 || (count < 0 && errno == EINTR)) return true;
    if (!pending.empty()) pending += '\n';
    ::close(pipe.fd);
    pipe.fd = -1;
    return false;
  }

  std::vector<pid_t> running_;
  std::vector<pollfd> pipes_;
};

}  // namespace

std::vector<ChildExit> run_children(const std::vector<std::vector<std::string>>& commands,
                                    const std::function<void(const ChildLine&)>& on_line) {
  const DeferredStop deferred;
  Children children;
  for (const std::vector<std::string>& command : commands) children.start(command);
  children.relay(on_line);
  if (stop_signal != 0) throw Interrupted{stop_signal};
  std::vector<ChildExit> exits = children.wait();
  if (stop_signal != 0) throw Interrupted{stop_signal};
  return exits;
}

}  // namespace meshplan::api::cli
