#include "python_text.hpp"

#include <algorithm>
#include <utility>

#include "meshplan/input/text.hpp"

namespace meshplan {
namespace {

constexpr std::size_t kNowhere = std::string_view::npos;

int bracket_step(char c) {
  if (c == '(' || c == '[' || c == '{') return 1;
  return c == ')' || c == ']' || c == '}' ? -1 : 0;
}

// The first `wanted` from `at` on that is outside strings and outside the brackets opened since.
std::size_t find_outside(std::string_view text, char wanted, std::size_t at = 0) {
  for (int depth = 0; at < text.size(); ++at) {
    if (depth == 0 && text[at] == wanted) return at;
    depth += bracket_step(text[at]);
    if (text[at] == '"') at = std::min(text.find('"', at + 1), text.size());
  }
  return kNowhere;
}

// Takes the string that `source` starts with off it, and returns what is between its quotes.
std::string_view take_string(std::string_view& source, const Location& where) {
  const std::string_view quote = source.substr(0, source.starts_with(std::string(3, source[0])) ? 3 : 1);
  for (std::size_t at = quote.size(); at < source.size(); at += source[at] == '\\' ? 2 : 1) {
    if (!source.substr(at).starts_with(quote)) continue;
    const std::string_view inside = source.substr(quote.size(), at - quote.size());
    source.remove_prefix(at + quote.size());
    return inside;
  }
  throw InputError(where, "a string that starts here is never closed");
}

}  // namespace

std::vector<PythonStatement> python_statements(std::string_view source, const Location& start) {
  std::vector<PythonStatement> statements;
  Location here = start;
  PythonStatement next;
  int depth = 0;
  const auto finish = [&] {
    if (!next.text.empty()) statements.push_back({std::string(trimmed(next.text)), next.indent, next.line});
    next.text.clear();
  };
  while (!source.empty()) {
    const char c = source.front();
    if (next.text.empty()) next.line = here.line;
    if (c == '"' || c == '\'') {
      std::string inside(take_string(source, here));
      here.line += static_cast<int>(std::ranges::count(inside, '\n'));
      std::erase(inside, '"');
      next.text += '"' + inside + '"';
      continue;
    }
    const bool continued = source.starts_with("\\\n") || source.starts_with("\\\r\n");
    source.remove_prefix(c == '#' || continued ? std::min(source.find('\n'), source.size()) : 1);
    if (continued) source.remove_prefix(1);
    if (c == '\n' || continued) ++here.line;
    depth += bracket_step(c);
    const bool blank = c == ' ' || c == '\t' || c == '\r' || c == '\n' || c == '#' || continued;
    if (depth <= 0 && (c == '\n' || c == ';')) {
      finish();
      if (c == '\n') next.indent = 0;
    } else if (blank && next.text.empty()) {
      next.indent += c != '\r' && (statements.empty() || statements.back().line < here.line) ? 1 : 0;
    } else {
      next.text += blank ? ' ' : c;
    }
  }
  if (depth > 0) throw InputError({start.source, next.line}, "a bracket in this statement is never closed");
  finish();
  return statements;
}

std::vector<std::string_view> python_split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (std::size_t at = 0; at < text.size();) {
    const std::size_t end = std::min(find_outside(text, separator, at), text.size());
    if (const std::string_view part = trimmed(text.substr(at, end - at)); !part.empty())
      parts.push_back(part);
    at = end + 1;
  }
  return parts;
}

PythonBinding python_binding(std::string_view text) {
  const std::size_t equals = find_outside(text, '=');
  if (equals == kNowhere || equals == 0 || text.substr(equals).starts_with("==") ||
      std::string_view("!<>").find(text[equals - 1]) != kNowhere)
    return {"", text};
  return {trimmed(text.substr(0, std::min(equals, find_outside(text, ':')))),
          trimmed(text.substr(equals + 1))};
}

std::optional<PythonCall> python_call(std::string_view text) {
  const std::size_t open = find_outside(text, '(');
  if (open == kNowhere || open == 0) return std::nullopt;
  const std::size_t close = find_outside(text, ')', open + 1);
  return PythonCall{trimmed(text.substr(0, open)),
                    python_split(text.substr(open + 1, close - open - 1), ',')};
}

}  // namespace meshplan
