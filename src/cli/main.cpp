// Finds the command, gathers its settings, runs it, and turns errors into exit codes.
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <new>

#include "child_processes.hpp"
#include "commands.hpp"
#include "help.hpp"
#include "meshplan/input/text.hpp"
#include "output.hpp"
#include "parse.hpp"
#include "probe_runner.hpp"

namespace meshplan::api::cli {
namespace {

constexpr int kBadInput = 2;
constexpr int kMachineLacks = 3;

bool has_flag(const std::vector<std::string>& words, std::string_view flag) {
  const auto operands = std::find(words.begin(), words.end(), "--");
  return std::find(words.begin(), operands, flag) != operands;
}

// `plan --json estimate` is `plan estimate --json`.
void move_command_first(std::vector<std::string>& words) {
  auto word = words.begin();
  while (word != words.end() && (*word == "--json" || *word == "--verbose")) ++word;
  const auto is_meant = [&](const Command& command) { return command.name == *word; };
  if (word != words.end() && std::any_of(all_commands().begin(), all_commands().end(), is_meant)) {
    std::rotate(words.begin(), word, word + 1);
  }
}

std::vector<std::string> descriptor_folders() {
  const char* variable = std::getenv("MESHPLAN_PATH");
  std::vector<std::string> folders;
  for (const std::string_view folder : split(variable != nullptr ? variable : "", ':')) {
    if (!folder.empty()) folders.emplace_back(folder);
  }
  return folders;
}

int run_command(const Command& command, const Settings& settings) {
  Console console;
  ProbeRunner probe(console);
  const Answer answer = command(
      settings,
      {.descriptor_folders = descriptor_folders(),
       .log = [&](Level level, std::string_view message) { console.log(level, message); },
       .progress = [&](auto task, double share, auto detail) { console.show_progress(task, share, detail); },
       .probe = &probe});
  console.clear_progress();
  print_text(answer.printed(wants_colour(STDOUT_FILENO)));
  probe.discard_measurements();
  return static_cast<int>(answer.outcome);
}

Answer version(const Invocation& /*call*/) {
  return file_answer("meshplan " MESHPLAN_VERSION "\n", Json::object({{"version", MESHPLAN_VERSION}}));
}

int run(std::vector<std::string> words) {
  if (words.empty() || words.front() == "help") {
    print_text(words.size() > 1 ? command_help(command_named(words[1], all_commands())) : overview_help());
    return 0;
  }
  if (has_flag(words, "--version"))
    return run_command({.run = version}, {{"json", has_flag(words, "--json")}});

  move_command_first(words);
  const bool is_named = !words.front().starts_with('-');
  const Command& command = is_named ? command_named(words.front(), all_commands()) : all_commands().front();
  if (is_named) words.erase(words.begin());
  if (has_flag(words, "--help") || has_flag(words, "-h")) {
    print_text(is_named ? command_help(command) : overview_help());
    return 0;
  }
  return run_command(command, parse_arguments(command, words));
}

int run_and_report(const std::vector<std::string>& words) {
  const auto fail = [](int code, std::string_view cause) {
    log_message(Level::kError, cause);
    return code;
  };
  try {
    return run(words);
  } catch (const InputError& error) {
    return fail(kBadInput, error.what());
  } catch (const MachineError& error) {
    return fail(kMachineLacks, error.what());
  } catch (const Interrupted& stop) {
    log_message(Level::kWarning, "interrupted: no profile was written, and an earlier one is as it was");
    std::raise(stop.signal);  // so that a shell's loop stops too
    return 128 + stop.signal;
  } catch (const std::bad_alloc&) {
    return fail(kMachineLacks, "this machine ran out of memory");
  } catch (const std::exception& error) {
    return fail(kBadInput, fmt::format("this input met a bug in meshplan: {}", error.what()));
  }
}

}  // namespace

const std::vector<Command>& all_commands() {
  static const std::vector<Command> kCommands = [] {
    std::vector<Command> all = commands();
    all.insert(all.end(), {completion_command(), man_command()});
    return all;
  }();
  return kCommands;
}

}  // namespace meshplan::api::cli

int main(int argc, char** argv) {
  // A closed pipe or a size limit then fails the write instead of ending the process. Unlike SIG_IGN, a
  // handler is not passed on to the programs that plan starts.
  for (const int signal : {SIGPIPE, SIGXFSZ}) std::signal(signal, [](int /*signal*/) {});
  return meshplan::api::cli::run_and_report({argv + 1, argv + argc});
}
