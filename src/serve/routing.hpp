// What a batch asks of the busiest expert rank. The experts' popularity is taken to follow a gamma
// distribution of shape s, so t tokens of k choices among E experts touch
//
//   k + (E - k) (1 - (1 + (t - 1) k / (E s))^-s)
//
// of them. The busiest of n ranks lies about sqrt(2 ln n) deviations above their mean.
#pragma once

#include <algorithm>
#include <cmath>

#include "serve/job.hpp"

namespace meshplan::serve {

struct ExpertLoad {
  double rows = 0;
  double touched = 0;
};

inline ExpertLoad expert_load(const Model& model, const CommonConstants& common, int ep, double tokens) {
  const double all = model.experts;
  const double chosen = model.top_k;
  const double shape = common.routing_evenness;
  const double further = std::max(0.0, tokens - 1) * chosen / all;
  const double share = 1 - (1 - chosen / all) * std::pow(1 + further / shape, -shape);

  const double own = std::ceil(all / ep);
  const double deviations = common.routing_imbalance * std::sqrt(2 * std::log(ep) * (1 - 1.0 / ep));
  const double touched =
      std::clamp(own * share + deviations * std::sqrt(own * share * (1 - share)), 1.0, own);
  const double rows = tokens * chosen * own / all;
  const double busiest = rows + deviations * std::sqrt(rows + rows * rows / (shape * own));
  return {std::max(touched, std::min(busiest, tokens * std::min(chosen, own))), touched};
}

}  // namespace meshplan::serve
