#include <fmt/format.h>

#include <cmath>

#include "meshplan/report/render.hpp"
#include "meshplan/report/text.hpp"

namespace meshplan {
namespace {

// Some spreadsheets trim a cell before they look at it, and some split at semicolons.
std::string csv_text(std::string_view raw) {
  std::string text = displayable(raw);
  const std::size_t first = text.find_first_not_of(" \n");
  if (first != std::string::npos && std::string_view("=+-@").find(text[first]) != std::string_view::npos) {
    text.insert(0, "'");
  }
  if (text.find_first_of(",;\"\n") == std::string::npos) return text;

  std::string quoted = "\"";
  for (const char letter : text) quoted.append(letter == '"' ? 2 : 1, letter);
  return quoted + '"';
}

std::string csv_cell(const Cell& cell) {
  if (!cell.number) return csv_text(cell.text);
  return std::isfinite(*cell.number) ? fmt::format("{}", *cell.number) : "";
}

std::string csv_table(const ReportTable& table) {
  std::vector<std::string> fields;
  fields.reserve(table.columns.size());
  for (const Column& column : table.columns) {
    fields.push_back(csv_text(column.key.empty() ? column.title : column.key));
  }
  std::string text = fmt::format("{}\n", fmt::join(fields, ","));
  for (const auto& row : table.rows) {
    for (std::size_t i = 0; i < fields.size(); ++i) fields[i] = i < row.size() ? csv_cell(row[i]) : "";
    text += fmt::format("{}\n", fmt::join(fields, ","));
  }
  return text;
}

}  // namespace

std::string render_csv(const Report& report) {
  if (report.data) return csv_table(*report.data);

  std::vector<std::string> tables;
  ReportTable facts{{{"key"}, {"value"}}, {}};
  for (const ReportBlock& block : report.blocks) {
    if (const auto* table = std::get_if<ReportTable>(&block)) tables.push_back(csv_table(*table));
    if (const auto* list = std::get_if<Facts>(&block)) {
      for (const Fact& fact : list->facts) facts.rows.push_back({fact.label, fact.value});
    }
  }
  return tables.empty() ? csv_table(facts) : fmt::format("{}", fmt::join(tables, "\n"));
}

}  // namespace meshplan
