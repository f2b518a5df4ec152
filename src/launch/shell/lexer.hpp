// Cuts a shell script into words and operators. Words keep their quotes; redirections are dropped.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace meshplan {

struct ShellToken {
  enum class Kind : std::uint8_t { kWord, kOperator, kHereDocument };

  Kind kind = Kind::kWord;
  std::string text;  // an operator is one of "\n", ";", ";;", "&", "&&", "|", "||", "(" and ")"
  int line = 0;
  bool literal = false;  // a here-document whose delimiter was quoted
  std::string file{};    // that a here-document is written to

  [[nodiscard]] bool is_word(std::string_view word) const { return kind == Kind::kWord && text == word; }
  [[nodiscard]] bool is_operator(std::string_view sign) const {
    return kind == Kind::kOperator && text == sign;
  }
};

// Throws InputError for a quote or a bracket that is never closed.
std::vector<ShellToken> lex_shell(std::string_view text, const std::string& source, int first_line = 1);

// Just past the end of the quote, backtick, `$(`, `${`, `$[` or `(` that opens at `start`; npos if it has
// none.
std::size_t end_of_group(std::string_view text, std::size_t start);

}  // namespace meshplan
