// The state of a pipeline while it is played: each rank's clock and place in its program, and the arrival
// times of what is on its way over each link.
//
// Times are whole ticks, of a length that puts the longest possible step near 2^61. Sums are then exact, so a
// repeating pattern repeats to the last bit and skipping ahead gives just what playing on would.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "meshplan/simulate/play.hpp"
#include "round.hpp"

namespace meshplan {

class Player {
 public:
  struct Span {
    Seconds start;
    Seconds end;
  };

  // With `spans`, one list for each rank, every task that is run is noted there.
  Player(const Pipeline& pipeline, const std::vector<Program>& programs,
         std::vector<std::vector<Span>>* spans = nullptr);

  // Runs all that can run with no rank going past so many repeats of that phase.
  void run_until(int phase, int repeats);
  void run_to_end();

  // Like run_until. Gives the round if it moved every rank on by exactly one repeat, as all later ones then
  // do.
  std::optional<Round> run_round(int phase, int repeats);

  [[nodiscard]] int ranks() const { return shape_.pp; }
  [[nodiscard]] RoundState state() const;
  // Moves every rank on by so many repeats of its phase, which led to that state.
  void jump(int repeats, const RoundState& state);

  [[nodiscard]] Playback playback() const;

 private:
  static constexpr int kNoLink = -1;

  struct Cursor {
    int phase = 0;
    int repeat = 0;
    int step = 0;

    bool operator==(const Cursor&) const = default;
  };

  struct Action {
    Ticks duration = 0;
    Ticks send = 0;
    int from = kNoLink;
    int to = kNoLink;
  };

  // A queue in a ring of `arrivals_`.
  struct Link {
    std::uint32_t sent = 0;
    std::uint32_t taken = 0;
  };

  struct Ran {
    int rank = 0;
    const Action* action = nullptr;
    const Action* partner = nullptr;
  };

  [[nodiscard]] Round round_of(const std::vector<Ran>& order) const;
  void add_actions(const Pipeline& pipeline, int chunk, int first_link);
  const Step* run_steps(int rank, const Step* step, const Step* end);
  bool run_rank(int rank, int phase, int repeats);
  [[nodiscard]] bool can_run(const Action& action) const;
  Ticks receive(const Action& action);
  Ticks run(int rank, const Action& action, Ticks start);
  void send(const Action& action, Ticks end);

  [[nodiscard]] const Action& action_of(int rank, Step step) const {
    return actions_[step.chunk + (runs_in_reverse(shape_, rank, step.chunk) ? shape_.pp : 0)][step.pass];
  }
  [[nodiscard]] std::size_t slot(std::size_t link, std::uint32_t nth) const {
    return link * ring_size_ + (nth & (ring_size_ - 1));
  }
  template <class Visit>
  void for_each_arrival(const std::vector<Link>& links, const Visit& visit) const {
    for (std::size_t link = 0; link < links.size(); ++link) {
      for (auto nth = links[link].taken; nth != links[link].sent; ++nth) visit(slot(link, nth));
    }
  }
  [[nodiscard]] Seconds seconds(Ticks ticks) const { return tick_ * static_cast<double>(ticks); }

  PipelineShape shape_;
  const std::vector<Program>* programs_;
  std::vector<std::vector<Span>>* spans_;
  Seconds tick_;
  std::uint32_t ring_size_;
  std::vector<EnumMap<Pass, Action>> actions_;  // for each chunk; then again for DualPipe's second stream
  std::vector<Link> links_;
  std::unique_ptr<Ticks[]> arrivals_;  // left unset: in a deep pipeline most of it is never used
  std::vector<Ticks> clocks_;
  std::vector<Cursor> cursors_;
  std::vector<Ran>* order_ = nullptr;  // where tasks are noted during run_round
};

// What a rank holds more once it has run a pass.
inline constexpr EnumMap<Pass, int> kMicroBatchesAdded{{1, -1, -1, 0}};
inline constexpr EnumMap<Pass, int> kWeightGradientsAdded{{0, 0, 1, -1}};

inline Bytes change_in_held(const Chunk& chunk, Pass pass) {
  return chunk.kept * kMicroBatchesAdded[pass] + chunk.kept_for_weight_gradient * kWeightGradientsAdded[pass];
}

// Plays a phase that every rank repeats at least `repeats` times, skipping what it can prove to be periodic.
void play_periodic_phase(Player& player, int phase, int repeats);

}  // namespace meshplan
