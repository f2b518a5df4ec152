// The lines read, after colour codes are removed and whatever a launcher puts before them:
//   iteration 20/500 | ... | elapsed time per iteration (ms): 14660.2 | throughput per GPU (TFLOP/s/GPU): ...
//   [Rank 0] (after 10 iterations) memory (MB) | allocated: ... | max allocated: ... | max reserved: ...
//       batch-generator ................................: (1.20, 3.40)
//   step: 20  loss: ...  memory: 61.23GiB(77.41%)  tps: 6,412  tflops: 371.35  mfu: 37.55%
//   epoch=0/micro_step=80/global_step=20, RunningAvgSamplesPerSec=9.1, CurrSamplesPerSec=9.2, ...,
//   MaxMemAllocated=61GB steps: 20 loss: ... iter time (s): 14.660 samples/sec: 9.2
//    4%|#     | 20/500 [04:53<1:57:16, 14.66s/it]
//   {'train_runtime': 7330.1, 'train_samples_per_second': 9.2, 'train_steps_per_second': 0.068, ...}
// The last four are those of DeepSpeed's engine, its pipeline, the Trainer's progress bar and its summary.
#include "meshplan/launch/training_log.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <map>

#include "meshplan/input/text.hpp"

namespace meshplan {
namespace {

constexpr double kLargestLogged = 1e12;  // anything above is damage

std::string without_colours(std::string_view line) {
  std::string plain;
  for (std::size_t at = 0; at < line.size(); ++at) {
    if (line[at] == '\x1b') {
      at = std::min(line.find('m', at), line.size());
    } else {
      plain += line[at];
    }
  }
  return plain;
}

// The number that follows `label`, with or without thousands separators; 0 if there is none.
double number_after(std::string_view line, std::string_view label) {
  const std::size_t at = line.find(label);
  if (at == std::string_view::npos) return 0;
  std::string digits(trimmed(line.substr(at + label.size(), 40)));
  std::erase(digits, ',');
  double number = 0;
  std::from_chars(digits.data(), digits.data() + digits.size(), number);
  return number > 0 && number < kLargestLogged ? number : 0;
}

std::int64_t step_after(std::string_view line, std::string_view label) {
  const std::size_t at = line.find(label);
  const std::string_view rest =
      trimmed(line.substr(at == std::string_view::npos ? line.size() : at + label.size()));
  std::int64_t step = 0;
  std::from_chars(rest.data(), rest.data() + rest.size(), step);
  return std::max<std::int64_t>(step, 0);
}

class LogReader {
 public:
  explicit LogReader(const std::string& path) { log_.path = path; }

  void read_line(std::string_view line, int number) {
    const auto has = [&](std::string_view words) { return line.find(words) != std::string_view::npos; };
    if (line.starts_with('#')) return;  // pasted into a script
    if (has("elapsed time per iteration")) {
      read_iteration(line);
    } else if (has("step:") && has("tps:") && !has("validate step")) {
      read_step(line);
    } else if (has("CurrSamplesPerSec=")) {
      keep_if_timed({.step = step_after(line, has("global_step=") ? "global_step=" : "/"),
                     .samples_per_s = number_after(line, "CurrSamplesPerSec=")});
      log_.peak_allocated = std::max(log_.peak_allocated, number_after(line, "MaxMemAllocated=") * kGiB);
    } else if (has("steps:") && has("iter time (s):")) {
      keep_if_timed(
          {.step = step_after(line, "steps:"), .time = number_after(line, "iter time (s):") * kSecond});
    } else if (has("%|") && (has("s/it") || has("it/s"))) {
      for (const std::string_view bar : split(line, '\r')) read_bar(bar);
    } else if (has("train_runtime") || has("train_samples_per_second")) {
      read_summary(line);
    } else if (has("memory (MB)")) {
      log_.peak_allocated = std::max(log_.peak_allocated, number_after(line, "max allocated:") * kMiB);
      log_.peak_reserved = std::max(log_.peak_reserved, number_after(line, "max reserved:") * kMiB);
    } else if (has("batch-generator") && last_ != nullptr) {
      const std::string_view times = line.substr(line.find("batch-generator"));
      last_->data_wait =
          number_after(times, times.find('(') != std::string_view::npos ? "," : ":") * kMillisecond;
    } else if (has("memory allocation retries")) {
      ++log_.allocation_retries;
    } else if (!log_.out_of_memory && (has("CUDA out of memory") || has("OutOfMemoryError"))) {
      log_.out_of_memory = Location{log_.path, number};
    }
  }

