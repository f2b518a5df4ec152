#include "calibrate/outliers.hpp"

#include <fmt/format.h>

#include <cmath>

#include "meshplan/calibrate/least_squares.hpp"

namespace meshplan {
namespace {

constexpr std::size_t kOutliersNamed = 5;

std::string how_far_off(const Observation& row) {
  const double thousands = std::abs(std::log10(row.ratio)) / 3;
  const bool slipped = thousands > 0.75 && std::abs(thousands - std::round(thousands)) < 0.25;
  return fmt::format("measures {:.3g} times what is predicted{}", row.ratio,
                     slipped ? ", as if it were in another unit" : "");
}

}  // namespace

std::vector<std::size_t> without_outliers(const std::vector<Observation>& all, const Plausible& range,
                                          std::vector<std::string>& warnings) {
  const auto is_possible = [&](double ratio) { return ratio >= range.least && ratio <= range.most; };
  std::vector<double> possible;
  for (const Observation& row : all) {
    if (is_possible(row.ratio)) possible.push_back(row.ratio);
  }
  const double usual = possible.size() >= 3 ? quantile(possible, 0.5) : 0;
  std::vector<std::size_t> kept;
  std::vector<const Observation*> left_out;
  for (std::size_t i = 0; i < all.size(); ++i) {
    const double ratio = all[i].ratio;
    if (is_possible(ratio) && (usual == 0 || std::max(ratio / usual, usual / ratio) <= range.apart)) {
      kept.push_back(i);
    } else {
      left_out.push_back(&all[i]);
    }
  }
  if (!left_out.empty() && left_out.size() >= kept.size()) {
    throw InputError(left_out.front()->where,
                     fmt::format("{}. {} of the {} rows are as far off, so nothing is fitted: check their "
                                 "units and their hardware",
                                 how_far_off(*left_out.front()), left_out.size(), all.size()));
  }
  for (std::size_t i = 0; i < std::min(left_out.size(), kOutliersNamed); ++i)
    warnings.push_back(
        fmt::format("{} {}, so it is left out.", to_string(left_out[i]->where), how_far_off(*left_out[i])));
  if (left_out.size() > kOutliersNamed)
    warnings.push_back(fmt::format("So are {} more rows.", left_out.size() - kOutliersNamed));
  return kept;
}

}  // namespace meshplan
