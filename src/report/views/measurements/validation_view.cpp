#include "meshplan/report/validation_view.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "meshplan/core/format.hpp"
#include "meshplan/input/text.hpp"

namespace meshplan {
namespace {

constexpr EnumMap<RowKind, std::string_view> kRowKindTitles{
    {"Step time", "GEMM time", "Attention time", "Memory-bound kernel time", "Launch time",
     "Sliced GEMM time", "Collective time, 1 MiB and above", "Collective time, below 1 MiB", "TPOT"}};

constexpr std::size_t kUnpredictedShown = 10;

std::string signed_percent(double fraction) { return fmt::format("{:+.1f}%", 100 * fraction); }

ReportTable error_table(const std::string& first_column) {
  ReportTable table{.columns = {{first_column}}};
  for (const char* title : {"Count", "Mean", "Median", "Signed", "80th pct", "Worst"}) {
    table.columns.push_back({title, Align::kRight});
  }
  return table;
}

std::vector<Cell> error_cells(const std::string& name, const ErrorSummary& errors, Tone tone = Tone::kPlain) {
  return {{name, tone},
          {format_integer(errors.count), tone},
          {format_percent(errors.mean), tone},
          {format_percent(errors.median), tone},
          {signed_percent(errors.signed_mean), tone},
          {format_percent(errors.p80), tone},
          {format_percent(errors.worst), tone}};
}

void add_time_errors_by_set(const Accuracy& accuracy, Report& report) {
  for (const RowKind kind : all_of<RowKind>()) {
    ReportTable table = error_table("Set");
    for (const SetAccuracy& set : accuracy.sets) {
      if (set.kind == kind) table.rows.push_back(error_cells(set.set, set.time));
    }
    if (table.rows.empty()) continue;
    if (table.rows.size() > 1) table.rows.push_back(error_cells("all", accuracy.time[kind], Tone::kStrong));
    report.heading(std::string(kRowKindTitles[kind]));
    report.add(std::move(table));
  }
}

void add_sweep_table(const Accuracy& accuracy, Report& report) {
  if (accuracy.sweeps.empty()) return;
  ReportTable table{
      .columns = {
          {"Sweep"}, {"Runs", Align::kRight}, {"Rank correlation", Align::kRight}, {"Loss", Align::kRight}}};
  for (const SweepAccuracy& sweep : accuracy.sweeps) {
    table.rows.push_back({sweep.sweep, format_integer(sweep.runs),
                          fmt::format("{:.3f}", sweep.rank_correlation), format_percent(sweep.loss)});
  }
  if (table.rows.size() > 1) {
    table.rows.push_back({{"mean", Tone::kStrong},
                          "",
                          {fmt::format("{:.3f}", accuracy.mean_rank_correlation), Tone::kStrong},
                          {format_percent(accuracy.mean_loss), Tone::kStrong}});
  }
  report.heading("Ranking");
  report.add(std::move(table));
  report.note("The loss is how much slower the layout predicted best really was than the best.", Tone::kDim);
}

void add_memory_errors(const Accuracy& accuracy, Report& report) {
  ReportTable table = error_table("Peak");
  if (accuracy.allocated.count > 0) table.rows.push_back(error_cells("allocated", accuracy.allocated));
  if (accuracy.reserved.count > 0) table.rows.push_back(error_cells("reserved", accuracy.reserved));
  if (table.rows.empty()) return;
  report.heading("Memory");
  report.add(std::move(table));
}

void add_serving_errors(const Accuracy& accuracy, Report& report) {
  if (accuracy.serving.empty()) return;
  ReportTable table = error_table("Figure");
  for (const auto& [column, errors] : accuracy.serving) table.rows.push_back(error_cells(column, errors));
  report.heading("Serving");
  report.add(std::move(table));
}

void add_verdict_counts(const Accuracy& accuracy, Report& report) {
  ReportTable table{.columns = {{"Runs that"}}};
  for (const Verdict verdict : all_of<Verdict>()) {
    table.columns.push_back({fmt::format("Called {}", name_of(verdict)), Align::kRight});
  }
  const auto add_outcome = [&](const char* outcome, const EnumMap<Verdict, int>& counts, Verdict wrong) {
    const int total = std::accumulate(counts.values.begin(), counts.values.end(), 0);
    if (total == 0) return;
    std::vector<Cell>& cells = table.rows.emplace_back(1, Cell(outcome));
    for (const Verdict verdict : all_of<Verdict>()) {
      const int count = counts[verdict];
      cells.emplace_back(fmt::format("{} ({})", count, format_percent(static_cast<double>(count) / total)),
                         verdict == wrong && count > 0 ? Tone::kBad : Tone::kPlain);
    }
  };
  add_outcome("ran", accuracy.ran, Verdict::kOom);
  add_outcome("ran out of memory", accuracy.ran_out_of_memory, Verdict::kFits);
  if (table.rows.empty()) return;
  report.heading("Memory verdicts");
  report.add(std::move(table));
}

std::string compared_amount(const Comparison& value, const std::optional<double>& amount) {
  if (!amount) return "";
  if (!value.is_time() && !value.column.ends_with("_gib")) return format_integer(std::llround(*amount));
  return value.is_time() ? format_time(*amount * value.time_unit()) : format_bytes(*amount * kGiB);
}

ReportTable comparison_table() {
  return {.columns = {{"Row"},
                      {"What"},
                      {"Predicted", Align::kRight},
                      {"Measured", Align::kRight},
                      {"Error", Align::kRight}}};
}

std::vector<Cell> comparison_cells(const ValidatedRow& row, const Comparison& value) {
  std::string what = row.description;
  if (row.kind == RowKind::kServing) what = value.column + ": " + what;
  if (value.column.starts_with("peak_")) what = fmt::format("{}: {}", split(value.column, '_').at(1), what);
  if (value.column == "backward_us") what = "backward of " + what;
  const std::optional<double> error = value.error();
  return {row.label.id, what, compared_amount(value, value.predicted), compared_amount(value, value.measured),
          error ? signed_percent(*error) : ""};
}

bool has_wrong_verdict(const ValidatedRow& row) {
  return row.verdict && row.oom && *row.verdict == (*row.oom ? Verdict::kFits : Verdict::kOom);
}

void add_every_row(const Validation& validation, Report& report) {
  ReportTable table = comparison_table();
  for (const ValidatedRow& row : validation.rows) {
    if (!row.error.empty()) continue;
    for (const Comparison& value : row.values) {
      if (value.measured || (value.is_time() && row.oom != true))
        table.rows.push_back(comparison_cells(row, value));
    }
    if (row.oom == true || has_wrong_verdict(row)) {
      table.rows.push_back({row.label.id,
                            "verdict: " + row.description,
                            std::string(name_of(*row.verdict)),
                            *row.oom ? "oom" : "ran",
                            {has_wrong_verdict(row) ? "wrong" : "", Tone::kBad}});
    }
  }
  if (table.rows.empty()) return;
  report.heading("Rows");
  report.add(std::move(table));
}

void add_worst_rows(const Validation& validation, const Accuracy& accuracy, Report& report) {
  ReportTable table = comparison_table();
  for (const auto& [row, value] : accuracy.worst)
    table.rows.push_back(comparison_cells(validation.rows[row], value));
  if (table.rows.empty()) return;
  report.heading("Furthest off");
  report.add(std::move(table));
  report.note("--rows shows every row.", Tone::kDim);
}

void add_unpredicted_rows(const Validation& validation, const Accuracy& accuracy, bool every_row,
                          Report& report) {
  if (accuracy.unpredicted == 0) return;
  report.heading("Not predicted");
  std::size_t met = 0;
  for (const ValidatedRow& row : validation.rows) {
    if (!row.error.empty() && (++met <= kUnpredictedShown || every_row))
      report.note(row.error, Tone::kWarning);
  }
  if (met > kUnpredictedShown && !every_row)
    report.note(fmt::format("And {} more.", met - kUnpredictedShown));
}

ReportTable validation_data(const Validation& validation) {
  ReportTable table;
  for (const char* key : {"id", "kind", "set", "sweep", "column", "predicted", "measured", "signed_error",
                          "verdict", "oom", "error"}) {
    table.columns.push_back({key});
  }
  const auto number = [](const std::optional<double>& value) { return value ? Cell("", *value) : Cell(); };
  for (const ValidatedRow& row : validation.rows) {
    for (const Comparison& value : row.values.empty() ? std::vector<Comparison>(1) : row.values) {
      table.rows.push_back({row.label.id, std::string(name_of(row.kind)), row.label.set, row.label.sweep,
                            value.column, number(value.predicted), number(value.measured),
                            number(value.error()), row.verdict ? std::string(name_of(*row.verdict)) : "",
                            row.oom ? fmt::to_string(*row.oom) : "", row.error});
    }
  }
  return table;
}

}  // namespace

Report validation_report(const Validation& validation, const Accuracy& accuracy,
                         const std::string& calibration, bool every_row) {
  Report report;
  report.fact({"Rows", format_integer(std::ssize(validation.rows)),
               accuracy.unpredicted > 0 ? fmt::format("{} not predicted", accuracy.unpredicted) : ""});
  report.fact({"Calibration", calibration.empty() ? "none" : calibration,
               calibration.empty() ? "built-in constants" : ""});
  report.fact({"Error", "predicted / measured - 1", "above zero, the prediction is too slow or too large"});
  add_time_errors_by_set(accuracy, report);
  add_serving_errors(accuracy, report);
  add_sweep_table(accuracy, report);
  add_memory_errors(accuracy, report);
  add_verdict_counts(accuracy, report);
  if (every_row) {
    add_every_row(validation, report);
  } else {
    add_worst_rows(validation, accuracy, report);
  }
  add_unpredicted_rows(validation, accuracy, every_row, report);
  if (!validation.notes.empty()) report.heading("Notes");
  for (const std::string& note : validation.notes) report.note(note);
  report.data = validation_data(validation);
  return report;
}

}  // namespace meshplan
