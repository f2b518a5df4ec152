#include "plan_keys.hpp"

#include <fmt/format.h>
#include <yaml-cpp/emitter.h>

#include "meshplan/capacity/training.hpp"

namespace meshplan {
namespace {

// yaml-cpp quotes the text where it must.
std::string yaml_scalar(const std::string& text) {
  YAML::Emitter emitter;
  emitter << text;
  return emitter.c_str();
}

}  // namespace

const std::vector<std::string>& plan_keys() {
  static const std::vector<std::string> kKeys = [] {
    std::vector<std::string> keys{"version",     "name",    "layout",   "any_stack",
                                  "allow_tight", "require", "tolerance"};
    for (const auto* group : {&job_keys(), &layout_keys(), &run_keys()}) {
      for (const SettingKey& key : *group) keys.emplace_back(key.key);
    }
    return keys;
  }();
  return kKeys;
}

std::string joined_text(const Node& value) {
  if (value.kind != Node::Kind::kList) return value.text;
  std::string text;
  for (const Node& item : value.children) text += (text.empty() ? "" : ",") + item.text;
  return text;
}

std::string yaml_lines(const Node& map, int indent) {
  std::string text;
  for (const Node& child : map.children) {
    text += fmt::format("{:{}}{}:", "", indent, child.key);
    text += child.kind == Node::Kind::kMap ? "\n" + yaml_lines(child, indent + 2)
                                           : " " + yaml_scalar(joined_text(child)) + "\n";
  }
  return text;
}

}  // namespace meshplan
