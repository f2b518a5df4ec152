// The numbers of a Node, and their units.
#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <initializer_list>
#include <optional>

#include "io/text/ascii.hpp"
#include "io/text/numerals.hpp"
#include "meshplan/core/format.hpp"
#include "meshplan/input/node.hpp"
#include "meshplan/input/text.hpp"

namespace meshplan {
namespace {

// Nothing physical comes near these, and a product of several such numbers stays finite.
constexpr double kLargestNumber = 1e30;
constexpr double kSmallestNumber = 1e-30;

struct Reading {
  double number = 0;
  std::string unit;  // without spaces
};

// "1,024" is a thousand and more where only whole numbers make sense; elsewhere it may be 1.024.
enum class Domain : std::uint8_t { kWhole, kReal };

Reading read_number(const Node& node, std::string_view expected, Domain domain = Domain::kReal) {
  const std::string_view text = trimmed(node.as_text());
  const std::string_view numeral = text.substr(0, numeral_length(text));
  const std::optional<std::string> with_point = plain_numeral(numeral, DecimalMark::kPoint);
  const std::optional<std::string> with_comma = plain_numeral(numeral, DecimalMark::kComma);
  if (!with_point && !with_comma) node.fail(fmt::format("expected {}, not {}", expected, in_quotes(text)));
  const bool has_suffix = numeral.size() < text.size();
  if (with_point && with_comma && numeral.find(',') != std::string_view::npos &&
      (domain == Domain::kReal || has_suffix)) {
    node.fail(fmt::format("{} could mean {} or {}; write the one you mean", in_quotes(text), *with_point,
                          *with_comma));
  }

  const std::string& plain = with_point ? *with_point : *with_comma;
  Reading reading{.unit = std::string(text.substr(numeral.size()))};
  std::erase_if(reading.unit, is_space);
  const bool parsed =
      std::from_chars(plain.data(), plain.data() + plain.size(), reading.number).ec == std::errc{};
  const double size = std::abs(reading.number);
  if (!parsed || size > kLargestNumber || (size > 0 && size < kSmallestNumber)) {
    node.fail(in_quotes(text) + " is out of range");
  }
  return reading;
}

struct Scale {
  std::string_view spellings;  // lower case, with spaces between them
  double factor;
};

std::optional<double> look_up(std::string_view unit, std::initializer_list<Scale> scales) {
  const std::string wanted = lower_case(unit);
  for (const Scale& scale : scales) {
    for (const std::string_view spelling : split(scale.spellings, ' ')) {
      if (spelling == wanted) return scale.factor;
    }
  }
  return std::nullopt;
}

std::optional<double> prefix_factor(std::string_view prefix) {
  return look_up(prefix, {{"", 1},
                          {"k", 1e3},
                          {"m", 1e6},
                          {"g", 1e9},
                          {"t", 1e12},
                          {"p", 1e15},
                          {"e", 1e18},
                          {"ki", 0x1p10},
                          {"mi", 0x1p20},
                          {"gi", 0x1p30},
                          {"ti", 0x1p40},
                          {"pi", 0x1p50}});
}

// The factor of a unit that is a prefix and one of `bases`.
std::optional<double> prefixed(std::string_view unit, std::initializer_list<std::string_view> bases) {
  for (const std::string_view base : bases) {
    if (unit.ends_with(base)) return prefix_factor(unit.substr(0, unit.size() - base.size()));
  }
  return std::nullopt;
}

std::optional<double> time_factor(std::string_view unit) {
  return look_up(unit, {{"ns", 1e-9},
                        {"us µs μs usec", 1e-6},
                        {"ms msec", 1e-3},
                        {"s sec secs second seconds", 1},
                        {"min mins minute minutes", 60},
                        {"h hr hrs hour hours", kHour.value()},
                        {"d day days", kDay.value()},
                        {"week weeks", 7 * kDay.value()},
                        {"y yr year years", 365.25 * kDay.value()}});
}

std::optional<double> size_factor(std::string_view unit) {
  if (unit.size() == 2 && unit[1] == 'b' && unit[0] != to_lower(unit[0]))
    return std::nullopt;  // "Gb" is bits
  return prefixed(lower_case(unit), {"bytes", "byte", "b"});
}

// Only the case of the "b" tells bits from bytes, so "gb/s" and "GBPS" are refused.
std::optional<double> bandwidth_factor(std::string_view unit) {
  const std::string lower = lower_case(unit);

  if (const auto bytes = prefixed(lower, {"bytes/s", "byte/s"})) return bytes;
  if (const auto bytes = prefixed(unit, {"B/s", "Bps", "B/sec"})) return bytes;
  std::optional<double> bits = prefixed(lower, {"bits/s", "bit/s", "bit"});
  if (!bits) bits = unit == lower ? prefixed(unit, {"bps"}) : prefixed(unit, {"b/s", "bps", "b/sec"});
  return bits ? std::optional(*bits / 8) : std::nullopt;
}

std::optional<double> flop_rate_factor(std::string_view unit) {
  return prefixed(lower_case(unit), {"flop/s", "flops/s", "flops"});
}

std::optional<double> power_factor(std::string_view unit) {
  return unit == "mW" ? std::nullopt : prefixed(lower_case(unit), {"watts", "watt", "w"});
}

struct Dimension {
  std::optional<double> (*factor)(std::string_view unit);
  std::string_view expected;
  bool may_be_zero;
};

constexpr Dimension kTimeDimension{time_factor, "a time such as 5 us, 20 ms, 30 s, 10 min, 4 h or 7 days",
                                   true};
constexpr Dimension kSizeDimension{size_factor, "a size such as 80 GB (decimal) or 80 GiB (binary)", true};
constexpr Dimension kBandwidthDimension{bandwidth_factor, "a rate such as 400 Gb/s (bits) or 50 GB/s (bytes)",
                                        false};
constexpr Dimension kFlopRateDimension{flop_rate_factor, "a rate such as 989 TFLOP/s", false};
constexpr Dimension kPowerDimension{power_factor, "a power such as 700 W or 10.2 kW", true};

double read_quantity(const Node& node, const Dimension& dimension, std::optional<double> bare_unit = {}) {
  const auto [number, unit] = read_number(node, dimension.expected);
  if (number < 0 || (number == 0 && !dimension.may_be_zero)) {
    node.fail((dimension.may_be_zero ? "cannot be negative, but is " : "must be above zero, not ") +
              in_quotes(node.text));
  }
  if (unit.empty() && number == 0) return 0;
  const std::optional<double> factor = unit.empty() ? bare_unit : dimension.factor(unit);
  if (factor) return number * *factor;
  node.fail(fmt::format("{} has {} unit; expected {}", in_quotes(node.text),
                        unit.empty() ? "no" : "an unknown or ambiguous", dimension.expected));
}

}  // namespace

int Node::as_int(int min, int max) const {
  const auto [number, suffix] = read_number(*this, "a whole number", Domain::kWhole);
  const std::optional<double> factor = look_up(suffix, {{"", 1}, {"k ki", 0x1p10}, {"m mi", 0x1p20}});
  const double value = number * factor.value_or(1);
  if (!factor || value != std::floor(value)) fail("expected a whole number, not " + in_quotes(text));
  if (value < min) fail(fmt::format("must be at least {}, not {}", format_integer(min), in_quotes(text)));
  if (value > max) fail(fmt::format("must be at most {}, not {}", format_integer(max), in_quotes(text)));
  return static_cast<int>(value);
}

double Node::as_count() const {
  constexpr std::string_view kExpected = "a count such as 300B, 15T or 1.5e13";
  const auto [number, suffix] = read_number(*this, kExpected, Domain::kWhole);
  std::optional<double> factor =
      look_up(suffix, {{"million", 1e6}, {"b bn billion", 1e9}, {"trillion", 1e12}});
  if (!factor) factor = prefix_factor(suffix);
  if (!factor) fail(fmt::format("expected {}, not {}", kExpected, in_quotes(text)));
  const double count = std::round(number * *factor);
  if (count < 1) fail("must be at least 1, not " + in_quotes(text));
  return count;
}

double Node::as_number() const {
  const auto [number, unit] = read_number(*this, "a number");
  if (!unit.empty()) fail("expected a plain number, not " + in_quotes(text));
  return number;
}

double Node::as_positive() const {
  const double number = as_number();
  if (number <= 0) fail("must be above zero, not " + in_quotes(text));
  return number;
}

double Node::as_fraction() const {
  constexpr std::string_view kExpected = "a fraction from 0 to 1, such as 0.85 or 85%";
  const auto [number, unit] = read_number(*this, kExpected);
  const double fraction = unit == "%" ? number / 100 : number;
  if ((!unit.empty() && unit != "%") || fraction < 0 || fraction > 1) {
    fail(fmt::format("expected {}, not {}", kExpected, in_quotes(text)));
  }
  return fraction;
}

Seconds Node::as_seconds() const { return Seconds(read_quantity(*this, kTimeDimension)); }
Bytes Node::as_bytes() const { return Bytes(read_quantity(*this, kSizeDimension)); }
BytesPerSecond Node::as_bandwidth() const {
  return BytesPerSecond(read_quantity(*this, kBandwidthDimension));
}
FlopsPerSecond Node::as_flop_rate() const { return FlopsPerSecond(read_quantity(*this, kFlopRateDimension)); }
Watts Node::as_watts() const { return Watts(read_quantity(*this, kPowerDimension)); }

Seconds Node::as_seconds(Seconds unit) const {
  return Seconds(read_quantity(*this, kTimeDimension, unit.value()));
}
Bytes Node::as_bytes(Bytes unit) const { return Bytes(read_quantity(*this, kSizeDimension, unit.value())); }

BytesPerSecond Node::as_bandwidth(BytesPerSecond unit) const {
  return BytesPerSecond(read_quantity(*this, kBandwidthDimension, unit.value()));
}

}  // namespace meshplan
