// The commands as plain data, for a front end to read its flags, help and completions off.
#pragma once

#include <limits>
#include <string>
#include <string_view>
#include <vector>

#include "meshplan/api/api.hpp"

namespace meshplan::api {

struct Flag {
  std::string key;    // "micro_batch" is typed --micro-batch
  std::string value;  // "N", "FILE", ...; empty for a switch; ending in "..." where it takes several
  std::string help;
  std::vector<std::string> choices;  // for help and completion; the reader of the value checks it
  std::string group = "Options";

  [[nodiscard]] bool is_switch() const { return value.empty(); }
  [[nodiscard]] bool takes_several() const { return value.ends_with("..."); }
  [[nodiscard]] std::string spelling() const;
};

// What follows a command without a flag.
struct Operands {
  static constexpr int kAny = std::numeric_limits<int>::max();

  std::string key;   // of the setting that holds them
  std::string name;  // "FILE..."
  int min = 0;
  int max = 0;
  std::vector<std::string> choices;  // for completion, which offers files if there are none
};

struct Example {
  std::string purpose;
  std::string command;
};

struct Invocation;

struct Command {
  std::string name;
  std::string summary;      // one line
  std::string description;  // a paragraph for --help and the man page
  Operands operands;
  std::vector<Flag> flags;  // besides those of the output, which all commands have
  std::vector<Example> examples;
  Answer (*run)(const Invocation&) = nullptr;

  [[nodiscard]] std::vector<Flag> all_flags() const;
  Answer operator()(const Settings& settings, const Context& context = {}) const;
};

// In the order that help lists them.
const std::vector<Command>& commands();

// The same for a front end in another language: a list of {name, summary, description, operands, flags}.
Json commands_json();

// Throws InputError, with a "did you mean".
const Command& command_named(std::string_view name, const std::vector<Command>& among = commands());

}  // namespace meshplan::api
