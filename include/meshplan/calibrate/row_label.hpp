// The columns of a measurement table that only name a row. No prediction reads them.
#pragma once

#include <string>
#include <vector>

#include "meshplan/input/table.hpp"

namespace meshplan {

struct RowLabel {
  Location where;
  std::string id;  // "runs.csv:12" for a row that has none
  std::string set;
  std::string sweep;  // rows of one sweep differ only in layout
  std::string source{};
};

RowLabel read_label(const Node& row);

// id, set, sweep, source and notes.
const std::vector<std::string>& label_columns();

// The table's columns that are not `known`. Throws InputError for one that looks like a known column
// mistyped, since leaving it out would silently put a default in its place.
std::vector<std::string> foreign_columns(const Table& table, const std::vector<std::string>& known);

// The row with those of `defaults` that it lacks.
Node with_defaults(Node row, const Node& defaults);

}  // namespace meshplan
