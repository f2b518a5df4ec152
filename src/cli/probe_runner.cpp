#include "probe_runner.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <set>
#include <sstream>

#include "child_processes.hpp"
#include "meshplan/core/error.hpp"
#include "meshplan/input/files.hpp"
#include "meshplan/input/table.hpp"
#include "meshplan/input/text.hpp"

namespace meshplan::api::cli {
namespace {

constexpr int kLoaderFailed = 127;
constexpr std::string_view kWithoutGpu = "`plan calibrate --from FILE...` takes measurements made elsewhere";

bool is_program(const std::filesystem::path& path) {
  std::error_code error;
  return std::filesystem::is_regular_file(path, error) && ::access(path.c_str(), X_OK) == 0;
}

bool take_prefix(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

// Passes on the warnings and notes of the probes, each once, and keeps what may explain a failure.
class ProbeMessages {
 public:
  ProbeMessages(Console& console, std::size_t probes) : console_(&console), causes_(probes) {}

  void take(std::size_t probe, std::string_view line) {
    take_prefix(line, "plan-probe: ");
    if (take_prefix(line, "warning: ")) {
      if (said_.emplace(line).second) console_->log(Level::kWarning, printable(line));
    } else if (take_prefix(line, "note: ")) {
      if (said_.emplace(line).second) console_->log(Level::kInfo, printable(line));
    } else if (take_prefix(line, "error: ") || causes_[probe].empty()) {
      causes_[probe] = printable(line);
    }
  }

  // Empty if the probe did well.
  [[nodiscard]] std::string failure(std::size_t probe, const ChildExit& exit) const {
    const std::string& cause = causes_[probe];
    if (exit.signal != 0) return fmt::format("plan-probe was ended by a signal ({})", strsignal(exit.signal));
    if (exit.code == kLoaderFailed) {
      return fmt::format("plan-probe cannot start, as CUDA's libraries are not on LD_LIBRARY_PATH ({})",
                         cause);
    }
    if (exit.code == 0) return "";
    return cause.empty() ? fmt::format("plan-probe failed with exit code {}", exit.code) : cause;
  }

 private:
  Console* console_;
  std::set<std::string> said_;
  std::vector<std::string> causes_;
};

std::vector<ProbeDevice> parse_devices(const std::string& listing) {
  std::vector<ProbeDevice> devices;
  const TableFile file = parse_tables(listing, "plan-probe devices", {"device", "gpu", "uuid", "card"});
  for (const Node& row : file.tables.front().rows) {
    Fields cells(row);
    devices.push_back(
        {cells.required("device").as_int(0, 1023), cells.required("gpu").text, cells.required("card").text});
  }
  return devices;
}

std::string find_probe(const std::optional<std::string>& named) {
  const char* variable = std::getenv("MESHPLAN_PROBE");
  if (named || (variable != nullptr && *variable != '\0')) {
    std::string path = named ? *named : variable;
    if (is_program(path)) return path;
    throw MachineError(fmt::format("no plan-probe: {} names {}, which is not a program",
                                   named ? "--probe" : "MESHPLAN_PROBE", in_quotes(path)));
  }

  std::error_code error;
  std::vector<std::filesystem::path> folders{
      std::filesystem::read_symlink("/proc/self/exe", error).parent_path()};
  const char* search_path = std::getenv("PATH");
  for (const std::string_view folder : split(search_path != nullptr ? search_path : "", ':'))
    folders.emplace_back(folder);
  for (const std::filesystem::path& folder : folders) {
    if (!folder.empty() && is_program(folder / "plan-probe")) return (folder / "plan-probe").string();
  }
  throw MachineError(
      fmt::format("no plan-probe beside plan or on the PATH, so no GPU can be measured: it is built where "
                  "the CUDA toolkit is installed; {}",
                  kWithoutGpu));
}

}  // namespace

ProbeRunner::~ProbeRunner() {
  if (folder_.empty()) return;
  std::error_code error;
  std::filesystem::remove(shapes_path(), error);
  if (!temporary_) return;
  if (discard_ || std::filesystem::is_empty(folder_, error)) {
    std::filesystem::remove_all(folder_, error);
  } else {
    console_->log(Level::kInfo,
                  "what was measured is kept in " + printable(folder_) + ", which --from can read");
  }
}

void ProbeRunner::make_folder(const std::optional<std::string>& named) {
  std::error_code error;
  std::string path =
      named.value_or((std::filesystem::temp_directory_path(error) / "meshplan-XXXXXX").string());
  if (named) {
    std::filesystem::create_directories(path, error);
    if (error)
      throw InputError({"--keep"},
                       fmt::format("cannot make the folder {}: {}", in_quotes(path), error.message()));
  } else if (::mkdtemp(path.data()) == nullptr) {
    throw MachineError(
        fmt::format("cannot make a temporary folder ({}); name one with --keep", std::strerror(errno)));
  }
  folder_ = path;
  temporary_ = !named;
}

std::vector<ProbeDevice> ProbeRunner::devices(const std::optional<std::string>& program) {
  program_ = find_probe(program);
  ProbeMessages messages(*console_, 1);
  std::string listing;
  const std::vector<ChildExit> exits = run_children({{program_, "devices"}}, [&](const ChildLine& line) {
    if (line.on_stderr) return messages.take(0, line.text);
    listing += fmt::format("{}\n", line.text);
  });
  if (const std::string failure = messages.failure(0, exits.front()); !failure.empty()) {
    throw MachineError(fmt::format("{}; {}", failure, kWithoutGpu));
  }
  try {
    std::vector<ProbeDevice> devices = parse_devices(listing);
    if (devices.empty()) throw MachineError(fmt::format("no NVIDIA GPU is visible; {}", kWithoutGpu));
    return devices;
  } catch (const InputError& error) {
    throw MachineError(
        fmt::format("{} does not answer as plan-probe does: {}", printable(program_), error.what()));
  }
}

std::vector<std::string> ProbeRunner::measure(const ProbeRequest& request) {
  make_folder(request.keep);
  if (!request.shapes.empty()) write_text(shapes_path(), request.shapes);
  console_->log(Level::kInfo,
                fmt::format("measuring {} × {}", request.devices.size(), request.devices.front().card));

  std::vector<std::vector<std::string>> commands;
  for (const ProbeDevice& device : request.devices) {
    std::vector<std::string> command{
        program_, "measure", "--progress", "--device", std::to_string(device.index), "--out", folder_ + '/'};
    if (request.quick) command.emplace_back("--quick");
    if (!request.shapes.empty()) command.insert(command.end(), {"--shapes", shapes_path()});
    commands.push_back(std::move(command));
  }

  ProbeMessages messages(*console_, commands.size());
  std::vector<std::string> files(commands.size());
  std::vector<double> done(commands.size());
  const std::vector<ChildExit> exits = run_children(commands, [&](const ChildLine& line) {
    std::string_view text = line.text;
    if (line.on_stderr) return messages.take(line.child, text);
    if (take_prefix(text, "wrote ")) files[line.child] = text;
    if (!take_prefix(text, "progress ")) return;
    std::istringstream words{std::string(text)};
    double steps = 0;
    double total = 0;
    std::string label;
    if (!(words >> steps >> total) || total <= 0) return;
    std::getline(words >> std::ws, label);
    done[line.child] = std::clamp(steps / total, 0.0, 1.0);
    console_->show_progress("Measuring", *std::min_element(done.begin(), done.end()), printable(label));
  });

  for (std::size_t i = 0; i < exits.size(); ++i) {
    std::string failure = messages.failure(i, exits[i]);
    if (failure.empty() && files[i].empty()) failure = "plan-probe wrote no file";
    if (!failure.empty()) throw MachineError(fmt::format("GPU {}: {}", request.devices[i].index, failure));
  }
  return files;
}

}  // namespace meshplan::api::cli
