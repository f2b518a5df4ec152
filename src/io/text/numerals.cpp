#include "io/text/numerals.hpp"

#include <algorithm>

#include "io/text/ascii.hpp"

namespace meshplan {
namespace {

constexpr bool is_sign(char c) { return c == '+' || c == '-'; }

bool all_digits(std::string_view text) { return std::all_of(text.begin(), text.end(), is_digit); }

// The digits of a whole number, which may be grouped in threes by any one of `separators`.
std::optional<std::string> ungrouped(std::string_view whole, std::string_view separators) {
  if (all_digits(whole)) return std::string(whole);
  const std::size_t first = whole.find_first_of(separators);
  if (first == 0 || first > 3 || whole.front() == '0' || (whole.size() - first) % 4 != 0) return std::nullopt;
  std::string digits(whole.substr(0, first));
  for (std::size_t at = first; at < whole.size(); at += 4) {
    if (whole[at] != whole[first]) return std::nullopt;
    digits += whole.substr(at + 1, 3);
  }
  return all_digits(digits) ? std::optional(digits) : std::nullopt;
}

}  // namespace

std::size_t numeral_length(std::string_view text) {
  const auto digit_at = [&](std::size_t i) { return i < text.size() && is_digit(text[i]); };
  std::size_t end = !text.empty() && is_sign(text.front()) ? 1 : 0;
  for (; end < text.size(); ++end) {
    const bool joins_digits =
        std::string_view(",_' ").find(text[end]) != std::string_view::npos && digit_at(end + 1);
    if (!is_digit(text[end]) && text[end] != '.' && !joins_digits) break;
  }
  if (end + 1 < text.size() && to_lower(text[end]) == 'e') {
    std::size_t exponent = end + (is_sign(text[end + 1]) ? 2 : 1);
    while (digit_at(exponent)) end = ++exponent;
  }
  return end;
}

std::optional<std::string> plain_numeral(std::string_view numeral, DecimalMark mark) {
  if (numeral.empty() || numeral_length(numeral) != numeral.size()) return std::nullopt;
  const std::string sign = numeral.front() == '-' ? "-" : "";
  if (is_sign(numeral.front())) numeral.remove_prefix(1);

  const std::string_view mantissa = numeral.substr(0, numeral.find_first_of("eE"));
  const bool point = mark == DecimalMark::kPoint;
  const std::string_view whole = mantissa.substr(0, mantissa.find(point ? '.' : ','));
  const std::string_view fraction = mantissa.substr(std::min(mantissa.size(), whole.size() + 1));
  const std::optional<std::string> digits = ungrouped(whole, point ? ",_' " : "._' ");
  if (!digits || !all_digits(fraction) || (whole.empty() && fraction.empty())) return std::nullopt;
  return sign + *digits + (fraction.empty() ? "" : ".") + std::string(fraction) +
         std::string(numeral.substr(mantissa.size()));
}

}  // namespace meshplan
