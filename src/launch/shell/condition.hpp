// The conditions of `[`, `[[` and `case`.
#pragma once

#include <span>
#include <string>

namespace meshplan {

// An unknown counts as empty, as an unset variable would, and a question about files as false. Either makes
// the answer a guess.
struct Truth {
  bool holds = true;
  bool guessed = false;
};

Truth evaluate_test(std::span<const std::string> words);
bool matches_pattern(const std::string& text, const std::string& pattern);

}  // namespace meshplan
