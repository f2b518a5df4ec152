// Builds a Node from a parser's events, within the limits on nesting and size. YAML and JSON share it.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "meshplan/input/node.hpp"

namespace meshplan {

class TreeBuilder {
 public:
  explicit TreeBuilder(std::string source) : source_(std::move(source)) {}

  [[nodiscard]] bool wants_key() const;
  void key(std::string_view name, int line);

  // Each returns the finished value, which stays valid until the next event.
  const Node& null(int line, bool spelt_out = true);
  const Node& scalar(std::string_view text, int line);
  const Node& copy(const Node& value, int line);
  const Node& close();

  void open(Node::Kind kind, int line);
  void count(const Node& kept);  // charges a copy that the caller keeps to the limits
  [[nodiscard]] Node finish() &&;
  [[noreturn]] void fail(int line, const std::string& cause) const;

 private:
  void name(Node& value);
  void charge(const Node& value, std::size_t depth, int line);
  const Node& attach(Node value);

  std::string source_;
  std::vector<Node> open_;
  std::optional<Node> key_;
  Node root_{.where = {source_, 1}};
  std::size_t values_ = 0;
  std::size_t text_bytes_ = 0;
};

}  // namespace meshplan
