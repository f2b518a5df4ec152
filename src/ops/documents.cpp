#include "documents.hpp"

#include <algorithm>
#include <cmath>

#include "meshplan/workload/state.hpp"

namespace meshplan::ops {
namespace {

// The mean of the largest of n standard normal draws: Blom's plotting position, through Tukey's approximation
// of the normal quantile.
double largest_draw(double n) {
  const double p = (n - 0.375) / (n + 0.25);
  return n > 1 ? 4.91 * (std::pow(p, 0.14) - std::pow(1 - p, 0.14)) : 0;
}

}  // namespace

// A token's work is its distance from the start of its document. That deviates by its own mean within a short
// slice, and less in one that holds several documents.
double slowest_slices(const BatchShape& batch, int cp) {
  if (batch.squared_lengths == 0) return 1;
  const auto length = static_cast<double>(batch.new_tokens);
  const double unpacked = length * length / batch.squared_lengths;
  const double documents = 2 * unpacked - 1;
  const double in_slice = documents / (2 * cp);
  const double variance = (1 - 1 / documents) / (2 + in_slice) / static_cast<double>(batch.sequences);
  return std::min(unpacked, 1 + largest_draw(cp) * std::sqrt(variance));
}

// Ranks meet once a step, by when long and short documents have evened out somewhat; but in every layer, if
// they gather weights or exchange tokens.
double wait_for_documents(const Job& job, const Layout& layout) {
  const double documents = documents_per_sequence(job);
  if (documents == 1) return 0;
  const double variance = (documents - 1) / ((documents + 2) * (documents + 3)) / layout.micro_batch;
  double in_every_layer = static_cast<double>(layout.ep * layout.etp) / (layout.tp * layout.cp);
  if (shard_traffic(job, layout).gathers_forward)
    in_every_layer = std::max(in_every_layer, static_cast<double>(layout.shard_group) / layout.cp);
  return std::sqrt(variance) * std::max(largest_draw(in_every_layer),
                                        largest_draw(layout.dp) / std::sqrt(micro_batches(job, layout)));
}

}  // namespace meshplan::ops
