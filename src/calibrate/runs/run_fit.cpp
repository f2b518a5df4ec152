#include "meshplan/calibrate/run_fit.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "meshplan/simulate/estimate.hpp"
#include "meshplan/simulate/play.hpp"
#include "train/simulate/stages.hpp"

namespace meshplan {
namespace {

// Step time, allocated memory, reserved memory, verdict.
using RunResiduals = std::array<double, 4>;

// A verdict tells only which side of the capacity a run was on, so it should be right by this much.
constexpr double kVerdictMargin = 0.02;

// What a user's own runs may move, and by how much, as a logarithm. Kernel rates have been measured, so they
// move less readily than the host's speed or the network's.
constexpr std::array<std::pair<std::string_view, double>, 10> kTunable{{{"gemm_slowdown", 0.1},
                                                                        {"attention_slowdown", 0.15},
                                                                        {"pass_traffic", 0.3},
                                                                        {"launch_time", 0.4},
                                                                        {"step_overhead", 0.7},
                                                                        {"collective_slowdown", 0.2},
                                                                        {"network_slowdown", 0.3},
                                                                        {"tp_contention", 0.3},
                                                                        {"dp_contention", 0.3},
                                                                        {"allocator_slack", 0.7}}};
constexpr double kOwnRunNoise = 0.01;

// `unclamped` keeps the distance from the capacity even where the verdict is right.
RunResiduals residuals_of(const MeasuredRun& run, bool unclamped = false) {
  const RunMeasurements& measured = run.measured;
  const Job& job = run.job;
  const Stages stages = build_stages(job, run.layout);
  const Pipeline& pipeline = stages.pipeline;
  RunResiduals residuals{};
  if (measured.step_time) residuals[0] = std::log(step_time(pipeline, play(pipeline)) / *measured.step_time);
  if (measured.peak_allocated || measured.peak_reserved) {
    const MemoryPeaks peaks = peaks_of(estimate_memory(job, run.layout, stages), measured.memory_rank);
    if (measured.peak_allocated) residuals[1] = std::log(peaks.allocated / *measured.peak_allocated);
    if (measured.peak_reserved) residuals[2] = std::log(peaks.reserved / *measured.peak_reserved);
  }
  if (measured.oom) {
    const double over = std::log(memory_needed(job, run.layout, pipeline) / job.cluster.gpu.memory);
    residuals[3] =
        *measured.oom ? std::min(0.0, over - kVerdictMargin) : std::max(0.0, over + kVerdictMargin);
    if (unclamped) residuals[3] = over;
  }
  return residuals;
}

// Most unknowns move few runs, so a run is simulated again only when one of its own has changed.
class RunCache {
 public:
  RunCache(MeasuredRun& run, const std::vector<RunUnknown>& unknowns) : run_(&run) {
    const auto first_value = [](const Unknown& range) { return range.start > 0 ? range.start : range.prior; };
    std::vector<std::size_t> applying;
    for (std::size_t i = 0; i < unknowns.size(); ++i) {
      if (!unknowns[i].applies(run.job)) continue;
      applying.push_back(i);
      unknowns[i].set(run.job, first_value(unknowns[i].range));
    }
    const RunResiduals unmoved = residuals_of(run, true);
    for (const std::size_t i : applying) {
      unknowns[i].set(run.job, first_value(unknowns[i].range) / 2);
      if (residuals_of(run, true) != unmoved) own_.push_back(i);
      unknowns[i].set(run.job, first_value(unknowns[i].range));
    }
  }

  const RunResiduals& at(const std::vector<RunUnknown>& unknowns, const std::vector<double>& values) {
    const auto is_at = [&](const Entry& entry) {
      return std::ranges::all_of(own_, [&](std::size_t i) { return entry.first[i] == values[i]; });
    };
    if (!recent_.empty() && is_at(recent_.front())) return recent_.front().second;
    if (recent_.size() == 2 && is_at(recent_.back())) {
      std::swap(recent_.front(), recent_.back());
      return recent_.front().second;
    }
    // The first entry is the one last asked for again: the point from which the solver takes its differences.
    if (recent_.size() == 2) recent_.pop_back();
    for (const std::size_t i : own_) unknowns[i].set(run_->job, values[i]);
    return recent_.emplace_back(values, residuals_of(*run_, false)).second;
  }

