// A profile as text.
#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "io/text/yaml_text.hpp"
#include "meshplan/calibrate/profile.hpp"

namespace meshplan {
namespace {

constexpr std::size_t kProfileWidth = 116;

// Numbers with their units stay bare. Anything else may be the user's text, and is quoted where need be.
std::string yaml_scalar(const std::string& text) {
  const bool is_number = !text.empty() && text.front() >= '0' && text.front() <= '9' &&
                         text.find_first_not_of("0123456789.e+-% usWGB/") == std::string::npos;
  return is_number ? text : yaml_text(text);
}

bool is_flat_map(const Node& node) {
  return node.kind == Node::Kind::kMap &&
         std::all_of(node.children.begin(), node.children.end(),
                     [](const Node& child) { return child.children.empty(); });
}

// `opening` is what precedes the map on its first line.
std::string flow_map(const std::string& opening, const Node& map) {
  std::string text;
  std::string line = opening + '{';
  for (const Node& child : map.children) {
    const std::string item = fmt::format("{}: {}", child.key, yaml_scalar(child.text));
    if (&child != &map.children.front()) {
      const bool fits = line.size() + item.size() + 3 <= kProfileWidth;
      line += fits ? ", " : ",\n";
      if (!fits) text += std::exchange(line, std::string(opening.size() + 1, ' '));
    }
    line += item;
  }
  return text + line + "}\n";
}

std::string block_yaml(const Node& node, std::size_t indent) {
  const std::string margin(indent, ' ');
  const std::string opening = fmt::format("{}{}:", margin, node.key);
  if (node.kind != Node::Kind::kMap && node.kind != Node::Kind::kList)
    return fmt::format("{} {}\n", opening, yaml_scalar(node.text));
  if (node.children.empty() || (indent > 0 && is_flat_map(node))) return flow_map(opening + ' ', node);

  std::string text = opening + '\n';
  for (const Node& child : node.children) {
    text += node.kind == Node::Kind::kList ? flow_map(margin + "  - ", child) : block_yaml(child, indent + 2);
  }
  return text;
}

}  // namespace

std::string profile_yaml(const Profile& profile) {
  std::string text =
      "# A meshplan calibration profile. Any command takes it as --calibration FILE.\nversion: 1\n";
  const auto add = [&](const std::optional<Node>& section, std::string_view comment = {}) {
    if (!section) return;
    if (!comment.empty()) text += fmt::format("\n# {}\n", comment);
    text += block_yaml(*section, 0);
  };
  add(profile.gpu);
  add(profile.power);
  add(profile.training_rate);
  add(profile.host_bandwidth);
  add(profile.measured, "For the record: no prediction reads this.");
  add(profile.errors, "For the record: errors on shapes that were left out of the fit.");
  add(profile.kernels, "Rates are fractions of the datasheet's.");
  add(profile.timed_gemms, "These times stand in for the formulas.");
  add(profile.timed_attention, "So do these.");
  add(profile.links, "Efficiencies are fractions of each link's rating.");
  add(profile.stack, "Applies to jobs on this stack.");
  add(profile.engine, "Applies to serving on this engine.");
  return text;
}

}  // namespace meshplan
