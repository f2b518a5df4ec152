#include "meshplan/calibrate/row_label.hpp"

#include <algorithm>

#include "meshplan/input/text.hpp"

namespace meshplan {

RowLabel read_label(const Node& row) {
  const auto text_of = [&](std::string_view column) {
    const Node* cell = row.find(column);
    return cell != nullptr ? cell->text : std::string();
  };
  RowLabel label{row.where, text_of("id"), text_of("set"), text_of("sweep"), text_of("source")};
  if (label.id.empty()) {
    const std::string& path = row.where.source;
    label.id = to_string({printable(path.substr(path.rfind('/') + 1)), row.where.line});
  }
  return label;
}

const std::vector<std::string>& label_columns() {
  static const std::vector<std::string> kColumns{"id", "set", "sweep", "source", "notes"};
  return kColumns;
}

std::vector<std::string> foreign_columns(const Table& table, const std::vector<std::string>& known) {
  constexpr std::size_t kShortestTypo = 5;  // any shorter name is a near miss of something
  std::vector<std::string> absent = known;
  std::erase_if(absent, [&](const std::string& column) {
    return table.has(column) || std::ranges::count(label_columns(), column) > 0;
  });

  std::vector<std::string> foreign;
  for (const std::string& column : table.columns) {
    if (std::ranges::count(known, column) > 0) continue;
    const std::string hint = column.size() >= kShortestTypo ? did_you_mean(column, absent) : "";
    if (!hint.empty()) throw InputError(table.where, "unknown column " + in_quotes(column) + hint);
    foreign.push_back(column);
  }
  return foreign;
}

Node with_defaults(Node row, const Node& defaults) {
  for (const Node& value : defaults.children) {
    if (row.find(value.key) == nullptr) row.children.push_back(value);
  }
  return row;
}

}  // namespace meshplan
