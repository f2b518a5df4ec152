#include "meshplan/calibrate/accuracy.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <utility>

#include "meshplan/calibrate/least_squares.hpp"

namespace meshplan {
namespace {

// Lists under keys, in the order in which the keys were first met.
template <class Key, class Item>
class Buckets {
 public:
  void add(const Key& key, Item item) {
    const auto [place, is_new] = places_.try_emplace(key, lists_.size());
    if (is_new) lists_.push_back({key, {}});
    lists_[place->second].second.push_back(std::move(item));
  }
  [[nodiscard]] const auto& lists() const { return lists_; }

 private:
  std::map<Key, std::size_t> places_;
  std::vector<std::pair<Key, std::vector<Item>>> lists_;
};

// Around a mean of zero.
std::vector<double> centred_ranks(const std::vector<double>& values) {
  std::vector<double> sorted = values;
  std::ranges::sort(sorted);
  std::vector<double> ranks;
  ranks.reserve(values.size());
  for (const double value : values) {
    const auto [first, last] = std::equal_range(sorted.begin(), sorted.end(), value);
    ranks.push_back(static_cast<double>((first - sorted.begin()) - (sorted.end() - last)) / 2);
  }
  return ranks;
}

std::vector<Miss> all_misses(const Validation& validation) {
  std::vector<Miss> misses;
  for (std::size_t row = 0; row < validation.rows.size(); ++row) {
    if (!validation.rows[row].error.empty()) continue;
    for (const Comparison& value : validation.rows[row].values) {
      if (value.error()) misses.push_back({row, value});
    }
  }
  return misses;
}

void add_time_errors(const Validation& validation, const std::vector<Miss>& misses, Accuracy& accuracy) {
  Buckets<std::pair<RowKind, std::string>, double> by_set;
  EnumMap<RowKind, std::vector<double>> by_kind;
  Buckets<std::string, double> by_column;
  for (const auto& [index, value] : misses) {
    const ValidatedRow& row = validation.rows[index];
    if (row.kind == RowKind::kServing) by_column.add(value.column, *value.error());
    if (row.kind == RowKind::kServing ? value.column != "tpot_ms" : !value.is_time()) continue;
    by_set.add({row.kind, row.label.set}, *value.error());
    by_kind[row.kind].push_back(*value.error());
  }
  for (const auto& [column, errors] : by_column.lists())
    accuracy.serving.emplace_back(column, summarise_errors(errors));
  for (const RowKind kind : all_of<RowKind>()) {
    accuracy.time[kind] = summarise_errors(by_kind[kind]);
    for (const auto& [key, errors] : by_set.lists()) {
      if (key.first == kind) accuracy.sets.push_back({kind, key.second, summarise_errors(errors)});
    }
  }
}

SweepAccuracy sweep_accuracy(const std::string& sweep, const std::vector<Comparison>& times) {
  std::vector<double> predicted;
  std::vector<double> measured;
  for (const Comparison& time : times) {
    predicted.push_back(*time.predicted);
    measured.push_back(*time.measured);
  }
  const double chosen = *std::ranges::min_element(times, {}, &Comparison::predicted)->measured;
  return {sweep, static_cast<int>(times.size()), rank_correlation(predicted, measured),
          chosen / std::ranges::min(measured) - 1};
}

void add_sweeps(const Validation& validation, const std::vector<Miss>& misses, Accuracy& accuracy) {
  Buckets<std::string, Comparison> by_sweep;
  for (const auto& [index, value] : misses) {
    const std::string& sweep = validation.rows[index].label.sweep;
    if (value.column == "step_time_s" && !sweep.empty()) by_sweep.add(sweep, value);
  }
  for (const auto& [sweep, times] : by_sweep.lists()) {
    if (times.size() >= 2) accuracy.sweeps.push_back(sweep_accuracy(sweep, times));
  }
  for (const SweepAccuracy& sweep : accuracy.sweeps) {
    accuracy.mean_rank_correlation += sweep.rank_correlation / static_cast<double>(accuracy.sweeps.size());
    accuracy.mean_loss += sweep.loss / static_cast<double>(accuracy.sweeps.size());
  }
}

ErrorSummary column_errors(const std::vector<Miss>& misses, std::string_view column) {
  std::vector<double> errors;
  for (const Miss& miss : misses) {
    if (miss.value.column == column) errors.push_back(*miss.value.error());
  }
  return summarise_errors(errors);
}

}  // namespace

ErrorSummary summarise_errors(const std::vector<double>& errors) {
  ErrorSummary summary{.count = static_cast<int>(errors.size())};
  std::vector<double> sizes;
  for (const double error : errors) {
    sizes.push_back(std::abs(error));
    summary.mean += sizes.back() / summary.count;
    summary.signed_mean += error / summary.count;
    summary.worst = std::max(summary.worst, sizes.back());
  }
  summary.median = quantile(sizes, 0.5);
  summary.p80 = quantile(sizes, 0.8);
  return summary;
}

double rank_correlation(const std::vector<double>& a, const std::vector<double>& b) {
  const std::vector<double> x = centred_ranks(a);
  const std::vector<double> y = centred_ranks(b);
  const auto dot = [](const std::vector<double>& u, const std::vector<double>& v) {
    return std::inner_product(u.begin(), u.end(), v.begin(), 0.0);
  };
  const double scale = std::sqrt(dot(x, x) * dot(y, y));
  return scale > 0 ? dot(x, y) / scale : 0;
}

Accuracy accuracy_of(const Validation& validation, std::size_t worst_rows) {
  Accuracy accuracy;
  for (const ValidatedRow& row : validation.rows) {
    if (!row.error.empty()) ++accuracy.unpredicted;
    if (row.verdict && row.oom) ++(*row.oom ? accuracy.ran_out_of_memory : accuracy.ran)[*row.verdict];
  }
  std::vector<Miss> misses = all_misses(validation);
  add_time_errors(validation, misses, accuracy);
  add_sweeps(validation, misses, accuracy);
  accuracy.allocated = column_errors(misses, "peak_allocated_gib");
  accuracy.reserved = column_errors(misses, "peak_reserved_gib");

  const auto closeness = [](const Miss& miss) {
    return std::pair(-std::abs(std::log1p(*miss.value.error())), miss.row);
  };
  std::ranges::sort(misses, {}, closeness);
  misses.resize(std::min(misses.size(), worst_rows));
  accuracy.worst = std::move(misses);
  return accuracy;
}

}  // namespace meshplan
