#include "serve/search/space.hpp"

#include <fmt/format.h>

#include <bit>

#include "meshplan/core/error.hpp"
#include "serve/deployment.hpp"

namespace meshplan::serve {
namespace {

// Beyond these a degree is searched only if it is pinned or, for pp, if nothing shallower fits.
constexpr int kWidestTp = 16;
constexpr int kWidestAttentionDp = 64;
constexpr int kUsualPp = 4;
constexpr int kDeepestPp = 32;

std::vector<int> degrees(const std::vector<int>& pinned, int least, int most, int gpus) {
  if (!pinned.empty()) return pinned;
  std::vector<int> values;
  for (int degree = least; degree <= most; ++degree) {
    if ((gpus > 0 && gpus % degree == 0) || std::has_single_bit(static_cast<unsigned>(degree)))
      values.push_back(degree);
  }
  return values;
}

std::vector<int> expert_degrees(const ServingJob& job, const PoolPins& pool, const Worker& worker) {
  if (!pool.ep.empty()) return pool.ep;
  if (!job.model.has_experts() || worker.stage_gpus() == 1) return {1};
  if (worker.attention_dp > 1 && pool.attention_dp.empty()) return {worker.stage_gpus()};
  return {1, worker.stage_gpus()};
}

std::vector<Worker> splits(const ServingJob& job, const PoolPins& pool, int least_pp, int most_pp) {
  const int domain = job.cluster.tiers.front().size;
  const int widest_tp = domain > 0 ? std::min(kWidestTp, 2 * domain) : kWidestTp;
  std::vector<Worker> workers;
  for (const int tp : degrees(pool.tp, 1, widest_tp, job.gpus)) {
    for (const int pp : degrees(pool.pp, least_pp, most_pp, job.gpus)) {
      const bool copies =
          job.model.has_experts() && (tp == 1 || !pool.tp.empty()) && (pp == 1 || !pool.pp.empty());
      for (const int dp : degrees(pool.attention_dp, 1, copies ? kWidestAttentionDp : 1, job.gpus)) {
        if (static_cast<double>(tp) * pp * dp > kMostWorkerGpus) continue;
        Worker worker{.tp = tp, .pp = pp, .attention_dp = dp};
        for (const int ep : expert_degrees(job, pool, worker)) {
          worker.ep = ep;
          workers.push_back(worker);
        }
      }
    }
  }
  return workers;
}

std::vector<Worker> with_each_limit(const ServingJob& job, const Worker& worker, const Pins& pins) {
  std::vector<Worker> workers;
  for (std::size_t batch = 0; batch < std::max<std::size_t>(1, pins.max_batch.size()); ++batch) {
    for (std::size_t tokens = 0; tokens < std::max<std::size_t>(1, pins.max_tokens.size()); ++tokens) {
      Pins one;
      if (!pins.max_batch.empty()) one.max_batch = {pins.max_batch[batch]};
      if (!pins.max_tokens.empty()) one.max_tokens = {pins.max_tokens[tokens]};
      workers.push_back(with_limits(job, worker, one));
    }
  }
  return workers;
}

Space space_of(const ServingJob& job, std::vector<Worker> all, const Pins& pins,
               const std::vector<int>& gpus) {
  Space space;
  std::erase_if(all, [&](const Worker& worker) {
    return !can_split(job, worker, space.why_none.empty() ? &space.why_none : nullptr);
  });
  if (all.empty()) {
    if (space.why_none.empty())
      space.why_none = fmt::format("a worker may have at most {} GPUs", kMostWorkerGpus);
    return space;
  }
  if (!gpus.empty()) {
    space.why_none = fmt::format(
        "no layout that the model and the pins allow fills {} GPUs, which must be "
        "replicas x tp x pp x attention_dp",
        job.gpus);
    std::erase_if(all, [&](const Worker& worker) { return std::ranges::count(gpus, worker.gpus()) == 0; });
  }
  const auto is_uneven = [&](const Worker& worker) { return !splits_evenly(job, worker, nullptr); };
  if (!std::ranges::all_of(all, is_uneven)) std::erase_if(all, is_uneven);

  std::optional<Bytes> most_cache;
  for (const Worker& split : all) {
    const ForwardPass pass(job, split);
    for (const Worker& worker : with_each_limit(job, split, pins)) {
      const WorkerMemory memory = memory_of(job, worker, pass);
      if (memory.fits()) {
        space.workers.push_back(worker);
        continue;
      }
      ++space.too_large;
      if (most_cache && memory.kv_cache <= *most_cache) continue;
      most_cache = memory.kv_cache;
      space.why_none =
          fmt::format("on {} GPU{} {}", worker.gpus(), worker.gpus() > 1 ? "s" : "", why_no_fit(job, memory));
    }
  }
  return space;
}

int only(const std::vector<int>& pinned) { return pinned.empty() ? 1 : pinned.front(); }

Worker pinned_worker(const ServingJob& job, const PoolPins& pool, const Pins& pins) {
  if (static_cast<double>(only(pool.tp)) * only(pool.pp) * only(pool.attention_dp) > kMostWorkerGpus)
    throw InputError(fmt::format("a worker may have at most {} GPUs", kMostWorkerGpus));
  const Worker worker{only(pool.tp), only(pool.pp), only(pool.ep), only(pool.attention_dp)};
  if (std::string why; !can_split(job, worker, &why)) throw InputError(why);
  return with_limits(job, worker, pins);
}

}  // namespace

bool Pins::offers(bool disaggregated) const {
  if (!disaggregate.empty()) return std::ranges::count(disaggregate, disaggregated) > 0;
  const auto is_pinned = [](const PoolPins& pool) {
    return !pool.tp.empty() || !pool.ep.empty() || !pool.attention_dp.empty() || !pool.workers.empty();
  };
  return disaggregated == (is_pinned(prefill) || is_pinned(decode));
}

PoolPins Pins::of_pool(const PoolPins& own) const {
  const auto either = [&](std::vector<int> PoolPins::* field) {
    return (own.*field).empty() ? both.*field : own.*field;
  };
  return {either(&PoolPins::tp), both.pp.empty() ? std::vector{1} : both.pp, either(&PoolPins::ep),
          either(&PoolPins::attention_dp), own.workers};
}

Worker with_limits(const ServingJob& job, Worker worker, const Pins& pins) {
  const int queries = 1 + job.draft_tokens;
  const int least_tokens = pins.max_batch.empty() ? 0 : pins.max_batch.front() * queries;
  worker.max_tokens =
      pins.max_tokens.empty() ? std::max(job.engine.max_tokens, least_tokens) : pins.max_tokens.front();
  worker.max_batch = pins.max_batch.empty() ? std::clamp(worker.max_tokens / queries, 1, job.engine.max_batch)
                                            : pins.max_batch.front();
  return worker;
}

Space workers_for(const ServingJob& job, const PoolPins& pool, const Pins& pins,
                  const std::vector<int>& gpus) {
  Space space = space_of(job, splits(job, pool, 1, kUsualPp), pins, gpus);
  if (!space.workers.empty() || !pool.pp.empty()) return space;
  Space deep = space_of(job, splits(job, pool, kUsualPp + 1, kDeepestPp), pins, gpus);
  if (deep.workers.empty() && (space.too_large > 0 || deep.too_large == 0)) return space;
  deep.too_large += space.too_large;
  return deep;
}

Replica pinned_replica(const ServingJob& job, const Pins& pins, int& replicas) {
  Replica replica;
  if (pins.offers(true)) {
    replica = {pinned_worker(job, pins.of_pool(pins.decode), pins), only(pins.decode.workers),
               pinned_worker(job, pins.of_pool(pins.prefill), pins), only(pins.prefill.workers)};
  } else {
    replica.decode = pinned_worker(job, pins.both, pins);
  }
  replicas = pins.replicas.empty() ? std::max(1, job.gpus / replica.gpus()) : pins.replicas.front();
  if (job.gpus > 0 && std::int64_t{replicas} * replica.gpus() != job.gpus) {
    throw InputError(fmt::format("gpus is {}, but the layout takes {} for each of {} replica{}", job.gpus,
                                 replica.gpus(), replicas, replicas > 1 ? "s" : ""));
  }
  return replica;
}

}  // namespace meshplan::serve
