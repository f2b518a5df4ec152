#include "serve/lane.hpp"

#include <limits>

namespace meshplan::serve {
namespace {

// A run of steps is priced at its middle, so it may lengthen the context by only so much.
constexpr double kMostGrowth = 1.0 / 8;
constexpr double kShortestRun = 16;

constexpr auto kEndsLater = [](const Request& a, const Request& b) { return a.last_step > b.last_step; };

}  // namespace

double Lane::cache_at_admission(const Request& request) const {
  const double output = rules_.decodes ? static_cast<double>(request.steps) * rules_.gain : 0;
  return rules_.fixed_tokens + request.context + rules_.output_reserve * output;
}

// A lane's share of a pipeline's cache may be less than one request, which the others' shares then make up.
bool Lane::has_room_for(const Request& request) const {
  return held_ == 0 || (held_ < rules_.max_batch &&
                        used_ + cache_at_admission(request) + (held_ + 1) * growth() <= rules_.cache);
}

// It loses its cache, and is later computed again from its first token.
void Lane::preempt_newest() {
  const auto newest = std::ranges::max_element(decoding_, {}, &Request::admission);
  Request request = *newest;
  decoding_.erase(newest);
  std::ranges::make_heap(decoding_, kEndsLater);

  const std::int64_t left = request.last_step - step_;
  const auto done = static_cast<double>(request.steps - left);
  used_ -= cache_at_admission(request) + done * growth();
  request.context += done * rules_.gain;
  context_ -= request.context;
  request.steps = left;
  request.computed = 0;
  request.admission = 0;
  --held_;
  ++preemptions_;
  const bool has_prompt_in_hand = !waiting_.empty() && waiting_.front().admission > 0;
  waiting_.insert(waiting_.begin() + (has_prompt_in_hand ? 1 : 0), request);
}

void Lane::start_decoding(Request request) {
  request.last_step = step_ + request.steps;
  context_ += request.context;
  decoding_.push_back(request);
  std::ranges::push_heap(decoding_, kEndsLater);
}

std::int64_t Lane::plan(Seconds now, Seconds cutoff, StepTimer& timer, Batch& batch) {
  batch = {};
  while (decoding_.size() > 1 && used_ + static_cast<double>(decoding_.size()) * growth() > rules_.cache)
    preempt_newest();

  const bool mixes = rules_.prefill != Prefill::kAlone;
  const double room =
      rules_.max_tokens - (mixes ? static_cast<double>(decoding_.size()) * rules_.queries : 0);
  bool is_late = false;
  while (!waiting_.empty()) {
    Request& request = waiting_.front();
    const double left = request.context - request.computed;
    const double budget = room - batch.prompt_tokens;
    if (left > 0 && budget < 1) break;
    if (request.admission == 0) {
      is_late = request.arrived > cutoff;
      const bool waits_for_a_whole_step = rules_.prefill == Prefill::kWhole && left > budget && left <= room;
      if (is_late || waits_for_a_whole_step || !has_room_for(request)) break;
      request.admission = ++admissions_;
      used_ += cache_at_admission(request);
      ++held_;
    }
    if (left == 0) {  // another worker has computed its prompt
      if (request.first_token < Seconds{}) request.first_token = now;
      start_decoding(request);
    } else {
      const double chunk = std::min(left, std::floor(budget));
      timer.add_prompt(batch, std::ceil(chunk), request.computed);
      request.computed += chunk;
      if (chunk < left) break;
      starting_.push_back(request);
    }
    waiting_.pop_front();
  }

  planned_decoding_ = !decoding_.empty() && (mixes || batch.prompts == 0);
  if (planned_decoding_) {
    batch.decoding = static_cast<int>(decoding_.size());
    batch.context = context_;
  }
  if (batch.prompts > 0 || is_late) return 1;
  if (!planned_decoding_) return std::numeric_limits<std::int64_t>::max();

  double steps = std::max(kShortestRun, kMostGrowth * context_ / batch.decoding / rules_.gain);
  if (batch.decoding > 1 && growth() > 0)
    steps = std::min(steps, (rules_.cache - used_) / (batch.decoding * growth()));
  return std::max<std::int64_t>(
      1, std::min(static_cast<std::int64_t>(steps), decoding_.front().last_step - step_));
}

void Lane::advance(std::int64_t steps, Seconds now, std::vector<Request>& done) {
  if (planned_decoding_) {
    step_ += steps;
    const auto made = static_cast<double>(steps * std::ssize(decoding_));
    used_ += made * growth();
    context_ += made * rules_.gain;
    while (!decoding_.empty() && decoding_.front().last_step <= step_) {
      std::ranges::pop_heap(decoding_, kEndsLater);
      const Request& request = done.emplace_back(decoding_.back());
      decoding_.pop_back();
      used_ -= cache_at_admission(request) + static_cast<double>(request.steps) * growth();
      context_ -= request.context + static_cast<double>(request.steps) * rules_.gain;
      --held_;
    }
  }
  for (Request& request : starting_) {
    const bool stays = rules_.decodes && request.steps > 0;
    if (request.first_token < Seconds{} && (stays || request.steps == 0)) request.first_token = now;
    if (stays) {
      start_decoding(request);
    } else {
      used_ -= cache_at_admission(request);
      --held_;
      done.push_back(request);
    }
  }
  starting_.clear();
}

}  // namespace meshplan::serve
