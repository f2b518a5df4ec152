#include "meshplan/launch/diagnosis.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "causes.hpp"
#include "meshplan/core/format.hpp"

namespace meshplan {
namespace {

constexpr double kLeastTolerance = 0.10;  // one layout moves by a few percent between releases and clusters
constexpr double kBandsTolerated = 1.5;   // the band itself holds only four runs in five
constexpr double kStillWarming = 1.05;
constexpr double kMemoryApart = 0.15;
constexpr int kWarmUpSteps = 10;

template <class T>
T quantile(std::vector<T> values, double share) {
  std::ranges::sort(values);
  const double position = share * static_cast<double>(values.size() - 1);
  const T below = values[static_cast<std::size_t>(std::floor(position))];
  const T above = values[static_cast<std::size_t>(std::ceil(position))];
  return below + (above - below) * (position - std::floor(position));
}

// How many reports to leave out: the first, which holds the start-up, then any that are still settling.
std::size_t warm_up_reports(const std::vector<StepReport>& reports, const std::vector<Seconds>& times) {
  if (reports.size() == 1) return reports.front().step > kWarmUpSteps ? 0 : 1;
  const Seconds usual = quantile<Seconds>({times.begin() + std::ssize(times) / 2, times.end()}, 0.5);
  std::size_t count = 1;
  while (count + 1 < times.size() && times[count] > usual * kStillWarming) ++count;
  return count;
}

// What torchtitan adds to our count: it takes every query against every key, whatever the mask.
Flops masked_attention_flops(const Job& job) {
  const Model& model = job.model;
  constexpr double kPasses = 3;  // forward, and a backward of twice its size
  Attention whole{.batch = job.global_batch,
                  .q_len = job.seq_len,
                  .kv_len = job.seq_len,
                  .heads = model.heads,
                  .qk_dim = model.head_dim,
                  .v_dim = model.v_head_dim,
                  .causal = false};
  Attention masked = whole;
  masked.causal = true;
  Flops extra;
  for (int layer = 0; layer < model.layers; ++layer) {
    masked.window = model.is_windowed_layer(layer) ? model.sliding_window : 0;
    extra += (flops_of(whole) - flops_of(masked)) * kPasses;
  }
  return extra;
}

void count_flops(const Job& job, const Estimate& estimate, LogComparison& comparison) {
  const MeasuredSteps& measured = comparison.measured;
  const FlopsPerSecond ours = estimate.model_flops / measured.median / job.gpus;
  const double mfu = estimate.mfu * (estimate.step_time / measured.median);
  const double fuller = 1 + masked_attention_flops(job) / estimate.model_flops;
  comparison.counts = {{"causal_halved", ours, mfu}, {"full_attention", ours * fuller, mfu * fuller}};
  if (measured.logged_rate <= FlopsPerSecond{}) return;
  const auto distance = [&](const FlopCount& count) {
    return std::abs(measured.logged_rate / count.rate - 1);
  };
  FlopCount& nearest = *std::ranges::min_element(comparison.counts, {}, distance);
  nearest.is_the_logs = distance(nearest) < 0.05;
  if (nearest.is_the_logs) return;
  comparison.notes.push_back(
      fmt::format("The log's {} a GPU fits neither count for this job ({} or {}): the model, the sequence "
                  "length or the GPU count may not be the log's.",
                  format_rate(measured.logged_rate), format_rate(ours), format_rate(ours * fuller)));
}

}  // namespace

std::optional<MeasuredSteps> steady_steps(const TrainingLog& log, const Job& job) {
  std::vector<StepReport> reports;  // a ramp-up's smaller batches count as warm-up
  std::vector<Seconds> times;
  for (const StepReport& report : log.reports) {
    if (report.global_batch != 0 && report.global_batch != job.global_batch) continue;
    reports.push_back(report);
    const double tokens_per_s = report.tokens_per_s_per_gpu * job.gpus + report.samples_per_s * job.seq_len;
    times.push_back(report.time > Seconds{} ? report.time : job.tokens_per_step() / tokens_per_s * kSecond);
  }
  if (reports.empty()) return std::nullopt;
  const auto skipped = static_cast<std::ptrdiff_t>(warm_up_reports(reports, times));
  reports.erase(reports.begin(), reports.begin() + skipped);
  times.erase(times.begin(), times.begin() + skipped);
  if (times.empty()) return std::nullopt;

  std::vector<Seconds> waits;
  std::vector<FlopsPerSecond> rates;
  for (const StepReport& report : reports) {
    waits.push_back(report.data_wait);
    rates.push_back(report.flop_rate);
  }
  const auto mean = [](const std::vector<Seconds>& some) {
    return std::accumulate(some.begin(), some.end(), Seconds{}) / static_cast<double>(some.size());
  };
  std::vector<Seconds> most = times;
  std::ranges::sort(most);
  most.resize(std::max<std::size_t>(1, most.size() * 9 / 10));
  const std::ptrdiff_t last = std::min(std::ssize(times), std::max<std::ptrdiff_t>(3, std::ssize(times) / 4));
  return MeasuredSteps{.reports = static_cast<int>(times.size()),
                       .warm_up = static_cast<int>(log.reports.size() - times.size()),
                       .median = quantile(times, 0.5),
                       .mean = mean(times),
                       .quick = quantile(times, 0.1),
                       .slow = quantile(times, 0.9),
                       .stalled = mean(most),
                       .latest = *std::min_element(times.end() - last, times.end()),
                       .data_wait = quantile(waits, 0.5),
                       .logged_rate = quantile(rates, 0.5)};
}

std::optional<LogComparison> compare_with_log(const Launch& launch, const Estimate& estimate,
                                              const TrainingLog& log) {
  const Job& job = launch.resolved.job;
  const std::optional<MeasuredSteps> measured = steady_steps(log, job);
  if (!measured) return std::nullopt;
  LogComparison comparison{*measured, measured->median / estimate.step_time - 1,
                           std::max(kLeastTolerance, kBandsTolerated * estimate.band.relative)};
  if (std::abs(comparison.gap) > comparison.tolerance)
    comparison.pace = comparison.gap > 0 ? Pace::kSlow : Pace::kFast;
  if (std::max(measured->stalled, measured->latest) > estimate.step_time * (1 + comparison.tolerance))
    comparison.pace = Pace::kSlow;
  count_flops(job, estimate, comparison);
  if (const double ratio = log.peak_allocated / estimate.memory.peak_allocated;
      ratio > 0 && std::abs(ratio - 1) > kMemoryApart) {
    comparison.notes.push_back(fmt::format(
        "The log's peak memory is {} of the prediction: its fullest rank may not report, or the job "
        "may not be the one read here.",
        format_percent(ratio, 0)));
  }
  if (measured->reports < 3) {
    comparison.notes.push_back(
        fmt::format("Only {} of the log's reports count, so this is a first look.", measured->reports));
  }
  comparison.causes = likely_causes(launch, estimate, log, comparison);
  return comparison;
}

}  // namespace meshplan
