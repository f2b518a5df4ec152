#include "serve/simulate.hpp"

#include <limits>
#include <numbers>
#include <queue>

#include "meshplan/core/arithmetic.hpp"
#include "serve/lane.hpp"

namespace meshplan::serve {
namespace {

constexpr Seconds kNever{std::numeric_limits<double>::infinity()};

// SplitMix64 (Steele et al. 2014): the standard library's distributions differ between its implementations.
class Uniform {
 public:
  explicit Uniform(std::uint64_t seed) : state_(seed) {}

  double next() {
    std::uint64_t bits = state_ += 0x9e3779b97f4a7c15U;
    bits = (bits ^ (bits >> 30U)) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ (bits >> 27U)) * 0x94d049bb133111ebU;
    return (static_cast<double>(static_cast<std::int64_t>((bits ^ (bits >> 31U)) >> 11U)) + 0.5) * 0x1p-53;
  }

 private:
  std::uint64_t state_;
};

// Every second length mirrors the one before, so that few of them have the right mean.
class Lengths {
 public:
  Lengths(int mean, double spread, std::uint64_t seed) : mean_(mean), spread_(spread), uniform_(seed) {}

  int next() {
    if (spread_ == 0) return mean_;
    mirrors_ = !mirrors_;
    offset_ = mirrors_ ? -offset_ : 2 * uniform_.next() - 1;
    return std::max(1, static_cast<int>(std::lround(mean_ * (1 + spread_ * offset_))));
  }

 private:
  int mean_;
  double spread_;
  Uniform uniform_;
  double offset_ = 0;
  bool mirrors_ = true;
};

struct Instance {
  StepTimer* timer = nullptr;
  bool decodes = true;
  std::vector<Lane> lanes;
  std::vector<Batch> batches;
  int load = 0;

  // The run of steps in progress.
  StepTime step;
  std::int64_t steps = 0;
  bool prefills = false;
  int sequences = 0;
  Seconds start;
  Seconds end = kNever;

  Seconds link_free;
};

LaneRules lane_rules(const ServingJob& job, const StepTimer& timer, bool decodes) {
  const Worker& worker = timer.worker();
  const WorkerMemory& memory = timer.memory();
  return {.prefill = job.engine.prefill,
          .max_batch = ceil_div(worker.max_batch, worker.pp),
          .max_tokens = static_cast<double>(worker.max_tokens),
          .cache = memory.kv_cache / memory.per_token / worker.pp,
          .fixed_tokens = memory.per_request / memory.per_token,
          .output_reserve = job.engine.output_reserve,
          .gain = job.tokens_a_step(),
          .queries = 1 + job.draft_tokens,
          .decodes = decodes};
}

class Simulator {
 public:
  Simulator(const ServingJob& job, const Replica& replica, StepTimer& decode, StepTimer* prefill,
            const Traffic& traffic)
      : job_(job),
        replica_(replica),
        traffic_(traffic),
        gain_(job.tokens_a_step()),
        inputs_(job.input_len, job.length_spread, 1),
        outputs_(job.output_len, job.length_spread, 2) {
    for (int i = 0; i < replica.prefill_workers; ++i) add_instance(*prefill, false);
    for (int i = 0; i < replica.decode_workers; ++i) add_instance(decode, true);
    tokenisers_ = prefill != nullptr ? replica.prefill_workers * replica.prefill.stage_gpus()
                                     : replica.decode.attention_dp;
    if (prefill != nullptr)
      result_.transfer = cache_transfer_time(job, replica, prefill->memory(), job.input_len);
    result_.ttft.reserve(traffic.counted);
    result_.tpot.reserve(traffic.counted);
  }

  Simulation run() && {
    open();
    while (finished_ < total()) {
      Instance& next = *std::ranges::min_element(instances_, {}, &Instance::end);
      const Seconds arrival = inbox_.empty() ? kNever : inbox_.front().arrived;
      const Seconds handover = in_transit_.empty() ? kNever : in_transit_.top().arrived;
      if (next.end <= std::min(arrival, handover)) {
        finish_run(next);
      } else if (arrival <= handover) {
        deliver(inbox_.front(), !replica_.is_disaggregated());
        inbox_.pop();
        if (traffic_.rate > 0) send_next_arrival();
      } else {
        deliver(in_transit_.top(), true);
        in_transit_.pop();
      }
    }
    result_.latency = result_.latency / traffic_.counted;
    result_.preemptions = preemptions() - result_.preemptions;
    return std::move(result_);
  }

