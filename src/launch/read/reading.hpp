// A framework's arguments, put into meshplan's vocabulary.
#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <string>
#include <type_traits>
#include <vector>

#include "tools.hpp"

namespace meshplan {

// Replaces the key's value in a map of settings, if it has one.
inline void put_node(Node& settings, Node setting) {
  settings.kind = Node::Kind::kMap;
  std::erase_if(settings.children, [&](const Node& old) { return old.key == setting.key; });
  settings.children.push_back(std::move(setting));
}

template <class T>
std::string setting_text(const T& value) {
  if constexpr (std::is_enum_v<T>) {
    return std::string(name_of(value));
  } else if constexpr (std::is_same_v<T, std::vector<int>>) {
    return fmt::format("{}", fmt::join(value, "/"));
  } else {
    return fmt::format("{}", value);
  }
}

struct Reading {
  Node said;     // by a flag
  Node implied;  // by the framework's defaults, where no flag speaks; a "# meshplan:" comment wins over these
  Node runtime;  // facts of the stack's runtime that the launch's own settings decide
  Remarks remarks;
  bool older_release = false;          // whose rules are not the stack's
  std::optional<std::string> refusal;  // a rule of the framework's that the flags themselves break
  bool native_loss = false;            // Megatron's own fused loss, not Transformer Engine's
  std::string compile_flag;            // as in Launch
  std::optional<Tool> tool;            // whose keys the arguments were
  bool splits_any_way = false;         // it balances the stages by itself

  void report(Arguments& arguments, std::span<const Unmodelled> unmodelled, std::string_view harmless) {
    if (tool) tool->sort_unread(arguments, remarks);
    arguments.report(unmodelled, harmless, remarks);
  }

  // Said, if `where` is a place; otherwise implied.
  template <class T>
  void set(const std::string& key, const T& value, const Location& where = {}) {
    put_node(where.source.empty() ? implied : said, Node::scalar(key, setting_text(value), where));
  }

  int copy_integer(const std::string& key, Arguments& arguments, const std::string& name, int otherwise) {
    const std::optional<int> value = arguments.integer(name);
    set(key, value.value_or(otherwise), value ? arguments.where(name) : Location{});
    return value.value_or(otherwise);
  }

  bool copy_switch(const std::string& key, Arguments& arguments, const std::string& name,
                   bool otherwise = false) {
    const bool value = arguments.is_on(name, otherwise);
    set(key, value, arguments.where(name));
    return value;
  }
};

// The product of three positive counts, as an InputError rather than an overflow.
inline int checked_product(std::int64_t a, std::int64_t b, std::int64_t c, const Location& where) {
  const double product = static_cast<double>(a) * static_cast<double>(b) * static_cast<double>(c);
  if (product > 1 << 30) throw InputError(where, fmt::format("{} x {} x {} is too large", a, b, c));
  return static_cast<int>(product);
}

}  // namespace meshplan
