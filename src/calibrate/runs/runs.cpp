#include "meshplan/calibrate/runs.hpp"

#include "meshplan/calibrate/profile.hpp"
#include "meshplan/input/files.hpp"
#include "meshplan/input/text.hpp"

#include "calibrate/runs/cells.hpp"

namespace meshplan {
namespace {

// What people and pandas write where a run has no figure.
bool says_out_of_memory(const Node& cell) {
  return lower_case(cell.text) == "oom" || folded_key(cell.text) == "out_of_memory";
}

template <class Unit>
std::optional<Quantity<Unit>> measured_in(const Node& row, std::string_view column, Quantity<Unit> unit) {
  const Node* cell = row.find(column);
  if (cell == nullptr || is_no_figure(*cell) || says_out_of_memory(*cell)) return std::nullopt;
  return unit * cell->as_positive();
}

}  // namespace

MemoryPeaks peaks_of(const MemoryEstimate& memory, MemoryRank rank) {
  MemoryPeaks peaks{memory.peak_allocated, memory.peak_reserved};
  if (rank == MemoryRank::kMean) {
    peaks = {};
    for (const StageMemory& stage : memory.stages) {
      peaks.allocated += stage.allocated / static_cast<double>(memory.stages.size());
      peaks.reserved += stage.reserved / static_cast<double>(memory.stages.size());
    }
  } else if (rank != MemoryRank::kFullest) {
    const StageMemory& stage = rank == MemoryRank::kFirst ? memory.stages.front() : memory.stages.back();
    peaks = {stage.allocated, stage.reserved};
  }
  peaks.device = peaks.reserved + memory.overhead;
  return peaks;
}

const std::vector<std::string>& run_columns() {
  static const std::vector<std::string> kColumns = [] {
    std::vector<std::string> columns = label_columns();
    columns.insert(columns.end(), {"step_time_s", "peak_allocated_gib", "peak_reserved_gib",
                                   "peak_device_gib", "memory_rank", "oom"});
    for (const SettingKey& key : job_keys()) columns.emplace_back(key.key);
    for (const SettingKey& key : layout_keys()) columns.emplace_back(key.key);
    return columns;
  }();
  return kColumns;
}

bool is_run_table(const Table& table) {
  return table.has("step_time_s") || table.has("peak_allocated_gib") || table.has("peak_reserved_gib") ||
         table.has("oom") || (table.has("model") && (table.has("gpus") || table.has("nodes")));
}

RunMeasurements read_run_measurements(const Node& row) {
  RunMeasurements measured{.step_time = measured_in(row, "step_time_s", kSecond),
                           .peak_allocated = measured_in(row, "peak_allocated_gib", kGiB),
                           .peak_reserved = measured_in(row, "peak_reserved_gib", kGiB),
                           .peak_device = measured_in(row, "peak_device_gib", kGiB)};
  if (const Node* rank = row.find("memory_rank")) measured.memory_rank = rank->as<MemoryRank>();
  const auto ran_out = [&](const char* column) {
    return row.find(column) != nullptr && says_out_of_memory(*row.find(column));
  };
  if (std::ranges::any_of(
          std::array{"step_time_s", "peak_allocated_gib", "peak_reserved_gib", "peak_device_gib", "oom"},
          ran_out)) {
    measured.oom = true;
  } else if (const Node* oom = row.find("oom"); oom != nullptr && !is_no_figure(*oom)) {
    measured.oom = oom->as_bool();
  } else if (measured.step_time) {
    measured.oom = false;
  }
  return measured;
}

MeasuredRun read_run(const Node& row, DescriptorCache& descriptors) {
  const Node settings = as_one_layout(row);
  MeasuredRun run{read_label(row), read_run_measurements(row), load_job(settings, descriptors).job};
  run.layout = read_layout(settings, run.job, /*any_stack=*/true);
  return run;
}

std::vector<MeasuredRun> load_runs(const std::string& path, DescriptorCache& descriptors) {
  std::vector<MeasuredRun> runs;
  for (const Table& table : parse_tables(read_text(path), path, run_columns()).tables) {
    if (!is_run_table(table)) throw InputError(table.where, "is not a table of runs: it has no step_time_s");
    foreign_columns(table, run_columns());
    for (const Node& row : table.rows) runs.push_back(read_run(row, descriptors));
  }
  return runs;
}

}  // namespace meshplan
