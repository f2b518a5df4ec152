#include "io/documents/tree_builder.hpp"

#include <fmt/format.h>

#include <unordered_map>
#include <utility>

#include "meshplan/core/format.hpp"
#include "meshplan/input/limits.hpp"
#include "meshplan/input/text.hpp"

namespace meshplan {
namespace {

void refuse_duplicate_keys(const Node& map) {
  std::unordered_map<std::string_view, int> first_lines;
  for (const Node& child : map.children) {
    const auto [first, is_new] = first_lines.emplace(child.key, child.where.line);
    if (!is_new) child.fail(fmt::format("is given twice, first on line {}", first->second));
  }
}

}  // namespace

bool TreeBuilder::wants_key() const {
  return !open_.empty() && open_.back().kind == Node::Kind::kMap && !key_;
}

void TreeBuilder::key(std::string_view name, int line) {
  key_ = Node::scalar("", std::string(name), {source_, line});
}

const Node& TreeBuilder::null(int line, bool spelt_out) {
  return copy({.text = spelt_out ? "null" : ""}, line);
}

const Node& TreeBuilder::scalar(std::string_view text, int line) {
  return copy(Node::scalar("", std::string(text), {}), line);
}

const Node& TreeBuilder::copy(const Node& value, int line) {
  Node made{.kind = value.kind, .text = value.text, .where = {source_, line}};
  name(made);
  charge(made, open_.size(), line);
  for (const Node& child : value.children) charge(child, open_.size() + 1, line);
  made.children = value.children;
  return attach(std::move(made));
}

void TreeBuilder::open(Node::Kind kind, int line) {
  Node made{.kind = kind, .where = {source_, line}};
  name(made);
  charge(made, open_.size(), line);
  open_.push_back(std::move(made));
}

const Node& TreeBuilder::close() {
  Node done = std::move(open_.back());
  open_.pop_back();
  if (done.kind == Node::Kind::kMap) refuse_duplicate_keys(done);
  return attach(std::move(done));
}

void TreeBuilder::count(const Node& kept) { charge(kept, 0, kept.where.line); }

Node TreeBuilder::finish() && { return std::move(root_); }

void TreeBuilder::fail(int line, const std::string& cause) const { throw InputError({source_, line}, cause); }

// A map's value is known by its key and its key's line; a list's item by the key of the list.
void TreeBuilder::name(Node& value) {
  if (wants_key()) fail(value.where.line, "a key must be a word, not a list, a map or nothing");
  if (key_) {
    value.key = std::move(key_->text);
    value.where.line = key_->where.line;
    key_.reset();
  } else if (!open_.empty()) {
    value.key = open_.back().key;
  }
}

void TreeBuilder::charge(const Node& value, std::size_t depth, int line) {
  if (depth > kMaxNesting)
    fail(line, fmt::format("nesting is deeper than the limit of {} levels", kMaxNesting));
  text_bytes_ += value.key.size() + value.text.size() + source_.size();
  if (++values_ > kMaxValues || text_bytes_ > kMaxFileBytes / 2) {
    fail(line, fmt::format("the document grows past the limit of {} values or {} of text",
                           format_integer(kMaxValues), format_bytes(Bytes(kMaxFileBytes) / 2)));
  }
  for (const Node& child : value.children) charge(child, depth + 1, line);
}

const Node& TreeBuilder::attach(Node value) {
  if (open_.empty()) return root_ = std::move(value);
  return open_.back().children.emplace_back(std::move(value));
}

}  // namespace meshplan
