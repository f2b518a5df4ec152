// Tables of measured training runs: one run a row, its columns the settings' own keys.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "meshplan/calibrate/row_label.hpp"
#include "meshplan/layout/settings.hpp"
#include "meshplan/simulate/estimate.hpp"

namespace meshplan {

// The pipeline rank whose memory was read.
enum class MemoryRank : std::uint8_t { kFullest, kFirst, kLast, kMean };
constexpr auto names_of(MemoryRank /*tag*/) { return Names<4>{"fullest", "first", "last", "mean"}; }

struct RunMeasurements {
  std::optional<Seconds> step_time;
  std::optional<Bytes> peak_allocated;
  std::optional<Bytes> peak_reserved;
  std::optional<bool> oom;           // false, unless the row says otherwise, for a run with a step time
  std::optional<Bytes> peak_device;  // as the driver sees it, with the CUDA context
  MemoryRank memory_rank = MemoryRank::kFullest;
};

struct MemoryPeaks {
  Bytes allocated;
  Bytes reserved;
  Bytes device;
};

MemoryPeaks peaks_of(const MemoryEstimate& memory, MemoryRank rank);

struct MeasuredRun {
  RowLabel label;
  RunMeasurements measured;
  Job job;
  Layout layout;
};

// For parse_tables.
const std::vector<std::string>& run_columns();

bool is_run_table(const Table& table);

// Each throws InputError. A run that was measured did run, so its stack's rules are not held against it.
RunMeasurements read_run_measurements(const Node& row);
MeasuredRun read_run(const Node& row, DescriptorCache& descriptors);
std::vector<MeasuredRun> load_runs(const std::string& path, DescriptorCache& descriptors);

}  // namespace meshplan
