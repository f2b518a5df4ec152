// The FileSource of a POSIX system.
#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <charconv>
#include <csignal>
#include <cstdio>
#include <filesystem>
#include <map>
#include <mutex>
#include <optional>
#include <system_error>
#include <thread>
#include <utility>

#include "meshplan/core/error.hpp"
#include "meshplan/input/files.hpp"
#include "meshplan/input/text.hpp"

namespace meshplan {
namespace {

class OpenFile {
 public:
  explicit OpenFile(int descriptor) : descriptor_(descriptor) {}
  OpenFile(const OpenFile&) = delete;
  OpenFile& operator=(const OpenFile&) = delete;
  ~OpenFile() {
    if (is_open()) ::close(descriptor_);
  }

  [[nodiscard]] bool is_open() const { return descriptor_ >= 0; }
  [[nodiscard]] int get() const { return descriptor_; }
  [[nodiscard]] bool close() { return ::close(std::exchange(descriptor_, -1)) == 0; }

  // Files are opened without blocking, because opening a pipe with nobody at its other end never returns.
  void start_blocking() const { ::fcntl(descriptor_, F_SETFL, ::fcntl(descriptor_, F_GETFL) & ~O_NONBLOCK); }

  // A reader that has gone, as `head` does, wanted no more.
  [[nodiscard]] bool write(std::string_view text) const {
    while (!text.empty()) {
      const ssize_t written = ::write(descriptor_, text.data(), text.size());
      if (written < 0 && errno != EINTR) return errno == EPIPE;
      if (written > 0) text.remove_prefix(static_cast<std::size_t>(written));
    }
    return true;
  }

 private:
  int descriptor_;
};

[[noreturn]] void fail_on_file(const std::string& path, std::string_view action, int error) {
  const std::string reason =
      error == ENXIO ? "nothing is at its other end" : std::generic_category().message(error);
  throw InputError({path}, fmt::format("cannot {}: {}", action, lower_case(reason)));
}

// A pipe gives its bytes once, and a command may look at a file more than once: first to tell its kind.
std::string pipe_contents(const std::string& path, const struct stat& pipe, std::string fresh) {
  static std::mutex guard;
  static std::map<std::pair<dev_t, ino_t>, std::string> drained;
  const std::scoped_lock lock(guard);
  std::string& contents = drained[{pipe.st_dev, pipe.st_ino}];
  if (!fresh.empty()) contents = std::move(fresh);
  if (contents.empty()) throw InputError({path}, "nothing was written to this pipe");
  return contents;
}

std::string read_bytes(const std::string& path, std::size_t limit) {
  const OpenFile file(::open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC | O_NOCTTY));
  struct stat status{};
  if (!file.is_open() || ::fstat(file.get(), &status) != 0) fail_on_file(path, "read", errno);
  if (S_ISFIFO(status.st_mode)) {
    constexpr int kWaitForWriterMs = 500;
    pollfd writer{file.get(), POLLIN, 0};
    ::poll(&writer, 1, kWaitForWriterMs);
  }
  file.start_blocking();

  check_size(static_cast<std::size_t>(status.st_size), limit, path);
  std::string bytes;
  bytes.reserve(static_cast<std::size_t>(status.st_size));
  std::array<char, 1 << 16> block;
  while (const ssize_t count = ::read(file.get(), block.data(), block.size())) {
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) fail_on_file(path, "read", errno);
    check_size(bytes.size() + static_cast<std::size_t>(count), limit, path);
    bytes.append(block.data(), static_cast<std::size_t>(count));
  }
  if (S_ISFIFO(status.st_mode)) return pipe_contents(path, status, std::move(bytes));
  return bytes;
}

// Opening these again would start a redirected stream from its beginning.
std::optional<int> own_stream(std::string_view path) {
  if (path == "/dev/stdout") return STDOUT_FILENO;
  if (path == "/dev/stderr") return STDERR_FILENO;
  for (const std::string_view folder : {"/dev/fd/", "/proc/self/fd/"}) {
    if (!path.starts_with(folder)) continue;
    int number = 0;
    const char* end = path.data() + path.size();
    const auto [stop, error] = std::from_chars(path.data() + folder.size(), end, number);
    if (stop == end && error == std::errc{}) return number;
  }
  return std::nullopt;
}

// Follows links even to a file that is not there yet. The caller's stat() has ruled out a cycle.
std::filesystem::path link_target(std::filesystem::path path) {
  std::error_code error;
  while (std::filesystem::is_symlink(path, error)) {
    const std::filesystem::path next = std::filesystem::read_symlink(path, error);
    if (error) break;
    path = path.parent_path() / next;
  }
  return path;
}

