// Nodes are opened in batches, against the ranking as it stood before the batch, and their
// results are merged in order. So the counts, like the plans, are the same for any number of threads.
#include <algorithm>
#include <utility>

#include "candidate.hpp"
#include "traversal.hpp"

namespace meshplan {

void Frontier::add(Branch branch) {
  if (vacant_.empty()) {
    vacant_.push_back(slots_.size());
    slots_.emplace_back();
  }
  order_.emplace(branch.floor, vacant_.back());
  undecided_ += branch.candidates;
  slots_[vacant_.back()] = std::move(branch);
  vacant_.pop_back();
}

Branch Frontier::take() {
  vacant_.push_back(order_.top().second);
  order_.pop();
  undecided_ -= slots_[vacant_.back()].candidates;
  return std::move(slots_[vacant_.back()]);
}

void BranchAndBound::start(const Goal& goal) {
  const bool stricter = last_goal_ && goal.objective == last_goal_->objective &&
                        goal.most_memory <= last_goal_->most_memory &&
                        (goal.proven_only || !last_goal_->proven_only);
  if (!stricter) {
    frontier_ = {};
    decided_ = root_branches(cache_->space());
  }
  for (Branch& branch : std::exchange(decided_, {})) frontier_.add(std::move(branch));
  last_goal_ = goal;
}

// Those that a better plan with the same degrees has cut off since they were added are counted, not taken.
std::vector<Branch> BranchAndBound::take_batch(const Ranking& ranking, SearchCounts& counts) {
  // In a long search, larger batches waste little and keep the threads busier.
  const std::size_t size = std::clamp<std::size_t>(taken_ / 256, 32, 512);
  std::vector<Branch> batch;
  while (frontier_.has_any_up_to(ranking.cutoff()) && batch.size() < size) {
    Branch next = frontier_.take();
    const bool cut_off = next.level > Level::kStages && next.floor > ranking.cutoff(next.layout);
    if (cut_off) count(counts, Disposition::kBound, next.candidates);
    (cut_off ? decided_ : batch).push_back(std::move(next));
  }
  taken_ += batch.size();
  return batch;
}

Outcome BranchAndBound::run(const Goal& goal, Workers& workers, const Progress& progress) {
  start(goal);
  Outcome outcome;
  Ranking ranking(goal);
  const auto candidates = static_cast<double>(frontier_.undecided());
  while (frontier_.has_any_up_to(ranking.cutoff()) && (!goal.first_will_do || outcome.others.empty())) {
    std::vector<Branch> batch = take_batch(ranking, outcome.counts);
    std::vector<Opened> results(batch.size());
    workers.for_each(batch.size(),
                     [&](std::size_t i) { results[i] = open_branch(*cache_, goal, ranking, batch[i]); });
    for (Opened& opened : results) {
      add(outcome.counts, opened.counts);
      for (Branch& branch : opened.branches) frontier_.add(std::move(branch));
      if (opened.decided) decided_.push_back(std::move(*opened.decided));
      for (const Found& found : opened.found) {
        ranking.offer(found);
        outcome.note(found);
      }
    }
    if (progress) progress(static_cast<double>(outcome.counts.candidates) / candidates);
  }
  count(outcome.counts, Disposition::kBound, frontier_.undecided());
  outcome.best = ranking.best();
  outcome.trim_others();
  return outcome;
}

}  // namespace meshplan
