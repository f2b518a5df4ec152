// The lines read, after colour codes are removed and whatever a launcher puts before them:
//   iteration 20/500 | ... | elapsed time per iteration (ms): 14660.2 | throughput per GPU (TFLOP/s/GPU): ...
//   [Rank 0] (after 10 iterations) memory (MB) | allocated: ... | max allocated: ... | max reserved: ...
//       batch-generator ................................: (1.20, 3.40)
//   step: 20  loss: ...  memory: 61.23GiB(77.41%)  tps: 6,412  tflops: 371.35  mfu: 37.55%
//   epoch=0/micro_step=80/global_step=20, RunningAvgSamplesPerSec=9.1, CurrSamplesPerSec=9.2, ...,
//   MaxMemAllocated=61GB steps: 20 loss: ... iter time (s): 14.660 samples/sec: 9.2
//    4%|#     | 20/500 [04:53<1:57:16, 14.66s/it]
//   {'train_runtime': 7330.1, 'train_samples_per_second': 9.2, 'train_steps_per_second': 0.068, ...}
//   Training epoch 0, iteration 3/99 | global_batch_size: 128 | global_step: 3 | train_step_timing in s: 8.4
//   iteration: 20 / 500 | elapsed_time_per_iteration_ms: 14.7K | ...
// The last six are those of DeepSpeed's engine, its pipeline, the Trainer's progress bar, its summary, NeMo
// and nanotron.
#include "meshplan/launch/training_log.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <map>

#include "meshplan/input/files.hpp"
#include "meshplan/input/text.hpp"
#include "scan.hpp"

namespace meshplan {
namespace {

constexpr double kLargestLogged = 1e12;        // anything above is damage
constexpr std::size_t kMostReports = 100'000;  // the latest are kept
constexpr std::size_t kLongestLine = 1 << 20;
constexpr std::size_t kLongestStart = 1 << 19;  // far more than Megatron's table of arguments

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

  // True if the line starts Megatron's table of arguments. A last line without an end may have been cut
  // short.
  bool read(std::string_view line, bool is_whole) {
    ++number_;
    const bool is_closed = trimmed(line).ends_with('|') || trimmed(line).ends_with(')');
    if (!is_whole && !is_closed && !reports_.empty() && line.size() < last_report_size_) return false;
    if (line.find("--- arguments ---") != std::string_view::npos) {
      if (!reports_.empty() || log_.out_of_memory) start_attempt();
      return true;
    }
    const StepReport* before = last_;
    const bool coloured = line.find('\x1b') != std::string_view::npos;
    const std::string plain = coloured ? without_colours(line) : "";
    read_line(coloured ? std::string_view(plain) : line, number_);
    if (last_ != before) last_report_size_ = line.size() - std::min<std::size_t>(line.size(), 2);
    return false;
  }

  void read_line(std::string_view line, int number) {
    const auto has = [&](std::string_view words) { return line.find(words) != std::string_view::npos; };
    if (line.starts_with('#')) return;  // pasted into a script
    if (has("elapsed time per iteration")) {
      read_iteration(line);
    } else if (has("train_step_timing")) {
      std::string plain(line);
      std::ranges::replace(plain, '=', ':');
      const double seconds =
          std::max(number_after(plain, "train_step_timing in s:"), number_after(plain, "train_step_timing:"));
      keep_if_timed(
          {.step = 1 + step_after(plain, "global_step:"),
           .time = seconds * kSecond,
           .global_batch = static_cast<int>(std::min(1e9, number_after(plain, "global_batch_size:")))});
    } else if (has("elapsed_time_per_iteration_ms:")) {
      const std::string_view rest = line.substr(line.find("elapsed_time_per_iteration_ms:"));
      const bool thousands = trimmed(rest.substr(0, rest.find('|'))).ends_with('K');
      keep_if_timed({.step = step_after(line, "iteration:"),
                     .time = number_after(rest, ":") * (thousands ? kSecond : kMillisecond)});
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
    } else if (log_.gpu.empty() && has("NVIDIA ")) {
      // The word after a maker's name is a card's only if it has digits; the driver's table also says
      // NVIDIA-SMI.
      const std::string_view name = line.substr(line.find("NVIDIA "), 32);
      if (name.find_first_of("0123456789") < name.find(' ', 7) || name.find("RTX") != std::string_view::npos)
        log_.gpu = trimmed(name.substr(0, std::min(name.find("  "), name.find_first_of("|,()'\""))));
    }
  }

