// The two little languages that launch scripts compute in: the shell's arithmetic, and the repeated lists
// with which Megatron spells patterns of layers.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

namespace meshplan {

using Integer = std::optional<std::int64_t>;

Integer parse_integer(std::string_view text);

// + - * / % ** << >>, comparisons, ! && || ?: and brackets. Nothing if it cannot be worked out.
Integer evaluate_arithmetic(std::string_view text, const std::function<Integer(std::string_view)>& variable);

// The symbols of "Et*3|(tt|)*2,L" or "([0]*3+[1]*2)" with every repeat written out, and without commas,
// pluses and brackets. Nothing if it is malformed or absurdly long.
std::optional<std::string> expand_repeats(std::string_view pattern);

}  // namespace meshplan
