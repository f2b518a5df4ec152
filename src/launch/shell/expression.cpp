#include "expression.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <cmath>
#include <vector>

#include "meshplan/input/limits.hpp"
#include "meshplan/input/text.hpp"

namespace meshplan {
namespace {

struct BinaryOperator {
  std::string_view sign;
  int precedence;
  double (*apply)(double, double);
};

// In doubles, which are exact to 2^53 and cannot overflow; NaN stands for a value that is not known.
// A longer sign comes before its own prefix.
constexpr std::array<BinaryOperator, 16> kOperators{{
    {"||", 1, [](double a, double b) -> double { return a != 0 || b != 0; }},
    {"&&", 2, [](double a, double b) -> double { return a != 0 && b != 0; }},
    {"==", 3, [](double a, double b) -> double { return a == b; }},
    {"!=", 3, [](double a, double b) -> double { return a != b; }},
    {"<<", 5, [](double a, double b) { return a * std::exp2(b); }},
    {">>", 5, [](double a, double b) { return std::floor(a / std::exp2(b)); }},
    {"<=", 4, [](double a, double b) -> double { return a <= b; }},
    {">=", 4, [](double a, double b) -> double { return a >= b; }},
    {"<", 4, [](double a, double b) -> double { return a < b; }},
    {">", 4, [](double a, double b) -> double { return a > b; }},
    {"+", 6, [](double a, double b) { return a + b; }},
    {"-", 6, [](double a, double b) { return a - b; }},
    {"**", 8, [](double a, double b) { return std::pow(a, b); }},
    {"*", 7, [](double a, double b) { return a * b; }},
    {"/", 7, [](double a, double b) { return b == 0 ? NAN : std::trunc(a / b); }},
    {"%", 7, [](double a, double b) { return std::fmod(a, b); }},
}};

class Calculator {
 public:
  Calculator(std::string_view text, const std::function<Integer(std::string_view)>& variable)
      : rest_(text), variable_(variable) {}

  Integer result() {
    const double value = conditional(0);
    if (!trimmed(rest_).empty() || !(std::abs(value) < 0x1p53)) return std::nullopt;
    return static_cast<std::int64_t>(value);
  }

 private:
  bool take(std::string_view sign) {
    rest_ = trimmed(rest_);
    if (!rest_.starts_with(sign)) return false;
    rest_.remove_prefix(sign.size());
    return true;
  }

  double conditional(std::size_t depth) {
    const double test = binary(0, depth);
    if (depth > kMaxNesting || !take("?")) return test;
    const double yes = conditional(depth + 1);
    const double no = take(":") ? conditional(depth + 1) : NAN;
    if (std::isnan(test)) return NAN;
    return test != 0 ? yes : no;
  }

  double binary(int above, std::size_t depth) {
    double left = operand(depth);
    while (true) {
      rest_ = trimmed(rest_);
      const auto op =
          std::ranges::find_if(kOperators, [&](const auto& o) { return rest_.starts_with(o.sign); });
      if (op == kOperators.end() || op->precedence <= above) return left;
      take(op->sign);
      const double right = binary(op->precedence, depth);
      left = std::isnan(left) || std::isnan(right) ? NAN : op->apply(left, right);
    }
  }

  double operand(std::size_t depth) {
    if (depth > kMaxNesting) return NAN;
    if (take("(")) {
      const double inner = conditional(depth + 1);
      return take(")") ? inner : NAN;
    }
    if (take("-")) return -operand(depth + 1);
    if (take("!")) {
      const double inner = operand(depth + 1);
      return std::isnan(inner) ? inner : static_cast<double>(inner == 0);
    }
    const auto end =
        std::ranges::find_if(rest_, [](unsigned char c) { return std::isalnum(c) == 0 && c != '_'; });
    const std::string_view word(rest_.begin(), end);
    rest_.remove_prefix(word.size());
    Integer value = parse_integer(word);
    if (!value && !word.empty()) value = variable_(word);
    return value ? static_cast<double>(*value) : NAN;
  }

  std::string_view rest_;
  const std::function<Integer(std::string_view)>& variable_;
};

}  // namespace

Integer parse_integer(std::string_view text) {
  text = trimmed(text);
  std::int64_t value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  return error == std::errc{} && end == text.data() + text.size() ? Integer(value) : std::nullopt;
}

Integer evaluate_arithmetic(std::string_view text, const std::function<Integer(std::string_view)>& variable) {
  return Calculator(text, variable).result();
}

std::optional<std::string> expand_repeats(std::string_view pattern) {
  constexpr std::size_t kLongest = std::size_t{4} * kMaxLayers;
  std::string symbols;
  std::vector<std::size_t> open;  // where each unclosed bracket's symbols start
  std::size_t unit = 0;           // where the symbols that a `*` would repeat start
  for (std::size_t at = 0; at < pattern.size(); ++at) {
    const char c = pattern[at];
    if (c == '(' || c == '[') {
      open.push_back(symbols.size());
    } else if (c == ')' || c == ']') {
      if (open.empty()) return std::nullopt;
      unit = open.back();
      open.pop_back();
    } else if (c == '*') {
      const std::size_t end = std::min(pattern.find_first_not_of(" 0123456789", at + 1), pattern.size());
      const Integer times = parse_integer(pattern.substr(at + 1, end - at - 1));
      const std::string repeated = symbols.substr(unit);
      if (!times || *times > kMaxLayers) return std::nullopt;
      symbols.resize(unit);
      for (int i = 0; i < *times && symbols.size() <= kLongest; ++i) symbols += repeated;
      at = end - 1;
    } else if (std::string_view(",+ \\'\"").find(c) == std::string_view::npos) {
      unit = symbols.size();
      symbols += c;
    }
    if (symbols.size() > kLongest) return std::nullopt;
  }
  return open.empty() ? std::optional(symbols) : std::nullopt;
}

}  // namespace meshplan
