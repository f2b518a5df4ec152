#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "help.hpp"
#include "meshplan/input/text.hpp"
#include "meshplan/report/text.hpp"

namespace meshplan::api::cli {
namespace {

std::string roff(std::string_view text) {
  std::string escaped = text.starts_with('.') || text.starts_with('\'') ? "\\&" : "";
  for (const char letter : text) {
    if (letter == '-' || letter == '`') escaped += '\\';
    escaped += letter == '\\' ? "\\e" : letter == '\'' ? "\\(aq" : std::string(1, letter);
  }
  return escaped;
}

std::string roff_entries(const std::vector<HelpEntry>& entries) {
  std::string text;
  for (const auto& [term, meaning] : entries) {
    text += fmt::format(".TP\n\\fB{}\\fR\n{}\n", roff(term), roff(meaning));
  }
  return text;
}

std::string roff_section(const HelpSection& section, std::string_view suffix) {
  std::string title = section.title + std::string(suffix);
  std::transform(title.begin(), title.end(), title.begin(),
                 [](unsigned char letter) { return static_cast<char>(std::toupper(letter)); });
  return fmt::format(".SH \"{}\"\n{}", title, roff_entries(section.entries));
}

struct ManualEntry {
  std::string description;
  std::vector<HelpEntry> own_flags;
};

// The flags of the job and the layout are described once, after the commands.
ManualEntry entry_of(const Command& command) {
  ManualEntry entry{command.description.empty() ? command.summary + "." : command.description};
  std::vector<std::string> shared;
  for (const auto& [title, entries] : flag_sections(command.flags)) {
    if (title == "Job" || title == "Layout") {
      shared.push_back(lower_case(title));
    } else {
      entry.own_flags.insert(entry.own_flags.end(), entries.begin(), entries.end());
    }
  }
  if (!shared.empty()) entry.description += fmt::format(" It takes the {} flags.", list_in_words(shared));
  return entry;
}

std::string roff_command(const Command& command) {
  const auto [description, own_flags] = entry_of(command);
  std::string text =
      fmt::format(".SS \"{}\"\n{}\n{}", roff(usage_of(command)), roff(description), roff_entries(own_flags));
  for (const auto& [purpose, line] : command.examples) {
    text += fmt::format(".PP\n{}:\n.RS 4\n\\fB{}\\fR\n.RE\n", roff(purpose), roff(line));
  }
  return text;
}

std::string man_page() {
  std::string text = fmt::format(
      ".TH PLAN 1 \"\" \"meshplan {}\" \"User Commands\"\n.ad l\n.nh\n.SH NAME\nplan \\- {}\n"
      ".SH SYNOPSIS\n.B plan\n[\\fICOMMAND\\fR] [\\fIFLAGS\\fR]\n.br\n.B plan \\-\\-version\n"
      ".SH DESCRIPTION\nWith no command, \\fBplan\\fR searches for the fastest layouts that fit.\n{}\n"
      ".SH COMMANDS\n",
      MESHPLAN_VERSION, kTagline, roff(kFlagConventions));
  for (const Command& command : all_commands()) text += roff_command(command);
  for (const HelpSection& section : flag_sections(joined({job_flags(), layout_flags(), common_flags()}))) {
    text += roff_section(section, " flags");
  }
  for (const HelpSection& section : general_sections()) text += roff_section(section, "");
  return text;
}

ReportTable help_table(const std::string& term_title, const std::vector<HelpEntry>& entries) {
  ReportTable table{{{term_title}, {"Meaning"}}, {}};
  for (const auto& [term, meaning] : entries) table.rows.push_back({"`" + term + "`", meaning});
  return table;
}

// The same content, as docs/reference.md holds it.
Report manual_report() {
  Report report;
  for (const Command& command : all_commands()) {
    report.heading("`" + usage_of(command) + "`");
    const auto [description, own_flags] = entry_of(command);
    report.note(description);
    if (!own_flags.empty()) report.add(help_table("Flag", own_flags));
  }
  for (const HelpSection& section : flag_sections(joined({job_flags(), layout_flags(), common_flags()}))) {
    report.heading(section.title + " flags");
    report.add(help_table("Flag", section.entries));
  }
  return report;
}

Json manual_json() {
  Json list = Json::array();
  for (const Command& command : all_commands()) {
    Json flags = Json::array();
    for (const Flag& flag : command.all_flags()) flags.push(flag.spelling());
    Json examples = Json::array();
    for (const Example& example : command.examples) examples.push(example.command);
    list.push(Json::object({{"name", command.name}, {"flags", flags}, {"examples", examples}}));
  }
  return Json::object({{"commands", list}});
}

Answer run_man(const Invocation& call) {
  if (call.format == Format::kMarkdown) return {manual_report(), Json::object()};
  return file_answer(man_page(), manual_json());
}

}  // namespace

Command man_command() {
  return {.name = "man",
          .summary = "Print the man page",
          .description =
              "Prints the manual page of every command, as roff, or as Markdown with --format markdown.",
          .examples = {{"Read it", "plan man | man -l -"}},
          .run = run_man};
}

}  // namespace meshplan::api::cli
