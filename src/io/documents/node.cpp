#include "meshplan/input/node.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <limits>
#include <utility>

#include "io/text/ascii.hpp"
#include "meshplan/input/limits.hpp"
#include "meshplan/input/text.hpp"

namespace meshplan {
namespace {

bool same_key(std::string_view a, std::string_view b) {
  return std::equal(a.begin(), a.end(), b.begin(), b.end(),
                    [](char x, char y) { return fold_key_letter(x) == fold_key_letter(y); });
}

}  // namespace

Node Node::scalar(std::string key, std::string text, Location where) {
  text = printable(trimmed(text));
  return {.kind = Kind::kScalar, .key = std::move(key), .text = std::move(text), .where = std::move(where)};
}

const Node* Node::find(std::string_view child_key) const {
  if (kind != Kind::kMap) return nullptr;
  const Node* near = nullptr;
  for (const Node& child : children) {
    if (child.key == child_key) return &child;
    if (near == nullptr && same_key(child.key, child_key)) near = &child;
  }
  return near;
}

void Node::fail(const std::string& cause) const {
  const bool named_by_flag =
      where.line == 0 && where.source.starts_with("--") && same_key(where.source.substr(2), key);
  throw InputError(where, key.empty() || named_by_flag ? cause : key + ": " + cause);
}

const std::string& Node::as_text() const {
  if (kind == Kind::kNull) fail("has no value");
  if (kind == Kind::kList) fail("expected one value, not a list");
  if (kind == Kind::kMap) fail("expected one value, not a set of keys");
  return text;
}

bool Node::as_bool() const {
  const std::string word = lower_case(trimmed(as_text()));
  for (const char* yes : {"true", "yes", "on", "y", "t", "1", "1.0"}) {
    if (word == yes) return true;
  }
  for (const char* no : {"false", "no", "off", "n", "f", "0", "0.0"}) {
    if (word == no) return false;
  }
  fail("expected true or false, not " + in_quotes(text));
}

std::vector<Node> Node::as_list() const {
  if (kind == Kind::kList) return children;
  if (kind == Kind::kMap) fail("expected a list, not a set of keys");
  if (static_cast<std::size_t>(std::count(text.begin(), text.end(), ',')) >= kMaxValues)
    fail("has too many items");
  std::vector<Node> items;
  for (const std::string_view item : split(as_text(), ',')) {
    if (trimmed(item).empty())
      fail(text.empty() ? "has no value" : "has an empty item in " + in_quotes(text));
    items.push_back(scalar(key, std::string(item), where));
  }
  return items;
}

std::size_t Node::as_one_of(const std::vector<std::string_view>& words) const {
  if (const auto exact = std::ranges::find(words, as_text()); exact != words.end())
    return exact - words.begin();
  const std::string typed = folded_name(text);
  for (std::size_t i = 0; i < words.size(); ++i) {
    if (folded_name(words[i]) == typed) return i;
  }
  fail(fmt::format("{} is not one of {}{}", in_quotes(text), fmt::join(words, ", "),
                   did_you_mean(text, {words.begin(), words.end()})));
}

Fields::Fields(const Node& map) : map_(&map) {
  if (map.kind == Node::Kind::kMap) return;
  if (map.kind == Node::Kind::kNull) map.fail("is empty; expected `key: value` lines");
  map.fail("expected `key: value` lines, not " +
           (map.kind == Node::Kind::kList ? "a list" : in_quotes(map.text)));
}

const Node& Fields::required(std::string_view key) {
  if (const Node* value = optional(key)) return *value;
  // A missing key is most often there under a wrong spelling, which is the better place to point at.
  for (const Node& child : map_->children) {
    const bool asked = std::any_of(asked_.begin(), asked_.end(),
                                   [&](const std::string& known) { return same_key(known, child.key); });
    if (!asked && key.size() > 3 && !did_you_mean(child.key, {std::string(key)}).empty()) {
      throw InputError(child.where, fmt::format("the key '{}' is missing; is {} a misspelling of it?", key,
                                                in_quotes(child.key)));
    }
  }
  map_->fail(fmt::format("the key '{}' is missing", key));
}

const Node* Fields::optional(std::string_view key) {
  if (std::ranges::count(asked_, key) == 0) asked_.emplace_back(key);
  const Node* found = nullptr;
  for (const Node& child : map_->children) {
    if (!same_key(child.key, key)) continue;
    if (found != nullptr) child.fail(fmt::format("is given twice, first on line {}", found->where.line));
    found = &child;
  }
  return found;
}

void Fields::finish() const {
  for (const Node& child : map_->children) {
    if (std::any_of(asked_.begin(), asked_.end(),
                    [&](const std::string& key) { return same_key(key, child.key); })) {
      continue;
    }
    std::string hint = did_you_mean(child.key, asked_);
    if (hint.empty() && !asked_.empty())
      hint = fmt::format("; the keys here are {}", fmt::join(asked_, ", "));
    throw InputError(child.where, "unknown key " + in_quotes(child.key) + hint);
  }
}

void check_version(const Node* version, int newest) {
  if (version == nullptr) return;
  const int found = version->as_int(1, std::numeric_limits<int>::max());
  if (found <= newest) return;
  throw InputError(version->where,
                   fmt::format("this file has format version {}, and this meshplan reads up to "
                               "version {}; install a newer meshplan",
                               found, newest));
}

}  // namespace meshplan
