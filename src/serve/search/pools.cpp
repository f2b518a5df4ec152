#include "serve/search/pools.hpp"

#include <limits>
#include <numeric>
#include <tuple>
#include <utility>

#include "meshplan/core/arithmetic.hpp"

namespace meshplan::serve {
namespace {

constexpr int kMostOnTrial = 6;
constexpr int kMostGrowthSteps = 12;
constexpr int kLargestReplica = 256;      // GPUs; a larger job is several replicas, unless that is pinned
constexpr int kMostFreeWorkers = 12;      // in a pool, where neither a load nor a number of GPUs sizes it
constexpr double kPrefillBusy = 0.9;      // any busier, and prompts queue for long
constexpr double kFrontierSpacing = 1.3;  // between its TPOTs
constexpr Seconds kAnySpeed{std::numeric_limits<double>::infinity()};

struct PrefillRate {
  Worker worker;
  double rate = 0;  // requests a second
  Seconds alone;    // one prompt on an idle worker
  Seconds full;     // as many as a step holds
};

PrefillRate prefill_rate(const ServingJob& job, const Worker& worker) {
  StepTimer timer(job, worker);
  const double tokens = std::max(1.0, job.input_len * (1 - job.prefix_hit));
  const auto time_of = [&](int prompts, int copies) {
    const double chunks = std::ceil(tokens / worker.max_tokens);
    Batch batch;
    for (int i = 0; i < prompts; ++i)
      timer.add_prompt(batch, tokens / chunks, job.input_len - (tokens + tokens / chunks) / 2);
    return timer.time_of({&batch, 1}, copies).total() * chunks;
  };
  const int prompts = std::clamp(static_cast<int>(worker.max_tokens / tokens), 1, worker.max_batch);
  const Seconds full = time_of(prompts, worker.lanes());
  return {worker, prompts * worker.lanes() / full.value(), time_of(1, 1), full};
}

class DecodeRate {
 public:
  DecodeRate(const ServingJob& job, const Worker& worker) : job_(&job), timer_(job, worker) {}

  [[nodiscard]] const Worker& worker() const { return timer_.worker(); }

  Seconds tpot(int batch) {
    const Batch lane{.decoding = batch, .context = batch * (job_->input_len + job_->output_len / 2.0)};
    return timer_.time_of({&lane, 1}, worker().lanes()).total() / job_->tokens_a_step();
  }
  double rate(int batch) { return batch * worker().lanes() / (tpot(batch) * job_->output_len).value(); }

  // The largest batch of a lane for which `holds` does, or 0.
  template <class Holds>
  int largest_batch(const Holds& holds) {
    const double most = std::clamp<double>(requests_held(*job_, timer_.memory()), 1, worker().max_batch);
    int within = 0;
    for (int beyond = ceil_div(static_cast<int>(most), worker().pp) + 1; beyond > within + 1;) {
      const int middle = std::midpoint(within, beyond);
      (holds(middle) ? within : beyond) = middle;
    }
    return within;
  }
  int batch_within(Seconds ceiling) {
    return largest_batch([&](int batch) { return tpot(batch) <= ceiling; });
  }

 private:
  const ServingJob* job_;
  StepTimer timer_;
};

struct Pairing {
  Replica replica;
  int replicas = 1;
  std::size_t prefill = 0;  // indices of its pools' rates
  std::size_t decode = 0;
};

class Pairer {
 public:
  Pairer(const ServingJob& job, const Pins& pins, const std::vector<Worker>& prefill,
         const std::vector<Worker>& decode)
      : job_(job), pins_(pins), sizes_for_load_(job.gpus == 0 && job.load.is_given()) {
    for (const Worker& worker : prefill) prefill_.push_back(prefill_rate(job, worker));
    for (const Worker& worker : decode) decode_.emplace_back(job, worker);
    for (std::size_t p = 0; p < prefill.size(); ++p) {
      for (std::size_t d = 0; d < decode.size(); ++d) add_counts({{decode[d], 1, prefill[p], 1}, 1, p, d});
    }
  }

