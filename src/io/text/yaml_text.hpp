// Text as a YAML scalar.
#pragma once

#include <string>
#include <string_view>

namespace meshplan {

// Bare if it is a plain name or path, and otherwise in single quotes.
inline std::string yaml_text(std::string_view text) {
  constexpr std::string_view kPlain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_./";
  if (text.size() > 1 && text.find_first_not_of(kPlain) == std::string_view::npos) return std::string(text);
  std::string quoted = "'";
  for (const char c : text) quoted.append(c == '\'' ? 2 : 1, c);
  return quoted + "'";
}

}  // namespace meshplan
