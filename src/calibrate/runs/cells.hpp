// Cells of a table of measurements.
#pragma once

#include <algorithm>
#include <array>

#include "meshplan/input/node.hpp"
#include "meshplan/input/text.hpp"

namespace meshplan {

// As spreadsheets and scripts write a missing value.
inline bool is_no_figure(const Node& cell) {
  constexpr std::array<std::string_view, 7> kWords{"na", "n/a", "#n/a", "nan", "none", "null", "-"};
  return std::ranges::count(kWords, lower_case(cell.text)) > 0;
}

}  // namespace meshplan