  PoolTrials trials(int top) {
    PoolTrials trials{.pairings = static_cast<int>(pairings_.size())};
    const ServingJob* job = &job_;
    if (pairings_.size() == 1) {
      const int replicas =
          sizes_for_load_ && pins_.replicas.empty() && is_counted() ? 0 : pairings_.front().replicas;
      if (!sizes_for_load_ || is_counted()) {
        trials.plans.emplace_back(
            [job, only = pairings_.front().replica, replicas] { return try_layout(*job, only, replicas); });
        return trials;
      }
    }
    const Seconds target = job_.targets.tpot.value_or(kAnySpeed);
    for (const Pairing& pairing : best(target, job_.targets.ttft, std::min(top + 2, kMostOnTrial)))
      trials.plans.push_back(trial_of(pairing, target));
    if (pairings_.empty()) return trials;

    Seconds fastest = kAnySpeed;
    Seconds slowest;
    for (DecodeRate& pool : decode_) {
      fastest = std::min(fastest, pool.tpot(1));
      slowest = std::max(slowest, pool.tpot(pool.batch_within(kAnySpeed)));
    }
    std::pair<Replica, int> last;
    for (Seconds ceiling = fastest * 1.1; ceiling < slowest * kFrontierSpacing; ceiling *= kFrontierSpacing) {
      const Pairing pairing = best(ceiling, std::nullopt, 1).front();
      const int clients = clients_of(pairing, ceiling);
      if (std::exchange(last, {pairing.replica, clients}) == std::pair(pairing.replica, clients)) break;
      trials.frontier.emplace_back([job, pairing, clients] {
        return Trial{Evaluator(*job, pairing.replica)
                         .at({.concurrency = clients * pairing.replicas}, pairing.replicas)};
      });
    }
    return trials;
  }

 private:
  [[nodiscard]] bool is_counted() const {
    return !pins_.prefill.workers.empty() && !pins_.decode.workers.empty();
  }

  void add_counts(Pairing pairing) {
    if (job_.gpus == 0)
      return sizes_for_load_ && !is_counted() ? size_for_load(pairing) : add_free_counts(pairing);
    std::vector<int> counts = pins_.replicas;
    if (counts.empty() && is_counted()) counts = divisors(job_.gpus);
    if (counts.empty()) {
      const std::vector<int> all = divisors(job_.gpus);
      counts = {*std::ranges::find_if(all, [&](int count) { return job_.gpus / count <= kLargestReplica; })};
    }
    Replica& replica = pairing.replica;
    for (const int replicas : counts) {
      pairing.replicas = replicas;
      for (int workers = 1; job_.gpus % replicas == 0 && workers <= kMostWorkers; ++workers) {
        const int left = job_.gpus / replicas - workers * replica.decode.gpus();
        if (left <= 0) break;
        replica.decode_workers = workers;
        replica.prefill_workers = left / replica.prefill.gpus();
        if (left % replica.prefill.gpus() == 0 && allows(pins_.decode.workers, workers) &&
            allows(pins_.prefill.workers, replica.prefill_workers) && replica.prefill_workers <= kMostWorkers)
          pairings_.push_back(pairing);
      }
    }
  }

  static bool allows(const std::vector<int>& pinned, int count) {
    return pinned.empty() || std::ranges::count(pinned, count) > 0;
  }

  void add_free_counts(Pairing pairing) {
    std::vector<int> any(kMostFreeWorkers);
    std::iota(any.begin(), any.end(), 1);
    pairing.replicas = pins_.replicas.empty() ? 1 : pins_.replicas.front();
    for (const int prefill : pins_.prefill.workers.empty() ? any : pins_.prefill.workers) {
      for (const int decode : pins_.decode.workers.empty() ? any : pins_.decode.workers) {
        pairing.replica.prefill_workers = prefill;
        pairing.replica.decode_workers = decode;
        if (pairing.replica.gpus() <= kLargestReplica || (prefill == 1 && decode == 1) || is_counted())
          pairings_.push_back(pairing);
      }
    }
  }

  void size_for_load(Pairing pairing) {
    Replica& replica = pairing.replica;
    DecodeRate& pool = decode_[pairing.decode];
    const int batch = std::max(1, pool.batch_within(job_.targets.tpot.value_or(kAnySpeed)));
    const Load& load = job_.load;
    const double decode = load.rate > 0
                              ? load.rate / pool.rate(batch)
                              : static_cast<double>(load.concurrency) / (batch * replica.decode.lanes());
    const int own_batch = std::clamp(static_cast<int>(batch * decode), 1, batch);
    const double rate =
        load.rate > 0 ? load.rate : load.concurrency / (pool.tpot(own_batch) * job_.output_len).value();
    const double prefill = rate / (kPrefillBusy * prefill_[pairing.prefill].rate);
    const double gpus = decode * replica.decode.gpus() + prefill * replica.prefill.gpus();
    pairing.replicas = pins_.replicas.empty()
                           ? static_cast<int>(std::min(1e4, std::ceil(gpus / kLargestReplica)))
                           : pins_.replicas.front();
    const auto count = [&](const std::vector<int>& pinned, double needed) {
      return pinned.empty()
                 ? static_cast<int>(std::min<double>(kMostWorkers, std::ceil(needed / pairing.replicas)))
                 : pinned.front();
    };
    replica.decode_workers = count(pins_.decode.workers, decode);
    replica.prefill_workers = count(pins_.prefill.workers, prefill);
    pairings_.push_back(pairing);
  }

