#include "meshplan/calibrate/validation.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "calibrate/serving/runs.hpp"
#include "meshplan/calibrate/kernel_tables.hpp"
#include "meshplan/calibrate/nccl_log.hpp"
#include "meshplan/calibrate/profile.hpp"
#include "meshplan/calibrate/runs.hpp"
#include "meshplan/input/files.hpp"
#include "meshplan/input/text.hpp"

namespace meshplan {
namespace {

// Enough columns to find the header of any kind of table, and few enough to list in an error.
std::vector<std::string> measurement_columns() {
  std::vector<std::string> columns{
      "model", "gpus",  "nodes",   "step_time_s", "peak_allocated_gib", "peak_reserved_gib", "oom", "op",
      "ranks", "bytes", "ttft_ms", "tpot_ms",     "output_tokens_per_s"};
  columns.insert(columns.end(), kernel_columns().begin(), kernel_columns().end());
  return columns;
}

// A value for each of `columns` that the row has a cell for.
std::vector<Comparison> measured_cells(const Node& row, std::initializer_list<const char*> columns) {
  std::vector<Comparison> values;
  for (const char* column : columns) {
    if (const Node* cell = row.find(column))
      values.push_back({.column = column, .measured = cell->as_positive()});
  }
  return values;
}

void set_predicted(ValidatedRow& row, const std::string& column, double predicted) {
  const auto value = std::ranges::find(row.values, column, &Comparison::column);
  (value != row.values.end() ? *value : row.values.emplace_back(Comparison{column})).predicted = predicted;
}

std::string describe_run(const MeasuredRun& run) {
  const Layout& layout = run.layout;
  std::string text = fmt::format("{}, {} x {}", run.job.model.name, run.job.gpus, run.job.cluster.gpu.name);
  for (const auto& [name, degree] :
       {std::pair("tp", layout.tp), {"pp", layout.pp}, {"cp", layout.cp}, {"ep", layout.ep}}) {
    if (degree > 1) text += fmt::format(", {} {}", name, degree);
  }
  return text;
}

class Validator {
 public:
  Validator(const Node& settings, const Catalog& catalog) : settings_(&settings), descriptors_(catalog) {
    if (const Node* path = settings.find("calibration")) profile_ = load_profile(*path);
    if (const Node* cluster = settings.find("cluster")) descriptors_.cluster(*cluster);
    if (const Node* op = settings.find("op")) read_collective(*op);
  }

  void read_file(const std::string& path) {
    const std::string text = read_text(path);
    const std::size_t rows_before = validation_.rows.size();
    if (const std::vector<Node> results = serve::benchmark_rows(text, path); !results.empty()) {
      for (const Node& cells : results) add_served_run(cells);
    } else if (is_nccl_log(text)) {
      NcclLog log = read_nccl_log(text, path, settings_->find("op"));
      validation_.notes.insert(validation_.notes.end(), log.notes.begin(), log.notes.end());
      for (CollectiveRun& run : log.runs) {
        add_row(RowKind::kCollective, run.label,
                {{.column = "time_us", .measured = *run.time / kMicrosecond}},
                [&](ValidatedRow& row) { predict_collective(std::move(run), row); });
      }
    } else {
      const TableFile file = parse_tables(text, path, measurement_columns());
      for (const Table& table : file.tables) read_table(table, file.metadata);
    }
    if (validation_.rows.size() == rows_before) throw InputError({path}, "has a header but no rows");
  }

  Validation finish() && { return std::move(validation_); }

 private:
  void read_table(const Table& table, const Node& metadata) {
    if (serve::is_serving_table(table)) {
      note_foreign_columns(table, serve::run_columns());
      for (const Node& cells : table.rows) add_served_run(cells);
    } else if (is_run_table(table)) {
      note_foreign_columns(table, run_columns());
      for (const Node& cells : table.rows) add_run(cells);
    } else if (is_collective_table(table)) {
      note_foreign_columns(table, collective_columns());
      for (const Node& cells : table.rows) {
        add_row(RowKind::kCollective, read_label(cells), measured_cells(cells, {"time_us"}),
                [&](ValidatedRow& row) { predict_collective(read_collective_run(cells), row); });
      }
    } else if (const std::optional<KernelTable> kind = kernel_table_of(table)) {
      for (const Node& cells : table.rows) {
        add_row(*named<RowKind>(name_of(*kind)), read_label(cells),
                measured_cells(cells, {"time_us", "forward_us", "backward_us"}),
                [&](ValidatedRow& row) { predict_kernels(*kind, cells, metadata, row); });
      }
    } else {
      throw InputError(table.where,
                       "these are not the columns of runs (model, gpus, step_time_s or tpot_ms), collectives "
                       "(op, ranks, bytes, "
                       "time_us), GEMMs (m, n, k, time_us), attention (seq_len, heads, forward_us) or stream "
                       "kernels (kernel, bytes_moved, time_us)");
    }
  }

  void note_foreign_columns(const Table& table, const std::vector<std::string>& known) {
    const std::vector<std::string> foreign = foreign_columns(table, known);
    if (foreign.empty()) return;
    validation_.notes.push_back(
        fmt::format("{}: these columns are not read: {}.", to_string(table.where), fmt::join(foreign, ", ")));
  }

