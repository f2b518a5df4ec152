#include "meshplan/calibrate/link_fit.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "calibrate/outliers.hpp"
#include "io/profiles/links.hpp"
#include "io/text/yaml_text.hpp"
#include "meshplan/calibrate/least_squares.hpp"
#include "meshplan/core/format.hpp"
#include "meshplan/input/text.hpp"

namespace meshplan {
namespace {

constexpr double kCollectiveNoise = 0.05;
constexpr double kSmallRunWeight = 0.3;  // logs have many small sizes, and training has none
constexpr Bytes kLeastWireBoundSize = 32 * kMiB;
constexpr std::size_t kLinkFolds = 4;

// A run with the links that it saw.
struct PlacedRun {
  const CollectiveRun* run;
  Cluster links;
};

template <class Visit>
void for_each_delay(Tier& tier, Visit visit) {
  visit("startup", tier.constants.startup);
  visit("latency", tier.latency);
  visit("posting", tier.constants.posting);
  visit("ramp", tier.constants.ramp);
  visit("reduction_latency", tier.constants.reduction_latency);
}

template <class Visit>
void for_each_efficiency(Tier& tier, Visit visit) {
  visit("ring_efficiency", tier.constants.ring_efficiency);
  visit("all_to_all_efficiency", tier.constants.all_to_all_efficiency);
  visit("send_efficiency", tier.constants.send_efficiency);
  visit("reduction_efficiency", tier.constants.reduction_efficiency);
}

// Predicted over measured.
double ratio_under(const Tier& link, PlacedRun& placed) {
  const CollectiveRun& run = *placed.run;
  adopt_constants(placed.links, link);
  return collective_time(placed.links, group_of(run), run.op, run.size) / *run.time;
}

bool is_training_size(const PlacedRun& placed) { return placed.run->size >= kTrainingSize; }

std::vector<double> weighted_misses(const Tier& link, std::vector<PlacedRun>& runs) {
  std::vector<double> misses;
  misses.reserve(runs.size());
  for (PlacedRun& placed : runs) {
    misses.push_back(std::log(ratio_under(link, placed)) * (is_training_size(placed) ? 1 : kSmallRunWeight));
  }
  return misses;
}

Tier rescaled(Tier link, double speed, double delay) {
  for_each_efficiency(link, [&](const char* /*key*/, double& share) { share *= speed; });
  for_each_delay(link, [&](const char* /*key*/, Seconds& time) { time *= delay; });
  return link;
}

// The best of `steps` links ever further from `link`; or `link`, unless that one clearly does better.
template <class Step>
Tier best_step_from(const Tier& link, std::vector<PlacedRun> runs, int steps, Step step) {
  constexpr double kClearGain = 0.06;  // in the mean miss; the fit proper takes up less
  const auto total_miss = [&](const Tier& candidate) {
    double total = 0;
    for (const double miss : weighted_misses(candidate, runs)) total += std::abs(miss);
    return total;
  };
  Tier best = link;
  double lowest = total_miss(link) - kClearGain * static_cast<double>(runs.size());
  for (int i = 1; i <= steps; ++i) {
    Tier candidate = step(i);
    const double miss = total_miss(candidate);
    if (miss >= lowest) continue;
    lowest = miss;
    best = std::move(candidate);
  }
  return best;
}

// A link that is not the slowest stage has no say in a time, so no gradient leads to a much slower one; a
// search does. The largest runs set the level of its efficiencies, and then all runs that of its delays.
Tier levelled_to(const Tier& link, const std::vector<PlacedRun>& runs) {
  Bytes wire_bound = kLeastWireBoundSize;
  for (const PlacedRun& placed : runs) wire_bound = std::max(wire_bound, placed.run->size / 5);
  std::vector<PlacedRun> largest = runs;
  std::erase_if(largest, [&](const PlacedRun& placed) { return placed.run->size < wire_bound; });

  const Tier slowed =
      best_step_from(link, largest, 120, [&](int i) { return rescaled(link, std::pow(0.96, i), 1); });
  return best_step_from(slowed, runs, 20, [&](int i) { return rescaled(slowed, 1, std::pow(1.2, i)); });
}

// The unknowns are factors on the prior's constants, so that one which is zero stays so.
Tier fit_one_link(const Tier& link, std::vector<PlacedRun> runs) {
  Tier prior = levelled_to(link, runs);
  std::vector<Unknown> unknowns;
  for_each_delay(prior, [&](const char* /*key*/, Seconds /*time*/) {
    unknowns.push_back({.spread = 0.7, .min = 0.02, .max = 50});
  });
  for_each_efficiency(prior, [&](const char* /*key*/, double share) {
    unknowns.push_back({.spread = 0.1, .min = 0.02, .max = share > 0 ? 1 / share : 1});
  });
  const auto link_with = [&](const std::vector<double>& factors) {
    Tier tier = prior;
    auto factor = factors.begin();
    for_each_delay(tier, [&](const char* /*key*/, Seconds& time) { time *= *factor++; });
    for_each_efficiency(
        tier, [&](const char* /*key*/, double& share) { share = std::min(1.0, share * *factor++); });
    return tier;
  };
  const Residuals residuals = [&](const std::vector<double>& factors) {
    return weighted_misses(link_with(factors), runs);
  };
  return link_with(fit_least_squares(unknowns, residuals, kCollectiveNoise));
}

// Of predicted / measured - 1, when run i is predicted with `links[i % links.size()]`.
std::vector<double> errors_under(const std::vector<Tier>& links, std::vector<PlacedRun>& runs) {
  const bool any_large = std::ranges::any_of(runs, is_training_size);
  std::vector<double> errors;
  for (std::size_t i = 0; i < runs.size(); ++i) {
    if (!any_large || is_training_size(runs[i]))
      errors.push_back(ratio_under(links[i % links.size()], runs[i]) - 1);
  }
  return errors;
}

double median_error_under(const std::vector<Tier>& links, std::vector<PlacedRun>& runs) {
  std::vector<double> errors = errors_under(links, runs);
  for (double& error : errors) error = std::abs(error);
  return quantile(errors, 0.5);
}

std::optional<double> held_out_link_error(const Tier& link, std::vector<PlacedRun>& runs) {
  if (runs.size() < kLinkFolds) return std::nullopt;
  std::vector<Tier> fits;
  for (std::size_t fold = 0; fold < kLinkFolds; ++fold) {
    std::vector<PlacedRun> seen;
    for (std::size_t i = 0; i < runs.size(); ++i) {
      if (i % kLinkFolds != fold) seen.push_back(runs[i]);
    }
    fits.push_back(fit_one_link(link, std::move(seen)));
  }
  return median_error_under(fits, runs);
}

std::vector<PlacedRun> runs_ending_on(const Tier& link, const Cluster& cluster,
                                      const std::vector<CollectiveRun>& runs) {
  std::vector<PlacedRun> placed;
  for (const CollectiveRun& run : runs) {
    Cluster links = links_used_by(run, cluster);
    if (run.time && outermost_tier(links, group_of(run)).link_name == link.link_name) {
      placed.push_back({&run, std::move(links)});
    }
  }
  return placed;
}

// Small messages scatter widely, and a slow network is no slip. Of very many runs an even sample gives the
// same fit.
std::vector<PlacedRun> plausible_sample(const Tier& link, std::vector<PlacedRun> runs, LinkFit& fit) {
  constexpr Plausible kCollectives{.least = 1.0 / 30, .most = 150, .apart = 20};
  constexpr std::size_t kMostFitted = 400;
  std::vector<Observation> rows;
  rows.reserve(runs.size());
  for (PlacedRun& placed : runs) rows.push_back({placed.run->label.where, 1 / ratio_under(link, placed)});
  std::vector<std::size_t> kept = without_outliers(rows, kCollectives, fit.warnings);
  if (kept.size() > kMostFitted) {
    std::ranges::stable_sort(kept, {}, [&](std::size_t i) {
      return std::tuple(runs[i].run->op, runs[i].run->ranks, runs[i].run->size);
    });
  }
  std::vector<PlacedRun> sample;
  const std::size_t count = std::min(kept.size(), kMostFitted);
  sample.reserve(count);
  for (std::size_t i = 0; i < count; ++i) sample.push_back(std::move(runs[kept[i * kept.size() / count]]));
  return sample;
}

void warn_of_other_hardware(const Tier& before, const FittedLink& fitted, std::vector<PlacedRun>& runs,
                            LinkFit& fit) {
  const auto warn = [&](const std::string& sign) {
    fit.warnings.push_back(
        fmt::format("{} {} a GPU in {}. If the hardware differs, describe it in a cluster file "
                    "and calibrate with that.",
                    sign, format_rate(before.bandwidth), fit.cluster.name));
  };
  const double efficiency = fitted.tier.constants.ring_efficiency;
  if (efficiency < 0.6 * before.constants.ring_efficiency) {
    warn(fmt::format("Rings over {} reach only {} of its", before.link, format_percent(efficiency, 0)));
  } else if (quantile(errors_under({fitted.tier}, runs), 0.5) > 0.15) {
    warn(fmt::format("The runs are faster than {} can be at its", before.link));
  }
}

}  // namespace

LinkFit fit_links(const Cluster& cluster, const std::vector<CollectiveRun>& runs) {
  LinkFit fit{.cluster = cluster};
  for (const Tier& tier : cluster.tiers) {
    const auto is_this = [&](const FittedLink& link) { return link.tier.link_name == tier.link_name; };
    if (std::ranges::any_of(fit.links, is_this)) continue;
    std::vector<PlacedRun> placed = runs_ending_on(tier, fit.cluster, runs);
    if (placed.empty()) continue;

    FittedLink link{.runs = static_cast<int>(placed.size())};
    placed = plausible_sample(tier, std::move(placed), fit);
    link.tier = fit_one_link(tier, placed);
    link.error_before = median_error_under({tier}, placed);
    link.error_fitted = median_error_under({link.tier}, placed);
    if (link.error_fitted > link.error_before + kCollectiveNoise / 2) {
      fit.warnings.push_back(
          fmt::format("{} keeps its constants: its runs disagree with each other, and a fit would raise "
                      "their median error from {} to {}. Calibrate with the runs nearest your job's size.",
                      tier.link, format_percent(link.error_before), format_percent(link.error_fitted)));
      continue;
    }
    constexpr double kAbsurdError = 1;
    if (link.error_fitted > kAbsurdError) {
      throw InputError({placed.front().run->label.where.source},
                       fmt::format("the best fit of {} to these runs is {} off at the median, so it is not "
                                   "written: are they of {}?",
                                   tier.link, format_percent(link.error_fitted, 0), fit.cluster.name));
    }
    link.error_held_out = held_out_link_error(tier, placed);
    warn_of_other_hardware(tier, link, placed, fit);
    adopt_constants(fit.cluster, link.tier);
    fit.links.push_back(std::move(link));
  }
  return fit;
}

std::string links_yaml(const LinkFit& fit) {
  std::string yaml = fit.links.empty() ? "" : "links:\n";
  for (FittedLink link : fit.links) {
    yaml += fmt::format("  {}:  # {} runs, median error {}\n", yaml_text(link.tier.link_name), link.runs,
                        format_percent(link.error_fitted));
    for_each_delay(link.tier, [&](const char* key, Seconds time) {
      if (time > Seconds()) yaml += fmt::format("    {}: {:.4g} us\n", key, time / kMicrosecond);
    });
    for_each_efficiency(link.tier, [&](const char* key, double share) {
      if (share > 0) yaml += fmt::format("    {}: {:.4g}\n", key, share);
    });
  }
  return yaml;
}

}  // namespace meshplan
