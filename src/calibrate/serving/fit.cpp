#include "calibrate/serving/fit.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "meshplan/core/workers.hpp"

namespace meshplan::serve {
namespace {

constexpr double kNudge = 1.0 / 3;
constexpr double kFurthestMove = 3;
constexpr int kRounds = 3;

// Two releases of one engine differ by about this much on the same job. A mean TTFT also rests on how the
// benchmark opens, which few sources state; between separate pools, on waits that no constant here stands
// for.
constexpr double kNoise = 0.12;
constexpr double kTtftWeight = 0.4;

bool is_fitted(const Comparison& figure) {
  return figure.error() &&
         (figure.column == "ttft_ms" || figure.column == "tpot_ms" || figure.column == "output_tokens_per_s");
}

double time_ratio(const Comparison& figure) {
  return figure.is_time() ? *figure.predicted / *figure.measured : *figure.measured / *figure.predicted;
}

bool applies(const Tunable& tunable, const ServingJob& job) {
  return tunable.engine.empty() || tunable.engine == job.engine.name;
}

}  // namespace

std::vector<Tunable> tunables_of(const Engine& engine, double spread) {
  std::vector<Tunable> tunables;
  for (const EngineConstant& constant : kEngineConstants) {
    const double prior = std::max(constant.get(engine.constants), 1e-9);
    // The host's times vary far more between machines than the kernels' do.
    tunables.push_back(
        {engine.name,
         {prior, constant.is_time() ? 2.5 * spread : spread, prior / 20, prior * 20},
         [&constant](ServingJob& job, double value) { constant.set(job.engine.constants, value); }});
  }
  return tunables;
}

void apply(const std::vector<Tunable>& tunables, const std::vector<double>& values, ServingJob& job) {
  for (std::size_t i = 0; i < tunables.size(); ++i) {
    if (applies(tunables[i], job)) tunables[i].set(job, values[i]);
  }
}

LinearisedRuns::LinearisedRuns(const std::vector<ServedRun>& runs, const std::vector<Tunable>& tunables,
                               std::vector<double> values, int threads)
    : runs_(&runs), tunables_(&tunables), values_(std::move(values)), figures_(runs.size()) {
  Workers(threads).for_each(runs.size(), [&](std::size_t r) {
    ServedRun run = runs[r];
    const auto figures_now = [&] {
      std::vector<Comparison> figures = predict(run).figures;
      std::erase_if(figures, std::not_fn(is_fitted));
      return figures;
    };
    serve::apply(tunables, values_, run.job);
    const double ttft_weight = run.replica.is_disaggregated() ? 0 : kTtftWeight;
    for (const Comparison& figure : figures_now())
      figures_[r].push_back({time_ratio(figure), figure.column == "ttft_ms" ? ttft_weight : 1,
                             std::vector<double>(values_.size())});
    for (std::size_t j = 0; j < tunables.size() && !figures_[r].empty(); ++j) {
      if (!applies(tunables[j], run.job)) continue;
      tunables[j].set(run.job, values_[j] * (1 + kNudge));
      const std::vector<Comparison> nudged = figures_now();
      tunables[j].set(run.job, values_[j]);
      for (std::size_t f = 0; f < nudged.size(); ++f)
        figures_[r][f].slopes[j] = (time_ratio(nudged[f]) / figures_[r][f].ratio - 1) / kNudge;
    }
  });
}

std::vector<double> LinearisedRuns::fit(const std::function<bool(const ServedRun&)>& counts) const {
  std::vector<const Figure*> figures;
  for (std::size_t r = 0; r < runs_->size(); ++r) {
    if (!counts((*runs_)[r])) continue;
    for (const Figure& figure : figures_[r]) figures.push_back(&figure);
  }
  std::vector<Unknown> unknowns;
  for (std::size_t j = 0; j < values_.size(); ++j) {
    const Unknown& range = (*tunables_)[j].range;
    unknowns.push_back({range.prior, range.spread, std::max(range.min, values_[j] / kFurthestMove),
                        std::min(range.max, values_[j] * kFurthestMove), values_[j]});
  }
  const auto residuals = [&](std::vector<double> moves) {
    for (std::size_t j = 0; j < moves.size(); ++j) moves[j] = moves[j] / values_[j] - 1;
    std::vector<double> errors;
    errors.reserve(figures.size());
    for (const Figure* figure : figures) {
      const double factor = std::inner_product(moves.begin(), moves.end(), figure->slopes.begin(), 1.0);
      errors.push_back(figure->weight * std::log(figure->ratio * std::max(factor, 0.05)));
    }
    return errors;
  };
  return fit_least_squares(unknowns, residuals, kNoise);
}

std::vector<double> fit_constants(const std::vector<ServedRun>& runs, const std::vector<Tunable>& tunables,
                                  int threads) {
  std::vector<double> values;
  values.reserve(tunables.size());
  for (const Tunable& tunable : tunables) values.push_back(tunable.range.prior);
  for (int round = 0; round < kRounds; ++round)
    values =
        LinearisedRuns(runs, tunables, values, threads).fit([](const ServedRun& /*run*/) { return true; });
  return values;
}

}  // namespace meshplan::serve
