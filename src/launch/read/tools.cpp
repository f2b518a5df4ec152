#include "tools.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "meshplan/input/embedded.hpp"
#include "meshplan/input/text.hpp"

namespace meshplan {
namespace {

const Node& all_tools() {
  static const Node kTools = embedded_file("hardware/tools.yaml");
  return kTools;
}

const std::vector<Node>& items_under(const Node& entry, std::string_view key) {
  static const std::vector<Node> kNone;
  return entry.find(key) != nullptr ? entry.find(key)->children : kNone;
}

// Of several keys that a pattern matches, the one in the fewest sections.
std::string key_matching(const Arguments& arguments, std::string_view pattern) {
  if (!pattern.starts_with("*.")) return arguments.has(std::string(pattern)) ? std::string(pattern) : "";
  std::string found;
  for (const auto& [name, entry] : arguments.entries()) {
    if (name.ends_with(pattern.substr(1)) &&
        (found.empty() || std::ranges::count(name, '.') < std::ranges::count(found, '.')))
      found = name;
  }
  return found;
}

bool runs(const Node& entry, const Words& command) {
  const std::string line = fmt::format(" {} ", fmt::join(command, " "));
  return std::ranges::any_of(items_under(entry, "command"), [&](const Node& words) {
    return line.find(" " + words.text + " ") != std::string::npos ||
           line.find("/" + words.text + " ") != std::string::npos;
  });
}

void apply_key(const Node& rule, Arguments& arguments) {
  const std::size_t equals = rule.key.find('=');
  const std::string from = key_matching(arguments, std::string_view(rule.key).substr(0, equals));
  if (from.empty()) return;
  if (rule.text.find('=') == std::string::npos) return arguments.rename(from, rule.text);
  const Arguments::Entry given = arguments.entries().at(from);
  const auto is_wanted = [&](const std::string& value) {
    return lower_case(value) == rule.key.substr(equals + 1);
  };
  if (equals != std::string::npos ? std::ranges::none_of(given.values, is_wanted) : !arguments.is_on(from))
    return;
  for (const std::string_view target : split(rule.text, ' ')) {
    const std::size_t at = target.find('=');
    arguments.add(std::string(target.substr(0, at)),
                  {given.spelling, {std::string(target.substr(at + 1))}, given.where});
  }
}

void flatten_into(Arguments& arguments, const Node& node, const std::string& path) {
  if (node.kind == Node::Kind::kMap) {
    for (const Node& child : node.children)
      flatten_into(arguments, child, (path.empty() ? "" : path + ".") + child.key);
    return;
  }
  Words values;
  for (const Node& item : node.kind == Node::Kind::kList ? node.children : std::vector{node}) {
    // A Hydra interpolation is known only to Hydra.
    if (item.kind != Node::Kind::kNull && item.text != "auto")
      values.push_back(item.text.find("${") != std::string::npos || item.text == "???" ? unknown(item.text)
                                                                                       : item.text);
  }
  if (!values.empty()) arguments.add(argument_name(path), {path, values, node.where});
}

}  // namespace

std::optional<Tool> Tool::of(const Words& command, const Arguments& arguments) {
  for (const Node& entry : all_tools().children) {
    if (runs(entry, command)) return Tool(entry);
  }
  for (const Node& entry : all_tools().children) {
    for (const Node& sign : items_under(entry, "signs")) {
      if (std::ranges::none_of(split(sign.text, '+'),
                               [&](std::string_view key) { return key_matching(arguments, key).empty(); }))
        return Tool(entry);
    }
  }
  return std::nullopt;
}

Tool Tool::named(std::string_view name) { return Tool(*all_tools().find(name)); }

bool Tool::is_run_by(const Words& command) {
  return std::ranges::any_of(all_tools().children, [&](const Node& entry) { return runs(entry, command); });
}

std::string Tool::text(std::string_view key) const {
  return entry_->find(key) != nullptr ? entry_->find(key)->text : "";
}

std::vector<const Node*> Tool::entries() const {
  const Node* shared = all_tools().find(text("vocabulary"));
  return shared == nullptr || shared == entry_ ? std::vector{entry_} : std::vector{entry_, shared};
}

void Tool::translate(Arguments& arguments) const {
  for (const Node* entry : entries()) {
    for (const Node& rule : items_under(*entry, "keys")) apply_key(rule, arguments);
  }
  if (!text("drops_sections").empty()) {
    Words names;
    for (const auto& [name, entry] : arguments.entries()) names.push_back(name);
    std::ranges::stable_sort(names, {},
                             [](const std::string& name) { return std::ranges::count(name, '.'); });
    for (const std::string& name : names) {
      if (name.find('.') != std::string::npos) arguments.rename(name, name.substr(name.rfind('.') + 1));
    }
  }
  for (const Node& usual : items_under(*entry_, "defaults")) {
    const bool contradicted = usual.key == "bf16" && arguments.is_on("fp16");
    if (!arguments.has(usual.key) && !contradicted)
      arguments.add(usual.key, {usual.key, {usual.text}, {}, false});
  }
}

void Tool::sort_unread(Arguments& arguments, Remarks& remarks) const {
  std::vector<Unmodelled> unmodelled;
  std::string harmless;
  for (const Node* entry : entries()) {
    for (const Node& rule : items_under(*entry, "unmodelled")) unmodelled.push_back({rule.key, rule.text});
    if (const Node* words = entry->find("harmless")) harmless += (harmless.empty() ? "" : " ") + words->text;
  }
  arguments.explain(unmodelled, harmless, remarks);
}

Arguments flattened(const Node& document) {
  Arguments arguments;
  flatten_into(arguments, document, "");
  return arguments;
}

}  // namespace meshplan
