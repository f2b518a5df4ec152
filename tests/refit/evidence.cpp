#include "evidence.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "layout/features.hpp"
#include "meshplan/calibrate/least_squares.hpp"

namespace meshplan {
namespace {

template <class T>
void note_seen(std::vector<T>& seen, const T& value) {
  if (std::ranges::count(seen, value) == 0) seen.push_back(value);
}

// No doubt's weight falls below this, however little the runs say for it.
constexpr double kLeastWeight = 0.005;

}  // namespace

std::vector<ValidatedRuns> evidence_of(const std::string& stack, const std::vector<MeasuredRun>& runs) {
  std::vector<ValidatedRuns> sets;
  for (const MeasuredRun& run : runs) {
    if (run.job.stack.name != stack || !run.measured.step_time) continue;
    const bool experts = run.job.model.has_experts();
    auto set = std::ranges::find_if(sets, [&](const ValidatedRuns& known) {
      return known.set == run.label.set && known.experts == experts;
    });
    if (set == sets.end()) set = sets.insert(set, {.set = run.label.set, .experts = experts, .features = 0});
    note_seen(set->gpus, run.job.cluster.gpu.name);
    note_seen(set->precisions, run.job.precision);
    set->most_gpus = std::max(set->most_gpus, run.job.gpus);
    set->longest_sequence = std::max(set->longest_sequence, run.job.seq_len);
    set->features |= features_of(run.job, run.layout);
  }
  return sets;
}

std::string validated_text(const std::vector<ValidatedRuns>& sets) {
  std::string text = "# How far each set of measured runs reaches; written by `./dev refit`.\nvalidated:\n";
  for (const ValidatedRuns& runs : sets) {
    std::vector<std::string_view> precisions;
    precisions.reserve(runs.precisions.size());
    for (const Precision precision : runs.precisions) precisions.push_back(name_of(precision));
    std::vector<std::string_view> had;
    for (std::size_t i = 0; i < features().size(); ++i) {
      if (((runs.features >> i) & 1U) != 0) had.emplace_back(features()[i].name);
    }
    text +=
        fmt::format("  - {{set: {}, {}gpus: {}, seq_len: {}, gpu: [{}], precision: [{}],\n     had: [{}]}}\n",
                    runs.set, runs.experts ? "experts: true, " : "", runs.most_gpus, runs.longest_sequence,
                    fmt::join(runs.gpus, ", "), fmt::join(precisions, ", "), fmt::join(had, ", "));
  }
  return text;
}

void fit_band(Runtime& runtime, const std::vector<LeftOutError>& errors) {
  std::vector<double Runtime::*> weights;
  for (const Doubt doubt : all_of<Doubt>()) {
    if (doubt != Doubt::kAssumed) runtime.*weights.emplace_back(kDoubtWeights[doubt]) = 0.05;
  }
  const auto surprise = [&] {
    double sum = 0;
    for (const LeftOutError& error : errors) {
      const double width = band_width(runtime, error.doubts);
      sum += error.weight * (std::log(width) + error.size / width);
    }
    return sum;
  };
  double least = surprise();
  for (int round = 0; round < 200; ++round) {
    const double step = std::exp(0.5 * std::pow(0.97, round));
    for (double Runtime::* weight : weights) {
      for (const double factor : {step, 1 / step}) {
        const double before =
            std::exchange(runtime.*weight, std::max(kLeastWeight, runtime.*weight * factor));
        const double now = surprise();
        if (now >= least) runtime.*weight = before;
        least = std::min(least, now);
      }
    }
  }
  std::vector<double> ratios;
  ratios.reserve(errors.size());
  for (const LeftOutError& error : errors) ratios.push_back(error.size / band_width(runtime, error.doubts));
  const double scale = quantile(ratios, 0.8);
  for (double Runtime::* weight : weights) runtime.*weight *= scale;
}

}  // namespace meshplan
