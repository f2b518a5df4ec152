#include "player.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <stdexcept>
#include <utility>

#include "train/schedules/kinds.hpp"

namespace meshplan {
namespace {

Seconds tick_for(const Pipeline& pipeline) {
  Seconds one_micro_batch;
  for (const Chunk& chunk : pipeline.chunks)
    one_micro_batch += chunk.forward + chunk.backward + 2 * chunk.send;
  int exponent = 0;
  std::frexp(one_micro_batch.value() * pipeline.micro_batches, &exponent);
  return Seconds(std::ldexp(1.0, exponent - 61));
}

}  // namespace

Player::Player(const Pipeline& pipeline, const std::vector<Program>& programs,
               std::vector<std::vector<Span>>* spans)
    : shape_(shape_of(pipeline)),
      programs_(&programs),
      spans_(spans),
      tick_(tick_for(pipeline)),
      ring_size_(std::bit_ceil(static_cast<std::uint32_t>(shape_.pp) + 2)),
      clocks_(shape_.pp),
      cursors_(shape_.pp) {
  const int streams = schedule_kind(shape_.schedule).streams;
  actions_.reserve(pipeline.chunks.size() * streams);
  for (int stream = 0; stream < streams; ++stream) {
    for (int chunk = 0; chunk < shape_.chunks(); ++chunk) {
      add_actions(pipeline, chunk, 2 * (stream * shape_.chunks() + chunk));
    }
  }
  links_.resize(2 * actions_.size());
  arrivals_ = std::make_unique_for_overwrite<Ticks[]>(links_.size() * ring_size_);
}

// Link `first_link` brings the chunk its activations, and the next link its gradients.
void Player::add_actions(const Pipeline& pipeline, int chunk, int first_link) {
  const auto ticks = [&](Seconds time) { return static_cast<Ticks>(time / tick_); };
  const Chunk& costs = pipeline.chunks[chunk];
  Action forward{ticks(costs.forward)};
  Action backward{ticks(costs.backward)};
  if (chunk > 0) {
    forward.from = first_link;
    backward.to = first_link - 1;
    backward.send = ticks(pipeline.chunks[chunk - 1].send);
  }
  if (chunk + 1 < shape_.chunks()) {
    forward.to = first_link + 2;
    forward.send = ticks(costs.send);
    backward.from = first_link + 1;
  }
  const Action weight_gradient{std::min(ticks(costs.weight_gradient), backward.duration)};
  Action input_gradient = backward;
  input_gradient.duration -= weight_gradient.duration;
  actions_.push_back({{forward, backward, input_gradient, weight_gradient}});
}

// A full ring only makes the sender's task wait to be computed; it does not move it in time.
inline bool Player::can_run(const Action& action) const {
  if (action.from != kNoLink && links_[action.from].taken == links_[action.from].sent) return false;
  return action.to == kNoLink || links_[action.to].sent - links_[action.to].taken < ring_size_;
}

inline Ticks Player::receive(const Action& action) {
  return action.from == kNoLink ? 0 : arrivals_[slot(action.from, links_[action.from].taken++)];
}

inline void Player::send(const Action& action, Ticks end) {
  if (action.to != kNoLink) arrivals_[slot(action.to, links_[action.to].sent++)] = end + action.send;
}

inline Ticks Player::run(int rank, const Action& action, Ticks start) {
  const Ticks end = start + action.duration;
  if (spans_ != nullptr) (*spans_)[rank].push_back({seconds(start), seconds(end)});
  return end;
}

// Returns the first step that cannot run yet.
inline const Step* Player::run_steps(int rank, const Step* step, const Step* end) {
  Ticks clock = clocks_[rank];
  for (; step != end; ++step) {
    const Action& action = action_of(rank, *step);
    if (!can_run(action)) break;
    if (step->paired) [[unlikely]] {
      const Action& partner = action_of(rank, step[1]);
      if (!can_run(partner)) break;
      clock = run(rank, partner, run(rank, action, std::max({clock, receive(action), receive(partner)})));
      send(partner, clock);
      ++step;
      if (order_ != nullptr) order_->push_back({rank, &action, &partner});
    } else {
      clock = run(rank, action, std::max(clock, receive(action)));
      if (order_ != nullptr) order_->push_back({rank, &action});
    }
    send(action, clock);
  }
  clocks_[rank] = clock;
  return step;
}

inline bool Player::run_rank(int rank, int phase, int repeats) {
  Cursor& at = cursors_[rank];
  bool moved = false;
  while (at.phase < phase || at.repeat < repeats) {
    const Phase& current = (*programs_)[rank][at.phase];
    if (at.repeat >= current.repeats) {
      if (at.phase == phase) break;
      at = {at.phase + 1, 0, 0};
    } else {
      const Step* first = current.steps.data();
      const Step* end = first + current.steps.size();
      const Step* stop = run_steps(rank, first + at.step, end);
      if (stop != end) {
        const auto reached = static_cast<int>(stop - first);
        return std::exchange(at.step, reached) != reached || moved;
      }
      at = {at.phase, at.repeat + 1, 0};
    }
    moved = true;
  }
  return moved;
}

void Player::run_until(int phase, int repeats) {
  for (bool moved = true, downwards = true; moved; downwards = !downwards) {
    moved = false;
    for (int i = 0; i < shape_.pp; ++i) moved |= run_rank(downwards ? i : shape_.pp - 1 - i, phase, repeats);
  }
}

void Player::run_to_end() {
  const int last = static_cast<int>(programs_->front().size()) - 1;
  run_until(last, std::numeric_limits<int>::max());
  for (int rank = 0; rank < shape_.pp; ++rank) {
    if (cursors_[rank] != Cursor{last, (*programs_)[rank].back().repeats, 0}) {
      throw std::logic_error(
          "the pipeline's ranks wait for each other: its shape does not suit its schedule");
    }
  }
}

std::optional<Round> Player::run_round(int phase, int repeats) {
  std::vector<Cursor> in_step = cursors_;
  for (Cursor& cursor : in_step) ++cursor.repeat;
  if (std::ranges::any_of(cursors_, [&](const Cursor& cursor) { return cursor.phase != phase; })) {
    run_until(phase, repeats);
    return std::nullopt;
  }
  std::vector<Ran> order;
  order.reserve(cursors_.size() * programs_->front()[phase].steps.size());
  order_ = &order;
  run_until(phase, repeats);
  order_ = nullptr;
  return cursors_ == in_step ? std::optional(round_of(order)) : std::nullopt;
}

// Runs the tasks again in that order, with places in the round's row travelling over the links instead of
// times.
Round Player::round_of(const std::vector<Ran>& order) const {
  std::vector<Link> links = links_;
  const auto travelling = std::make_unique_for_overwrite<int[]>(links_.size() * ring_size_);
  int places = shape_.pp;
  for_each_arrival(links, [&](std::size_t at) { travelling[at] = places++; });
  const int zero = places++;
  const int nowhere = places++;
  const auto input = [&](const Action& action) {
    return action.from == kNoLink ? zero : travelling[slot(action.from, links[action.from].taken++)];
  };
  const auto output = [&](const Action& action) {
    return action.to == kNoLink ? nowhere : travelling[slot(action.to, links[action.to].sent++)] = places++;
  };

  Round round;
  round.lines.reserve(order.size());
  for (const auto& [rank, action, partner] : order) {
    if (partner == nullptr) {
      round.lines.push_back({rank, input(*action), output(*action), action->duration, action->send});
      continue;
    }
    // A pair waits for both inputs, and sends both outputs at its end.
    round.lines.push_back({rank, input(*action), nowhere});
    round.lines.push_back(
        {rank, input(*partner), output(*partner), action->duration + partner->duration, partner->send});
    round.lines.push_back({rank, zero, output(*action), 0, action->send});
  }
  for (int rank = 0; rank < shape_.pp; ++rank) round.next_state.push_back(rank);
  for_each_arrival(links, [&](std::size_t at) { round.next_state.push_back(travelling[at]); });
  round.row.resize(places);
  return round;
}

RoundState Player::state() const {
  RoundState state = clocks_;
  for_each_arrival(links_, [&](std::size_t at) { state.push_back(arrivals_[at]); });
  return state;
}

void Player::jump(int repeats, const RoundState& state) {
  for (Cursor& cursor : cursors_) cursor.repeat += repeats;
  auto next = state.begin();
  for (Ticks& clock : clocks_) clock = *next++;
  for_each_arrival(links_, [&](std::size_t at) { arrivals_[at] = *next++; });
}

Playback Player::playback() const {
  Playback result;
  result.finish.reserve(clocks_.size());
  for (const Ticks clock : clocks_) result.finish.push_back(seconds(clock));
  result.makespan = std::ranges::max(result.finish);
  return result;
}

}  // namespace meshplan
