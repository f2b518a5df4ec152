// Timing on the device. Launches are captured in a CUDA graph and replayed, so the host's speed stays out.
//
// A card at its power limit slows its clock to suit the work at hand, over some tens of milliseconds. A
// sustained timing therefore runs the same work for a while before its stopwatch starts.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "probe/gpu/device.hpp"

namespace meshplan {

// Seconds of running before the timing starts, and while it lasts.
struct Duration {
  double settle = 0;
  double measure = 0;
};

// Seconds that the device spends on whatever `enqueue` puts on its stream.
double time_on_device(const Device& device, const std::function<void()>& enqueue);

class Replay {
 public:
  // `launch(i)` enqueues one operation on the i-th of `rotation` sets of inputs. Loads that ask to be evicted
  // first never push out what a rival left in L2, and would go on finding it there: hence `clears_l2`.
  Replay(const Device& device, int rotation, const std::function<void(int)>& launch, bool clears_l2 = false);

  // Seconds for one operation. At least one replay, of about two milliseconds or one rotation, is timed.
  double time(Duration duration);

  // Starts about that much work and does not wait for it.
  void run_for(double seconds);

  [[nodiscard]] double replay_seconds() const { return seconds_each_ * launches_; }

 private:
  void replay(int times) const;
  [[nodiscard]] int replays_in(double seconds) const;

  const Device* device_;
  bool clears_l2_;
  Owned<cudaGraphExec_t, cudaGraphExecDestroy> graph_;
  int launches_ = 0;
  double seconds_each_ = 0;
};

double median(std::vector<double> values);

// How several rivals take turns. Even under steady load the card's rate wanders by 2 or 3% within a second
// or two, so rivals alternate, there and back again: A B B A.
struct Race {
  Duration turn;
  int rounds = 2;
  double rest = 0;  // Idle seconds before each turn.
  // Seconds for which each runs before the race, so that the first does not find a cool card.
  double heat = 0;
};

// Each rival's median seconds.
std::vector<double> run_race(const Race& race, std::span<Replay> rivals);

// The index of the fastest, after racing them for about `seconds` in all.
std::size_t fastest(std::span<Replay> rivals, double seconds);

}  // namespace meshplan
