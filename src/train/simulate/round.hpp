// One round of a schedule's steady phase, as a function from the times before it to the times after.
//
// The order in which tasks can be computed does not depend on how long they take. So once a round has been
// played, every later one is the same straight line of max and +, with no queue to consult.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

namespace meshplan {

using Ticks = std::int64_t;

// Each rank's clock, then the arrival times of what is on its way: all that the future depends on.
using RoundState = std::vector<Ticks>;

struct Round {
  // Places are indices into a row of times, which begins with the state.
  struct Line {
    int clock = 0;
    int input = 0;
    int output = 0;
    Ticks duration = 0;
    Ticks send = 0;
  };

  std::vector<Line> lines;
  std::vector<int> next_state;  // the places that hold it once the lines have run
  std::vector<Ticks> row;

  RoundState play(RoundState state, int rounds) {
    for (; rounds > 0; --rounds) {
      std::ranges::copy(state, row.begin());
      for (const Line& line : lines) {
        const Ticks end = std::max(row[line.clock], row[line.input]) + line.duration;
        row[line.clock] = end;
        row[line.output] = end + line.send;
      }
      std::ranges::transform(next_state, state.begin(), [&](int place) { return row[place]; });
    }
    return state;
  }
};

}  // namespace meshplan
