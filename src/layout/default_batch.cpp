#include "default_batch.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstdlib>

#include "meshplan/core/arithmetic.hpp"
#include "meshplan/core/format.hpp"
#include "meshplan/input/limits.hpp"
#include "meshplan/layout/defaults.hpp"

namespace meshplan {
namespace {

constexpr std::int64_t kLeastBatchTokens = std::int64_t{4} << 20;
constexpr std::int64_t kMostBatchTokens = std::int64_t{16} << 20;
constexpr int kTuningBatchTokens = 64 << 10;
constexpr std::string_view kBatchNote = "The default batch of ";

// Halves go down, so that the batch grows only when that is nearer.
std::int64_t nearest_multiple(std::int64_t target, std::int64_t unit) {
  return std::max<std::int64_t>(1, (target + (unit - 1) / 2) / unit) * unit;
}

int least_factor(int number) {
  for (int factor = 2; factor * factor <= number; ++factor) {
    if (number % factor == 0) return factor;
  }
  return number;
}

bool has_only_small_factors(std::int64_t number) {
  for (const int factor : {2, 3, 5, 7}) {
    while (number % factor == 0) number /= factor;
  }
  return number == 1;
}

// A GPU's share of 73 sequences would allow no micro-batch between 1 and 73, so a rounder one that is all but
// as near is better.
std::int64_t nearest_round_multiple(std::int64_t target, std::int64_t unit) {
  const std::int64_t nearest = nearest_multiple(target, unit);
  for (std::int64_t away = 0; nearest != target && 30 * away <= target; away += unit) {
    for (const std::int64_t batch : {nearest - away, nearest + away}) {
      if (has_only_small_factors(batch / unit)) return batch;
    }
  }
  return nearest;
}

// A multiple of the GPU count suits every layout, the interleaved ones too. Where that is more than a tenth
// away, the factors that model parallelism takes in any case are dropped: twos first, as TP and CP want
// those.
std::int64_t batch_that_divides(std::int64_t target, int gpus) {
  int unit = gpus;
  while (10 * std::abs(nearest_multiple(target, unit) - target) > target) {
    const int factor = least_factor(unit);
    if (factor != 2 && (unit <= target || unit == factor)) break;
    unit /= factor;
  }
  return nearest_round_multiple(target, unit);
}

// The data parallel degrees that the pins allow; just 1 where they leave it open.
std::vector<int> pinned_dp(const Job& job, const LayoutPins& pins) {
  std::vector<int> possible = pins.dp;
  std::erase_if(possible, [&](int dp) { return job.gpus % dp != 0; });
  if (!possible.empty()) return possible;
  if (pins.tp.size() != 1 || pins.pp.size() != 1 || pins.cp.size() != 1) return {1};
  const std::int64_t replica = std::int64_t{pins.tp[0]} * pins.pp[0] * pins.cp[0];
  return {job.gpus % replica == 0 ? static_cast<int>(job.gpus / replica) : 1};
}

bool runs_on_any(std::int64_t batch, const std::vector<int>& dps, const std::vector<int>& micro_batches) {
  return std::ranges::any_of(dps, [&](std::int64_t dp) {
    return std::ranges::any_of(micro_batches, [&](int micro) { return batch % (dp * micro) == 0; });
  });
}

}  // namespace

int nominal_batch(const Job& job) {
  if (job.options.lora) return std::max(job.gpus, kTuningBatchTokens / job.seq_len);
  if (job.model.global_batch > 0) return job.model.global_batch;
  const std::int64_t tokens =
      std::clamp(std::int64_t{2} * job.gpus * job.seq_len, kLeastBatchTokens, kMostBatchTokens);
  return static_cast<int>(std::max<std::int64_t>(1, tokens / job.seq_len));
}

int default_batch(const Job& job, const LayoutPins& pins) {
  const int nominal = nominal_batch(job);
  const int odd_part = job.gpus >> std::countr_zero(static_cast<unsigned>(job.gpus));
  const bool keeps_models_own = !job.options.lora && job.model.global_batch > 0 && nominal % odd_part == 0;
  const std::vector<int> dps = pinned_dp(job, pins);
  const std::vector<int> micro_batches = pins.micro_batch.empty() ? std::vector{1} : pins.micro_batch;
  const std::int64_t micro = std::ranges::min(micro_batches);

  for (const std::int64_t batch : {keeps_models_own ? nominal : batch_that_divides(nominal, job.gpus),
                                   micro * batch_that_divides(ceil_div(nominal, micro), job.gpus),
                                   nearest_multiple(nominal, micro * std::ranges::min(dps))}) {
    if (batch <= kMaxGlobalBatch && runs_on_any(batch, dps, micro_batches)) return static_cast<int>(batch);
  }
  return nominal;
}

void set_default_batch(ResolvedJob& resolved, const LayoutPins& pins) {
  Job& job = resolved.job;
  job.global_batch = default_batch(job, pins);
  std::erase_if(resolved.notes, [](const std::string& note) { return note.starts_with(kBatchNote); });
  if (job.global_batch == nominal_batch(job)) return;
  resolved.notes.push_back(fmt::format(
      "{}{} sequences does not divide among {} GPUs{}, so it is {} here.", kBatchNote,
      format_integer(nominal_batch(job)), format_integer(job.gpus),
      job.global_batch == default_batch(job) ? "" : " in this layout", format_integer(job.global_batch)));
}

ResolvedJob with_gpus(ResolvedJob resolved, int gpus, const LayoutPins& pins) {
  resolved.job.gpus = gpus;
  if (resolved.is_defaulted("global_batch")) set_default_batch(resolved, pins);
  return resolved;
}

}  // namespace meshplan
