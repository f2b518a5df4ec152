#include "goal.hpp"

#include <algorithm>
#include <cstddef>

namespace meshplan {
namespace {

constexpr std::size_t kOthersKept = 300;

auto intricacy(const Layout& l) {
  const bool hybrid = l.shard_group != l.dp * l.cp;
  return std::tuple(l.offload, l.recompute, l.recompute_layers, l.schedule != Schedule::kOneFOneB, l.vpp,
                    l.tp * l.cp * l.pp, l.ep * l.etp, l.sharding, hybrid, l.ep_overlap, l.dispatcher,
                    l.cp_comm, l.micro_batch);
}

}  // namespace

Goal fastest_goal(const Job& job, int top) {
  return {.top = top, .most_memory = job.cluster.gpu.memory - job.memory_margin};
}

Goal safe_goal(const Job& job) {
  constexpr int kHalvings = 64;
  Bytes safe;
  Bytes unsafe = job.cluster.gpu.memory * 2;
  for (int i = 0; i < kHalvings; ++i) {
    const Bytes middle = (safe + unsafe) / 2;
    (verdict_on(job, middle) == Verdict::kFits ? safe : unsafe) = middle;
  }
  return {.most_memory = safe};
}

bool ranks_before(const Found& a, const Found& b) {
  if (a.score != b.score) return a.score < b.score;
  if (intricacy(a.layout) != intricacy(b.layout)) return intricacy(a.layout) < intricacy(b.layout);
  return a.memory != b.memory ? a.memory < b.memory : a.layout < b.layout;
}

// With nothing to shard over, the kinds of sharding are one choice.
Ranking::Choice Ranking::choice_of(const Layout& l) {
  return {l.tp, l.pp, l.cp, l.ep, l.dp * l.cp > 1 ? l.sharding : Sharding::kNone};
}

void Ranking::offer(const Found& found) {
  if (found.score > cutoff_) return;
  const auto [place, added] = best_.try_emplace(choice_of(found.layout), found);
  if (!added) {
    if (!ranks_before(found, place->second)) return;
    place->second = found;
  }
  if (std::ssize(best_) < top_) return;

  std::vector<double> scores;
  scores.reserve(best_.size());
  for (const auto& [choice, best] : best_) scores.push_back(best.score);
  std::ranges::nth_element(scores, scores.begin() + top_ - 1);
  cutoff_ = scores[top_ - 1];
  std::erase_if(best_, [&](const auto& entry) { return entry.second.score > cutoff_; });
}

double Ranking::cutoff(const Layout& layout) const {
  const auto best_alike = best_.find(choice_of(layout));
  return best_alike == best_.end() ? cutoff_ : best_alike->second.score;
}

std::vector<Found> Ranking::best() const {
  std::vector<Found> ranked;
  ranked.reserve(best_.size());
  for (const auto& [choice, found] : best_) ranked.push_back(found);
  std::ranges::sort(ranked, ranks_before);
  if (std::ssize(ranked) > top_) ranked.resize(top_);
  return ranked;
}

void Outcome::note(const Found& found) {
  others.push_back(found);
  if (others.size() >= 4 * kOthersKept) trim_others();
}

void Outcome::trim_others() {
  std::ranges::sort(others, ranks_before);
  if (others.size() > kOthersKept) others.resize(kOthersKept);
}

}  // namespace meshplan
