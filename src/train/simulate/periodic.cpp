// Skipping the repeats of a schedule's steady phase.
//
// Playing s rounds maps the state x, a vector of times, to g(x), and g is built from max and + alone, so it
// is convex (Baccelli, Cohen, Olsder and Quadrat, "Synchronization and Linearity", 1992). Suppose that the
// last two periods each added the vector d. Then h(t) = g(x + t d) - (x + (t + 1) d) is convex and zero at t
// = -2 and t = -1. If one trial shows that h(k - 1) = 0 too, h is zero all the way between, and k periods
// lead to x + k d.
//
// The entries of d need not be equal. That covers slow transients, in which two nearly equal stages run at
// their own rates until the slack between them is used up: the trial fails, and bisection finds the moment.
#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "player.hpp"

namespace meshplan {
namespace {

// A state and the sum of its times, modulo 2^64. What holds for every time holds for the sum, so most false
// trends are told without a look at the times.
struct Summed {
  explicit Summed(RoundState state) : times(std::move(state)) {
    for (const Ticks time : times) sum += static_cast<std::uint64_t>(time);
  }

  RoundState times;
  std::uint64_t sum = 0;
};

// The line through two states that lie one period apart.
struct Trend {
  const Summed& before;
  const Summed& now;
  int period = 0;

  [[nodiscard]] RoundState after(int periods) const {
    RoundState state = now.times;
    for (std::size_t i = 0; i < state.size(); ++i) state[i] += (now.times[i] - before.times[i]) * periods;
    return state;
  }

  // Adding the same to every time adds the same to every result, so such a trend lasts for ever.
  [[nodiscard]] bool is_uniform() const {
    const Ticks step = now.times[0] - before.times[0];
    return now.sum - before.sum == now.times.size() * static_cast<std::uint64_t>(step) &&
           std::ranges::equal(now.times, before.times, [&](Ticks a, Ticks b) { return a - b == step; });
  }

  [[nodiscard]] bool comes_from(const Summed& earlier) const {
    if (now.sum - before.sum != before.sum - earlier.sum) return false;
    for (std::size_t i = 0; i < now.times.size(); ++i) {
      if (now.times[i] - before.times[i] != before.times[i] - earlier.times[i]) return false;
    }
    return true;
  }
};

// For how many periods, up to `most`, the trend holds; 0 if for too few to be worth the trials.
int periods_that_hold(Round& round, const Trend& trend, int most) {
  constexpr int kWorthwhile = 8;
  const auto holds = [&](int periods) {
    return round.play(trend.after(periods - 1), trend.period) == trend.after(periods);
  };
  if (most < kWorthwhile || !holds(kWorthwhile)) return 0;
  if (holds(most)) return most;
  int good = kWorthwhile;
  for (int bad = most; bad - good > 1;) {
    const int middle = good + (bad - good) / 2;
    (holds(middle) ? good : bad) = middle;
  }
  return good;
}

// Looks for a trend in the states after the latest rounds, and follows it: the history starts anew where it
// leads. Returns the rounds skipped.
int skip_rounds(Round& round, std::vector<Summed>& history, int rounds_left) {
  const int latest = static_cast<int>(history.size()) - 1;
  for (int period = 1; period <= std::min(latest, rounds_left); ++period) {
    const Trend trend{history[latest - period], history[latest], period};
    int periods = 0;
    if (trend.is_uniform()) {
      periods = rounds_left / period;
    } else if (2 * period <= latest && trend.comes_from(history[latest - 2 * period])) {
      periods = periods_that_hold(round, trend, rounds_left / period);
    }
    if (periods > 0) {
      history = {Summed(trend.after(periods))};
      return periods * period;
    }
  }
  return 0;
}

}  // namespace

void play_periodic_phase(Player& player, int phase, int repeats) {
  std::optional<Round> round;
  int played = 0;
  while (!round && played < repeats) round = player.run_round(phase, ++played);
  if (!round) return;

  // A cycle of dependencies spans at most pp rounds; a few such cycles may set the pace together.
  const std::size_t longest_history = 8 * static_cast<std::size_t>(player.ranks()) + 128;
  std::vector<Summed> history{Summed(player.state())};
  for (int left = repeats - played; left > 0;) {
    if (history.size() > longest_history) history = {history.back()};
    history.emplace_back(round->play(history.back().times, 1));
    --left;
    left -= skip_rounds(*round, history, left);
  }
  player.jump(repeats - played, history.back().times);
}

}  // namespace meshplan
