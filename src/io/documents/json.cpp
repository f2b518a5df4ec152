#include <algorithm>
#include <iterator>
#include <nlohmann/json.hpp>

#include "io/documents/tree_builder.hpp"
#include "meshplan/input/files.hpp"
#include "meshplan/input/limits.hpp"
#include "meshplan/input/node.hpp"
#include "meshplan/input/text.hpp"

namespace meshplan {
namespace {

// Counts lines as the parser reads, since its events carry no position.
struct LineCountingIterator {
  using iterator_category = std::input_iterator_tag;
  using value_type = char;
  using difference_type = std::ptrdiff_t;
  using pointer = const char*;
  using reference = const char&;

  const char* at;
  int* line;

  reference operator*() const { return *at; }
  bool operator==(const LineCountingIterator& other) const { return at == other.at; }
  LineCountingIterator& operator++() {
    if (*at++ == '\n') ++*line;
    return *this;
  }
};

// The event interface of nlohmann::json::sax_parse.
struct JsonEvents {
  TreeBuilder tree;
  int line = 1;

  bool null() { return done(tree.null(line)); }
  bool boolean(bool value) { return string(value ? "true" : "false"); }
  bool number_integer(std::int64_t value) { return string(std::to_string(value)); }
  bool number_unsigned(std::uint64_t value) { return string(std::to_string(value)); }
  bool number_float(double /*value*/, const std::string& text) { return string(text); }
  bool string(const std::string& text) { return done(tree.scalar(text, line)); }
  static bool binary(const nlohmann::json::binary_t& /*bytes*/) { return false; }
  bool start_object(std::size_t /*size*/) { return open(Node::Kind::kMap); }
  bool start_array(std::size_t /*size*/) { return open(Node::Kind::kList); }
  bool end_object() { return done(tree.close()); }
  bool end_array() { return done(tree.close()); }

  bool key(const std::string& name) {
    tree.key(name, line);
    return true;
  }

  bool parse_error(std::size_t /*offset*/, const std::string& /*token*/, const std::exception& error) const {
    constexpr std::size_t kLongest = 120;
    std::string_view cause = error.what();
    const std::size_t dash = cause.find(" - ");
    cause.remove_prefix(dash != std::string_view::npos ? dash + 3 : cause.find("] ") + 2);
    cause = cause.substr(0, std::min({cause.find("; last read"), cause.find(" parsing '"), kLongest}));
    tree.fail(line, "not valid JSON: " + printable(cause));
  }

  bool open(Node::Kind kind) {
    tree.open(kind, line);
    return true;
  }

  static bool done(const Node& /*value*/) { return true; }
};

// The length of the string or comment that `rest` starts with, or 0.
std::size_t opaque_length(std::string_view rest) {
  if (rest.starts_with("//")) return std::min(rest.find('\n'), rest.size());
  if (rest.starts_with("/*")) return std::min(rest.find("*/", 2), rest.size() - 2) + 2;
  if (!rest.starts_with('"')) return 0;
  std::size_t end = 1;
  while (end < rest.size() && rest[end] != '"') end += rest[end] == '\\' ? 2 : 1;
  return std::min(end + 1, rest.size());
}

// Python writes Infinity and NaN, and people leave a comma after the last item. JSON allows neither.
std::string strict_json(std::string_view rest) {
  std::string strict;
  strict.reserve(rest.size());
  std::size_t last_comma = std::string::npos;
  while (!rest.empty()) {
    const char first = rest.front();
    if ((first == '}' || first == ']') && last_comma != std::string::npos) strict[last_comma] = ' ';
    if (first != ' ' && first != '\t' && first != '\n' && first != '\r' && first != '/') {
      last_comma = first == ',' ? strict.size() : std::string::npos;
    }
    std::size_t length = std::max<std::size_t>(1, opaque_length(rest));
    std::string_view quote;
    for (const std::string_view word : {"-Infinity", "Infinity", "NaN"}) {
      if (first != word.front() || !rest.starts_with(word)) continue;
      length = word.size();
      quote = "\"";
    }
    strict.append(quote).append(rest.substr(0, length)).append(quote);
    rest.remove_prefix(length);
  }
  return strict;
}

bool starts_like_json(std::string_view text) {
  text = trimmed(text);
  return text.starts_with('{') && trimmed(text.substr(1)).starts_with('"');
}

}  // namespace

Node parse_json(std::string_view text, const std::string& source) {
  check_size(text.size(), kMaxJsonBytes, source);
  if (trimmed(text).empty()) throw InputError({source}, "is empty");
  const std::string strict = strict_json(text);
  JsonEvents events{TreeBuilder(source)};
  nlohmann::json::sax_parse(LineCountingIterator{strict.data(), &events.line},
                            LineCountingIterator{strict.data() + strict.size(), &events.line}, &events,
                            nlohmann::json::input_format_t::json, /*strict=*/true, /*ignore_comments=*/true);
  return std::move(events.tree).finish();
}

Node read_document(const std::string& path) {
  const std::string text = read_text(path, kMaxJsonBytes);
  const std::string name = lower_case(path);
  const bool named_yaml = name.ends_with(".yaml") || name.ends_with(".yml");
  const bool json = name.ends_with(".json") || (!named_yaml && starts_like_json(text));
  return json ? parse_json(text, path) : parse_yaml(text, path);
}

}  // namespace meshplan
