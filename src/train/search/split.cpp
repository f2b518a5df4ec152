#include "split.hpp"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <utility>

#include "meshplan/core/arithmetic.hpp"
#include "meshplan/layout/defaults.hpp"
#include "meshplan/layout/validity.hpp"

namespace meshplan {
namespace {

// `extra` is each chunk's work beyond its layers, in layers.
std::vector<int> deal_layers(int layers, const std::vector<double>& extra, int pp, LayerLimits limits) {
  const auto chunks = static_cast<int>(extra.size());
  std::vector<int> split(chunks, limits.least);

  // A max-heap of (-work, rank).
  std::vector<std::pair<double, int>> ranks(pp);
  for (int chunk = 0; chunk < chunks; ++chunk) {
    ranks[chunk % pp] = {ranks[chunk % pp].first - extra[chunk] - limits.least, chunk % pp};
  }
  std::ranges::make_heap(ranks);
  for (int left = layers - limits.least * chunks; left > 0;) {
    std::ranges::pop_heap(ranks);
    int lightest = -1;
    for (int chunk = ranks.back().second; chunk < chunks; chunk += pp) {
      if (split[chunk] == limits.most) continue;
      if (lightest < 0 || split[chunk] + extra[chunk] <= split[lightest] + extra[lightest]) lightest = chunk;
    }
    if (lightest < 0) {
      ranks.pop_back();
      continue;
    }
    ++split[lightest];
    --left;
    ranks.back().first -= 1;
    std::ranges::push_heap(ranks);
  }
  return split;
}

std::vector<int> chunk_weights(const ops::BlockRow& row, const BlockWeights& weights,
                               const std::vector<int>& split) {
  std::vector<int> each;
  each.reserve(split.size());
  for (const ops::BlockCounts& counts : row.counts_of(split)) each.push_back(total_of(counts, weights));
  return each;
}

int busiest_rank(const std::vector<int>& chunks, int pp) {
  std::vector<int> ranks(pp);
  for (std::size_t chunk = 0; chunk < chunks.size(); ++chunk) ranks[chunk % pp] += chunks[chunk];
  return std::ranges::max(ranks);
}

LayerLimits limits_of(const Space& space, int chunks) {
  const int layers = space.job().model.layers;
  const StageSplit rule = space.job().stack.rules.stage_split;
  if (rule == StageSplit::kAny || chunks > layers) return {0, layers};
  if (rule == StageSplit::kNonEmpty || (rule == StageSplit::kEven && space.any_stack())) return {1, layers};
  return {layers / chunks, ceil_div(layers, chunks)};
}

}  // namespace

BlockWeights weights_of(const ops::BlockRow& row, const ops::PerBlock<Seconds>& times) {
  constexpr double kPartsOfALayer = 8;
  constexpr double kHeaviest = 100'000;
  std::size_t commonest = row.kind_of_layer(0);
  for (std::size_t kind = row.size(); kind-- > 0;) {
    if (row.is_layer(kind) && row.all()[kind] >= row.all()[commonest]) commonest = kind;
  }
  BlockWeights weights{};
  for (std::size_t block = 0; block < row.size(); ++block) {
    // The ends round up, so that a near tie never goes to a chunk that has one of them.
    const double parts = times[block] / times[commonest] * kPartsOfALayer;
    weights[block] = static_cast<int>(
        std::clamp(row.is_layer(block) ? std::round(parts) : std::ceil(parts), 1.0, kHeaviest));
  }
  return weights;
}

std::vector<int> balanced_split(const ops::BlockRow& row, const BlockWeights& weights, int pp, int vpp,
                                LayerLimits limits) {
  const double front = weights[ops::BlockRow::kEmbedding];
  double back = 0;
  for (std::size_t kind = row.head(); !row.is_layer(kind); --kind) back += weights[kind] * row.all()[kind];
  const double mean_layer = (total_of(row.all(), weights) - front - back) / row.layers();
  std::vector<double> extra(static_cast<std::size_t>(pp) * vpp);
  extra.front() += front / mean_layer;
  extra.back() += back / mean_layer;
  std::vector<int> first = deal_layers(row.layers(), extra, pp, limits);
  if (row.has_one_kind_of_layer()) return first;

  // The first deal shows which chunks get the cheaper or dearer layers; a second allows for that.
  const std::vector<int> dealt = chunk_weights(row, weights, first);
  for (std::size_t chunk = 0; chunk < extra.size(); ++chunk)
    extra[chunk] = dealt[chunk] / mean_layer - first[chunk];
  std::vector<int> second = deal_layers(row.layers(), extra, pp, limits);
  return busiest_rank(chunk_weights(row, weights, second), pp) < busiest_rank(dealt, pp) ? second : first;
}

Splits splits_to_try(const Space& space, const ops::BlockRow& row, const BlockWeights& weights, int pp,
                     int vpp) {
  if (const std::vector<int>& pinned = space.pins().stage_layers; !pinned.empty()) {
    return {layers_per_chunk(pinned, pp, vpp)};
  }
  Splits splits{conventional_split(space.job(), pp, vpp)};
  if (pp == 1) return splits;
  std::vector<int> balanced =
      aligned_split(space.job().model, balanced_split(row, weights, pp, vpp, limits_of(space, pp * vpp)));
  if (balanced != splits.front()) splits.push_back(std::move(balanced));
  return splits;
}

}  // namespace meshplan
