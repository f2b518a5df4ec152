#include <fmt/format.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/mark.h>
#include <yaml-cpp/node/node.h>  // defines the YAML::Node that parser.h declares
#include <yaml-cpp/parser.h>

#include <algorithm>
#include <map>
#include <set>
#include <sstream>
#include <utility>

#include "io/documents/tree_builder.hpp"
#include "meshplan/input/files.hpp"
#include "meshplan/input/limits.hpp"
#include "meshplan/input/node.hpp"
#include "meshplan/input/text.hpp"

namespace meshplan {
namespace {

// Taking events rather than yaml-cpp's own tree lets an alias be counted before it is expanded.
class YamlEvents final : public YAML::EventHandler {
 public:
  YamlEvents(std::string_view text, const std::string& source) : text_(text), tree_(source) {}

  Node finish() && { return std::move(tree_).finish(); }

  void OnDocumentStart(const YAML::Mark& /*mark*/) override {}
  void OnDocumentEnd() override {}

  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    // A blank value is marked at whatever follows it, which can be a key that starts like "null".
    const std::string_view rest = text_.substr(std::min(static_cast<std::size_t>(mark.pos), text_.size()));
    const std::string word = lower_case(rest.substr(0, rest.find_first_of(" \t\n,]}")));
    remember(anchor, tree_.null(mark.line + 1, word == "null" || word == "~"));
  }

  void OnScalar(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                const std::string& text) override {
    if (tree_.wants_key()) {
      tree_.key(text, mark.line + 1);
    } else {
      remember(anchor, tree_.scalar(text, mark.line + 1));
    }
  }

  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const int line = mark.line + 1;
    if (++aliases_ > kMaxYamlAliases)
      tree_.fail(line, fmt::format("more than the limit of {} aliases", kMaxYamlAliases));
    const auto found = anchored_.find(anchor);
    if (found == anchored_.end()) tree_.fail(line, "an alias must refer to a value that ends before it");
    tree_.copy(found->second, line);
  }

  void OnSequenceStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    open(Node::Kind::kList, mark, anchor);
  }

  void OnMapStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    open(Node::Kind::kMap, mark, anchor);
  }

  void OnSequenceEnd() override { close(); }
  void OnMapEnd() override { close(); }

 private:
  void open(Node::Kind kind, const YAML::Mark& mark, YAML::anchor_t anchor) {
    tree_.open(kind, mark.line + 1);
    open_anchors_.push_back(anchor);
  }

  void close() {
    remember(open_anchors_.back(), tree_.close());
    open_anchors_.pop_back();
  }

  void remember(YAML::anchor_t anchor, const Node& value) {
    if (anchor == YAML::NullAnchor) return;
    tree_.count(value);
    anchored_[anchor] = value;
  }

  std::string_view text_;
  TreeBuilder tree_;
  std::vector<YAML::anchor_t> open_anchors_;
  std::map<YAML::anchor_t, Node> anchored_;
  std::size_t aliases_ = 0;
};

// `<<: *base` gives a map the keys of `base` that it does not set itself.
void apply_merge_keys(Node& node) {
  for (Node& child : node.children) apply_merge_keys(child);
  if (node.kind != Node::Kind::kMap) return;
  const auto merge = std::find_if(node.children.begin(), node.children.end(),
                                  [](const Node& child) { return child.key == "<<"; });
  if (merge == node.children.end()) return;
  std::vector<Node> bases = merge->kind == Node::Kind::kList ? merge->children : std::vector<Node>{*merge};
  node.children.erase(merge);
  std::set<std::string> keys;
  for (const Node& child : node.children) keys.insert(folded_key(child.key));
  for (Node& base : bases) {
    if (base.kind != Node::Kind::kMap) base.fail("only maps can be merged");
    for (Node& child : base.children) {
      if (keys.insert(folded_key(child.key)).second) node.children.push_back(std::move(child));
    }
  }
}

// yaml-cpp says where it gave up; the line there often shows why.
std::string syntax_hint(std::string_view text, int line) {
  const std::vector<std::string_view> lines = split(text, '\n');
  for (const int near : {line, line - 1}) {
    if (near < 1 || static_cast<std::size_t>(near) > lines.size()) continue;
    const std::string_view found = lines[static_cast<std::size_t>(near) - 1];
    const std::string_view content = trimmed(found);
    if (content.empty() || content.front() == '#') continue;
    if (found.substr(0, found.find_first_not_of(" \t")).find('\t') != std::string_view::npos) {
      return "; indent with spaces, not tabs";
    }
    if (content.front() != '-' && content.back() != ':' && content.find(": ") == std::string_view::npos) {
      return fmt::format("; {} is not `key: value`, with a space after the colon", in_quotes(content));
    }
  }
  return "; check the indentation, and quote a value that holds ': '";
}

}  // namespace

Node parse_yaml(std::string_view text, const std::string& source) {
  check_size(text.size(), kMaxYamlBytes, source);
  try {
    std::istringstream stream{std::string(text)};
    YAML::Parser parser(stream);
    YamlEvents first(text, source);
    YamlEvents second(text, source);
    parser.HandleNextDocument(first);
    parser.HandleNextDocument(second);
    const Node extra = std::move(second).finish();
    if (extra.kind != Node::Kind::kNull || parser) {
      throw InputError(extra.where, "a second YAML document starts here; a file holds one, evenly indented");
    }
    Node document = std::move(first).finish();
    apply_merge_keys(document);
    return document;
  } catch (const YAML::Exception& error) {
    const int line = error.mark.line + 1;
    throw InputError({source, line},
                     "not valid YAML (" + printable(error.msg) + ")" + syntax_hint(text, line));
  }
}

}  // namespace meshplan
