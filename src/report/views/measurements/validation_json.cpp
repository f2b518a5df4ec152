#include "meshplan/report/validation_view.hpp"

namespace meshplan {
namespace {

Json validated_row_json(const ValidatedRow& row) {
  Json predicted = Json::object();
  Json measured = Json::object();
  for (const Comparison& value : row.values) {
    if (value.predicted) predicted.set(value.column, *value.predicted);
    if (value.measured) measured.set(value.column, *value.measured);
  }
  if (row.verdict) predicted.set("verdict", name_of(*row.verdict));
  if (row.error_band) predicted.set("error_band", *row.error_band);
  if (row.oom) measured.set("oom", *row.oom);

  Json json = Json::object({{"id", row.label.id}, {"kind", name_of(row.kind)}, {"set", row.label.set}});
  if (!row.label.sweep.empty()) json.set("sweep", row.label.sweep);
  if (row.error.empty()) {
    json.set("predicted", predicted);
  } else {
    json.set("error", row.error);
  }
  return json.set("measured", measured);
}

Json error_summary_json(const ErrorSummary& errors) {
  if (errors.count == 0) return {};
  return Json::object({{"count", errors.count},
                       {"mean_error", errors.mean},
                       {"median_error", errors.median},
                       {"signed_error", errors.signed_mean},
                       {"p80_error", errors.p80},
                       {"worst_error", errors.worst}});
}

Json verdict_counts_json(const EnumMap<Verdict, int>& counts) {
  Json json = Json::object();
  for (const Verdict verdict : all_of<Verdict>()) json.set(name_of(verdict), counts[verdict]);
  return json;
}

Json accuracy_json(const Validation& validation, const Accuracy& accuracy) {
  Json time = Json::object();
  for (const RowKind kind : all_of<RowKind>()) {
    if (accuracy.time[kind].count > 0) time.set(name_of(kind), error_summary_json(accuracy.time[kind]));
  }
  Json sets = Json::array();
  for (const SetAccuracy& set : accuracy.sets) {
    sets.push(
        Json::object({{"kind", name_of(set.kind)}, {"set", set.set}}).merge(error_summary_json(set.time)));
  }
  Json sweeps = Json::array();
  for (const SweepAccuracy& sweep : accuracy.sweeps) {
    sweeps.push(Json::object({{"sweep", sweep.sweep},
                              {"runs", sweep.runs},
                              {"rank_correlation", sweep.rank_correlation},
                              {"loss", sweep.loss}}));
  }
  Json worst = Json::array();
  for (const auto& [row, value] : accuracy.worst) {
    worst.push(Json::object(
        {{"id", validation.rows[row].label.id}, {"column", value.column}, {"signed_error", *value.error()}}));
  }
  Json serving = Json::object();
  for (const auto& [column, errors] : accuracy.serving) serving.set(column, error_summary_json(errors));
  const bool swept = !accuracy.sweeps.empty();
  return Json::object(
      {{"rows", validation.rows.size()},
       {"unpredicted", accuracy.unpredicted},
       {"time", time},
       {"sets", sets},
       {"sweeps", sweeps},
       {"mean_rank_correlation", swept ? Json(accuracy.mean_rank_correlation) : Json()},
       {"mean_loss", swept ? Json(accuracy.mean_loss) : Json()},
       {"memory", Json::object({{"peak_allocated", error_summary_json(accuracy.allocated)},
                                {"peak_reserved", error_summary_json(accuracy.reserved)}})},
       {"verdicts", Json::object({{"ran", verdict_counts_json(accuracy.ran)},
                                  {"ran_out_of_memory", verdict_counts_json(accuracy.ran_out_of_memory)}})},
       {"serving", serving},
       {"worst", worst},
       {"notes", validation.notes}});
}

}  // namespace

Json validation_json(const Validation& validation, const Accuracy& accuracy) {
  Json rows = Json::array();
  for (const ValidatedRow& row : validation.rows) rows.push(validated_row_json(row));
  return Json::object({{"rows", rows}, {"summary", accuracy_json(validation, accuracy)}});
}

}  // namespace meshplan
