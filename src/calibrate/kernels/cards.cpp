#include "meshplan/calibrate/cards.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "meshplan/calibrate/least_squares.hpp"

namespace meshplan {
namespace {

// One physical card, whose files may be several: a quick run and a full one.
struct OneCard {
  std::size_t first_file = 0;
  std::map<KernelCall, std::vector<KernelTiming>> timings;
  CardSpeed speed;
};

// Host copies depend on the slot more than on the card, so they go with the launch costs, which are not
// compared.
KernelTable compared_as(const KernelCall& call) {
  const auto* stream = std::get_if<StreamCall>(&call);
  if (stream != nullptr && is_host_copy(stream->kernel)) return KernelTable::kLaunch;
  static_assert(std::variant_size_v<KernelCall> == kCountOf<KernelTable>);
  return static_cast<KernelTable>(call.index());
}

double median_seconds(const std::vector<KernelTiming>& timings) {
  std::vector<double> seconds;
  seconds.reserve(timings.size());
  for (const KernelTiming& timing : timings) seconds.push_back(timing.time.value());
  return quantile(seconds, 0.5);
}

// Of (value, weight) pairs.
double weighted_median(std::vector<std::pair<double, double>> samples) {
  std::sort(samples.begin(), samples.end());
  double rest = 0;
  for (const auto& [value, weight] : samples) rest += weight / 2;
  for (const auto& [value, weight] : samples) {
    rest -= weight;
    if (rest <= 0) return value;
  }
  return 0;
}

std::vector<OneCard> physical_cards(const std::vector<CardTimings>& files) {
  std::vector<OneCard> cards;
  std::map<std::string, std::size_t> by_uuid;
  for (std::size_t i = 0; i < files.size(); ++i) {
    const std::string uuid = files[i].fact("uuid");
    const std::size_t index = uuid.empty() ? cards.size() : by_uuid.emplace(uuid, cards.size()).first->second;
    if (index == cards.size()) cards.push_back({i, {}, {files[i].name(), uuid}});
    for (const KernelTiming& timing : files[i].timings) cards[index].timings[timing.call].push_back(timing);
  }
  return cards;
}

void compare_cards(std::vector<OneCard>& cards) {
  // Calls of a millisecond all run at the sustained rate; a cap keeps one long outlier from outvoting the
  // rest.
  constexpr double kMostWeight = 1e-3;
  std::map<KernelCall, std::vector<double>> times;
  for (const OneCard& card : cards) {
    for (const auto& [call, rows] : card.timings) times[call].push_back(median_seconds(rows));
  }
  for (auto& [call, seconds] : times) std::sort(seconds.begin(), seconds.end());

  for (OneCard& card : cards) {
    EnumMap<KernelTable, std::vector<std::pair<double, double>>> ratios;
    for (const auto& [call, rows] : card.timings) {
      const std::vector<double>& all = times[call];
      const double typical = all[(all.size() - 1) / 2];
      if (all.size() > 1)
        ratios[compared_as(call)].emplace_back(median_seconds(rows) / typical,
                                               std::min(typical, kMostWeight));
    }
    for (const KernelTable kind : all_of<KernelTable>())
      card.speed.slowdown[kind] = weighted_median(ratios[kind]);
  }
}

// The slowest card's own rows; then, for the calls that it lacks, another card's brought to its pace.
void add_slowest(std::vector<const OneCard*> cards, KernelTable kind, std::vector<KernelTiming>& merged) {
  std::stable_sort(cards.begin(), cards.end(), [&](const OneCard* a, const OneCard* b) {
    return a->speed.slowdown[kind] > b->speed.slowdown[kind];
  });
  const double slowest = cards.front()->speed.slowdown[kind];
  std::set<KernelCall> taken;
  for (const OneCard* card : cards) {
    const double own = card->speed.slowdown[kind];
    for (const auto& [call, rows] : card->timings) {
      if (compared_as(call) != kind || !taken.insert(call).second) continue;
      for (KernelTiming row : rows) {
        if (own > 0) row.time *= slowest / own;
        merged.push_back(std::move(row));
      }
    }
  }
}

}  // namespace

double CardSpeed::worst() const {
  return std::max(
      {slowdown[KernelTable::kGemm], slowdown[KernelTable::kAttention], slowdown[KernelTable::kStream]});
}

MergedCards merge_cards(const std::vector<CardTimings>& cards) {
  MergedCards merged;
  if (cards.empty()) return merged;
  std::vector<OneCard> physical = physical_cards(cards);
  compare_cards(physical);

  std::vector<const OneCard*> order;
  double slowest = 0;
  for (const OneCard& card : physical) {
    order.push_back(&card);
    if (card.speed.worst() > 0) merged.cards.push_back(card.speed);
    if (card.speed.slowdown[KernelTable::kGemm] > slowest) {
      slowest = card.speed.slowdown[KernelTable::kGemm];
      merged.slowest = card.first_file;
    }
  }
  for (const KernelTable kind : all_of<KernelTable>()) add_slowest(order, kind, merged.timings);
  std::stable_sort(merged.cards.begin(), merged.cards.end(),
                   [](const CardSpeed& a, const CardSpeed& b) { return a.worst() > b.worst(); });
  return merged;
}

}  // namespace meshplan
