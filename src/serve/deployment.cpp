#include "serve/deployment.hpp"

#include <fmt/format.h>

#include <numeric>

#include "meshplan/core/arithmetic.hpp"
#include "meshplan/core/format.hpp"

namespace meshplan::serve {
namespace {

// Requests that a steady state counts. Queues of random arrivals forget their past slowly, so they need more.
constexpr int kLeastCounted = 64;
constexpr int kLeastCountedForAPercentile = 512;
constexpr int kLeastArrivals = 6000;

// More clients than so many times those that decode only lengthen the queue, in proportion.
constexpr int kMostQueued = 16;
constexpr int kMostSimulatedClients = 1 << 18;

constexpr double kNearlyFull = 0.85;

Latency latency_of(std::vector<double>& samples, double percentile) {
  const double mean =
      std::accumulate(samples.begin(), samples.end(), 0.0) / static_cast<double>(samples.size());
  const auto at = [&](double percent) {
    const auto rank =
        static_cast<std::ptrdiff_t>(std::ceil(percent / 100 * static_cast<double>(samples.size())));
    const auto place = samples.begin() + std::max<std::ptrdiff_t>(0, rank - 1);
    std::ranges::nth_element(samples, place);
    return Seconds(*place);
  };
  return {Seconds(mean), at(50), at(90), at(99), percentile > 0 ? at(percentile) : Seconds(mean)};
}

void delay(Latency& latency, Seconds by) {
  for (Seconds* time : {&latency.mean, &latency.p50, &latency.p90, &latency.p99, &latency.judged})
    *time += by;
}

}  // namespace

double requests_held(const ServingJob& job, const WorkerMemory& memory) {
  const double output = job.output_len * (1 + job.engine.output_reserve) / 2;
  return std::max(0.0, memory.kv_cache / memory.request(job.input_len + output));
}

std::string why_no_fit(const ServingJob& job, const WorkerMemory& memory) {
  const std::string weights = fmt::format("the weights take {} of each GPU's {}",
                                          format_bytes(memory.weights), format_bytes(memory.capacity));
  if (memory.kv_cache <= Bytes{})
    return fmt::format("{}, which leaves no KV cache at memory_fraction {:g}", weights, memory.fraction);
  return fmt::format("{}, which leaves {} of KV cache, and one request of {} tokens needs {}", weights,
                     format_bytes(memory.kv_cache), format_integer(job.max_len),
                     format_bytes(memory.longest_request));
}

std::optional<double> cost_per_million_tokens(const ServingJob& job, const Deployment& deployment) {
  if (!job.price) return std::nullopt;
  return *job.price * 1e6 / (deployment.per_gpu() * kHour.value());
}

Evaluator::Evaluator(const ServingJob& job, const Replica& replica)
    : job_(&job), replica_(replica), decode_(job, replica.decode) {
  if (replica.is_disaggregated()) prefill_.emplace(job, replica.prefill);
}

int Evaluator::most_clients() const {
  const Worker& worker = replica_.decode;
  const double each = std::clamp<double>(std::floor(requests_held(*job_, memory())), 1, worker.max_batch);
  return static_cast<int>(
      std::min<double>(kMostSimulatedClients, each * worker.attention_dp * replica_.decode_workers));
}

Simulation Evaluator::run(const Traffic& traffic) {
  return simulate(*job_, replica_, decode_, prefill_ ? &*prefill_ : nullptr, traffic);
}

// An engine that stops decoding for prompts keeps requests of equal length in the wave in which they came.
// Everywhere else they drift apart.
Traffic Evaluator::steady(int clients) const {
  const bool in_waves = job_->length_spread == 0 && job_->engine.prefill == Prefill::kAlone && !prefill_;
  const int least = job_->targets.percentile > 0 ? kLeastCountedForAPercentile : kLeastCounted;
  const bool settles_at_once = job_->length_spread == 0 && !prefill_ && clients <= most_clients();
  return {.clients = clients,
          .warm_up = settles_at_once ? clients : 2 * clients,
          .counted = round_up(least, clients),
          .staggered = !in_waves};
}

double Evaluator::most_rate() {
  if (!full_) {
    // A few more than decode keep the prompts coming.
    const int lanes = replica_.prefill_workers * replica_.prefill.lanes();
    const int clients = most_clients() + most_clients() / 16 + 1 +
                        2 * lanes * ceil_div(replica_.prefill.max_tokens, job_->input_len);
    Traffic traffic = steady(std::min(clients, kMostSimulatedClients));
    traffic.staggered = true;
    Simulation full = run(traffic);
    const double rate = traffic.clients / full.latency.value();
    full_ = summary(std::move(full), 1);
    full_->requests_per_s = rate;
    full_->concurrency = traffic.clients;
  }
  return full_->requests_per_s;
}

Deployment Evaluator::at(const Load& load, int replicas) {
  Deployment deployment;
  const double own_rate = load.rate / replicas;
  if (load.requests == 0 && load.rate > 0 && own_rate >= most_rate()) {
    deployment = *full_;
    deployment.replicas = replicas;
    deployment.overloaded = true;
    deployment.concurrency *= replicas;
    deployment.requests_per_s *= replicas;
  } else if (load.requests > 0) {
    const int requests = ceil_div(load.requests, replicas);
    const int clients = std::min(requests, ceil_div(load.concurrency, replicas));
    Simulation whole = run({.clients = clients, .rate = own_rate, .counted = requests, .ends = true});
    const double rate = load.requests / whole.span.value();
    const Seconds latency = whole.latency;
    deployment = summary(std::move(whole), replicas);
    deployment.requests_per_s = rate;
    deployment.concurrency = load.rate > 0 ? rate * latency.value() : load.concurrency;
  } else if (load.rate > 0) {
    // By Little's law, a lighter load holds at most its share of the requests that fill the replica.
    const int held = static_cast<int>(std::ceil(full_->concurrency * own_rate / most_rate()));
    Simulation sample =
        run({.rate = own_rate, .warm_up = 2 * held, .counted = std::max(kLeastArrivals, 2 * held)});
    const Seconds latency = sample.latency;
    deployment = summary(std::move(sample), replicas);
    deployment.requests_per_s = load.rate;
    deployment.concurrency = load.rate * latency.value();
  } else {
    const int clients = ceil_div(load.concurrency, replicas);
    const int simulated = std::min(
        {clients, kMostQueued * most_clients() + kLeastCountedForAPercentile, kMostSimulatedClients});
    Simulation sample = run(steady(simulated));
    const Seconds queueing = sample.latency * (static_cast<double>(clients) / simulated - 1);
    const Seconds latency = sample.latency + queueing;
    deployment = summary(std::move(sample), replicas);
    delay(deployment.ttft, queueing);
    deployment.requests_per_s = load.concurrency / latency.value();
    deployment.concurrency = load.concurrency;
  }
  deployment.load = load;
  deployment.output_tokens_per_s = deployment.requests_per_s * job_->output_len;
  if (load.rate > 0) deployment.most_requests_per_s = most_rate() * replicas;
  deployment.limit = limit_of(deployment);
  deployment.band = band_of(*job_, replica_, load);
  return deployment;
}

Deployment Evaluator::summary(Simulation run, int replicas) const {
  Deployment deployment{.replica = replica_, .replicas = replicas, .memory = memory()};
  deployment.ttft = latency_of(run.ttft, job_->targets.percentile);
  deployment.tpot = latency_of(run.tpot, job_->targets.percentile);
  if (prefill_) deployment.prefill_memory = prefill_->memory();

  Spending& time = deployment.time;
  const auto spend = [&](const StepTally& tally, const StepTimer& timer, StepParts& mean_step) {
    if (tally.steps == 0) return 0.0;
    mean_step.add(timer.parts_of(tally.time, tally.steps), 1 / tally.steps);
    return tally.time.total() / std::max(run.span, kMicrosecond) * timer.worker().gpus() / replica_.gpus();
  };
  time.decode_share = spend(run.decoding, decode_, time.decode_step);
  time.prefill_share = spend(run.prefilling, prefill_ ? *prefill_ : decode_, time.prefill_step);
  // A run of steps that began in the warm-up is counted whole.
  const double busy = std::max(1.0, time.decode_share + time.prefill_share);
  time.decode_share /= busy;
  time.prefill_share /= busy;
  const double steps =
      run.decoding.steps + (run.prefilling.sequences > 0 && !prefill_ ? run.prefilling.steps : 0);
  if (steps > 0) time.batch = (run.decoding.sequences + run.prefilling.sequences) / steps;
  time.transfer = run.transfer;
  time.preemptions = run.preemptions / static_cast<double>(run.ttft.size());

  for (const Worker* worker : {&replica_.decode, &replica_.prefill}) {
    std::string why;
    if ((worker == &replica_.decode || prefill_) && !splits_evenly(*job_, *worker, &why))
      deployment.warnings.push_back("It may not start: " + why + ".");
  }
  const WorkerMemory& held = memory();
  if (held.weights + held.activations + held.runtime + held.kv_cache > held.capacity) {
    deployment.warnings.push_back(fmt::format(
        "memory_fraction {:g} leaves too little for the largest step, which may run out of memory.",
        held.fraction));
  }
  return deployment;
}

Limit Evaluator::limit_of(const Deployment& deployment) const {
  const double prefill_gpus = replica_.prefill.gpus() * replica_.prefill_workers;
  if (prefill_ && deployment.time.prefill_share > kNearlyFull * prefill_gpus / replica_.gpus()) {
    if (deployment.time.batch * replica_.decode_workers < kNearlyFull * most_clients())
      return Limit::kPrefillPool;
  }
  if (deployment.concurrency / deployment.replicas < kNearlyFull * most_clients() && !deployment.overloaded)
    return Limit::kLoad;
  return requests_held(*job_, memory()) < replica_.decode.max_batch ? Limit::kKvCache : Limit::kMaxBatch;
}

}  // namespace meshplan::serve
