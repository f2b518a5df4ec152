#include "calibrate/runs/stack_calibration.hpp"

#include <fmt/format.h>

#include "calibrate/outliers.hpp"
#include "meshplan/core/format.hpp"
#include "meshplan/input/text.hpp"

namespace meshplan {
namespace {

std::vector<MeasuredRun> runs_on_this_gpu(const std::vector<Node>& rows, const CalibrationOptions& options,
                                          Calibration& result) {
  Node defaults = options.run_defaults;
  if (defaults.find("cluster") == nullptr)
    defaults.children.push_back(Node::scalar("cluster", result.cluster.reference, {}));

  DescriptorCache descriptors(options.catalog);
  std::vector<MeasuredRun> runs;
  for (const Node& row : rows) {
    MeasuredRun run = read_run(with_defaults(row, defaults), descriptors);
    if (!is_profile_of(result.profile, run.job.cluster.gpu)) continue;
    ResolvedJob calibrated{run.job};
    apply_profile(result.profile, calibrated);
    run.job = std::move(calibrated.job);
    runs.push_back(std::move(run));
  }
  if (runs.empty()) {
    throw InputError(rows.front().where, fmt::format("none of the runs is on {}, the GPU of {}",
                                                     result.cluster.gpu.name, result.cluster.name));
  }
  if (runs.size() < rows.size())
    result.notes.push_back(fmt::format("Left out {} runs on other GPUs.", rows.size() - runs.size()));
  return runs;
}

// A run is judged by whichever of its figures is furthest from its prediction.
std::vector<MeasuredRun> plausible_runs(std::vector<MeasuredRun> runs, Calibration& result) {
  constexpr Plausible kRuns{.least = 0.3, .most = 8, .apart = 2};
  std::vector<Observation> rows;
  for (const MeasuredRun& run : runs) {
    const Estimate predicted = estimate(run.job, run.layout);
    const RunMeasurements& measured = run.measured;
    double ratio = measured.step_time ? *measured.step_time / predicted.step_time : 1;
    for (const std::optional<Bytes>& peak : {measured.peak_allocated, measured.peak_reserved}) {
      const double own = peak ? *peak / predicted.memory.peak_reserved : 1;
      if (own < kRuns.least || own > kRuns.most) ratio = own;
    }
    rows.push_back({run.label.where, ratio});
  }
  std::vector<MeasuredRun> kept;
  for (const std::size_t i : without_outliers(rows, kRuns, result.warnings))
    kept.push_back(std::move(runs[i]));
  return kept;
}

}  // namespace

void calibrate_stack(const std::vector<Node>& rows, const CalibrationOptions& options, Calibration& result) {
  const StackFit& fit =
      result.stack.emplace(fit_stack(plausible_runs(runs_on_this_gpu(rows, options, result), result)));
  constexpr double kAbsurdError = 0.3;
  constexpr double kNoise = 0.005;
  if (fit.error_after > std::min(kAbsurdError, fit.error_before + kNoise)) {
    throw InputError({rows.front().where.source},
                     fmt::format("the best fit to these runs is {} off, against {} before, so it is not "
                                 "written; `plan validate --rows` "
                                 "shows which of them disagree",
                                 format_percent(fit.error_after), format_percent(fit.error_before)));
  }

  Node constants{.kind = Node::Kind::kMap, .key = "constants"};
  for (const TunedConstant& constant : fit.constants)
    constants.children.push_back(Node::scalar(constant.key, constant.after, {}));
  if (const std::optional<Node>& earlier = result.profile.stack) {
    Fields fields(*earlier);
    const std::string& name = fields.required("name").as_text();
    if (name == fit.stack) {
      constants = with_defaults(constants, fields.required("constants"));
    } else {
      result.warnings.push_back(fmt::format(
          "A profile tunes one stack, so the earlier constants of {} are gone from it.", in_quotes(name)));
    }
  }
  result.profile.stack = Node{
      .kind = Node::Kind::kMap, .key = "stack", .children = {Node::scalar("name", fit.stack, {}), constants}};
}

}  // namespace meshplan
