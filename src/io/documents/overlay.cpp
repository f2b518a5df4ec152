#include "io/documents/overlay.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <utility>

#include "meshplan/input/text.hpp"

namespace meshplan {
namespace {

bool is_named_list(const Node& list) {
  return list.kind == Node::Kind::kList && !list.children.empty() &&
         std::all_of(list.children.begin(), list.children.end(),
                     [](const Node& item) { return item.find("name") != nullptr; });
}

std::string identity_in(const Node& parent, const Node& child) {
  return parent.kind == Node::Kind::kMap ? folded_key(child.key) : folded_name(child.find("name")->as_text());
}

bool asks_for_removal(const Node& parent, Node& child) {
  if (parent.kind == Node::Kind::kMap) return child.kind == Node::Kind::kNull && child.text == "null";
  const Node remove = take_key(child, "remove");
  return remove.kind != Node::Kind::kNull && remove.as_bool();
}

}  // namespace

Node overlay(Node base, Node top) {
  const bool maps = base.kind == Node::Kind::kMap && top.kind == Node::Kind::kMap;
  if (!maps && !(is_named_list(base) && is_named_list(top))) return top;

  std::map<std::string, std::size_t> inherited;
  for (std::size_t i = 0; i < base.children.size(); ++i)
    inherited.emplace(identity_in(base, base.children[i]), i);
  std::map<std::string, int> first_lines;
  std::vector<bool> removed(base.children.size());
  for (Node& child : top.children) {
    const std::string identity = identity_in(top, child);
    const auto [first, is_new] = first_lines.emplace(identity, child.where.line);
    if (!is_new) child.fail(fmt::format("is given twice, first on line {}", first->second));
    const auto old = inherited.find(identity);
    if (asks_for_removal(top, child)) {
      if (old == inherited.end()) child.fail("cannot be removed: the extended file does not have it");
      removed[old->second] = true;
    } else if (old == inherited.end()) {
      base.children.push_back(std::move(child));
    } else {
      Node& slot = base.children[old->second];
      slot = overlay(std::move(slot), std::move(child));
    }
  }
  top.children.clear();
  removed.resize(base.children.size());
  for (std::size_t i = 0; i < base.children.size(); ++i) {
    if (!removed[i]) top.children.push_back(std::move(base.children[i]));
  }
  return top;
}

Node take_key(Node& map, std::string_view key) {
  const Node* found = Fields(map).optional(key);
  if (found == nullptr) return {};
  const auto position = map.children.begin() + (found - map.children.data());
  Node taken = std::move(*position);
  map.children.erase(position);
  return taken;
}

}  // namespace meshplan
