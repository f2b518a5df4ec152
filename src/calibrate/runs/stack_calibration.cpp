#include "calibrate/runs/stack_calibration.hpp"

#include <fmt/format.h>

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

}  // namespace

void calibrate_stack(const std::vector<Node>& rows, const CalibrationOptions& options, Calibration& result) {
  const StackFit& fit = result.stack.emplace(fit_stack(runs_on_this_gpu(rows, options, result)));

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
