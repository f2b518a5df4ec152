// The two ways through a space. They give the same `best`.
#pragma once

#include <deque>
#include <functional>
#include <optional>
#include <queue>
#include <vector>

#include "branch.hpp"
#include "meshplan/core/workers.hpp"

namespace meshplan {

using Progress = std::function<void(double)>;

// The branches not yet opened, lowest floor first.
class Frontier {
 public:
  void add(Branch branch);
  Branch take();

  [[nodiscard]] bool has_any_up_to(double cutoff) const {
    return !order_.empty() && order_.top().first <= cutoff;
  }
  [[nodiscard]] std::int64_t undecided() const { return undecided_; }

 private:
  using Entry = std::pair<double, std::size_t>;  // a floor and its slot

  std::priority_queue<Entry, std::vector<Entry>, std::greater<>> order_;
  std::deque<Branch> slots_;
  std::vector<std::size_t> vacant_;
  std::int64_t undecided_ = 0;
};

// Best first: always opens the nodes with the lowest bounds, and stops when none is left under the cutoff.
// Every floor also holds for a stricter goal, so a run for one goes on from where the last run stopped.
class BranchAndBound {
 public:
  explicit BranchAndBound(SpaceCache& cache) : cache_(&cache) {}

  Outcome run(const Goal& goal, Workers& workers, const Progress& progress);

 private:
  void start(const Goal& goal);
  std::vector<Branch> take_batch(const Ranking& ranking, SearchCounts& counts);

  SpaceCache* cache_;
  std::optional<Goal> last_goal_;
  Frontier frontier_;
  std::size_t taken_ = 0;
  std::vector<Branch> decided_;  // for the last goal only
};

// Simulates every valid candidate.
Outcome exhaustive_search(SpaceCache& cache, const Goal& goal, Workers& workers, const Progress& progress);

}  // namespace meshplan
