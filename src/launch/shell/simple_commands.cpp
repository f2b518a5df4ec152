// Assignments, calls, other scripts, and the commands that may be a launch.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <filesystem>
#include <utility>

#include "meshplan/input/files.hpp"
#include "meshplan/input/text.hpp"
#include "walker.hpp"
#include "words.hpp"

namespace meshplan {

void ShellWalker::assignment(bool live, bool is_integer) {
  const std::string& word = tokens_[at_++].text;
  const std::string name = word.substr(0, name_length(word));
  const std::size_t length = assignment_length(word);
  const Words* old = word[name.size()] == '+' ? state_.variables.find(name) : nullptr;
  Words values = old != nullptr ? *old : Words{};
  state_.steps += values.size();
  if (length == word.size() && take("(")) {
    for (; !at_end() && !take(")"); ++at_) {
      if (!live || !at_word()) continue;
      for (std::string& item : state_.variables.words_of(tokens_[at_].text))
        values.push_back(std::move(item));
    }
  } else if (live) {
    values.resize(std::max<std::size_t>(values.size(), 1));
    values.front() += state_.variables.text_of(word.substr(length));
    if (const Integer sum = is_integer ? state_.variables.arithmetic(values.front()) : std::nullopt)
      values = {std::to_string(*sum)};
  }
  // What the user gives also stands in for a value that the script gets by running a command.
  if (state_.given.contains(name) && std::ranges::any_of(values, has_unknown))
    values = {state_.given.at(name)};
  if (live && state_.exports_all) state_.exported.insert(name);
  if (live) state_.variables.set(name, std::move(values));
}

// Assignments before a command hold for that command alone, and its own words are expanded without them.
Truth ShellWalker::simple_command(bool live) {
  ShellCommand command{.line = line()};
  ShellVariables::Saved before;
  ShellVariables::Saved for_command;
  bool assigns = true;
  bool in_brackets = false;  // of [[ ]], where && and || belong to the test
  while (!at_end() && (in_brackets || tokens_[at_].kind != ShellToken::Kind::kOperator)) {
    const ShellToken& token = tokens_[at_];
    const bool declares =
        !command.words.empty() &&
        is_among(command.words.front(), {"export", "declare", "typeset", "local", "readonly"});
    if (live && declares && assigns && at_word() && !token.text.starts_with('-'))
      declare(command.words, token.text);
    if (assigns && at_word() && assignment_length(token.text) > 0) {
      if (live && !declares) state_.variables.save(before, token.text.substr(0, name_length(token.text)));
      assignment(live, declares && std::ranges::count(command.words, "-i") > 0);
      continue;
    }
    ++at_;
    ++state_.steps;
    for (const auto& [name, values] : before) state_.variables.save(for_command, name);
    state_.variables.restore(std::exchange(before, {}));
    in_brackets = token.is_word("[[") || (in_brackets && !token.is_word("]]") && token.text != "\n");
    assigns =
        assigns &&
        (declares || is_among(token.text, {"export", "declare", "typeset", "local", "readonly", "env"}) ||
         (!command.words.empty() && token.text.starts_with('-')));
    if (!live) continue;
    if (token.kind == ShellToken::Kind::kHereDocument) {
      const std::string body = token.literal ? token.text : state_.variables.document(token.text);
      state_.script.documents.push_back({{body}, token.line, token.file});
      command.input = body;
    } else if (in_brackets) {
      command.words.push_back(state_.variables.text_of(token.text));
    } else {
      for (std::string& word : state_.variables.words_of(token.text))
        command.words.push_back(std::move(word));
    }
  }
  if (command.words.empty()) return {};
  const std::set<std::string> exported = for_command.empty() ? std::set<std::string>() : state_.exported;
  for (const auto& [name, values] : for_command)
    state_.variables.save(before, *state_.exported.insert(name).first);
  state_.variables.restore(for_command);
  const Truth truth = perform(command);
  state_.variables.restore(before);
  if (!for_command.empty()) state_.exported = exported;
  return truth;
}

void ShellWalker::declare(const Words& command, const std::string& word) {
  const std::string name = word.substr(0, name_length(word));
  if (command.front() == "export" || std::ranges::count(command, "-x") > 0) state_.exported.insert(name);
  const bool is_local =
      !is_among(command.front(), {"export", "readonly"}) && std::ranges::count(command, "-g") == 0;
  if (!is_local || state_.locals.empty() || state_.locals.back().contains(name)) return;
  state_.variables.save(state_.locals.back(), name);
  if (word == name) state_.variables.erase(name);
}

void ShellWalker::walk_text(std::string_view text, int first_line) {
  const Tokens tokens = lex_shell(text, state_.source, first_line);
  state_.steps += text.size() / 8;
  ShellWalker(state_, tokens).walk();
}

// Only the status that a `return` names is followed.
Truth ShellWalker::call(const Tokens& body, const Words& words) {
  state_.locals.emplace_back();
  const Words outer = state_.variables.arguments();
  const bool outer_known = state_.variables.find("#") != nullptr;
  state_.variables.set_arguments({words.begin() + 1, words.end()});
  ShellWalker(state_, body).walk();
  state_.variables.set_arguments(outer);
  if (!outer_known) state_.variables.erase("#");
  state_.variables.restore(state_.locals.back());
  state_.locals.pop_back();
  if (state_.leaving != "return") return {true, true};
  state_.leaving.clear();
  return state_.returned;
}

void ShellWalker::walk_file(const std::string& path, int line) {
  const std::string text = read_text(path, kMaxYamlBytes);
  Tokens tokens = lex_shell(text, path);
  for (ShellToken& token : tokens) token.line = line;
  state_.steps += text.size() / 8;
  if (text.find("#SBATCH") != std::string::npos) state_.script.documents.push_back({{text}, line});
  ShellWalker(state_, tokens).walk();
}

// An unknown start of a path is as a rule the script's own folder. Only a file near the script is read: the
// others set up an environment, not a job.
std::optional<std::string> ShellWalker::file_nearby(const std::string& word) const {
  const std::filesystem::path named(without_unknowns(word));
  if (named.is_absolute() && !has_unknown(word)) return std::nullopt;
  for (const std::filesystem::path& part : {named.relative_path(), named.filename()}) {
    if (std::string path = relative_to(state_.source, part.string()); files().is_file(path)) return path;
  }
  return std::nullopt;
}

void ShellWalker::include(const ShellCommand& command) {
  if (const std::optional<std::string> path = file_nearby(command.words[1]))
    return walk_file(*path, command.line);
  if (!sets_up_software(command.words[1])) note_missing(command.words[1], command.line);
}

void ShellWalker::note_missing(const std::string& word, int line) {
  state_.script.guesses.push_back({Location{state_.source, line}, spelled_out(word),
                                   "is not beside the script, so what it sets is not seen"});
}

Truth ShellWalker::perform(const ShellCommand& command) {
  const Words& words = command.words;
  const std::string& name = words.front();
  if (name == "read" && !command.input.empty()) {
    state_.variables.set(words.back(), {std::string(trimmed(command.input))});
  } else if (const std::optional<Truth> truth = run_builtin(words, state_.variables)) {
    return *truth;
  } else if (name == "break" || name == "continue") {
    if (state_.loops > 0) state_.leaving = name;
  } else if (name == "return") {
    if (!state_.locals.empty()) state_.leaving = name;
    const Integer status = words.size() > 1 ? parse_integer(words[1]) : std::nullopt;
    state_.returned = {status.value_or(0) == 0, !status};
  } else if (name == "set" && words.size() > 1 && words[1].find('a') != std::string::npos &&
             words[1].size() < 6) {
    state_.exports_all = words[1].starts_with('-');
  } else if (is_among(name, {"source", "."}) && words.size() > 1) {
    include(command);
  } else if (name == "eval") {
    walk_text(fmt::format("{}", fmt::join(words.begin() + 1, words.end(), " ")), command.line);
  } else if (const auto found = state_.functions.find(name); found != state_.functions.end()) {
    const std::shared_ptr<const Tokens> body = found->second;  // it may redefine itself
    return call(*body, words);
  } else if (!is_among(name, {"echo", "printf", "export", "declare", "typeset", "local", "readonly"})) {
    record(command);
    return {true, !is_among(name, {"cd", "mkdir", "pushd", "module", "conda", "set", "ulimit", "sleep"})};
  }
  return {};
}

// The commands of an inner script are recorded behind the words of its launcher. It sees exported variables
// alone.
void ShellWalker::record(const ShellCommand& command) {
  std::vector<ShellCommand>& commands = state_.script.commands;
  std::optional<InnerScript> inner = inner_script(command);
  const Words& words = command.words;
  const auto named = inner ? words.end() : script_among(words);
  const std::optional<std::string> path = named != words.end() ? file_nearby(*named) : std::nullopt;
  if (path) inner = InnerScript{{words.begin(), named}};
  if (!inner) {
    if (named != words.end() && !sets_up_software(*named)) note_missing(*named, command.line);
    commands.push_back(command);
    if (std::ranges::none_of(
            words, [](const std::string& word) { return word.starts_with("--") || word.ends_with("ml"); }))
      return;
    commands.back().environment = snapshot();
    ++state_.launches;
    return;
  }
  const std::size_t first = commands.size();
  std::map<std::string, Words> outer = snapshot();
  for (const auto& [name, values] : outer) {
    if (!state_.exported.contains(name) && !state_.given.contains(name)) state_.variables.erase(name);
  }
  const std::set<std::string> exported = state_.exported;
  if (path) {
    state_.variables.set_arguments({named + 1, words.end()});
    walk_file(*path, command.line);
  } else {
    walk_text(inner->text, command.line);
  }
  state_.variables.replace_all(std::move(outer));
  state_.exported = exported;
  for (std::size_t i = first; i < commands.size(); ++i) {
    commands[i].words.insert(commands[i].words.begin(), inner->launcher.begin(), inner->launcher.end());
    state_.steps += commands[i].words.size();
  }
}

}  // namespace meshplan
