#include "script.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <filesystem>
#include <memory>
#include <utility>

#include "builtins.hpp"
#include "lexer.hpp"
#include "meshplan/input/files.hpp"
#include "meshplan/input/text.hpp"
#include "words.hpp"

namespace meshplan {
namespace {

using Tokens = std::vector<ShellToken>;

constexpr std::size_t kMostSteps = 2'000'000;
constexpr int kMostRounds = 200;

// What all the pieces of one script share.
struct ShellState {
  std::string source;
  ShellVariables variables;
  const Variables& given;
  std::map<std::string, std::shared_ptr<const Tokens>> functions;
  ShellScript script;
  std::string leaving;  // "break", "continue" or "return", until the end of the loop's or the function's body
  std::vector<ShellVariables::Saved> locals;  // of each function that is running
  std::set<std::string> exported;
  bool exports_all = false;
  int loops = 0;
  std::size_t launches = 0;  // commands with flags
  std::size_t steps = 0;
  std::size_t depth = 0;
};

// Walks one run of tokens. With `live` false a construct is only stepped over.
class ShellWalker {
 public:
  ShellWalker(ShellState& state, const Tokens& tokens) : state_(state), tokens_(tokens) {}

  void walk() {
    while (!at_end()) {
      list(true);
      ++at_;  // a closing word with nothing to close
    }
  }

 private:
  [[nodiscard]] bool at_end() const { return at_ >= tokens_.size(); }
  [[nodiscard]] int line() const { return tokens_[std::min(at_, tokens_.size() - 1)].line; }
  [[nodiscard]] bool at_word() const { return !at_end() && tokens_[at_].kind == ShellToken::Kind::kWord; }

  bool take(std::string_view text) {
    const bool found = !at_end() && tokens_[at_].text == text;
    if (found) ++at_;
    return found;
  }

  void skip_separators() {
    while (take("\n") || take(";") || take("&") || take("|")) continue;
  }

  Truth list(bool live) {
    Truth truth;
    for (skip_separators(); !at_end(); skip_separators()) {
      if (is_among(tokens_[at_].text, {"then", "elif", "else", "fi", "do", "done", "esac", "}", ")", ";;"}))
        break;
      truth = chain(live);
    }
    return truth;
  }

  // Commands joined by && and ||.
  Truth chain(bool live) {
    Truth truth = command(live);
    for (bool both = take("&&"); both || take("||"); both = take("&&")) {
      while (take("\n")) continue;
      const std::size_t start = at_;
      const bool runs = truth.holds == both;
      const Truth next = command(live && runs);
      if (live && truth.guessed) note_guess(start, runs ? "taken to run" : "taken not to run");
      if (runs) truth = {next.holds, truth.guessed || next.guessed};
    }
    return truth;
  }

  Truth command(bool live) {
    ++state_.steps;
    if (++state_.depth > kMaxNesting || state_.steps > kMostSteps) {
      throw InputError({state_.source, line()}, "the script is nested too deeply, or calls itself");
    }
    const Truth truth = any_command(live && state_.leaving.empty());
    --state_.depth;
    return truth;
  }

  Truth any_command(bool live) {
    if (take("!")) {
      const Truth inner = command(live);
      return {!inner.holds, inner.guessed};
    }
    if (take("if")) return if_clause(live);
    if (take("case")) return case_clause(live);
    if (take("for")) return for_loop(live);
    if (const bool is_while = take("while"); is_while || take("until")) return while_loop(live, is_while);
    if (const bool apart = take("("); apart || take("{")) {
      const auto outer = live && apart ? std::optional(snapshot()) : std::nullopt;
      const Truth truth = list(live);
      if (outer) state_.variables.replace_all(*outer);
      ++at_;
      return truth;
    }
    const bool defines = at_word() && at_ + 2 < tokens_.size() && tokens_[at_ + 1].is_operator("(") &&
                         tokens_[at_ + 2].is_operator(")") && !tokens_[at_].text.ends_with('=');
    return take("function") || defines ? function_definition() : simple_command(live);
  }

  std::map<std::string, Words> snapshot() {
    for (const auto& [name, values] : state_.variables.all())
      state_.steps += values.size() + (values.empty() ? 0 : values[0].size() / 256);
    return state_.variables.all();
  }

  // A guess is worth a word only where a flag or a variable hangs on it.
  void note_guess(std::size_t start, std::string_view outcome) {
    const std::size_t end = std::min(at_, tokens_.size());
    const bool matters = std::any_of(tokens_.begin() + static_cast<std::ptrdiff_t>(std::min(start, end)),
                                     tokens_.begin() + static_cast<std::ptrdiff_t>(end),
                                     [](const auto& token) { return may_be_a_setting(token.text); });
    if (!matters) return;
    state_.script.guesses.push_back(
        {Location{state_.source, tokens_[start].line}, "a condition",
         fmt::format("depends on the environment; {}, as with its variables unset", outcome)});
  }