  TrainingLog finish() && {
    if (reports_.empty()) reports_ = std::move(bar_reports_);
    if (reports_.empty() && summary_.samples_per_s > 0) keep(summary_);
    for (const auto& [step, report] : reports_) log_.reports.push_back(report);
    return std::move(log_);
  }

 private:
  void start_attempt() {
    log_ = {.path = log_.path, .attempts = log_.attempts + 1, .gpu = log_.gpu};
    reports_.clear();
    bar_reports_.clear();
    last_ = nullptr;
    summary_ = {};
  }

  // Several ranks may report one step, not quite in order. Steps that go further back, or that follow a
  // failure, are a restart's.
  void keep(const StepReport& report) {
    constexpr std::ptrdiff_t kOutOfOrder = 2;
    auto later = reports_.upper_bound(report.step);
    std::ptrdiff_t behind = 0;
    for (; later != reports_.end() && behind <= kOutOfOrder; ++later) ++behind;
    if (behind > kOutOfOrder || (log_.out_of_memory && (last_ == nullptr || report.step != last_->step)))
      start_attempt();
    if (reports_.size() == kMostReports) reports_.erase(reports_.begin());
    last_ = &(reports_[report.step] = report);
  }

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
    if (log_.out_of_memory && (bar_reports_.empty() || step != bar_reports_.rbegin()->first)) start_attempt();
    if (bar_reports_.size() == kMostReports) bar_reports_.erase(bar_reports_.begin());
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
    // Every field ends with a bar, so a line that ends otherwise, and sooner than the last, was cut.
    const std::ptrdiff_t fields = std::ranges::count(line, '|');
    if (time <= Seconds{} || step == 0 || (!trimmed(line).ends_with('|') && fields < fields_)) return;
    fields_ = fields;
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
  int number_ = 0;
  std::ptrdiff_t fields_ = 0;
  std::size_t last_report_size_ = 0;
};

}  // namespace

TrainingLog read_training_log(std::string_view text, const std::string& path) {
  LogReader reader(path);
  for (const std::string_view line : split(text, '\n'))
    reader.read(line, line.data() + line.size() != text.data() + text.size());
  return std::move(reader).finish();
}

ScannedFile scan_file(const std::string& path) {
  if (path.empty()) return {read_text(path)};
  LogReader reader(path);
  std::string held;
  std::string start;
  bool is_long = false;
  const auto take = [&](std::string_view line, bool is_whole) {
    if (reader.read(line, is_whole)) start.clear();
    if (start.size() < kLongestStart) (start += line) += '\n';
  };
  files().read_blocks(path, [&](std::string_view block) {
    held += block;
    if (!is_long && held.size() <= kMaxJsonBytes) return;
    if (!std::exchange(is_long, true) && decode_text(held.substr(0, 4096), path).size() < 2048)
      throw InputError({path}, "is a long log that is not in UTF-8; save it as that");
    std::string_view rest = held;
    for (std::size_t end = rest.find('\n'); end != std::string_view::npos; end = rest.find('\n')) {
      take(rest.substr(0, end), true);
      rest.remove_prefix(end + 1);
    }
    if (rest.size() > kLongestLine)
      take(std::exchange(rest, {}), true);  // a progress bar never ends its line
    held.erase(0, held.size() - rest.size());
  });
  if (!is_long) return {decode_text(held, path)};
  take(held, false);
  return {decode_text(start, path), std::move(reader).finish()};
}

}  // namespace meshplan
