// What one pass over a space looks for, and the best that it has found so far.
#pragma once

#include <cstdint>
#include <limits>
#include <map>
#include <tuple>
#include <vector>

#include "meshplan/search/search.hpp"

namespace meshplan {

inline constexpr double kNever = std::numeric_limits<double>::infinity();

enum class Objective : std::uint8_t { kTime, kMemory };

struct Goal {
  Objective objective = Objective::kTime;
  int top = 1;
  Bytes most_memory{kNever};  // that a GPU may need
  double worst_score = kNever;
  bool first_will_do = false;  // asks only whether there is any
  bool proven_only = false;

  // A layout that this refuses stays refused whatever choices are added to it.
  [[nodiscard]] bool admits(const Job& job, const Layout& layout) const {
    return !proven_only || unproven_choices(job, layout).empty();
  }

  [[nodiscard]] double score(Seconds time, Bytes memory) const {
    return objective == Objective::kTime ? time.value() : memory.value();
  }
};

// The fastest `top` plans that are predicted to fit with the job's margin.
Goal fastest_goal(const Job& job, int top);

// The fastest plan with the verdict `fits`.
Goal safe_goal(const Job& job);

// A layout with every choice made. Under the memory objective it was not played, and has no step time.
struct Found : SearchPoint {
  double score = kNever;
};

// By score, and exact ties towards the simpler layout. A total order, so the winner never depends on which
// of two was found first.
bool ranks_before(const Found& a, const Found& b);

// The best layout for each (tp, pp, cp, ep, sharding).
class Ranking {
 public:
  explicit Ranking(const Goal& goal) : top_(goal.top), cutoff_(goal.worst_score) {}

  void offer(const Found& found);

  // A score above these cannot change `best`: that of any layout, and that of one with these degrees.
  [[nodiscard]] double cutoff() const { return cutoff_; }
  [[nodiscard]] double cutoff(const Layout& layout) const;

  [[nodiscard]] std::vector<Found> best() const;

 private:
  using Choice = std::tuple<int, int, int, int, Sharding>;
  static Choice choice_of(const Layout& layout);

  int top_;
  double cutoff_;
  std::map<Choice, Found> best_;
};

struct Outcome {
  std::vector<Found> best;
  SearchCounts counts;
  std::vector<Found> others;  // the best few hundred of all that were simulated and fit

  void note(const Found& found);
  void trim_others();
};

}  // namespace meshplan
