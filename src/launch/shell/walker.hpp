// Follows a script's tokens as bash would, without running anything.
#pragma once

#include <memory>
#include <optional>

#include "builtins.hpp"
#include "lexer.hpp"
#include "script.hpp"

namespace meshplan {

using Tokens = std::vector<ShellToken>;

// What all the pieces of one script share.
struct ShellState {
  std::string source;
  ShellVariables variables;
  const Variables& given;
  std::map<std::string, std::shared_ptr<const Tokens>> functions;
  ShellScript script;
  std::string leaving;  // "break", "continue" or "return", until the end of the loop's or the function's body
  Truth returned;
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

  void walk();

 private:
  [[nodiscard]] bool at_end() const { return at_ >= tokens_.size(); }
  [[nodiscard]] int line() const { return tokens_[std::min(at_, tokens_.size() - 1)].line; }
  [[nodiscard]] bool at_word() const { return !at_end() && tokens_[at_].kind == ShellToken::Kind::kWord; }
  bool take(std::string_view text);
  void skip_separators();
  Truth list(bool live);
  Truth chain(bool live);
  Truth command(bool live);
  bool runs_apart();
  Truth any_command(bool live);
  std::map<std::string, Words> snapshot();
  void note_guess(std::size_t start, std::string_view outcome);
  Truth if_clause(bool live);
  void note_branch(std::size_t start, int taken);
  Truth case_clause(bool live);
  Truth for_loop(bool live);
  Truth while_loop(bool live, bool while_true);
  bool loop_body(bool live);
  Truth function_definition();

  // simple_commands.cpp
  void assignment(bool live, bool is_integer);
  Truth simple_command(bool live);
  void declare(const Words& command, const std::string& word);
  void walk_text(std::string_view text, int first_line);
  Truth call(const Tokens& body, const Words& words);
  void walk_file(const std::string& path, int line);
  [[nodiscard]] std::optional<std::string> file_nearby(const std::string& word) const;
  void include(const ShellCommand& command);
  void note_missing(const std::string& word, int line);
  Truth perform(const ShellCommand& command);
  void record(const ShellCommand& command);

  ShellState& state_;
  const Tokens& tokens_;
  std::size_t at_ = 0;
};

}  // namespace meshplan
