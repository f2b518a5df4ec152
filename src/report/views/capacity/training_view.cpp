#include "meshplan/report/training_view.hpp"

#include <fmt/format.h>

#include "meshplan/capacity/amounts.hpp"
#include "meshplan/core/format.hpp"

namespace meshplan {
namespace {

constexpr Joules kMegawattHour{3.6e9};
constexpr double kPoorGoodput = 0.8;
constexpr double kNoProgress = 1e-3;

Json or_null(Seconds time) { return time > Seconds{} ? Json(time / kSecond) : Json(); }

Fact failures_fact(const TrainingRun& run, const RunAssumptions& assumptions) {
  if (assumptions.failure_rate == 0) return {"Failures", "none assumed"};
  return {"Failures",
          fmt::format("one every {}, {} in all, {} to restart",
                      format_duration(run.interruptions.between_failures), format_amount(run.failures),
                      format_duration(run.interruptions.restart)),
          fmt::format("{:g} per 1,000 node-days", assumptions.failure_rate)};
}

Fact checkpoint_fact(const TrainingRun& run, const RunAssumptions& assumptions) {
  if (run.checkpoint_size == Bytes{} || run.checkpoint_interval == Seconds{}) return {"Saves", "none needed"};
  const bool waits_for_storage = run.interruptions.background_write > assumptions.checkpoint_interval;
  const char* asked = waits_for_storage ? ", as often as the storage allows" : "";
  return {"Saves",
          fmt::format("{} every {}, stalling for {}", format_bytes(run.checkpoint_size),
                      format_duration(run.checkpoint_interval), format_duration(run.interruptions.stall)),
          fmt::format("{}{}", name_of(assumptions.checkpoint),
                      assumptions.checkpoint_interval > Seconds{} ? asked : ", at the best interval")};
}

}  // namespace

Report training_report(const TrainingRun& run, const RunAssumptions& assumptions) {
  const Goodput& shares = run.goodput;
  Report report;
  report.heading(fmt::format("Time to train on {} tokens", format_count(run.tokens)));
  if (shares.useful < kNoProgress) {
    report.note("Failures come faster than the job can restart and save, so it would never finish.",
                Tone::kBad);
  }
  const bool is_short = run.days() < 2;
  report.fact({is_short ? "Hours" : "Days", format_amount(is_short ? run.wall_time / kHour : run.days()),
               fmt::format("{} steps, {} GPU-hours",
                           run.steps < 100 ? fmt::format("{:.0f}", run.steps) : format_amount(run.steps),
                           format_amount(run.gpu_hours)),
               Tone::kStrong});
  if (run.cost) {
    report.fact({"Cost", format_amount(*run.cost), fmt::format("at {:g} a GPU-hour", *assumptions.price),
                 Tone::kStrong});
  }
  report.fact({"Energy", format_amount(run.energy / kMegawattHour) + " MWh",
               fmt::format("at {:.3g} kW a node; network and cooling not counted",
                           assumptions.node_power.value() / 1000)});
  report.fact({"Goodput", format_percent(shares.useful),
               fmt::format("saving {}, steps redone {}, restarting {}", format_percent(shares.saving),
                           format_percent(shares.redone), format_percent(shares.restarting)),
               shares.useful < kPoorGoodput ? Tone::kWarning : Tone::kPlain});
  report.fact(failures_fact(run, assumptions));
  report.fact(checkpoint_fact(run, assumptions));
  return report;
}

std::string describe_failures(const RunAssumptions& assumptions) {
  if (assumptions.failure_rate == 0) return "no failures";
  return fmt::format("{:g} failures per 1,000 node-days, {} to restart, {} saves", assumptions.failure_rate,
                     format_duration(assumptions.restart_time), name_of(assumptions.checkpoint));
}

void add_training_columns(const std::vector<TrainingRun>& runs, ReportTable& table) {
  const std::size_t width = table.columns.size();
  table.columns.insert(table.columns.end(), {{"days"}, {"gpu_hours"}, {"energy_mwh"}, {"goodput"}, {"cost"}});
  for (std::size_t i = 0; i < runs.size(); ++i) {
    const TrainingRun& run = runs[i];
    std::vector<Cell>& row = table.rows.at(i);
    row.resize(width);
    for (const double figure : {run.days(), run.gpu_hours, run.energy / kMegawattHour, run.goodput.useful}) {
      row.emplace_back(format_amount(figure), figure);
    }
    if (run.cost) row.emplace_back(format_amount(*run.cost), *run.cost);
  }
}

Json training_json(const TrainingRun& run, const RunAssumptions& assumptions) {
  const Interruptions& interruptions = run.interruptions;
  return Json::object(
      {{"tokens", run.tokens},
       {"steps", run.steps},
       {"days", run.days()},
       {"gpu_hours", run.gpu_hours},
       {"energy_mwh", run.energy / kMegawattHour},
       {"price", assumptions.price ? Json(*assumptions.price) : Json()},
       {"cost", run.cost ? Json(*run.cost) : Json()},
       {"goodput", run.goodput.useful},
       {"lost", Json::object({{"saving", run.goodput.saving},
                              {"redone", run.goodput.redone},
                              {"restarting", run.goodput.restarting}})},
       {"failures", Json::object({{"per_1000_node_days", assumptions.failure_rate},
                                  {"expected", run.failures},
                                  {"mean_time_between_s", or_null(interruptions.between_failures)},
                                  {"restart_s", interruptions.restart / kSecond}})},
       {"checkpoint", Json::object({{"mode", name_of(assumptions.checkpoint)},
                                    {"size_gib", run.checkpoint_size / kGiB},
                                    {"interval_s", or_null(run.checkpoint_interval)},
                                    {"stall_s", interruptions.stall / kSecond},
                                    {"background_write_s", interruptions.background_write / kSecond}})}});
}

}  // namespace meshplan
