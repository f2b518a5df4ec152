#include "help.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "meshplan/report/render.hpp"
#include "meshplan/report/text.hpp"

namespace meshplan::api::cli {
namespace {

std::string help_paragraph(std::string_view text) {
  return fmt::format("{}\n", fmt::join(wrap_words(text, kTerminalWidth), "\n"));
}

std::string help_sections(const std::vector<HelpSection>& sections) {
  int width = 0;
  for (const HelpSection& section : sections) {
    for (const HelpEntry& entry : section.entries) width = std::max(width, display_width(entry.term));
  }
  const std::string new_line = fmt::format("\n  {:{}}  ", "", width);
  std::string text;
  for (const auto& [title, entries] : sections) {
    text += fmt::format("\n{}:\n", title);
    for (const auto& [term, meaning] : entries) {
      text += fmt::format("  {:{}}  {}\n", term, width,
                          fmt::join(wrap_words(meaning, kTerminalWidth - width - 4), new_line));
    }
  }
  return text;
}

std::string help_examples(const std::vector<Example>& examples) {
  std::string text = "\nExamples:\n";
  for (const auto& [purpose, command] : examples) {
    text += fmt::format("  # {}\n  {}\n", purpose,
                        fmt::join(wrap_words(command, kTerminalWidth - 8), " \\\n      "));
  }
  return text;
}

}  // namespace

std::string usage_of(const Command& command) {
  const Operands& operands = command.operands;
  std::string usage = "plan " + command.name;
  if (operands.max > 0) usage += operands.min > 0 ? " " + operands.name : " [" + operands.name + "]";
  return usage + " [FLAGS]";
}

std::vector<HelpSection> flag_sections(const std::vector<Flag>& flags) {
  std::vector<HelpSection> sections;
  for (const Flag& flag : flags) {
    auto section = std::find_if(sections.begin(), sections.end(),
                                [&](const HelpSection& other) { return other.title == flag.group; });
    if (section == sections.end()) section = sections.insert(sections.end(), {flag.group, {}});
    const bool lists_choices = !flag.is_switch() && !flag.choices.empty();
    section->entries.push_back(
        {flag.is_switch() ? flag.spelling() : flag.spelling() + " " + flag.value,
         lists_choices ? fmt::format("{} [{}]", flag.help, fmt::join(flag.choices, ", ")) : flag.help});
  }
  return sections;
}

const std::vector<HelpSection>& general_sections() {
  static const std::vector<HelpSection> kSections{
      {"Exit codes",
       {{"0", "Done"},
        {"1", "The answer is no: nothing fits, or a check failed"},
        {"2", "Bad input, or an output that cannot be written"},
        {"3", "The machine lacks something, such as a GPU"}}},
      {"Environment",
       {{"MESHPLAN_PATH", "Folders of your own models, clusters and stacks, separated by colons"},
        {"NO_COLOR", "Turns colour off"}}}};
  return kSections;
}

std::string overview_help() {
  HelpSection list{"Commands", {}};
  std::vector<Example> examples;
  for (const Command& command : all_commands()) {
    list.entries.push_back({command.name, command.summary});
    const bool plans_a_job = std::any_of(command.flags.begin(), command.flags.end(),
                                         [](const Flag& flag) { return flag.group == "Layout"; });
    if (plans_a_job && !command.examples.empty()) examples.push_back(command.examples.front());
  }
  return fmt::format(
      "meshplan: {}\n\nUsage: plan [COMMAND] [FLAGS]\n       plan --version\n{}{}{}\n{}", kTagline,
      help_sections({list}), help_examples(examples), help_sections(general_sections()),
      help_paragraph("With no command, plan searches. `plan COMMAND --help` lists a command's flags."));
}

std::string command_help(const Command& command) {
  return fmt::format("Usage: {}\n\n{}{}{}\n{}", usage_of(command),
                     help_paragraph(command.description.empty() ? command.summary : command.description),
                     help_examples(command.examples), help_sections(flag_sections(command.all_flags())),
                     help_paragraph(kFlagConventions));
}

}  // namespace meshplan::api::cli