 private:
  struct ArrivesLater {
    bool operator()(const Request& a, const Request& b) const { return a.arrived > b.arrived; }
  };

  [[nodiscard]] int total() const { return traffic_.warm_up + traffic_.counted; }

  [[nodiscard]] int preemptions() const {
    int count = 0;
    for (const Instance& instance : instances_) {
      for (const Lane& lane : instance.lanes) count += lane.preemptions();
    }
    return count;
  }

  void add_instance(StepTimer& timer, bool decodes) {
    const auto lanes = static_cast<std::size_t>(timer.worker().lanes());
    instances_.push_back({.timer = &timer,
                          .decodes = decodes,
                          .lanes = std::vector(lanes, Lane(lane_rules(job_, timer, decodes))),
                          .batches = std::vector<Batch>(lanes)});
  }

  void open() {
    if (traffic_.rate > 0) {
      // The gaps are scaled so that the requests of the run come at exactly the rate.
      Uniform same = gaps_;
      double sum = 0;
      for (int i = 0; i < total(); ++i) sum -= std::log(same.next());
      mean_gap_ = Seconds(total() / sum / traffic_.rate);
      send_next_arrival();
    }
    for (int client = 0; client < traffic_.clients; ++client) {
      if (!traffic_.staggered) {
        send({});
        continue;
      }
      Request request = new_request({});
      const double share = std::fmod(client * std::numbers::phi, 1.0);
      const auto done = static_cast<std::int64_t>(share * static_cast<double>(request.steps));
      request.steps = std::max<std::int64_t>(1, request.steps - done);
      request.computed = request.context += static_cast<double>(done) * gain_;
      enqueue(request, true);
    }
    for (Instance& instance : instances_) plan_run(instance, {}, {});
  }

  Request new_request(Seconds now) {
    Request request{.sent = now, .input = inputs_.next(), .output = outputs_.next()};
    request.context = request.input;
    request.computed = std::min(request.context - 1, std::floor(request.context * job_.prefix_hit));
    request.steps = static_cast<std::int64_t>(std::ceil((request.output - 1) / gain_));
    return request;
  }

  void send(Seconds now) {
    if (traffic_.ends && sent_ == total()) return;
    ++sent_;
    Request request = new_request(now);
    const Seconds work = job_.common.tokenising * request.input;
    tokeniser_free_ = std::max(tokeniser_free_, now);
    request.arrived = std::max(tokeniser_free_ + work + job_.engine.constants.request_latency,
                               inbox_.empty() ? Seconds{} : inbox_.back().arrived);
    tokeniser_free_ += work / tokenisers_;
    inbox_.push(request);
  }

  void send_next_arrival() {
    if (sent_ > 0) last_arrival_ -= mean_gap_ * std::log(gaps_.next());
    send(last_arrival_);
  }

  Instance& enqueue(const Request& request, bool to_decode) {
    const auto middle = instances_.begin() + replica_.prefill_workers;
    Instance& instance = *std::ranges::min_element(
        to_decode ? middle : instances_.begin(), to_decode ? instances_.end() : middle, {}, &Instance::load);
    std::ranges::min_element(instance.lanes, {}, &Lane::load)->enqueue(request);
    ++instance.load;
    return instance;
  }

  // The host plans each step while the one before runs, so a request misses that one too.
  void deliver(const Request& request, bool to_decode) {
    Instance& instance = enqueue(request, to_decode);
    if (instance.end == kNever) return plan_run(instance, request.arrived, request.arrived);
    if (instance.steps == 1) return;
    const Seconds each = instance.step.total();
    const auto begun = static_cast<std::int64_t>((request.arrived - instance.start) / each) + 1;
    instance.steps = std::min(instance.steps, begun + 1);
    instance.end = instance.start + each * static_cast<double>(instance.steps);
  }

