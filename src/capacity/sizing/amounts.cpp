#include "meshplan/capacity/amounts.hpp"

#include <fmt/format.h>

#include <cmath>

#include "meshplan/core/format.hpp"

namespace meshplan {

std::string format_amount(double amount) {
  if (amount == 0) return "0";
  if (amount >= 1e15) return fmt::format("{:.2e}", amount);
  return amount >= 99.95 ? format_integer(std::llround(amount)) : fmt::format("{:#.3g}", amount);
}

std::string format_duration(Seconds time) {
  constexpr Seconds kMinute = 60 * kSecond;
  if (time < 2 * kMinute) return format_amount(time / kSecond) + " s";
  if (time < 2 * kHour) return format_amount(time / kMinute) + " min";
  return time < 2 * kDay ? format_amount(time / kHour) + " h" : format_amount(time / kDay) + " days";
}

double read_amount(const Node& value) {
  const std::string& text = value.as_text();
  const bool is_decimal =
      text.find('.') != std::string::npos && text.find_first_not_of("0123456789.,") == std::string::npos;
  return is_decimal ? value.as_positive() : value.as_count();
}

}  // namespace meshplan