  [[nodiscard]] double prefill_pool_rate(const Pairing& pairing) const {
    return kPrefillBusy * prefill_[pairing.prefill].rate * pairing.replica.prefill_workers;
  }

  // One for each pair of layouts. Those that cannot keep the targets even when idle come last.
  std::vector<Pairing> best(Seconds tpot, std::optional<Seconds> ttft, int count) {
    std::vector<double> rates;
    rates.reserve(decode_.size());
    for (DecodeRate& pool : decode_) rates.push_back(pool.rate(std::max(1, pool.batch_within(tpot))));
    std::vector<std::tuple<double, double, int, std::size_t>> ranks;
    for (std::size_t i = 0; i < pairings_.size(); ++i) {
      const Pairing& pairing = pairings_[i];
      const Replica& replica = pairing.replica;
      const double miss = std::max(
          {1.0, decode_[pairing.decode].tpot(1) / tpot, ttft ? prefill_[pairing.prefill].alone / *ttft : 0});
      const double per_gpu =
          std::min(prefill_pool_rate(pairing), rates[pairing.decode] * replica.decode_workers) /
          replica.gpus();
      const int gpus = replica.gpus() * pairing.replicas;
      ranks.emplace_back(miss, sizes_for_load_ ? gpus - per_gpu * 1e-6 : -static_cast<float>(per_gpu), gpus,
                         i);
    }
    std::ranges::sort(ranks);
    std::vector<Pairing> chosen;
    for (const auto& rank : ranks) {
      const Pairing& pairing = pairings_[std::get<3>(rank)];
      const auto is_alike = [&](const Pairing& other) {
        return other.prefill == pairing.prefill && other.decode == pairing.decode;
      };
      if (std::ranges::none_of(chosen, is_alike)) chosen.push_back(pairing);
      if (std::ssize(chosen) == count) break;
    }
    return chosen;
  }

  // By Little's law: those that decode, and those whose prompts are under way.
  int clients_of(const Pairing& pairing, Seconds tpot) {
    const Replica& replica = pairing.replica;
    DecodeRate& pool = decode_[pairing.decode];
    const int batch = std::max(1, pool.largest_batch([&](int each) {
      return pool.tpot(each) <= tpot &&
             pool.rate(each) * replica.decode_workers <= prefill_pool_rate(pairing) / kPrefillBusy;
    }));
    const double rate = pool.rate(batch) * replica.decode_workers;
    const PrefillRate& prefill = prefill_[pairing.prefill];
    const double busy = std::min(1.0, rate / (prefill.rate * replica.prefill_workers));
    const Seconds prompt = prefill.alone + (prefill.full * 1.5 - prefill.alone) * busy * busy;
    return batch * replica.decode.lanes() * replica.decode_workers + static_cast<int>(rate * prompt.value());
  }

  std::function<Trial()> trial_of(const Pairing& pairing, Seconds tpot) {
    const ServingJob* job = &job_;
    if (!job_.load.is_given()) {
      return [job, pairing, clients = clients_of(pairing, tpot)] {
        Evaluator evaluator(*job, pairing.replica);
        return most_within_targets(*job, evaluator, pairing.replicas, clients, std::nullopt);
      };
    }
    const bool grows_prefill = sizes_for_load_ && pins_.prefill.workers.empty();
    const bool grows_decode = sizes_for_load_ && pins_.decode.workers.empty();
    return [job, pairing, grows_prefill, grows_decode] {
      Replica replica = pairing.replica;
      for (int step = 0;; ++step) {
        const Deployment deployment = Evaluator(*job, replica).at(job->load, pairing.replicas);
        const bool meets = deployment.meets(job->targets);
        const bool decode_is_full =
            deployment.limit == Limit::kKvCache || deployment.limit == Limit::kMaxBatch;
        const bool needs_decode =
            deployment.overloaded ? decode_is_full : decode_is_full || !deployment.meets_tpot(job->targets);
        int& workers = needs_decode ? replica.decode_workers : replica.prefill_workers;
        if (meets || step == kMostGrowthSteps || !(needs_decode ? grows_decode : grows_prefill) ||
            workers == kMostWorkers)
          return Trial{deployment, meets};
        workers = std::min(kMostWorkers, workers + 1 + workers / 12);
      }
    };
  }

  const ServingJob& job_;
  const Pins& pins_;
  bool sizes_for_load_;
  std::vector<PrefillRate> prefill_;
  std::vector<DecodeRate> decode_;
  std::vector<Pairing> pairings_;
};

}  // namespace

PoolTrials pair_pools(const ServingJob& job, const Pins& pins, const std::vector<Worker>& prefill,
                      const std::vector<Worker>& decode, int top) {
  return Pairer(job, pins, prefill, decode).trials(top);
}

}  // namespace meshplan::serve
