// Measured runs of a serving engine: the rows of a table, or what its benchmark printed.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/serving/settings.hpp"
#include "meshplan/calibrate/validation.hpp"

namespace meshplan::serve {

// All that such a table may hold.
const std::vector<std::string>& run_columns();
bool is_serving_table(const Table& table);

// The row for each result of `vllm bench serve` or `sglang.bench_serving`, as printed or as saved in JSON.
// There are none in any other text.
std::vector<Node> benchmark_rows(std::string_view text, const std::string& source);

// The rows of either kind of file; none if it is of another kind.
std::vector<Node> serving_rows(std::string_view text, const std::string& source);

struct ServedRun {
  RowLabel label;
  ServingJob job;
  Replica replica;
  int replicas = 1;
  std::vector<Comparison> measured;
  std::optional<Node> phase;  // the row, if it timed prefill or decode alone
};

std::vector<Comparison> measured_figures(const Node& row);
ServedRun read_run(const Node& row, DescriptorCache& descriptors);

struct PredictedRun {
  std::vector<Comparison> figures;  // with the measured ones, where the run has them
  Band band;
};

// Throws InputError if the layout does not fit.
PredictedRun predict(const ServedRun& run);

}  // namespace meshplan::serve
