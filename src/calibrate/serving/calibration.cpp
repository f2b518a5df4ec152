#include "calibrate/serving/calibration.hpp"

#include <fmt/format.h>

#include "calibrate/outliers.hpp"
#include "calibrate/serving/fit.hpp"
#include "io/serving/engine_file.hpp"
#include "meshplan/calibrate/accuracy.hpp"
#include "meshplan/core/format.hpp"

namespace meshplan::serve {
namespace {

constexpr double kSpread = 0.6;
constexpr double kAbsurdError = 0.6;

// Each is measured over predicted, as a time.
std::vector<double> time_ratios(const ServedRun& run) {
  std::vector<double> ratios;
  for (const Comparison& figure : predict(run).figures) {
    if (!figure.error() || (!figure.is_time() && figure.column != "output_tokens_per_s")) continue;
    ratios.push_back(figure.is_time() ? 1 / (1 + *figure.error()) : 1 + *figure.error());
  }
  return ratios;
}

double mean_error(const std::vector<ServedRun>& runs) {
  std::vector<double> errors;
  for (const ServedRun& run : runs) {
    for (const double ratio : time_ratios(run)) errors.push_back(1 / ratio - 1);
  }
  return summarise_errors(errors).mean;
}

// A run is judged by its middle figure, unless one is so far off that it can only be in another unit.
std::vector<ServedRun> plausible_runs(const std::vector<ServedRun>& runs,
                                      std::vector<std::string>& warnings) {
  constexpr double kUnitSlip = 100;
  std::vector<Observation> observations;
  for (const ServedRun& run : runs) {
    const std::vector<double> ratios = time_ratios(run);
    if (ratios.empty())
      throw InputError(run.label.where, "has no ttft_ms, tpot_ms or output_tokens_per_s to fit");
    const auto [least, most] = std::ranges::minmax(ratios);
    observations.push_back({run.label.where, least < 1 / kUnitSlip ? least
                                             : most > kUnitSlip    ? most
                                                                   : quantile(ratios, 0.5)});
  }
  std::vector<ServedRun> kept;
  for (const std::size_t i : without_outliers(observations, {.least = 0.2, .most = 8, .apart = 3}, warnings))
    kept.push_back(runs[i]);
  return kept;
}

}  // namespace

EngineCalibration calibrate_engine(const std::vector<Node>& rows, const Node& settings,
                                   const Catalog& catalog, int threads) {
  DescriptorCache descriptors(catalog);
  std::vector<ServedRun> runs;
  for (const Node& row : rows) {
    const ServingJob& job = runs.emplace_back(serve::read_run(with_defaults(row, settings), descriptors)).job;
    const ServingJob& first = runs.front().job;
    if (job.engine.name == first.engine.name && job.cluster.gpu.name == first.cluster.gpu.name) continue;
    throw InputError(
        row.where,
        fmt::format(
            "this run is of {} on {} and the first of {} on {}, but a profile tunes one engine on one GPU",
            job.engine.name, job.cluster.gpu.name, first.engine.name, first.cluster.gpu.name));
  }
  EngineCalibration result{.before = runs.front().job.engine};
  runs = plausible_runs(runs, result.warnings);
  result.runs = static_cast<int>(runs.size());
  result.error_before = mean_error(runs);

  const std::vector<Tunable> tunables = tunables_of(result.before, kSpread);
  const std::vector<double> values = fit_constants(runs, tunables, threads);
  for (ServedRun& run : runs) serve::apply(tunables, values, run.job);
  result.after = runs.front().job.engine.constants;
  result.error_after = mean_error(runs);
  if (result.error_after > std::min(kAbsurdError, result.error_before + 0.005)) {
    throw InputError({rows.front().where.source},
                     fmt::format("the best fit to these runs is {} off, against {} before, so it is not "
                                 "written; `plan validate --rows` shows which of them disagree",
                                 format_percent(result.error_after), format_percent(result.error_before)));
  }

  if (const Node* base = settings.find("calibration")) result.profile = load_profile(*base);
  result.profile.gpu = Node::scalar("gpu", runs.front().job.cluster.gpu.name, {});
  Node constants{.kind = Node::Kind::kMap, .key = "constants"};
  for (const EngineConstant& constant : kEngineConstants)
    constants.children.push_back(
        Node::scalar(std::string(constant.key), constant_text(constant, result.after), {}));
  result.profile.engine = Node{.kind = Node::Kind::kMap,
                               .key = "engine",
                               .children = {Node::scalar("name", result.before.name, {}), constants}};
  return result;
}

}  // namespace meshplan::serve
