#include "error_band.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "layout/features.hpp"
#include "meshplan/core/format.hpp"
#include "meshplan/layout/placement.hpp"

namespace meshplan {
namespace {

template <class T>
bool contains(const std::vector<T>& values, const T& value) {
  return std::ranges::find(values, value) != values.end();
}

// The kind of model matters most, then the GPU, the scale and the precision. Of equals, the first set wins.
int resemblance(const Job& job, const ValidatedRuns& runs) {
  const auto points = [](bool alike, int worth) { return alike ? worth : 0; };
  const bool alike_in_scale = job.gpus <= runs.most_gpus;
  return points(runs.experts == job.model.has_experts(), 16) +
         points(contains(runs.gpus, job.cluster.gpu.name), 8) + points(alike_in_scale, 4) +
         points(contains(runs.precisions, job.precision), 2);
}

void list_unvalidated_job(std::vector<std::string>& unvalidated, const Job& job) {
  const auto unless_seen = [&](const auto& seen, const std::string& what) {
    if (std::ranges::none_of(job.stack.validated, seen)) unvalidated.push_back(what);
  };
  const bool experts = job.model.has_experts();
  const std::string& gpu = job.cluster.gpu.name;
  unless_seen([&](const ValidatedRuns& runs) { return runs.experts == experts; },
              experts ? "experts" : "a dense model");
  unless_seen([&](const ValidatedRuns& runs) { return contains(runs.gpus, gpu); }, "the GPU " + gpu);
  unless_seen([&](const ValidatedRuns& runs) { return contains(runs.precisions, job.precision); },
              std::string(name_of(job.precision)));
  unless_seen([&](const ValidatedRuns& runs) { return job.gpus <= runs.most_gpus; },
              format_integer(job.gpus) + " GPUs");
  unless_seen([&](const ValidatedRuns& runs) { return job.seq_len <= runs.longest_sequence; },
              fmt::format("sequences of {} tokens", format_integer(job.seq_len)));
}

// A stack without runs gives no reason to prefer one layout to another.
void list_unproven_features(std::vector<std::string>& unproven, const Job& job, const Layout& layout,
                            bool chosen) {
  if (job.stack.validated.empty()) return;
  std::uint64_t had = 0;
  for (const ValidatedRuns& runs : job.stack.validated) had |= runs.features;
  for (const Feature& feature : features()) {
    if ((had & 1U) == 0 && feature.chosen == chosen && feature.holds(job, layout))
      unproven.push_back(feature.phrase);
    had >>= 1U;
  }
}

Doubts doubts_with(const Job& job, const Estimate& estimate, std::size_t unproven) {
  Seconds traffic;
  for (const Part part : {Part::kTp, Part::kCp, Part::kEp, Part::kPp, Part::kDp, Part::kOffload})
    traffic += estimate.time[part];
  const double exposed = traffic / estimate.step_time;
  const bool links_assumed = std::ranges::any_of(estimate.links, [&](const GroupLink& link) {
    return std::ranges::find(job.cluster.tiers, link.tier, &Tier::name)->backing == Backing::kAssumed;
  });
  Doubts doubts;
  doubts[Doubt::kAlways] = 1;
  doubts[Doubt::kExperts] = job.model.has_experts() ? 1 : 0;
  doubts[Doubt::kHost] = estimate.time[Part::kHost] / estimate.step_time;
  doubts[Doubt::kTraffic] = exposed;
  doubts[Doubt::kScale] = std::log2(job.gpus) / 10;
  doubts[Doubt::kUnproven] = std::sqrt(static_cast<double>(unproven));
  doubts[Doubt::kAssumed] =
      (job.cluster.gpu.backing == Backing::kAssumed ? 1 - exposed : 0) + (links_assumed ? exposed : 0);
  return doubts;
}

}  // namespace

std::vector<std::string> unproven_choices(const Job& job, const Layout& layout) {
  std::vector<std::string> unproven;
  list_unproven_features(unproven, job, layout, true);
  return unproven;
}

Doubts doubts_about(const Job& job, const Estimate& estimate) {
  return doubts_with(job, estimate, estimate.band.unvalidated.size());
}

double band_width(const Runtime& runtime, const Doubts& doubts) {
  double squares = 0;
  for (const Doubt doubt : all_of<Doubt>())
    squares += std::pow(runtime.*kDoubtWeights[doubt] * doubts[doubt], 2);
  return std::sqrt(squares);
}

ErrorBand error_band(const Job& job, const Estimate& estimate) {
  const std::vector<ValidatedRuns>& sets = job.stack.validated;
  ErrorBand band;
  if (sets.empty()) {
    band.unvalidated = {"the stack " + job.stack.name};
  } else {
    const ValidatedRuns& nearest = *std::ranges::max_element(
        sets, {}, [&](const ValidatedRuns& runs) { return resemblance(job, runs); });
    band = {nearest.error, nearest.set};
    list_unvalidated_job(band.unvalidated, job);
    for (const bool chosen : {false, true})
      list_unproven_features(band.unvalidated, job, estimate.layout, chosen);
  }
  band.relative = std::max(
      band.relative, band_width(job.stack.runtime, doubts_with(job, estimate, band.unvalidated.size())));
  return band;
}

}  // namespace meshplan
