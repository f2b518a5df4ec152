// The descriptors that have names, listed without parsing them: a command opens few, and has milliseconds.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "meshplan/input/catalog.hpp"

namespace meshplan {

struct IndexEntry {
  std::string name;    // the file's, without its folder and extension
  std::string source;  // a path, or "built-in models/gpt2.yaml"
  std::string_view built_in_text;

  [[nodiscard]] Node parse() const;

  // Its `aliases`, and in a team's file its `name`. Only those lines are parsed, and only if they mention
  // `hint`, a folded name.
  [[nodiscard]] std::vector<std::string> other_names(std::string_view hint = {}) const;
  [[nodiscard]] bool has_other_name(std::string_view folded) const;
};

// In order of precedence: each of the team's folders, then the built-in ones.
std::vector<IndexEntry> descriptor_index(DescriptorKind kind, const std::vector<std::string>& folders);

bool has_descriptor_extension(std::string_view path);
std::string file_stem(std::string_view path);

}  // namespace meshplan
