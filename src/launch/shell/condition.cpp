#include "condition.hpp"

#include <fnmatch.h>

#include <algorithm>

#include "variables.hpp"

namespace meshplan {
namespace {

constexpr std::size_t kLongestTest = 256;  // words

Truth compare(const std::string& left, const std::string& sign, const std::string& right) {
  if (sign == "=" || sign == "==") return {matches_pattern(left, right)};
  if (sign == "!=") return {!matches_pattern(left, right)};
  const Integer a = parse_integer(left);
  const Integer b = parse_integer(right);
  if (!a || !b) return {false, true};
  if (sign == "-eq") return {*a == *b};
  if (sign == "-ne") return {*a != *b};
  if (sign == "-lt") return {*a < *b};
  if (sign == "-le") return {*a <= *b};
  if (sign == "-gt") return {*a > *b};
  if (sign == "-ge") return {*a >= *b};
  return {false, true};
}

Truth single_test(std::span<const std::string> words) {
  Words known;
  for (const std::string& word : words) known.push_back(without_unknowns(word));
  Truth truth{false, true};
  if (known.size() == 3) truth = compare(known[0], known[1], known[2]);
  if (known.size() == 1) truth = {!known[0].empty()};
  if (known.size() == 2 && (known[0] == "-z" || known[0] == "-n")) {
    truth = {known[1].empty() == (known[0] == "-z")};
  }
  truth.guessed |= std::ranges::any_of(words, has_unknown);
  return truth;
}

}  // namespace

Truth evaluate_test(std::span<const std::string> words) {
  if (words.size() > kLongestTest) return {false, true};
  for (const bool either : {true, false}) {
    const auto joint = std::ranges::find_if(words, [&](const std::string& word) {
      return either ? word == "||" || word == "-o" : word == "&&" || word == "-a";
    });
    if (joint == words.end()) continue;
    const Truth left = evaluate_test({words.begin(), joint});
    if (left.holds == either) return left;
    const Truth right = evaluate_test({joint + 1, words.end()});
    return {right.holds, left.guessed || right.guessed};
  }
  if (words.empty() || words.front() != "!") return single_test(words);
  const Truth inner = evaluate_test(words.subspan(1));
  return {!inner.holds, inner.guessed};
}

bool matches_pattern(const std::string& text, const std::string& pattern) {
  return text == pattern || fnmatch(pattern.c_str(), text.c_str(), 0) == 0;
}

}  // namespace meshplan
