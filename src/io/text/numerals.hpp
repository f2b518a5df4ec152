// Numbers as people write them: 4096.0, 1.5e13, 16,384, 16 384, 1_000, 0,85 and 1.234,5.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace meshplan {

enum class DecimalMark : std::uint8_t { kPoint, kComma };

// How many characters at the start of `text` can belong to a numeral.
std::size_t numeral_length(std::string_view text);

// The numeral as C writes it, if it is well formed with that decimal mark.
std::optional<std::string> plain_numeral(std::string_view numeral, DecimalMark mark);

}  // namespace meshplan