 private:
  using Entry = std::pair<std::vector<double>, RunResiduals>;

  MeasuredRun* run_;
  std::vector<std::size_t> own_;
  std::vector<Entry> recent_;
};

double mean_step_error(const std::vector<MeasuredRun>& runs, int timed) {
  double sum = 0;
  for (const MeasuredRun& run : runs) sum += std::abs(std::expm1(residuals_of(run)[0]));
  return sum / std::max(1, timed);
}

}  // namespace

RunUnknown runtime_unknown(const RuntimeConstant& constant, double prior, double spread) {
  return {{prior, spread, constant.least, constant.most},
          [](const Job& /*job*/) { return true; },
          [&constant](Job& job, double value) { constant.set(job.stack.runtime, value); }};
}

std::vector<double> fit_to_runs(std::vector<MeasuredRun>& runs, const std::vector<RunUnknown>& unknowns,
                                const std::function<double(const MeasuredRun&)>& noise) {
  std::vector<RunCache> caches;
  caches.reserve(runs.size());
  std::vector<double> noises;
  for (MeasuredRun& run : runs) {
    caches.emplace_back(run, unknowns);
    noises.push_back(noise(run));
  }
  const auto residuals = [&](const std::vector<double>& values) {
    std::vector<double> all;
    all.reserve(runs.size() * std::tuple_size_v<RunResiduals>);
    for (std::size_t r = 0; r < runs.size(); ++r) {
      for (const double residual : caches[r].at(unknowns, values)) all.push_back(residual / noises[r]);
    }
    return all;
  };

  std::vector<Unknown> ranges;
  ranges.reserve(unknowns.size());
  for (const RunUnknown& unknown : unknowns) ranges.push_back(unknown.range);
  std::vector<double> fitted = fit_least_squares(ranges, residuals, 1);
  for (MeasuredRun& run : runs) {
    for (std::size_t i = 0; i < unknowns.size(); ++i) {
      if (unknowns[i].applies(run.job)) unknowns[i].set(run.job, fitted[i]);
    }
  }
  return fitted;
}

StackFit fit_stack(std::vector<MeasuredRun> runs) {
  if (runs.empty()) throw InputError("there are no runs to tune a stack to");
  const Stack stack = runs.front().job.stack;
  StackFit fit{.stack = stack.name};
  for (const MeasuredRun& run : runs) {
    if (run.job.stack.name != stack.name) {
      throw InputError(run.label.where,
                       fmt::format("this run is on {} and the first on {}; a profile tunes one stack",
                                   run.job.stack.name, stack.name));
    }
    if (run.measured.step_time) ++fit.runs;
  }

  std::vector<const RuntimeConstant*> constants;
  std::vector<RunUnknown> unknowns;
  for (const auto& [key, spread] : kTunable) {
    const RuntimeConstant& constant = runtime_constant(key);
    if (constant.get(stack.runtime) <= 0) continue;
    constants.push_back(&constant);
    unknowns.push_back(runtime_unknown(constant, constant.get(stack.runtime), spread));
  }
  fit.error_before = mean_step_error(runs, fit.runs);
  fit_to_runs(runs, unknowns, [](const MeasuredRun& /*run*/) { return kOwnRunNoise; });
  fit.error_after = mean_step_error(runs, fit.runs);
  for (const RuntimeConstant* constant : constants) {
    TunedConstant tuned{std::string(constant->key), constant->text(stack.runtime),
                        constant->text(runs.front().job.stack.runtime)};
    if (tuned.after != tuned.before) fit.constants.push_back(std::move(tuned));
  }
  return fit;
}

}  // namespace meshplan