  // Whatever stops one row's prediction is that row's error, and the others go on.
  template <class Predict>
  ValidatedRow& add_row(RowKind kind, RowLabel label, std::vector<Comparison> measured, Predict predict) {
    ValidatedRow row{.kind = kind, .label = std::move(label), .values = std::move(measured)};
    try {
      predict(row);
    } catch (const InputError& error) {
      const std::string place = to_string(row.label.where);
      row.error = std::string_view(error.what()).starts_with(row.label.where.source + ":")
                      ? error.what()
                      : fmt::format("{}: {}", place, error.what());
    }
    const std::string& path = row.label.where.source;
    if (row.label.set.empty()) row.label.set = printable(path.substr(path.rfind('/') + 1));
    return validation_.rows.emplace_back(std::move(row));
  }

  void add_run(const Node& cells) {
    const RunMeasurements measured = read_run_measurements(cells);
    std::vector<Comparison> values;
    if (measured.step_time)
      values.push_back({.column = "step_time_s", .measured = *measured.step_time / kSecond});
    for (const auto& [column, peak] : {std::pair{"peak_allocated_gib", measured.peak_allocated},
                                       {"peak_reserved_gib", measured.peak_reserved},
                                       {"peak_device_gib", measured.peak_device}}) {
      if (peak) values.push_back({.column = column, .measured = *peak / kGiB});
    }
    const auto predict = [&](ValidatedRow& row) {
      const MeasuredRun run = read_run(with_defaults(cells, *settings_), descriptors_);
      row.description = describe_run(run);
      const Estimate predicted = estimate(run.job, run.layout);
      set_predicted(row, "step_time_s", predicted.step_time / kSecond);
      const MemoryPeaks peaks = peaks_of(predicted.memory, run.measured.memory_rank);
      set_predicted(row, "peak_allocated_gib", peaks.allocated / kGiB);
      set_predicted(row, "peak_reserved_gib", peaks.reserved / kGiB);
      set_predicted(row, "peak_device_gib", peaks.device / kGiB);
      row.verdict = predicted.memory.verdict;
      row.error_band = predicted.band.relative;
    };
    add_row(RowKind::kRun, read_label(cells), std::move(values), predict).oom = measured.oom;
  }

  void add_served_run(const Node& cells) {
    add_row(RowKind::kServing, read_label(cells), serve::measured_figures(cells), [&](ValidatedRow& row) {
      const serve::ServedRun run = serve::read_run(with_defaults(cells, *settings_), descriptors_);
      row.description = fmt::format("{}, {}, {}, {}", run.job.model.name, run.job.cluster.gpu.name,
                                    run.job.engine.name, serve::describe(run.replica, run.replicas));
      serve::PredictedRun predicted = serve::predict(run);
      row.values = std::move(predicted.figures);
      row.error_band = predicted.band.errors.tpot;
    });
  }

  void predict_collective(CollectiveRun run, ValidatedRow& row) {
    if (run.size < kTrainingSize) row.kind = RowKind::kSmallCollective;
    row.description = describe(run);
    if (!run.nic_rate) run.nic_rate = nic_rate_in(*settings_);
    const Node reference = cluster_reference(run, settings_->find("cluster"));
    const Cluster& cluster =
        calibrated(clusters_, reference, [&] { return descriptors_.cluster(reference); });
    if (row.label.set.empty()) row.label.set = cluster.name;
    set_predicted(row, "time_us", predicted_time(cluster, run) / kMicrosecond);
  }

  void predict_kernels(KernelTable kind, const Node& cells, const Node& metadata, ValidatedRow& row) {
    const Gpu& gpu = gpu_of(cells, metadata);
    if (row.label.set.empty()) row.label.set = gpu.name;
    for (const KernelCall& call : read_calls(kind, cells, metadata)) {
      if (row.description.empty()) row.description = describe(call);
      set_predicted(row, time_column(call), predicted_time(gpu, call) / kMicrosecond);
    }
  }

  const Gpu& gpu_of(const Node& cells, const Node& metadata) {
    for (const Node* name : {cells.find("gpu"), metadata.find("gpu")}) {
      if (name == nullptr) continue;
      return calibrated(gpus_, *name, [&] { return load_gpu(descriptors_.catalog(), *name); });
    }
    const Node* cluster = settings_->find("cluster");
    if (cluster == nullptr) throw InputError(cells.where, "names no gpu: add that column, or give --cluster");
    return calibrated(clusters_, *cluster, [&] { return descriptors_.cluster(*cluster); }).gpu;
  }

  // What `load` gives with the profile applied, made once for each name in each file.
  template <class Hardware, class Load>
  const Hardware& calibrated(std::map<std::string, Hardware>& made, const Node& name, Load load) {
    const std::string key = name.where.source + '\n' + name.text;
    if (const auto found = made.find(key); found != made.end()) return found->second;
    Hardware hardware = load();
    if (profile_) apply_profile(*profile_, hardware);
    return made.emplace(key, std::move(hardware)).first->second;
  }

  const Node* settings_;
  DescriptorCache descriptors_;
  std::optional<Profile> profile_;
  std::map<std::string, Cluster> clusters_;
  std::map<std::string, Gpu> gpus_;
  Validation validation_;
};

}  // namespace

Validation validate(const std::vector<std::string>& paths, const Node& settings, const Catalog& catalog) {
  Validator validator(settings, catalog);
  for (const std::string& path : paths) validator.read_file(path);
  return std::move(validator).finish();
}

}  // namespace meshplan
