// One scheduler's requests: those that wait, the prompt in hand, and those that decode. It admits them by the
// engine's rules, and pre-empts the newest when the cache runs out.
#pragma once

#include <cstdint>
#include <deque>
#include <vector>

#include "serve/step_timer.hpp"

namespace meshplan::serve {

struct Request {
  Seconds sent;
  Seconds arrived;  // at its present lane
  Seconds first_token{-1};
  int input = 0;
  int output = 0;
  double context = 0;      // tokens that it must have cached before it decodes again
  double computed = 0;     // of those
  std::int64_t steps = 0;  // of decoding still to come when it was last admitted
  std::int64_t last_step = 0;
  std::int64_t admission = 0;  // counts up, so the greatest is the newest; 0 while it waits
};

// The cache is counted in tokens, to which each request adds a fixed number for its windows and states.
struct LaneRules {
  Prefill prefill = Prefill::kChunked;
  int max_batch = 1;
  double max_tokens = 1;
  double cache = 0;
  double fixed_tokens = 0;
  double output_reserve = 0;
  double gain = 1;      // tokens that a step of decoding makes
  int queries = 1;      // and those that it works on
  bool decodes = true;  // otherwise a request leaves with its first token
};

class Lane {
 public:
  explicit Lane(const LaneRules& rules) : rules_(rules) {}

  [[nodiscard]] int load() const {
    return static_cast<int>(waiting_.size() + decoding_.size() + starting_.size());
  }
  [[nodiscard]] bool is_running() const { return held_ > 0; }
  [[nodiscard]] int preemptions() const { return preemptions_; }

  void enqueue(const Request& request) { waiting_.push_back(request); }

  // Makes up the next step from the requests that arrived by `cutoff`. Returns how often that step may
  // repeat.
  std::int64_t plan(Seconds now, Seconds cutoff, StepTimer& timer, Batch& batch);

  // The planned step has run so many times. Appends the requests that leave.
  void advance(std::int64_t steps, Seconds now, std::vector<Request>& done);

 private:
  [[nodiscard]] double growth() const { return rules_.gain * (1 - rules_.output_reserve); }
  [[nodiscard]] double cache_at_admission(const Request& request) const;
  [[nodiscard]] bool has_room_for(const Request& request) const;
  void preempt_newest();
  void start_decoding(Request request);

  LaneRules rules_;
  std::deque<Request> waiting_;    // the first may be admitted, and part of its prompt done
  std::vector<Request> starting_;  // their prompts end in the planned step
  std::vector<Request> decoding_;  // a heap, with the first to finish on top
  std::int64_t step_ = 0;
  std::int64_t admissions_ = 0;
  int held_ = 0;
  int preemptions_ = 0;
  bool planned_decoding_ = false;
  double used_ = 0;
  double context_ = 0;
};

}  // namespace meshplan::serve
