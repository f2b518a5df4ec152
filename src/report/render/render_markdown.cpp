#include <fmt/format.h>

#include <cctype>

#include "meshplan/core/format.hpp"
#include "meshplan/report/render.hpp"
#include "meshplan/report/text.hpp"

namespace meshplan {
namespace {

std::string markdown_escaped(std::string_view raw) {
  constexpr std::string_view kAnywhere = "\\`*[]|~$";
  const std::string clean = displayable(raw);
  std::string text;
  for (std::size_t i = 0; i < clean.size(); ++i) {
    const char letter = clean[i];
    const auto in_word = [&](std::size_t at) {
      return at < clean.size() && std::isalnum(static_cast<unsigned char>(clean[at])) != 0;
    };
    const bool inside_word = i > 0 && in_word(i - 1) && in_word(i + 1);
    const bool emphasis = letter == '_' && !inside_word;
    const bool heading = letter == '#' && i == 0;
    if (emphasis || heading || kAnywhere.find(letter) != std::string_view::npos) text += '\\';
    if (letter == '<' || letter == '>' || letter == '&') {
      text += escape_markup({&letter, 1});
    } else {
      text += letter == '\n' ? ' ' : letter;
    }
  }
  return text;
}

// Backticks around a command or a flag mark it as code, in which Markdown gives no character a meaning but
// the bar of a table.
std::string markdown_text(std::string_view raw, bool in_table = false) {
  constexpr std::string_view kUnsafeInCode = "`<>&\\\n";
  std::string text;
  for (std::size_t open = raw.find('`'); open != std::string_view::npos; open = raw.find('`')) {
    const std::size_t close = raw.find_first_of(kUnsafeInCode, open + 1);
    if (close == std::string_view::npos || raw[close] != '`' || close == open + 1 ||
        close + 1 == raw.find('`', close + 1))
      break;
    text += markdown_escaped(raw.substr(0, open));
    for (const char letter : displayable(raw.substr(open, close - open + 1))) {
      text += letter == '|' && in_table ? "\\|" : std::string(1, letter);
    }
    raw.remove_prefix(close + 1);
  }
  return text + markdown_escaped(raw);
}

std::string markdown_cell(const Cell& cell, bool in_table = true) {
  const std::string text = markdown_text(cell.text, in_table);
  const bool strong = cell.tone == Tone::kStrong || cell.tone == Tone::kBad;
  return strong && !text.empty() ? "**" + text + "**" : text;
}

struct MarkdownWriter {
  std::string operator()(const Heading& heading) const { return "### " + markdown_text(heading.text) + '\n'; }
  std::string operator()(const Note& note) const {
    return markdown_cell({note.text, note.tone}, false) + '\n';
  }
  std::string operator()(const Figure& /*figure*/) const { return ""; }

  std::string operator()(const Verbatim& verbatim) const {
    std::string fence = "```";
    while (verbatim.text.find(fence) != std::string::npos) fence += '`';
    return fmt::format("{0}\n{1}\n{0}\n", fence, fmt::join(lines_of(displayable(verbatim.text)), "\n"));
  }

  std::string operator()(const Facts& facts) const {
    std::string text;
    for (const Fact& fact : facts.facts) {
      const std::string label = fact.label.empty() ? "" : "**" + markdown_text(fact.label) + ":** ";
      const std::string remark = fact.remark.empty() ? "" : " (" + markdown_text(fact.remark) + ")";
      text += fmt::format("- {}{}{}\n", label, markdown_text(fact.value), remark);
    }
    return text;
  }

  std::string operator()(const ReportTable& table) const {
    std::string titles = "|";
    std::string rule = "|";
    for (const Column& column : table.columns) {
      titles += " " + markdown_text(column.title, true) + " |";
      rule += column.align == Align::kRight ? "---:|" : "---|";
    }
    std::string text = titles + '\n' + rule + '\n';
    for (const auto& row : table.rows) {
      for (std::size_t i = 0; i < table.columns.size(); ++i) {
        text += "| " + (i < row.size() ? markdown_cell(row[i]) : "") + " ";
      }
      text += "|\n";
    }
    return text;
  }

  std::string operator()(const Bars& bars) const {
    ReportTable table{{{"Part"}, {"Amount", Align::kRight}, {"Share", Align::kRight}}, {}};
    for (const Bar& bar : bars.bars) table.rows.push_back({bar.label, bar.value, format_percent(bar.share)});
    return (*this)(table);
  }
};

}  // namespace

std::string render_markdown(const Report& report) {
  std::string text;
  for (const ReportBlock& block : report.blocks) {
    const std::string part = std::visit(MarkdownWriter{}, block);
    if (!part.empty()) text += (text.empty() ? "" : "\n") + part;
  }
  return text;
}

}  // namespace meshplan
