// One call of a command, with its settings checked; and the flags that several commands share.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "meshplan/api/commands.hpp"
#include "meshplan/layout/settings.hpp"

namespace meshplan::api {

struct Invocation {
  const Context* context = nullptr;
  Node settings;  // every flag given, by key, over the keys of the --plan file; several values are a list
  std::vector<std::string> operands;
  Catalog catalog;
  Format format = Format::kTable;

  [[nodiscard]] const Node* find(std::string_view key) const { return settings.find(key); }
  [[nodiscard]] bool is_on(std::string_view key) const;
  [[nodiscard]] std::optional<std::string> text(std::string_view key) const;
  [[nodiscard]] int threads() const;
  [[nodiscard]] bool uses_disk() const { return context->files == nullptr; }

  void log(Level level, std::string_view message) const;
  void inform(std::string_view message) const { log(Level::kInfo, message); }
  void warn(std::string_view message) const { log(Level::kWarning, message); }

  // Takes the share done of one of a task's equal parts, and throws Cancelled once the caller has asked to
  // stop.
  [[nodiscard]] std::function<void(double)> progress(std::string task, std::size_t part = 0,
                                                     std::size_t parts = 1, std::string detail = "") const;
};

// An answer that is a file. Its JSON holds it as "text".
Answer file_answer(std::string text, Json json);

// Whether writing `output` would replace `other`. A device or a pipe can take any number of writes.
bool is_same_file(const std::string& output, const std::string& other);

// Throws InputError, naming the commands that have this flag or else the flags that may be meant.
[[noreturn]] void refuse_flag(const Command& command, const std::string& typed);

const std::vector<Flag>& common_flags();  // --json, --format, --verbose, --help
std::vector<Flag> flags_for(const std::vector<SettingKey>& keys, const std::string& group);
std::vector<Flag> job_flags();  // with --plan
std::vector<Flag> layout_flags();
std::vector<Flag> joined(const std::vector<std::vector<Flag>>& groups);

Command search_command();
Command estimate_command();
Command serve_command();
Command export_command();
Command diagnose_command();
Command size_command();
Command check_command();
Command validate_command();
Command calibrate_command();
Command list_command();
Command show_command();

}  // namespace meshplan::api