// An interrupt waits until the draft has been renamed or removed.
class HeldSignals {
 public:
  HeldSignals() {
    sigset_t held;
    sigemptyset(&held);
    for (const int number : {SIGINT, SIGTERM, SIGHUP, SIGQUIT}) sigaddset(&held, number);
    pthread_sigmask(SIG_BLOCK, &held, &before_);
  }
  HeldSignals(const HeldSignals&) = delete;
  HeldSignals& operator=(const HeldSignals&) = delete;
  ~HeldSignals() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

 private:
  sigset_t before_{};
};

void replace_file(const std::string& path, std::string_view text, const struct stat* old) {
  const HeldSignals held;
  const std::filesystem::path target = link_target(path);
  const std::filesystem::path draft =
      target.parent_path() / fmt::format(".meshplan-{}-{:x}.tmp", ::getpid(),
                                         std::hash<std::thread::id>{}(std::this_thread::get_id()));
  ::unlink(draft.c_str());  // left by a killed process that had our number
  OpenFile file(::open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
  if (!file.is_open()) fail_on_file(path, "write", errno);
  if (old != nullptr) {
    // Only root may give a file away, and some file systems have no modes; neither should stop the write.
    [[maybe_unused]] const bool kept_owner = ::fchown(file.get(), old->st_uid, old->st_gid) == 0 ||
                                             ::fchown(file.get(), static_cast<uid_t>(-1), old->st_gid) == 0;
    ::fchmod(file.get(), old->st_mode & 0777);
  }
  if (file.write(text) && ::fsync(file.get()) == 0 && file.close() &&
      ::rename(draft.c_str(), target.c_str()) == 0) {
    return;
  }
  const int error = errno;
  ::unlink(draft.c_str());
  fail_on_file(path, "write", error);
}

void write_bytes(const std::string& path, std::string_view text) {
  if (const std::optional<int> stream = own_stream(path)) {
    const OpenFile file(::dup(*stream));
    if (std::fflush(nullptr) != 0 || !file.is_open() || !file.write(text)) fail_on_file(path, "write", errno);
    return;
  }
  struct stat old{};
  if (::stat(path.c_str(), &old) != 0) {
    if (errno != ENOENT) fail_on_file(path, "write", errno);
    replace_file(path, text, nullptr);
  } else if (S_ISREG(old.st_mode)) {
    if (::access(path.c_str(), W_OK) != 0) fail_on_file(path, "write", errno);
    replace_file(path, text, &old);
  } else {
    const OpenFile file(::open(path.c_str(), O_WRONLY | O_NONBLOCK | O_CLOEXEC | O_NOCTTY));
    if (!file.is_open()) fail_on_file(path, "write", errno);
    file.start_blocking();
    if (!file.write(text)) fail_on_file(path, "write", errno);
  }
}

class DiskFiles : public FileSource {
 public:
  [[nodiscard]] std::string read(const std::string& path, std::size_t limit) const override {
    return read_bytes(path, limit);
  }
  void read_blocks(const std::string& path,
                   const std::function<void(std::string_view)>& take) const override {
    constexpr std::size_t kLongestPipe = std::size_t{1} << 30;
    if (!is_file(path)) return take(read_bytes(path, kLongestPipe));
    const OpenFile file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
    std::array<char, 1 << 16> block;
    while (const ssize_t count = file.is_open() ? ::read(file.get(), block.data(), block.size()) : -1) {
      if (count < 0 && errno != EINTR) fail_on_file(path, "read", errno);
      if (count > 0) take({block.data(), static_cast<std::size_t>(count)});
    }
  }
  void write(const std::string& path, std::string_view bytes) override { write_bytes(path, bytes); }

  [[nodiscard]] Type type(const std::string& path, std::error_code& error) const override {
    return std::filesystem::status(path, error).type();
  }

  [[nodiscard]] std::vector<std::string> list(const std::string& folder,
                                              std::error_code& error) const override {
    std::vector<std::string> names;
    for (std::filesystem::directory_iterator entry(folder, error), end; !error && entry != end;
         entry.increment(error)) {
      std::string name = entry->path().filename().string();
      if (!name.starts_with('.')) names.push_back(std::move(name));
    }
    std::ranges::sort(names);
    return names;
  }

  [[nodiscard]] std::filesystem::path absolute(const std::string& path) const override {
    std::error_code error;
    const std::filesystem::path whole = std::filesystem::absolute(path, error);
    return error ? std::filesystem::path(path) : whole;
  }

  [[nodiscard]] std::filesystem::path canonical(const std::string& path) const override {
    std::error_code error;  // a pipe has no path, and can be read all the same
    const std::filesystem::path resolved = std::filesystem::weakly_canonical(absolute(path), error);
    return error ? FileSource::canonical(path) : resolved;
  }
};

}  // namespace

FileSource& disk_files() {
  static DiskFiles disk;
  return disk;
}

}  // namespace meshplan
