#include "recorded_yaml.hpp"

#include <charconv>
#include <utility>

#include "tree_builder.hpp"

namespace meshplan {

Node replay_yaml(std::string_view events, const std::string& source) {
  const auto take = [&](std::size_t length) {
    return std::exchange(events, events.substr(length)).substr(0, length);
  };
  const auto take_number = [&] {
    const std::string_view digits = take(events.find(' ') + 1);
    int number = 0;
    std::from_chars(digits.data(), digits.data() + digits.size(), number);
    return number;
  };
  TreeBuilder tree(source);
  while (!events.empty()) {
    const char mark = take(1).front();
    const int line = take_number();
    const std::string_view text = take(take_number());
    if (mark == '.') {
      tree.close();
    } else if (mark != '=') {
      tree.open(mark == '[' ? Node::Kind::kList : Node::Kind::kMap, line);
    } else if (tree.wants_key()) {
      tree.key(text, line);
    } else {
      tree.scalar(text, line);
    }
  }
  return std::move(tree).finish();
}

}  // namespace meshplan
