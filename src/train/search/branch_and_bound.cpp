// Nodes are opened in batches of a fixed size, against the ranking as it stood before the batch, and their
// results are merged in order. So the counts, like the plans, are the same for any number of threads.
#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <queue>
#include <utility>
#include <vector>

#include "branch.hpp"
#include "candidate.hpp"
#include "traversal.hpp"

namespace meshplan {
namespace {

constexpr std::size_t kBatch = 32;

// The branches not yet opened, lowest floor first.
class Frontier {
 public:
  void add(Branch branch) {
    if (vacant_.empty()) {
      vacant_.push_back(slots_.size());
      slots_.emplace_back();
    }
    order_.emplace(branch.floor, vacant_.back());
    undecided_ += branch.candidates;
    slots_[vacant_.back()] = std::move(branch);
    vacant_.pop_back();
  }

  [[nodiscard]] bool has_any_up_to(double cutoff) const {
    return !order_.empty() && order_.top().first <= cutoff;
  }
  [[nodiscard]] std::int64_t undecided() const { return undecided_; }

  // Those that a better plan with the same degrees has cut off since they were added are counted, not taken.
  std::vector<Branch> take_batch(const Ranking& ranking, SearchCounts& counts) {
    std::vector<Branch> batch;
    while (has_any_up_to(ranking.cutoff()) && batch.size() < kBatch) {
      vacant_.push_back(order_.top().second);
      order_.pop();
      Branch next = std::move(slots_[vacant_.back()]);
      undecided_ -= next.candidates;
      if (next.level >= Level::kSharding && next.floor > ranking.cutoff(next.layout)) {
        count(counts, Disposition::kBound, next.candidates);
      } else {
        batch.push_back(std::move(next));
      }
    }
    return batch;
  }

 private:
  using Entry = std::pair<double, std::size_t>;  // a floor and its slot

  std::priority_queue<Entry, std::vector<Entry>, std::greater<>> order_;
  std::deque<Branch> slots_;
  std::vector<std::size_t> vacant_;
  std::int64_t undecided_ = 0;
};

}  // namespace

Outcome branch_and_bound(SpaceCache& cache, const Goal& goal, Workers& workers, const Progress& progress) {
  Outcome outcome;
  Ranking ranking(goal);
  Frontier frontier;
  for (Branch& root : root_branches(cache.space())) frontier.add(std::move(root));
  const auto candidates = static_cast<double>(frontier.undecided());

  while (frontier.has_any_up_to(ranking.cutoff()) && (!goal.first_will_do || outcome.others.empty())) {
    std::vector<Branch> batch = frontier.take_batch(ranking, outcome.counts);
    std::vector<Opened> results(batch.size());
    workers.for_each(batch.size(),
                     [&](std::size_t i) { results[i] = open_branch(cache, goal, ranking, batch[i]); });
    for (Opened& opened : results) {
      add(outcome.counts, opened.counts);
      for (Branch& branch : opened.branches) frontier.add(std::move(branch));
      for (const Found& found : opened.found) {
        ranking.offer(found);
        outcome.note(found);
      }
    }
    if (progress) progress(static_cast<double>(outcome.counts.candidates) / candidates);
  }
  count(outcome.counts, Disposition::kBound, frontier.undecided());
  outcome.best = ranking.best();
  outcome.trim_others();
  return outcome;
}

}  // namespace meshplan
