// Lists, conditions, loops and the definitions of functions.
#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "meshplan/input/limits.hpp"
#include "walker.hpp"
#include "words.hpp"

namespace meshplan {
namespace {

constexpr std::size_t kMostSteps = 4'000'000;
constexpr int kMostRounds = 200;

}  // namespace

void ShellWalker::walk() {
  while (!at_end()) {
    list(true);
    ++at_;  // a closing word with nothing to close
  }
}

bool ShellWalker::take(std::string_view text) {
  const bool found = !at_end() && tokens_[at_].text == text;
  if (found) ++at_;
  return found;
}

void ShellWalker::skip_separators() {
  while (take("\n") || take(";") || take("&") || take("|")) continue;
}

Truth ShellWalker::list(bool live) {
  Truth truth;
  for (skip_separators(); !at_end(); skip_separators()) {
    if (is_among(tokens_[at_].text, {"then", "elif", "else", "fi", "do", "done", "esac", "}", ")", ";;"}))
      break;
    truth = chain(live);
  }
  return truth;
}

// Commands joined by && and ||.
Truth ShellWalker::chain(bool live) {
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

Truth ShellWalker::command(bool live) {
  ++state_.steps;
  if (++state_.depth > kMaxNesting || state_.steps > kMostSteps) {
    throw InputError({state_.source, line()}, "the script is nested too deeply, or calls itself");
  }
  live = live && state_.leaving.empty();
  const auto outer = live && runs_apart() ? std::optional(snapshot()) : std::nullopt;
  const Truth truth = any_command(live);
  if (outer) state_.variables.replace_all(*outer);
  --state_.depth;
  return truth;
}

// A part of a pipeline and a job in the background each have a shell of their own.
bool ShellWalker::runs_apart() {
  const std::size_t start = at_;
  any_command(false);
  const bool feeds = !at_end() && (tokens_[at_].is_operator("|") || tokens_[at_].is_operator("&"));
  at_ = start;
  return feeds || (start > 0 && tokens_[start - 1].is_operator("|"));
}

Truth ShellWalker::any_command(bool live) {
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

std::map<std::string, Words> ShellWalker::snapshot() {
  for (const auto& [name, values] : state_.variables.all())
    state_.steps += values.size() + (values.empty() ? 0 : values[0].size() / 256);
  return state_.variables.all();
}

// A guess is worth a word only where a flag or a variable hangs on it.
void ShellWalker::note_guess(std::size_t start, std::string_view outcome) {
  const std::size_t end = std::min(at_, tokens_.size());
  const bool matters =
      std::any_of(tokens_.begin() + static_cast<std::ptrdiff_t>(std::min(start, end)),
                  tokens_.begin() + static_cast<std::ptrdiff_t>(end), [&](const ShellToken& token) {
                    return may_be_a_setting(token.text) || token.text.starts_with("((") ||
                           state_.functions.contains(token.text) ||
                           is_among(token.text, {"let", "read", "eval", "unset", "shift", "-v", "source",
                                                 "break", "continue", "return"});
                  });
  if (!matters) return;
  state_.script.guesses.push_back(
      {Location{state_.source, tokens_[start].line}, "a condition",
       fmt::format("depends on the environment; {}, as with its variables unset", outcome)});
}

Truth ShellWalker::if_clause(bool live) {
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

void ShellWalker::note_branch(std::size_t start, int taken) {
  note_guess(start, taken > 0 ? fmt::format("the branch of line {} is taken", taken) : "no branch is taken");
}

Truth ShellWalker::case_clause(bool live) {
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
Truth ShellWalker::for_loop(bool live) {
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
Truth ShellWalker::while_loop(bool live, bool while_true) {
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
bool ShellWalker::loop_body(bool live) {
  skip_separators();
  take("do");
  ++state_.loops;
  list(live);
  --state_.loops;
  take("done");
  return !live || (state_.leaving != "return" && std::exchange(state_.leaving, "") != "break");
}

Truth ShellWalker::function_definition() {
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