  Truth if_clause(bool live) {
    const std::size_t start = at_;
    int taken = 0;
    bool guessed = false;
    do {
      const int branch_line = line();
      const Truth test = list(live && taken == 0);
      const bool runs = taken == 0 && test.holds;
      guessed |= taken == 0 && test.guessed;
      take("then");
      list(live && runs);
      if (runs) taken = branch_line;
    } while (take("elif"));
    if (take("else")) {
      const bool runs = taken == 0;
      if (runs) taken = line();
      list(live && runs);
    }
    take("fi");
    if (live && guessed) note_branch(start, taken);
    return {};
  }

  void note_branch(std::size_t start, int taken) {
    note_guess(start,
               taken > 0 ? fmt::format("the branch of line {} is taken", taken) : "no branch is taken");
  }

  Truth case_clause(bool live) {
    const std::size_t start = at_;
    const std::string subject = live && at_word() ? state_.variables.text_of(tokens_[at_].text) : "";
    ++at_;
    take("in");
    int taken = 0;
    for (skip_separators(); !at_end() && !take("esac"); skip_separators()) {
      const int branch_line = line();
      bool runs = false;
      for (; !at_end() && !take(")"); ++at_) {
        runs |= live && taken == 0 && at_word() &&
                matches_pattern(without_unknowns(subject), state_.variables.text_of(tokens_[at_].text));
      }
      list(runs);
      if (runs) taken = branch_line;
      take(";;");
    }
    if (has_unknown(subject)) note_branch(start, taken);
    return {};
  }

  // A loop that launches is a sweep, and is read for its first round. Any other is followed to its end.
  Truth for_loop(bool live) {
    const std::size_t start = at_;
    Words header;
    for (; at_word(); ++at_) header.push_back(tokens_[at_].text);
    Words values;
    for (std::size_t i = 2; live && i < header.size(); ++i) {
      for (std::string& value : state_.variables.words_of(header[i])) values.push_back(std::move(value));
    }
    const bool is_open = header.size() < 2 || std::ranges::any_of(values, has_unknown);
    const std::size_t body = at_;
    const std::size_t launches = state_.launches;
    std::size_t round = 0;
    for (bool goes_on = true; goes_on && (round == 0 || round < values.size()); ++round) {
      at_ = body;
      if (!values.empty()) state_.variables.set(header[0], {values[round]});
      goes_on = loop_body(live && (is_open || !values.empty())) && !is_open && state_.launches == launches;
    }
    if (live && state_.launches != launches && values.size() > 1) {
      state_.script.guesses.push_back({Location{state_.source, tokens_[start].line}, "a loop",
                                       fmt::format("only its first round is read, with {} = {}", header[0],
                                                   spelled_out(values[round - 1]))});
    } else if (live && is_open) {
      note_guess(start, "taken to run once");
    }
    return {};
  }

  // Such a loop mostly parses the script's own options. One that restarts the launch for ever is left as soon
  // as a round changes no variable, and one that only running could end is left at once.
  Truth while_loop(bool live, bool while_true) {
    const std::size_t start = at_;
    for (int round = 1;; ++round) {
      at_ = start;
      const std::size_t changes = state_.variables.changes();
      const Truth test = list(live);
      const bool runs = live && test.holds == while_true;
      const bool goes_on = loop_body(runs);
      if (live && (test.guessed || round == kMostRounds))
        note_guess(start, runs ? "taken to run once" : "taken not to run");
      if (!runs || !goes_on || test.guessed || round == kMostRounds || state_.variables.changes() == changes)
        return {};
    }
  }

  // False after a `break`.
  bool loop_body(bool live) {
    skip_separators();
    take("do");
    ++state_.loops;
    list(live);
    --state_.loops;
    take("done");
    return !live || (state_.leaving != "return" && std::exchange(state_.leaving, "") != "break");
  }

  Truth function_definition() {
    if (at_end()) return {};
    const std::string name = tokens_[at_++].text;
    if (take("(")) take(")");
    skip_separators();
    const auto start = tokens_.begin() + static_cast<std::ptrdiff_t>(at_);
    command(false);
    const auto end = tokens_.begin() + static_cast<std::ptrdiff_t>(std::min(at_, tokens_.size()));
    state_.functions[name] = std::make_shared<Tokens>(start, end);
    return {};
  }

