#include "meshplan/report/text.hpp"

#include <utf8proc.h>

#include "meshplan/core/format.hpp"
#include "meshplan/input/text.hpp"

namespace meshplan {
namespace {

constexpr utf8proc_int32_t kReplacement = 0xFFFD;

struct Character {
  utf8proc_int32_t code;
  std::size_t bytes;
};

Character first_character(std::string_view text) {
  utf8proc_int32_t code = 0;
  const auto bytes =
      utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text), &code);
  return bytes > 0 ? Character{code, static_cast<std::size_t>(bytes)} : Character{kReplacement, 1};
}

}  // namespace

std::string displayable(std::string_view text) {
  const std::string safe = printable(text);
  std::string clean;
  for (std::string_view rest = safe; !rest.empty();) {
    const auto [code, bytes] = first_character(rest);
    clean += code == '\t' ? " " : code == kReplacement ? "\uFFFD" : rest.substr(0, bytes);
    rest.remove_prefix(bytes);
  }
  return clean;
}

int display_width(std::string_view text) {
  int width = 0;
  while (!text.empty()) {
    const auto [code, bytes] = first_character(text);
    width += code < 0x80 ? 1 : utf8proc_charwidth(code);
    text.remove_prefix(bytes);
  }
  return width;
}

std::vector<std::string> lines_of(std::string_view text) {
  std::vector<std::string_view> lines = split(text, '\n');
  if (!lines.empty() && lines.back().empty()) lines.pop_back();
  return {lines.begin(), lines.end()};
}

std::vector<std::string> wrap_words(std::string_view text, int width) {
  std::vector<std::string> lines;
  for (const std::string& paragraph : lines_of(text)) {
    if (display_width(paragraph) <= width) {
      lines.push_back(paragraph);
      continue;
    }
    lines.emplace_back();
    for (const std::string_view word : split(paragraph, ' ')) {
      if (word.empty()) continue;
      if (lines.back().empty()) {
        lines.back() = word;
      } else if (display_width(lines.back()) + 1 + display_width(word) <= width) {
        lines.back().append(" ").append(word);
      } else {
        lines.emplace_back(word);
      }
    }
  }
  return lines;
}

std::string list_in_words(const std::vector<std::string>& items, std::string_view conjunction) {
  std::string text;
  for (std::size_t i = 0; i < items.size(); ++i) {
    if (i > 0) text += i + 1 < items.size() ? ", " : " " + std::string(conjunction) + " ";
    text += items[i];
  }
  return text;
}

std::string counted(std::int64_t count, std::string_view noun) {
  const std::string_view plural = noun.ends_with("ch") ? "es" : "s";
  return format_integer(count).append(" ").append(noun).append(count == 1 ? "" : plural);
}

std::string escape_markup(std::string_view text) {
  std::string escaped;
  for (const char letter : displayable(text)) {
    switch (letter) {
      case '&':
        escaped += "&amp;";
        break;
      case '<':
        escaped += "&lt;";
        break;
      case '>':
        escaped += "&gt;";
        break;
      case '"':
        escaped += "&quot;";
        break;
      case '\'':
        escaped += "&#39;";
        break;
      default:
        escaped += letter;
    }
  }
  return escaped;
}

}  // namespace meshplan
