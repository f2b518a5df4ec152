#include <fmt/format.h>

#include <algorithm>

#include "api/planning.hpp"
#include "meshplan/launch/shell.hpp"
#include "meshplan/layout/defaults.hpp"
#include "meshplan/layout/validity.hpp"

namespace meshplan::api {
namespace {

bool reads_as(const Node& settings, const Job& job, const Layout& layout, bool any_stack) {
  try {
    return read_layout(settings, job, any_stack) == layout;
  } catch (const InputError&) {
    return false;
  }
}

std::string layers_per_rank(const Layout& layout) {
  std::vector<int> counts(static_cast<std::size_t>(layout.pp));
  for (std::size_t chunk = 0; chunk < layout.stage_layers.size(); ++chunk) {
    counts[chunk % counts.size()] += layout.stage_layers[chunk];
  }
  return fmt::format("{}", fmt::join(counts, "/"));
}

// A degree above 1 stays even where the stage split implies it: it is what a reader looks for.
Node fewest_settings(const Job& job, const Layout& layout, bool any_stack) {
  Node settings = to_settings(layout);
  for (auto i = std::ssize(settings.children) - 1; i >= 0; --i) {
    const Node setting = settings.children[static_cast<std::size_t>(i)];
    if ((setting.key == "pp" || setting.key == "vpp") && setting.text != "1") continue;
    Node shorter = settings;
    shorter.children.erase(shorter.children.begin() + i);
    if (setting.key == "stage_layers" && !reads_as(shorter, job, layout, any_stack)) {
      shorter = settings;
      shorter.children[static_cast<std::size_t>(i)].text = layers_per_rank(layout);
    }
    if (reads_as(shorter, job, layout, any_stack)) settings = std::move(shorter);
  }
  return settings;
}

std::string as_flag(const Node& setting) {
  std::string flag = Flag{setting.key}.spelling();
  if (setting.text == "true") return flag;
  return flag + (setting.text.starts_with('-') ? "=" : " ") + shell_word(setting.text);
}

}  // namespace

std::vector<std::string> explaining_command(const ResolvedJob& resolved, const Layout& layout) {
  const Job& job = resolved.job;
  const bool any_stack = !is_valid(job, layout);
  const Node layout_settings = fewest_settings(job, layout, any_stack);

  std::vector<std::string> implied = resolved.defaulted;
  if (default_batch(job, read_pins(as_one_layout(layout_settings))) != job.global_batch) {
    std::erase(implied, "global_batch");
  }
  std::vector<std::string> words{"plan estimate"};
  for (const Node& setting : to_settings(job).children) {
    if (std::count(implied.begin(), implied.end(), setting.key) == 0) words.push_back(as_flag(setting));
  }
  for (const Node& setting : layout_settings.children) words.push_back(as_flag(setting));
  if (any_stack) words.emplace_back("--any-stack");
  return words;
}

}  // namespace meshplan::api
