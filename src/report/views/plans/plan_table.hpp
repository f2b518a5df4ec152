// Plans as the rows of a table that fits the terminal.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "meshplan/report/report.hpp"
#include "meshplan/search/search.hpp"

namespace meshplan {

enum class Medium : std::uint8_t { kTerminal, kPage };

// The table, and a key to its marks. A choice that all the plans share stands once, below it. The recommended
// plan is marked, and gets a row without a number if it is not among the others.
Report plan_table(const Job& job, std::vector<Plan> plans, Medium medium,
                  const Recommendation* recommended = nullptr);

// The numbered rows for CSV, with nothing left out.
ReportTable plan_data(const Job& job, const std::vector<Plan>& plans, const Layout& recommended);

// One plan on a line, with its unusual choices.
std::string plan_in_words(const Job& job, const Layout& layout);

// Broken between flags, with backslashes, to fit the terminal.
Verbatim command_block(const std::vector<std::string>& command);

}  // namespace meshplan