  void plan_run(Instance& instance, Seconds now, Seconds cutoff) {
    if (instance.load == 0) {
      instance.end = kNever;
      return;
    }
    if (std::ranges::none_of(instance.lanes, &Lane::is_running)) cutoff = now;
    instance.steps = std::numeric_limits<std::int64_t>::max();
    for (std::size_t i = 0; i < instance.lanes.size(); ++i)
      instance.steps =
          std::min(instance.steps, instance.lanes[i].plan(now, cutoff, *instance.timer, instance.batches[i]));
    instance.prefills = false;
    instance.sequences = 0;
    for (Batch& batch : instance.batches) {
      batch.context += batch.decoding * gain_ * static_cast<double>(instance.steps - 1) / 2;
      instance.prefills = instance.prefills || batch.prompts > 0;
      instance.sequences += batch.decoding;
    }
    instance.step = instance.timer->time_of(instance.batches);
    instance.start = now;
    instance.end = now + instance.step.total() * static_cast<double>(instance.steps);
  }

  void finish_run(Instance& instance) {
    const Seconds now = instance.end;
    if (finished_ >= traffic_.warm_up) {
      StepTally& tally = instance.prefills ? result_.prefilling : result_.decoding;
      const auto steps = static_cast<double>(instance.steps);
      tally.time.add(instance.step, steps);
      tally.steps += steps;
      tally.sequences += steps * instance.sequences;
    }
    done_.clear();
    for (Lane& lane : instance.lanes) lane.advance(instance.steps, now, done_);
    instance.load -= static_cast<int>(done_.size());
    for (const Request& request : done_) {
      if (instance.decodes || request.steps == 0) {
        finish(request, now);
      } else {
        hand_over(request, instance, now);
      }
    }
    const Seconds launched = instance.prefills ? instance.timer->launching() : Seconds{};
    plan_run(instance, now, std::min(now, now - instance.step.total() + launched));
  }

  void hand_over(Request request, Instance& from, Seconds now) {
    const Seconds time = result_.transfer * (request.context / job_.input_len);
    from.link_free = std::max(from.link_free, now);
    request.arrived = from.link_free + time;
    from.link_free += time / replica_.prefill.attention_dp;
    request.admission = 0;
    in_transit_.push(request);
  }

  void finish(const Request& request, Seconds now) {
    if (traffic_.clients > 0) send(now);
    if (++finished_ == traffic_.warm_up) {
      counted_from_ = now;
      result_.preemptions = preemptions();
    }
    if (finished_ <= traffic_.warm_up || finished_ > total()) return;
    result_.ttft.push_back((request.first_token - request.sent).value());
    result_.tpot.push_back((now - request.first_token).value() / std::max(1, request.output - 1));
    result_.latency += now - request.sent;
    result_.output_tokens += request.output;
    result_.span = now - counted_from_;
  }

  const ServingJob& job_;
  const Replica& replica_;
  Traffic traffic_;
  double gain_;
  Lengths inputs_;
  Lengths outputs_;
  Uniform gaps_{3};
  Seconds mean_gap_;
  Seconds last_arrival_;

  int tokenisers_ = 1;
  Seconds tokeniser_free_;
  std::queue<Request> inbox_;
  std::priority_queue<Request, std::vector<Request>, ArrivesLater> in_transit_;
  std::vector<Instance> instances_;  // the prefill pool first
  std::vector<Request> done_;

  int sent_ = 0;
  int finished_ = 0;
  Seconds counted_from_;
  Simulation result_;
};

}  // namespace

Simulation simulate(const ServingJob& job, const Replica& replica, StepTimer& decode, StepTimer* prefill,
                    const Traffic& traffic) {
  return Simulator(job, replica, decode, prefill, traffic).run();
}

Seconds cache_transfer_time(const ServingJob& job, const Replica& replica, const WorkerMemory& prefill,
                            double tokens) {
  const std::vector<Tier>& tiers = job.cluster.tiers;
  const Tier& tier = *std::ranges::find_if(
      tiers, [&](const Tier& each) { return each.size == 0 || each.size >= replica.gpus(); });
  return tier.constants.startup + tier.latency +
         prefill.request(tokens) / (tier.bandwidth * tier.constants.send_efficiency);
}

}  // namespace meshplan::serve
