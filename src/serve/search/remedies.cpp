// What would meet a job that nothing does. Each remedy is one change, and is searched before it is offered.
#include <fmt/format.h>

#include "serve/search/search.hpp"

namespace meshplan::serve {
namespace {

constexpr int kSuggestedDrafts = 3;

bool pins_a_split(const Pins& pins) {
  const PoolPins& own = pins.both;
  return !own.tp.empty() || !own.pp.empty() || !own.ep.empty() || !own.attention_dp.empty() ||
         !pins.replicas.empty() || !pins.max_batch.empty() || !pins.max_tokens.empty();
}

}  // namespace

SearchResult search(const ServingJob& job, const SearchOptions& options) {
  SearchResult result = rank_deployments(job, options);
  if (!result.plans.empty() || result.is_invalid) return result;

  const auto offer = [&](const std::string& flags, const std::string& caveat, const auto& change) {
    ServingJob other = job;
    SearchOptions again = options;
    again.top = 1;
    change(other, again.pins);
    const std::optional<Deployment> found = rank_deployments(other, again).recommended;
    if (found)
      result.remedies.push_back(
          {flags.empty() ? fmt::format("--gpus {}", found->gpus()) : flags, caveat, *found});
    return found.has_value();
  };
  if (pins_a_split(options.pins)) {
    offer("no pins", "",
          [](ServingJob& /*job*/, Pins& pins) { pins = {.disaggregate = {pins.offers(true)}}; });
  }
  if (job.gpus > 0) {
    offer("", "", [](ServingJob& other, Pins& pins) {
      other.gpus = 0;
      pins.replicas.clear();
    });
  }
  if (result.closest && !options.pins.offers(true)) {
    offer("--disaggregate", "", [](ServingJob& /*job*/, Pins& pins) { pins.disaggregate = {true}; });
  }
  if (!result.closest && job.memory_fraction < kFullestFraction) {
    offer(fmt::format("--memory-fraction {}", kFullestFraction), "leaves the engine little to spare",
          [](ServingJob& other, Pins& /*pins*/) { other.memory_fraction = kFullestFraction; });
  }
  if (element_size(job.kv_precision) > Bytes(1) && job.cluster.gpu.supports(Precision::kFp8)) {
    offer("--kv-precision fp8", "changes the numerics",
          [](ServingJob& other, Pins& /*pins*/) { other.kv_precision = Precision::kFp8; });
  }
  const Gpu& gpu = job.cluster.gpu;
  for (const Checkpoint precision :
       {Checkpoint::kFp8, gpu.supports(Precision::kNvfp4) ? Checkpoint::kNvfp4 : Checkpoint::kInt4}) {
    if (stored_as(precision, gpu, false).size > 0.9 * stored_as(job.precision, gpu, false).size) continue;
    const auto quantise = [&](ServingJob& other, Pins& /*pins*/) { other.precision = precision; };
    if (offer(fmt::format("--precision {}", name_of(precision)), "changes the numerics", quantise)) break;
  }
  if (result.closest && !result.closest->meets_tpot(job.targets) && job.draft_tokens == 0) {
    offer(fmt::format("--draft-tokens {}", kSuggestedDrafts),
          fmt::format("needs a draft model of which {:.0f}% is accepted", 100 * job.acceptance),
          [](ServingJob& other, Pins& /*pins*/) { other.draft_tokens = kSuggestedDrafts; });
  }
  return result;
}

}  // namespace meshplan::serve
