#include "gpu_counts.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <span>

#include "meshplan/layout/defaults.hpp"

namespace meshplan {
namespace {

int odd_part_of(int number) { return number >> std::countr_zero(static_cast<unsigned>(number)); }

// Powers of two leave the most layouts open, and other factors the fewer the larger they are. Of a fixed
// batch's own factors dp can take any, so what counts then is the model parallelism that is forced.
int roundest(std::span<const int> counts, int fixed_batch) {
  return std::ranges::min(counts, {}, [&](int gpus) -> std::int64_t {
    if (fixed_batch == 0) return odd_part_of(gpus);
    const int forced = gpus / std::gcd(gpus, fixed_batch);
    return std::int64_t{forced} * odd_part_of(forced);
  });
}

bool any_divides(const std::vector<int>& pinned, int gpus) {
  return pinned.empty() || std::ranges::any_of(pinned, [&](int degree) { return gpus % degree == 0; });
}

// What dp cannot take, because it does not divide the batch, must go to tp, cp or pp.
bool could_be_laid_out(const Job& job, const LayoutPins& pins) {
  int left = job.gpus / std::gcd(job.gpus, job.global_batch);
  left /= std::gcd(left, job.model.heads);
  left /= std::gcd(left, job.seq_len);
  return left <= job.model.layers && any_divides(pins.tp, job.gpus) && any_divides(pins.pp, job.gpus) &&
         any_divides(pins.cp, job.gpus) && any_divides(pins.ep, job.gpus) && any_divides(pins.dp, job.gpus);
}

}  // namespace

int sizing_step(const Cluster& cluster, const SizeOptions& options) {
  if (options.step > 0) return options.step;
  return std::max(cluster.gpus_per_node, cluster.tiers.front().size);
}

int fixed_batch_of(const ResolvedJob& resolved) {
  return resolved.is_defaulted("global_batch") ? 0 : resolved.job.global_batch;
}

std::vector<int> possible_counts(const ResolvedJob& resolved, const SizeOptions& options) {
  Job job = resolved.job;
  const bool batch_follows = fixed_batch_of(resolved) == 0;
  const int step = sizing_step(job.cluster, options);
  // Only a limit below one rack is met in nodes, and only one below a node in GPUs.
  const int unit = step <= options.max_gpus ? step : std::min(job.cluster.gpus_per_node, options.max_gpus);

  std::vector<int> counts;
  for (job.gpus = unit; job.gpus <= options.max_gpus; job.gpus += unit) {
    if (batch_follows) job.global_batch = default_batch(job, options.pins);
    // An awkward count must not win by way of a much larger default batch.
    const bool comparable = !batch_follows || job.global_batch <= 1.125 * nominal_batch(job);
    if (comparable && could_be_laid_out(job, options.pins)) counts.push_back(job.gpus);
  }
  return counts;
}

std::vector<int> grid_counts(const std::vector<int>& possible, int step, int fixed_batch) {
  if (possible.empty()) return {};
  const auto half_octave = [&](int gpus) {
    return std::lround(2 * std::log2(static_cast<double>(gpus) / step));
  };
  std::vector<int> grid{possible.front()};
  for (auto first = possible.begin(); first != possible.end();) {
    const auto last = std::find_if(first, possible.end(),
                                   [&](int gpus) { return half_octave(gpus) != half_octave(*first); });
    grid.push_back(roundest({first, last}, fixed_batch));
    first = last;
  }
  grid.push_back(possible.back());
  grid.erase(std::unique(grid.begin(), grid.end()), grid.end());
  return grid;
}

std::vector<int> spread_counts(const std::vector<int>& counts, int slices, int fixed_batch) {
  const auto size = std::ssize(counts);
  if (size <= slices) return counts;
  std::vector<int> spread(static_cast<std::size_t>(slices));
  for (int slice = 0; slice < slices; ++slice) {
    spread[static_cast<std::size_t>(slice)] = roundest(
        {counts.begin() + size * slice / slices, counts.begin() + size * (slice + 1) / slices}, fixed_batch);
  }
  return spread;
}

}  // namespace meshplan