  TrainingLog finish() && {
    if (reports_.empty()) reports_ = std::move(bar_reports_);
    if (reports_.empty() && summary_.samples_per_s > 0) keep(summary_);
    for (const auto& [step, report] : reports_) log_.reports.push_back(report);
    return std::move(log_);
  }

 private:
  // Several ranks may report one step, and a restart repeats steps: the last report of each stands.
  void keep(const StepReport& report) { last_ = &(reports_[report.step] = report); }

  void keep_if_timed(const StepReport& report) {
    if (report.step > 0 && (report.time > Seconds{} || report.samples_per_s > 0)) keep(report);
  }

  // The bar of training has no title, unlike those of loading. Of it and evaluation's, it started first.
  void read_bar(std::string_view bar) {
    const std::size_t percent = bar.find("%|");
    const std::size_t count = bar.rfind("| ");
    if (percent == std::string_view::npos || count == std::string_view::npos) return;
    std::string_view title = trimmed(bar.substr(0, percent));
    title = trimmed(title.substr(0, title.find_last_not_of("0123456789") + 1));
    if (title.ends_with(':') &&
        std::ranges::none_of(title, [](char c) { return c == '[' || (c >= '0' && c <= '9'); }))
      return;
    bar.remove_prefix(count);
    const std::int64_t total = step_after(bar, "/");
    if (steps_in_bar_ == 0) steps_in_bar_ = total;
    const double rate = number_after(bar, ", ");
    const std::int64_t step = step_after(bar, "| ");
    if (total != steps_in_bar_ || rate == 0 || step == 0) return;
    bar_reports_[step] = {.step = step,
                          .time = (bar.find("s/it") != std::string_view::npos ? rate : 1 / rate) * kSecond};
  }

  // It is the mean of the whole run. The line may not tell the number of steps, which is then taken to be
  // many.
  void read_summary(std::string_view line) {
    std::string plain(line);
    std::erase_if(plain, [](char c) { return c == '\'' || c == '"' || c == ':' || c == '='; });
    const double rate = number_after(plain, "train_samples_per_second");
    const double steps = number_after(plain, "train_runtime") * number_after(plain, "train_steps_per_second");
    if (rate > 0)
      summary_ = {.step = steps >= 1 && steps < kLargestLogged ? std::llround(steps) : 1000,
                  .samples_per_s = rate};
  }

  void read_iteration(std::string_view line) {
    const Seconds time =
        number_after(line, "iteration (ms):") * kMillisecond + number_after(line, "iteration (s):") * kSecond;
    const auto step = static_cast<std::int64_t>(number_after(line, "iteration "));
    if (time <= Seconds{} || step == 0) return;
    keep({.step = step,
          .time = time,
          .flop_rate = number_after(line, "(TFLOP/s/GPU):") * kTflops,
          .global_batch = static_cast<int>(std::min(1e9, number_after(line, "global batch size:")))});
  }

  void read_step(std::string_view line) {
    const double rate = number_after(line, "tps:");
    if (rate == 0) return;
    keep({.step = static_cast<std::int64_t>(number_after(line, "step:")),
          .tokens_per_s_per_gpu = rate,
          .flop_rate = number_after(line, "tflops:") * kTflops});
    log_.peak_reserved = std::max(log_.peak_reserved, number_after(line, "memory:") * kGiB);
    log_.peak_allocated = std::max(log_.peak_allocated, number_after(line, "allocated:") * kGiB);
  }

  TrainingLog log_;
  std::map<std::int64_t, StepReport> reports_;
  StepReport* last_ = nullptr;
  std::map<std::int64_t, StepReport> bar_reports_;  // smoothed, so used only where there are no others
  std::int64_t steps_in_bar_ = 0;
  StepReport summary_;
};

}  // namespace

TrainingLog read_training_log(std::string_view text, const std::string& path) {
  LogReader reader(path);
  int number = 0;
  for (const std::string_view line : split(text, '\n')) {
    const bool coloured = line.find('\x1b') != std::string_view::npos;
    const std::string plain = coloured ? without_colours(line) : "";
    reader.read_line(coloured ? std::string_view(plain) : line, ++number);
  }
  return std::move(reader).finish();
}

}  // namespace meshplan
