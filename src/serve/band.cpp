#include "serve/band.hpp"

#include <fmt/format.h>

#include "serve/operations.hpp"

namespace meshplan::serve {
namespace {

// Neither is measured: a guess for an engine without runs, and what an unproven trait is taken to add.
constexpr Errors kGuess{0.35, 0.7, 0.35};
constexpr double kUnprovenFactor = 1.5;

constexpr std::string_view kArrivals = "random arrivals";

std::vector<std::string> layout_traits(const ServingJob& job, const Replica& replica) {
  const int domain = job.cluster.tiers.front().size;
  std::vector<std::string> traits;
  const auto any = [&](const char* trait, const auto& has) {
    if (has(replica.decode) || (replica.is_disaggregated() && has(replica.prefill)))
      traits.emplace_back(trait);
  };
  any("a pipeline", [](const Worker& worker) { return worker.pp > 1; });
  any("attention DP", [](const Worker& worker) { return worker.attention_dp > 1; });
  any("TP inside attention DP",
      [](const Worker& worker) { return worker.attention_dp > 1 && worker.tp > 1; });
  any("TP across nodes", [&](const Worker& worker) { return domain > 0 && worker.tp > domain; });
  any("experts across nodes", [&](const Worker& worker) {
    return domain > 0 && worker.attention_dp > 1 && worker.stage_gpus() > domain;
  });
  if (replica.is_disaggregated()) traits.emplace_back("separate pools");
  return traits;
}

}  // namespace

std::vector<std::string> traits_of(const ServingJob& job, const Replica& replica, const Load& load) {
  const Gpu& gpu = job.cluster.gpu;
  std::vector<std::string> traits = layout_traits(job, replica);
  const auto add = [&](const std::string& trait) {
    if (std::ranges::count(traits, trait) == 0) traits.push_back(trait);
  };
  add(gpu.architecture + " GPUs");
  if (job.cluster.tiers.front().kind != LinkKind::kNvlink && replica.decode.gpus() > 1)
    add("GPUs joined by PCIe");
  if (stored_as(job.precision, gpu, false).kernel == cost::WeightKernel::kWidening)
    add("weight-only quantisation");
  const ops::BlockRow row(job.model);
  for (std::size_t kind = 0; kind < row.size(); ++kind) {
    for (const Sublayer* part : {&row[kind].layer.mixer, &row[kind].layer.feed_forward}) {
      if (part->exists()) add(fmt::format("{} layers", part->kind));
    }
  }
  if (job.draft_tokens > 0) add("speculation");
  if (job.prefix_hit > 0) add("prefix hits");
  if (load.rate > 0) add(std::string(kArrivals));
  return traits;
}

Band band_of(const ServingJob& job, const Replica& replica, const Load& load) {
  const Engine& engine = job.engine;
  const bool has_own = replica.is_disaggregated() && engine.disaggregated_errors.tpot > 0;
  Band band{has_own ? engine.disaggregated_errors : engine.errors,
            (has_own ? "disaggregated " : "") + engine.name};
  if (band.errors.tpot == 0) return {kGuess};

  const auto is_measured = [&](const std::string& trait) {
    return std::ranges::count(engine.measured, trait) > 0;
  };
  band.unvalidated = traits_of(job, replica, load);
  std::erase_if(band.unvalidated, is_measured);
  band.unproven_layout = !std::ranges::all_of(layout_traits(job, replica), is_measured);
  // Arrivals change the queueing, which closed forms check, and not the steps.
  if (std::ranges::count(band.unvalidated, kArrivals) < std::ssize(band.unvalidated)) {
    for (double* error : {&band.errors.tpot, &band.errors.ttft, &band.errors.throughput})
      *error *= kUnprovenFactor;
  }
  return band;
}

}  // namespace meshplan::serve
