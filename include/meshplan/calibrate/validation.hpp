// Predictions beside measurements, row by row: for runs, kernels, collectives and raw nccl-tests output.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "meshplan/calibrate/row_label.hpp"
#include "meshplan/input/catalog.hpp"
#include "meshplan/simulate/estimate.hpp"

namespace meshplan {

// Collectives are small below kTrainingSize.
enum class RowKind : std::uint8_t {
  kRun,
  kGemm,
  kAttention,
  kStream,
  kLaunch,
  kSlices,
  kCollective,
  kSmallCollective,
  kServing
};
constexpr auto names_of(RowKind /*tag*/) {
  return Names<9>{"run",    "gemm",       "attention",        "stream", "launch",
                  "slices", "collective", "small_collective", "serving"};
}

// One column of a row, in that column's unit.
struct Comparison {
  std::string column;  // "step_time_s", "peak_allocated_gib", "time_us", ...
  std::optional<double> predicted;
  std::optional<double> measured;

  [[nodiscard]] bool is_time() const {
    return !column.ends_with("_gib") && column.find("tokens") == std::string::npos;
  }
  [[nodiscard]] Seconds time_unit() const {
    return column.ends_with("_us") ? kMicrosecond : column.ends_with("_ms") ? kMillisecond : kSecond;
  }

  // predicted / measured - 1, where there are both.
  [[nodiscard]] std::optional<double> error() const {
    return predicted && measured ? std::optional(*predicted / *measured - 1) : std::nullopt;
  }
};

struct ValidatedRow {
  RowKind kind = RowKind::kRun;
  RowLabel label;           // a row that names no set is in that of its GPU, its cluster or its file
  std::string description;  // its configuration in a phrase
  std::vector<Comparison> values;
  std::optional<Verdict> verdict;    // as predicted
  std::optional<bool> oom;           // as measured
  std::string error;                 // why it cannot be predicted, if it cannot
  std::optional<double> error_band;  // of its predicted time
};

struct Validation {
  std::vector<ValidatedRow> rows;  // in the files' order
  std::vector<std::string> notes;  // what was inferred or left out, a sentence each
};

// `settings` fill the cells that a row leaves empty: cluster, calibration, op and, for runs, any other key.
// Throws InputError for a file, or a measurement, that cannot be read.
Validation validate(const std::vector<std::string>& paths, const Node& settings, const Catalog& catalog);

}  // namespace meshplan
