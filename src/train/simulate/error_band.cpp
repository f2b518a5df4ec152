// How sure an estimate is: the error of the measured runs that its job most resembles, and what it has that
// none of them had.
#include <fmt/format.h>

#include <algorithm>

#include "explain.hpp"
#include "meshplan/core/format.hpp"

namespace meshplan {
namespace {

// With no runs to go by, the band is as wide as the widest that a stack with runs has.
constexpr double kUnvalidatedError = 0.15;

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
  if (job.forward_only) unvalidated.emplace_back("forward passes alone");
  if (job.expert_imbalance > 1) unvalidated.emplace_back("unbalanced routing");
}

}  // namespace

std::vector<std::string> unproven_choices(const Job& /*job*/, const Layout& layout) {
  std::vector<std::string> unvalidated;
  if (layout.pp > 1 && layout.schedule != Schedule::kOneFOneB && layout.schedule != Schedule::kInterleaved) {
    unvalidated.push_back(fmt::format("the {} schedule", name_of(layout.schedule)));
  }
  if (layout.pp > 1 && layout.sharding >= Sharding::kZero2) {
    unvalidated.push_back(fmt::format("{} inside a pipeline", name_of(layout.sharding)));
  }
  if (layout.offload != Offload::kNone) unvalidated.emplace_back("offloading");
  if (layout.sharding != Sharding::kNone && layout.shard_group < layout.dp * layout.cp) {
    unvalidated.emplace_back("hybrid sharding");
  }
  return unvalidated;
}

ErrorBand error_band(const Job& job, const Layout& layout) {
  const std::vector<ValidatedRuns>& sets = job.stack.validated;
  if (sets.empty()) return {kUnvalidatedError, "", {"the stack " + job.stack.name}};

  const ValidatedRuns& nearest =
      *std::ranges::max_element(sets, {}, [&](const ValidatedRuns& runs) { return resemblance(job, runs); });
  ErrorBand band{nearest.error, nearest.set};
  list_unvalidated_job(band.unvalidated, job);
  std::ranges::move(unproven_choices(job, layout), std::back_inserter(band.unvalidated));
  return band;
}

}  // namespace meshplan
