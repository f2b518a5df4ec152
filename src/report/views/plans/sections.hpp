// The parts of an estimate that the terminal report and the page share.
#pragma once

#include <string>
#include <vector>

#include "meshplan/report/report.hpp"
#include "meshplan/simulate/estimate.hpp"

namespace meshplan {

Fact model_fact(const Model& model);
std::string_view part_label(Part part);
std::string gib_text(Bytes size);  // "72.1"
std::string tokens_text(double tokens);

// Largest first. Parts below `least_share` of the step are summed as "Other".
Bars time_bars(const Estimate& estimate, double least_share = 0);

ReportTable memory_table(const MemoryEstimate& memory);
ReportTable links_table(const std::vector<GroupLink>& links);

std::string band_text(const ErrorBand& band);  // "±3.1%"
std::string band_basis(const ErrorBand& band);
std::string memory_sentence(const Job& job, const MemoryEstimate& memory);
// "measured run of this stack had fp32 or offloading", to follow a "no".
std::string lacking_runs(const ErrorBand& band);

void add_warnings(Report& report, const Estimate& estimate);

// One line of CSV for each estimate, under the keys that flags and run tables use.
ReportTable estimate_data_columns();
std::vector<Cell> estimate_data_row(const Job& job, const Estimate& estimate);

// Indices below `count`, at most `most` of them: both ends, and `kept`.
std::vector<int> ends_and(int kept, int count, int most);

}  // namespace meshplan
