#include "serve/search/search.hpp"

#include <fmt/format.h>

#include <atomic>

#include "meshplan/core/arithmetic.hpp"
#include "meshplan/core/workers.hpp"
#include "serve/search/pools.hpp"

namespace meshplan::serve {
namespace {

// The engine's own limits on a step are kept unless others gain this much.
constexpr double kLimitsGain = 1.03;
constexpr std::size_t kLayoutsTuned = 2;
constexpr std::array kOtherStepTokens{2048, 16384};

using Task = std::function<Trial()>;

class Searcher {
 public:
  Searcher(const ServingJob& job, const SearchOptions& options)
      : job_(job), options_(options), pins_(options.pins), workers_(options.threads) {}

  SearchResult run() && {
    if (pins_.offers(false)) add_single_workers();
    if (pins_.offers(true)) add_pools();
    if (plans_.empty()) {
      result_.is_invalid = result_.too_large == 0;
      return std::move(result_);
    }
    result_.why_none.clear();

    const std::size_t plans = plans_.size();
    plans_.insert(plans_.end(), frontier_.begin(), frontier_.end());
    std::vector<Trial> trials = run_all(plans_, 0, 0.85);
    for (const Trial& trial : trials) add_points(trial);
    trials.resize(plans);
    rank(trials);
    tune_limits(trials);
    conclude(trials);
    return std::move(result_);
  }

 private:
  Space space_for(const PoolPins& pool, const std::vector<int>& gpus) {
    Space space = workers_for(job_, pool, pins_, gpus);
    if (space.workers.empty() && result_.too_large == 0) result_.why_none = space.why_none;
    result_.too_large += space.too_large;
    return space;
  }

  [[nodiscard]] Task trial_of(const Replica& replica, int replicas) const {
    return [job = &job_, replica, replicas] { return try_layout(*job, replica, replicas); };
  }

  void add_single_workers() {
    std::vector<int> sizes;
    if (job_.gpus > 0) {
      sizes = divisors(job_.gpus);
      if (!pins_.replicas.empty())
        std::erase_if(sizes,
                      [&](int size) { return std::ranges::count(pins_.replicas, job_.gpus / size) == 0; });
      sizes.push_back(0);  // no worker has this size, but an empty list would allow any
    }
    for (const Worker& worker : space_for(pins_.both, sizes).workers) {
      for (const int replicas : job_.gpus > 0            ? std::vector{job_.gpus / worker.gpus()}
                                : pins_.replicas.empty() ? std::vector{0}
                                                         : pins_.replicas)
        plans_.push_back(trial_of({worker}, replicas));
    }
  }

  void add_pools() {
    std::vector<int> sizes;
    for (int size = 0; size < std::min(job_.gpus, kMostWorkerGpus + 1); ++size) sizes.push_back(size);
    const Space prefill = space_for(pins_.of_pool(pins_.prefill), sizes);
    const Space decode = space_for(pins_.of_pool(pins_.decode), sizes);
    const PoolTrials pools = pair_pools(job_, pins_, prefill.workers, decode.workers, options_.top);
    if (pools.pairings == 0 &&
        ((!prefill.workers.empty() && !decode.workers.empty()) || result_.too_large == 0) && job_.gpus > 0)
      result_.why_none = fmt::format(
          "no pools of prefill and decode workers that fit, and that the pins allow, fill {} GPUs",
          job_.gpus);
    plans_.insert(plans_.end(), pools.plans.begin(), pools.plans.end());
    frontier_ = pools.frontier;
  }

  std::vector<Trial> run_all(const std::vector<Task>& tasks, double from, double to) {
    std::vector<Trial> trials(tasks.size());
    std::atomic<int> done = 0;
    workers_.for_each(tasks.size(), [&](std::size_t i) {
      trials[i] = tasks[i]();
      if (options_.progress)
        options_.progress(std::lerp(from, to, ++done / static_cast<double>(tasks.size())));
    });
    result_.simulated += static_cast<int>(tasks.size());
    return trials;
  }

