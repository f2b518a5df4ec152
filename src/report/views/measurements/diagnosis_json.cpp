#include "meshplan/report/advice_view.hpp"
#include "meshplan/report/diagnosis_view.hpp"
#include "meshplan/report/job_view.hpp"

namespace meshplan {
namespace {

Json remarks_json(const std::vector<Remark>& remarks) {
  Json list = Json::array();
  for (const Remark& remark : remarks) {
    list.push(Json::object({{"subject", remark.subject},
                            {"text", remark.text},
                            {"file", remark.where.source},
                            {"line", remark.where.line > 0 ? Json(remark.where.line) : Json()}}));
  }
  return list;
}

Json number_if_known(double value) { return value > 0 ? Json(value) : Json(); }

Json pace_json(const LogComparison& comparison) {
  const MeasuredSteps& steps = comparison.measured;
  Json counts = Json::object();
  for (const FlopCount& count : comparison.counts) {
    counts.set(count.convention, Json::object({{"tflops_per_gpu", count.rate / kTflops},
                                               {"mfu", count.mfu},
                                               {"is_the_logs", count.is_the_logs}}));
  }
  Json causes = Json::array();
  for (const Cause& cause : comparison.causes) {
    causes.push(Json::object({{"cause", cause.key}, {"title", cause.title}, {"evidence", cause.evidence}}));
  }
  return Json::object({{"step_time_s", steps.median.value()},
                       {"mean_step_time_s", steps.mean.value()},
                       {"reports", steps.reports},
                       {"warm_up_reports", steps.warm_up},
                       {"gap", comparison.gap},
                       {"tolerance", comparison.tolerance},
                       {"verdict", name_of(comparison.pace)},
                       {"logged_tflops_per_gpu", number_if_known(steps.logged_rate / kTflops)},
                       {"data_wait_s", number_if_known(steps.data_wait.value())},
                       {"conventions", counts},
                       {"causes", causes},
                       {"notes", comparison.notes}});
}

Json measured_json(const Findings& findings) {
  Json json = findings.comparison ? pace_json(*findings.comparison) : Json::object();
  if (!findings.comparison) {
    for (const char* key : {"step_time_s", "mean_step_time_s", "reports", "warm_up_reports", "gap",
                            "tolerance", "verdict", "logged_tflops_per_gpu", "data_wait_s", "conventions"}) {
      json.set(key, Json());
    }
    json.set("causes", Json::array()).set("notes", Json::array());
  }
  return json.set("peak_allocated_gib", number_if_known(findings.log->peak_allocated / kGiB))
      .set("peak_reserved_gib", number_if_known(findings.log->peak_reserved / kGiB))
      .set("oom", findings.log->out_of_memory.has_value());
}

}  // namespace

Json diagnosis_json(const Findings& findings) {
  const Launch& launch = findings.launch;
  Json json = estimate_json(launch.resolved.job, findings.estimate).merge(assumptions_json(launch.resolved));
  json.set("framework", name_of(launch.framework))
      .set("launchable", !launch.refusal)
      .set("tool", launch.tool);
  json.set("not_launchable", launch.refusal ? Json(*launch.refusal) : Json());
  return json.set("traps", remarks_json(launch.remarks.traps))
      .set("unresolved", remarks_json(launch.remarks.unresolved))
      .set("unresolved_harmless", launch.remarks.other_unknowns)
      .set("not_modelled", remarks_json(launch.remarks.unmodelled))
      .set("not_recognised", launch.remarks.other_flags)
      .set("measured", findings.log ? measured_json(findings) : Json())
      .set("cures", changes_json(findings.needs_cure ? findings.changes : std::vector<Change>{}))
      .set("improvements", changes_json(findings.needs_cure ? std::vector<Change>{} : findings.changes))
      .set("better_layout", findings.better_layout ? change_json(*findings.better_layout) : Json());
}

}  // namespace meshplan
