// meshplan as a library: one function for each command of `plan`. Settings go in under the flags' names, and
// an answer comes out that holds the command's JSON and its report. docs/library.md has an example.
//
// A function prints nothing and reads no environment variable. It throws InputError for bad input,
// MachineError where a GPU is needed and missing, and Cancelled. Calls on different threads do not affect
// each other.
#pragma once

#include <concepts>
#include <cstdint>
#include <functional>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "meshplan/core/error.hpp"
#include "meshplan/core/names.hpp"
#include "meshplan/input/files.hpp"
#include "meshplan/report/json.hpp"
#include "meshplan/report/report.hpp"

namespace meshplan::api {

// A value as it would be typed after a flag: 64, "8k", true, or the list {4, 8}.
struct Value {
  Value(std::string text) : words{std::move(text)} {}
  Value(const char* text) : words{text} {}
  Value(bool on) : words{on ? "true" : "false"} {}
  Value(double number);
  template <std::integral Integer>
  Value(Integer number) : words{std::to_string(number)} {}
  Value(std::vector<std::string> items) : words(std::move(items)) {}
  Value(std::initializer_list<Value> items);

  std::vector<std::string> words;
};

struct Setting {
  std::string key;  // "micro_batch"
  Value value;
};

using Settings = std::vector<Setting>;

enum class Level : std::uint8_t { kDebug, kInfo, kWarning, kError };

class Probe;

// All that a command takes from the program around it. `progress` and `cancelled` may be called from several
// threads at once.
struct Context {
  FileSource* files = nullptr;                  // where paths are read and written; null: the disk
  std::vector<std::string> descriptor_folders;  // of a team's own models, clusters and stacks
  int threads = 0;  // 0: one for each core; 1 starts none. No result depends on it
  std::function<void(Level, std::string_view message)> log;
  std::function<void(std::string_view task, double share_done, std::string_view detail)> progress;
  std::function<bool()> cancelled;  // asked now and then in long work
  Probe* probe = nullptr;           // with which `calibrate` times GPUs; without one it only reads files
};

class Cancelled : public std::runtime_error {
 public:
  Cancelled() : std::runtime_error("cancelled") {}
};

// The exit codes 0, 1 and 2. An answer has the last where a report of bad input is itself of use, as in
// `check`.
enum class Outcome : std::uint8_t { kDone, kAnswerIsNo, kBadInput };

enum class Format : std::uint8_t { kTable, kJson, kCsv, kMarkdown };
constexpr auto names_of(Format /*tag*/) { return Names<4>{"table", "json", "csv", "markdown"}; }

struct Answer {
  Report report;
  Json json;
  Outcome outcome = Outcome::kDone;
  std::optional<std::string> text;  // stands in for the report where the answer is a file, such as a script
  Format format = Format::kTable;   // that the settings ask for

  // Draws the page of a command that has the setting `html`. Few callers want the charts, so they wait.
  std::function<std::string()> draw_page;

  // What `plan` prints.
  [[nodiscard]] std::string printed(bool colour = false) const;
  // One self-contained HTML page: the one with charts where the command has one, or else the report.
  [[nodiscard]] std::string page() const;
};

Answer search(const Settings& settings, const Context& context = {});
Answer estimate(const Settings& settings, const Context& context = {});
Answer serve(const Settings& settings, const Context& context = {});
Answer export_plan(const Settings& settings, const Context& context = {});
Answer size(const Settings& settings, const Context& context = {});
Answer calibrate(const Settings& settings, const Context& context = {});

// What follows these commands without a flag is a setting too, under the key given here.
Answer diagnose(const Settings& settings, const Context& context = {});   // script
Answer check(const Settings& settings, const Context& context = {});      // files
Answer validate(const Settings& settings, const Context& context = {});   // files
Answer show(const Settings& settings, const Context& context = {});       // name
Answer list(const Settings& settings = {}, const Context& context = {});  // kind

}  // namespace meshplan::api