  void add_points(const Trial& trial) {
    result_.frontier.insert(result_.frontier.end(), trial.curve.begin(), trial.curve.end());
    if (trial.best.load.rate == 0 && (trial.curve.empty() || !job_.load.is_given()))
      result_.frontier.push_back(trial.best);
  }

  void rank(std::vector<Trial>& trials) const {
    std::ranges::sort(trials, [&](const Trial& a, const Trial& b) { return is_better(job_, a, b); });
  }

  [[nodiscard]] std::vector<Worker> other_limits(const Deployment& deployment) const {
    const Worker& worker = deployment.replica.decode;
    std::vector<Worker> others;
    for (const int tokens : kOtherStepTokens) {
      if (pins_.max_tokens.empty() && tokens != worker.max_tokens &&
          tokens >= worker.max_batch * (1 + job_.draft_tokens))
        others.emplace_back(worker).max_tokens = tokens;
    }
    if (pins_.max_batch.empty() && requests_held(job_, deployment.memory) > worker.max_batch &&
        2 * worker.max_batch * (1 + job_.draft_tokens) <= worker.max_tokens &&
        deployment.limit != Limit::kLoad)
      others.emplace_back(worker).max_batch *= 2;
    std::erase_if(others, [&](const Worker& other) {
      return !memory_of(job_, other, ForwardPass(job_, other)).fits();
    });
    return others;
  }

  // A given load on given GPUs leaves nothing to gain once the targets are met.
  void tune_limits(std::vector<Trial>& trials) {
    const bool is_sized = job_.gpus > 0 || !pins_.replicas.empty();
    std::vector<Task> tasks;
    std::vector<std::size_t> owners;
    for (std::size_t i = 0; i < std::min(kLayoutsTuned, trials.size()); ++i) {
      const Deployment& own = trials[i].best;
      if (own.replica.is_disaggregated() ||
          (trials[i].meets && job_.load.is_given() && (is_sized || own.replicas == 1)))
        continue;
      for (const Worker& worker : other_limits(own)) {
        tasks.push_back(trial_of({worker}, is_sized ? own.replicas : 0));
        owners.push_back(i);
      }
    }
    const std::vector<Trial> tuned = run_all(tasks, 0.85, 1);
    for (std::size_t i = 0; i < tuned.size(); ++i) {
      Trial& own = trials[owners[i]];
      if (!tuned[i].meets || (own.meets && tuned[i].best.per_gpu() < kLimitsGain * own.best.per_gpu()))
        continue;
      own = tuned[i];
      add_points(own);
    }
    rank(trials);
  }

  void conclude(const std::vector<Trial>& trials) {
    const Deployment& first = trials.front().best;
    for (const Trial& trial : trials) {
      if (!trial.meets) break;
      const Deployment& plan = trial.best;
      if (std::ssize(result_.plans) < options_.top) result_.plans.push_back(plan);
      const bool is_near = plan.per_gpu() >= first.per_gpu() * (1 - first.band.errors.throughput);
      if (!result_.recommended && is_near && !plan.band.unproven_layout && plan.warnings.empty())
        result_.recommended = plan;
    }
    if (result_.plans.empty()) {
      result_.closest = first;
    } else if (!result_.recommended) {
      result_.recommended = first;
    }

    std::vector<Deployment> points = std::exchange(result_.frontier, {});
    std::ranges::stable_sort(
        points, {}, [](const Deployment& point) { return std::pair(point.tpot.mean, -point.per_gpu()); });
    for (Deployment& point : points) {
      if (result_.frontier.empty() || point.per_gpu() > result_.frontier.back().per_gpu())
        result_.frontier.push_back(std::move(point));
    }
  }

  const ServingJob& job_;
  const SearchOptions& options_;
  const Pins& pins_;
  Workers workers_;
  std::vector<Task> plans_;
  std::vector<Task> frontier_;
  SearchResult result_;
};

}  // namespace

SearchResult rank_deployments(const ServingJob& job, const SearchOptions& options) {
  return Searcher(job, options).run();
}

}  // namespace meshplan::serve