  void assignment(bool live, bool is_integer) {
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
  Truth simple_command(bool live) {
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

  void declare(const Words& command, const std::string& word) {
    const std::string name = word.substr(0, name_length(word));
    if (command.front() == "export" || std::ranges::count(command, "-x") > 0) state_.exported.insert(name);
    const bool is_local =
        !is_among(command.front(), {"export", "readonly"}) && std::ranges::count(command, "-g") == 0;
    if (!is_local || state_.locals.empty() || state_.locals.back().contains(name)) return;
    state_.variables.save(state_.locals.back(), name);
    if (word == name) state_.variables.erase(name);
  }

  void walk_text(std::string_view text, int first_line) {
    const Tokens tokens = lex_shell(text, state_.source, first_line);
    state_.steps += text.size() / 8;
    ShellWalker(state_, tokens).walk();
  }

  void call(const Tokens& body, const Words& words) {
    state_.locals.emplace_back();
    const Words outer = state_.variables.arguments();
    const bool outer_known = state_.variables.find("#") != nullptr;
    state_.variables.set_arguments({words.begin() + 1, words.end()});
    ShellWalker(state_, body).walk();
    state_.variables.set_arguments(outer);
    if (!outer_known) state_.variables.erase("#");
    state_.variables.restore(state_.locals.back());
    state_.locals.pop_back();
    if (state_.leaving == "return") state_.leaving.clear();
  }

  void walk_file(const std::string& path, int line) {
    const std::string text = read_text(path, kMaxYamlBytes);
    Tokens tokens = lex_shell(text, path);
    for (ShellToken& token : tokens) token.line = line;
    state_.steps += text.size() / 8;
    if (text.find("#SBATCH") != std::string::npos) state_.script.documents.push_back({{text}, line});
    ShellWalker(state_, tokens).walk();
  }

  // An unknown start of a path is as a rule the script's own folder. Only a file near the script is read: the
  // others set up an environment, not a job.
  [[nodiscard]] std::optional<std::string> file_nearby(const std::string& word) const {
    const std::filesystem::path named(without_unknowns(word));
    if (named.is_absolute() && !has_unknown(word)) return std::nullopt;
    for (const std::filesystem::path& part : {named.relative_path(), named.filename()}) {
      if (const std::string path = relative_to(state_.source, part.string()); files().is_file(path))
        return path;
    }
    return std::nullopt;
  }

  void include(const ShellCommand& command) {
    if (const std::optional<std::string> path = file_nearby(command.words[1]))
      return walk_file(*path, command.line);
    if (!sets_up_software(command.words[1])) note_missing(command.words[1], command.line);
  }

  void note_missing(const std::string& word, int line) {
    state_.script.guesses.push_back({Location{state_.source, line}, spelled_out(word),
                                     "is not beside the script, so what it sets is not seen"});
  }

  Truth perform(const ShellCommand& command) {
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
    } else if (name == "set" && words.size() > 1 && words[1].find('a') != std::string::npos &&
               words[1].size() < 6) {
      state_.exports_all = words[1].starts_with('-');
    } else if (is_among(name, {"source", "."}) && words.size() > 1) {
      include(command);
    } else if (name == "eval") {
      walk_text(fmt::format("{}", fmt::join(words.begin() + 1, words.end(), " ")), command.line);
    } else if (const auto found = state_.functions.find(name); found != state_.functions.end()) {
      const std::shared_ptr<const Tokens> body = found->second;  // it may redefine itself
      call(*body, words);
      return {true, true};
    } else if (!is_among(name, {"echo", "printf", "export", "declare", "typeset", "local", "readonly"})) {
      record(command);
      return {true, !is_among(name, {"cd", "mkdir", "pushd", "module", "conda", "set", "ulimit", "sleep"})};
    }
    return {};
  }

  // The commands of an inner script are recorded behind the words of its launcher. It sees exported variables
  // alone.
  void record(const ShellCommand& command) {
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

  ShellState& state_;
  const Tokens& tokens_;
  std::size_t at_ = 0;
};

}  // namespace

ShellScript follow_script(std::string_view text, const std::string& source, const Variables& given) {
  ShellState state{source, ShellVariables(source), given};
  state.script.source = source;
  for (const auto& [name, value] : given) state.variables.set(name, {value});
  Words arguments;
  while (const Words* next = state.variables.find(std::to_string(arguments.size() + 1))) {
    arguments.push_back(next->front());
  }
  if (!arguments.empty()) state.variables.set_arguments(arguments);
  const Tokens tokens = lex_shell(text, source);
  ShellWalker(state, tokens).walk();
  state.script.variables = state.variables.all();
  state.script.names_read = state.variables.names_read();
  return std::move(state.script);
}

}  // namespace meshplan
