// torchtitan's job files, as the flags that they stand for.
#include "io/documents/toml.hpp"

#include "meshplan/input/text.hpp"
#include "torchtitan.hpp"

namespace meshplan {
namespace {

// A list of lists has a "]" after each inner one.
void add_items(const Node& value, Words& items) {
  if (value.kind == Node::Kind::kScalar) items.push_back(value.text);
  for (const Node& inner : value.children) {
    add_items(inner, items);
    if (inner.kind != Node::Kind::kScalar) items.emplace_back("]");
  }
}

void add_table(const Node& table, const std::string& prefix, Arguments& arguments) {
  for (const Node& value : table.children) {
    const std::string key = prefix + value.key;
    if (value.kind == Node::Kind::kMap) {
      add_table(value, key + ".", arguments);
      continue;
    }
    if (arguments.has(argument_name(key))) throw InputError(value.where, printable(key) + " is given twice");
    Words items;
    add_items(value, items);
    arguments.add(argument_name(key), {key, items.empty() ? Words{"[]"} : items, value.where});
  }
}

std::string_view table_name(std::string_view line) {
  line = trimmed(line.substr(0, line.find('#')));
  if (!line.starts_with('[') || !line.ends_with(']')) return {};
  const std::string_view name = trimmed(line.substr(1, line.size() - 2));
  return name.find_first_of(" $\"") == std::string_view::npos ? name : std::string_view{};
}

}  // namespace

bool looks_like_toml(std::string_view text) {
  for (const std::string_view line : split(text, '\n')) {
    if (!trimmed(line).empty() && !trimmed(line).starts_with('#'))
      return name_length(table_name(line)) > 0 && table_name(line).find(':') == std::string_view::npos;
  }
  return false;
}

Arguments read_toml(std::string_view text, const std::string& path) {
  Arguments arguments;
  add_table(parse_toml(text, path), "", arguments);
  return arguments;
}

}  // namespace meshplan
