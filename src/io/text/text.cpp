#include "meshplan/input/text.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "io/text/ascii.hpp"

namespace meshplan {

std::string printable(std::string_view text) {
  std::string shown;
  shown.reserve(text.size());
  for (std::size_t i = 0; i < text.size(); ++i) {
    const auto byte = static_cast<unsigned char>(text[i]);
    const auto next = static_cast<unsigned char>(i + 1 < text.size() ? text[i + 1] : 0);
    if ((byte < 0x20 && byte != '\n' && byte != '\t') || byte == 0x7f) {
      shown += fmt::format("\\x{:02x}", byte);
    } else if (byte == 0xc2 && next >= 0x80 && next < 0xa0) {  // the C1 controls, in UTF-8
      shown += fmt::format("\\x{:02x}", next);
      ++i;
    } else {
      shown += text[i];
    }
  }
  return shown;
}

std::string in_quotes(std::string_view text) {
  constexpr std::size_t kLongest = 80;
  std::size_t end = std::min({text.size(), text.find('\n'), kLongest});
  while (end > 0 && end < text.size() && is_utf8_continuation(text[end])) --end;
  return "'" + printable(text.substr(0, end)) + (end < text.size() ? "...'" : "'");
}

std::string_view trimmed(std::string_view text) {
  while (!text.empty() && is_space(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_space(text.back())) text.remove_suffix(1);
  return text;
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = to_lower(c);
  return lower;
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  parts.reserve(static_cast<std::size_t>(std::count(text.begin(), text.end(), separator)) + 1);
  for (std::size_t end = text.find(separator); end != std::string_view::npos; end = text.find(separator)) {
    parts.push_back(text.substr(0, end));
    text.remove_prefix(end + 1);
  }
  parts.push_back(text);
  return parts;
}

std::string folded_key(std::string_view key) {
  std::string folded(trimmed(key));
  for (char& c : folded) c = fold_key_letter(c);
  return folded;
}

std::string folded_name(std::string_view name) {
  std::string folded;
  bool separated = false;
  for (const char c : name) {
    if (c == '-' || c == '_' || c == '.' || is_space(c)) {
      separated = true;
      continue;
    }
    // Only between digits does a separator change the meaning: 1.7b is not 17b.
    if (separated && is_digit(c) && !folded.empty() && is_digit(folded.back())) folded += '.';
    folded += to_lower(c);
    separated = false;
  }
  return folded;
}

}  // namespace meshplan
