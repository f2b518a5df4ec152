#include "serve/search/trial.hpp"

#include <tuple>

#include "meshplan/core/arithmetic.hpp"
#include "meshplan/input/limits.hpp"

namespace meshplan::serve {
namespace {

// A search by halves stops when its ends are this near.
constexpr double kClientsApart = 1.04;
constexpr double kReplicasApart = 1.005;

// More clients that gain less than this only wait longer.
constexpr double kWorthwhileGain = 1.02;

// At so few requests in the system for each replica, more replicas change nothing.
constexpr double kNearlyIdle = 0.02;

Deployment with_clients(Evaluator& evaluator, int clients, int replicas, int requests) {
  const auto all = static_cast<int>(std::min<std::int64_t>(std::int64_t{clients} * replicas, 1 << 30));
  return evaluator.at({.concurrency = requests > 0 ? std::min(all, requests) : all, .requests = requests},
                      replicas);
}

std::vector<Deployment> curve_of(Evaluator& evaluator, int replicas, int requests) {
  std::vector<Deployment> curve;
  const int most = requests > 0 ? std::min(evaluator.most_clients(), ceil_div(requests, replicas))
                                : evaluator.most_clients();
  for (int clients = 1; 3 * clients <= 2 * most; clients *= 2)
    curve.push_back(with_clients(evaluator, clients, replicas, requests));
  curve.push_back(with_clients(evaluator, most, replicas, requests));
  return curve;
}

Trial best_on_curve(const ServingJob& job, Evaluator& evaluator, int replicas) {
  std::vector<Deployment> curve = curve_of(evaluator, replicas, job.load.is_given() ? 0 : job.load.requests);
  std::optional<std::size_t> best;
  for (std::size_t i = 0; i < curve.size(); ++i) {
    if (curve[i].meets(job.targets) &&
        (!best || curve[i].per_gpu() > kWorthwhileGain * curve[*best].per_gpu()))
      best = i;
  }
  Trial trial{curve[best.value_or(0)], best.has_value()};
  if (best && *best + 1 < curve.size()) {
    const Deployment& next = curve[*best + 1];
    if (next.meets(job.targets)) {
      trial.best.limit = Limit::kSteps;
    } else if (!job.load.is_given()) {
      trial = most_within_targets(job, evaluator, replicas, ceil_div(next.load.concurrency, replicas),
                                  trial.best);
    }
  }
  trial.curve = std::move(curve);
  return trial;
}

// Clients that only queue are not being served.
Trial fewest_replicas(const ServingJob& job, Evaluator& evaluator, const Deployment& one) {
  const Load& load = job.load;
  const int most = kMaxGpus / evaluator.replica().gpus();
  const auto enough_for = [&](double each) {
    return static_cast<int>(
        std::min<double>(most, std::ceil((load.rate > 0 ? load.rate : load.concurrency) / each)));
  };
  int too_few = enough_for(load.rate > 0 ? evaluator.most_rate() : evaluator.most_clients()) - 1;
  int enough =
      std::max(too_few + 1, enough_for(load.rate > 0 ? 1.5 * one.requests_per_s : 1.5 * one.concurrency));
  Trial trial{evaluator.at(load, enough)};
  for (int step = 1 + enough / 4; !trial.best.meets(job.targets); step *= 2) {
    const double each = trial.best.concurrency / enough;
    if (enough == most || each < kNearlyIdle || (load.rate == 0 && each <= 1)) return trial;
    too_few = enough;
    enough = std::min(most, enough + step);
    trial.best = evaluator.at(load, enough);
  }
  trial.meets = true;
  while (enough > too_few + 1 && enough > kReplicasApart * too_few) {
    const int middle = too_few + (enough - too_few) / 2;
    Deployment fewer = evaluator.at(load, middle);
    if (fewer.meets(job.targets)) {
      enough = middle;
      trial.best = std::move(fewer);
    } else {
      too_few = middle;
    }
  }
  return trial;
}

// How many times over its targets a deployment is. An overload is worse than any miss.
double miss_of(const Targets& targets, const Deployment& deployment) {
  constexpr double kOverload = 1e12;
  if (deployment.overloaded) return kOverload * deployment.load.rate / deployment.most_requests_per_s;
  return std::max(targets.ttft ? deployment.ttft.judged / *targets.ttft : 0,
                  targets.tpot ? deployment.tpot.judged / *targets.tpot : 0);
}

}  // namespace

Trial most_within_targets(const ServingJob& job, Evaluator& evaluator, int replicas, int clients,
                          std::optional<Deployment> meeting) {
  int within = meeting ? ceil_div(meeting->load.concurrency, replicas) : 0;
  int beyond = meeting ? clients : clients + 1;
  std::optional<Deployment> missing;
  for (double shrink = 1; beyond > within + 1 && beyond > kClientsApart * within;) {
    const int next =
        meeting ? within + (beyond - within) / 2 : std::max(1, static_cast<int>(clients * shrink));
    shrink *= shrink * 0.9;
    Deployment point = with_clients(evaluator, std::min(next, beyond - 1), replicas, job.load.requests);
    const bool meets = point.meets(job.targets);
    (meets ? within : beyond) = std::min(next, beyond - 1);
    (meets ? meeting : missing) = std::move(point);
  }
  if (!meeting) return {*missing};
  if (missing || within < clients) {
    const Targets& targets = job.targets;
    const bool by_tpot =
        missing ? !missing->meets_tpot(targets)
                : miss_of({.tpot = targets.tpot}, *meeting) > miss_of({.ttft = targets.ttft}, *meeting);
    meeting->limit = by_tpot ? Limit::kTpot : Limit::kTtft;
  }
  return {*meeting, true};
}

Trial try_layout(const ServingJob& job, const Replica& replica, int replicas) {
  Evaluator evaluator(job, replica);
  Trial free = best_on_curve(job, evaluator, std::max(1, replicas));
  if (!job.load.is_given() || (replicas == 0 && !free.meets)) return free;
  Trial trial =
      replicas == 0 ? fewest_replicas(job, evaluator, free.best) : Trial{evaluator.at(job.load, replicas)};
  trial.meets = trial.best.meets(job.targets);
  trial.curve = std::move(free.curve);
  return trial;
}

bool is_better(const ServingJob& job, const Trial& a, const Trial& b) {
  const auto rank = [&](const Trial& trial) {
    const Deployment& own = trial.best;
    return std::tuple(trial.meets ? 0 : miss_of(job.targets, own), -own.per_gpu(),
                      own.ttft.mean + own.tpot.mean * (job.output_len - 1), own.replica);
  };
  return rank(a) < rank(b);
}

}  // namespace meshplan::serve
