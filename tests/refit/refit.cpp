// Fits the constants of priors.yaml to the measured runs, then again without each source in turn. It writes
// the constants, the stacks' evidence, the error band and the manual's table of left-out errors; with --check
// it fails if any would change. --rows lists every run; --training and --serving do one half, and --quick
// leaves no source out.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <exception>
#include <future>
#include <set>

#include "evidence.hpp"
#include "meshplan/calibrate/accuracy.hpp"
#include "meshplan/core/format.hpp"
#include "priors.hpp"
#include "serving.hpp"
#include "sources.hpp"

namespace meshplan {
namespace {

struct Prediction {
  MeasuredRun run;
  Estimate estimate;

  // Its source was the stack's only one, so it was predicted from priors. No built-in stack is used so.
  [[nodiscard]] bool from_priors() const { return run.job.stack.validated.empty(); }
  [[nodiscard]] double error() const { return estimate.step_time / *run.measured.step_time - 1; }
};
using Predictions = std::vector<Prediction>;

std::vector<double> fit(const Priors& priors, std::vector<MeasuredRun> runs,
                        const std::vector<double>& start) {
  std::vector<RunUnknown> unknowns = priors.unknowns;
  for (std::size_t i = 0; i < start.size(); ++i) unknowns[i].range.start = start[i];
  return fit_to_runs(runs, unknowns, [&](const MeasuredRun& run) {
    return priors.noise.at(priors.noise.contains(run.label.set) ? run.label.set : "other");
  });
}

void predict(Predictions& all, const Priors& priors, const std::vector<double>& values,
             const std::vector<MeasuredRun>& evidence, const std::vector<MeasuredRun>& runs) {
  for (MeasuredRun run : runs) {
    for (std::size_t i = 0; i < values.size(); ++i) {
      if (priors.unknowns[i].applies(run.job)) priors.unknowns[i].set(run.job, values[i]);
    }
    run.job.stack.validated = evidence_of(run.job.stack.name, evidence);
    all.push_back({run, estimate(run.job, run.layout)});
  }
}

std::vector<MeasuredRun> runs_where(const Priors& priors,
                                    const std::function<bool(const MeasuredRun&)>& holds) {
  std::vector<MeasuredRun> runs;
  std::ranges::copy_if(priors.runs, std::back_inserter(runs), holds);
  return runs;
}

Predictions with_sources_left_out(const Priors& priors, const std::vector<double>& start) {
  std::set<std::string> sources;
  for (const MeasuredRun& run : priors.runs) {
    if (priors.is_judged(run)) sources.insert(run.label.source);
  }
  std::vector<std::future<Predictions>> folds;
  folds.reserve(sources.size());
  for (const std::string& source : sources) {
    folds.push_back(std::async(std::launch::async, [&] {
      const auto is_own = [&](const MeasuredRun& run) { return run.label.source == source; };
      Predictions fold;
      predict(
          fold, priors, fit(priors, runs_where(priors, std::not_fn(is_own)), start),
          runs_where(priors, [&](const MeasuredRun& run) { return !is_own(run) && priors.is_judged(run); }),
          runs_where(priors, is_own));
      return fold;
    }));
  }
  Predictions all;
  for (auto& fold : folds) std::ranges::move(fold.get(), std::back_inserter(all));
  return all;
}

// The runs of one source err together, so a large source counts for less than its number.
Runtime bands_from(const Predictions& left_out) {
  std::map<std::string, double> sizes;
  for (const Prediction& each : left_out) sizes[each.run.label.source] += each.run.measured.step_time ? 1 : 0;
  std::vector<LeftOutError> errors;
  for (const auto& each : left_out) {
    const auto& [run, estimate] = each;
    if (run.measured.step_time && !each.from_priors())
      errors.push_back(
          {std::abs(each.error()), 1 / std::sqrt(sizes[run.label.source]), doubts_about(run.job, estimate)});
  }
  Runtime runtime = common_runtime();
  fit_band(runtime, errors);
  return runtime;
}

// The error that four readings of memory in five stay within, so that one in ten is higher still. It is given
// for each stack that has twenty readings, and under "" for all.
std::map<std::string, double> memory_errors(const Predictions& left_out) {
  std::map<std::string, std::vector<double>> errors;
  for (const auto& [run, estimate] : left_out) {
    const RunMeasurements& measured = run.measured;
    if (!measured.peak_reserved && !measured.peak_allocated) continue;
    const MemoryPeaks peaks = peaks_of(estimate.memory, measured.memory_rank);
    const double ratio = measured.peak_reserved ? peaks.reserved / *measured.peak_reserved
                                                : peaks.allocated / *measured.peak_allocated;
    for (const std::string& stack : {run.job.stack.name, std::string()})
      errors[stack].push_back(std::abs(ratio - 1));
  }
  std::map<std::string, double> most;
  for (auto& [stack, own] : errors) {
    if (own.size() >= 20) most[stack] = quantile(own, 0.8);
  }
  return most;
}

std::string time_row(const std::string& title, const Runtime& bands, const Predictions& fitted,
                     const Predictions& left_out, const std::function<bool(const MeasuredRun&)>& counts) {
  std::vector<double> in_sample;
  std::vector<double> errors;
  std::vector<double> widths;
  for (const Prediction& each : fitted) {
    if (each.run.measured.step_time && counts(each.run)) in_sample.push_back(each.error());
  }
  for (const Prediction& each : left_out) {
    if (!each.run.measured.step_time || !counts(each.run)) continue;
    errors.push_back(each.error());
    widths.push_back(band_width(bands, doubts_about(each.run.job, each.estimate)));
  }
  if (errors.empty()) return "";
  const ErrorSummary summary = summarise_errors(errors);
  return fmt::format("| {} | {} | {} | {} | {} | {} |\n", title, errors.size(), format_percent(summary.mean),
                     format_percent(summary.median), format_percent(quantile(widths, 0.5)),
                     format_percent(summarise_errors(in_sample).mean));
}

std::string verdict_row(const std::string& title, const Predictions& left_out, bool oom) {
  const std::map<std::string, double> errors = memory_errors(left_out);
  EnumMap<Verdict, int> called{};
  for (const auto& [run, estimate] : left_out) {
    Job job = run.job;
    job.stack.runtime.memory_error = errors.at(errors.contains(job.stack.name) ? job.stack.name : "");
    if (run.measured.oom == oom) ++called[verdict_on(job, estimate.memory.needed())];
  }
  return fmt::format("| {} | {} |\n", title, fmt::join(called.values, " | "));
}

std::string error_tables(const Priors& priors, const Runtime& bands, const Predictions& fitted,
                         const Predictions& left_out) {
  std::string text =
      "| Runs | Count | Mean error | Median error | Median band | Mean error when fitted "
      "|\n|---|--:|--:|--:|--:|--:|\n";
  std::set<std::string> sets;
  for (const Prediction& each : left_out) sets.insert(each.run.label.set);
  const auto add = [&](const std::string& title, const std::function<bool(const MeasuredRun&)>& counts) {
    text += time_row(title, bands, fitted, left_out,
                     [&](const MeasuredRun& run) { return priors.is_judged(run) && counts(run); });
  };
  for (const std::string& set : sets)
    add("`" + set + "`", [&](const MeasuredRun& run) { return run.label.set == set; });
  add("Mixtures of experts", [](const MeasuredRun& run) { return run.job.model.has_experts(); });
  add("Dense models on Megatron", [](const MeasuredRun& run) {
    return !run.job.model.has_experts() && run.job.stack.name == "megatron";
  });
  std::set<std::string> only_sources;
  for (const Prediction& each : left_out) {
    if (each.from_priors()) only_sources.insert(each.run.label.source);
  }
  add("Sources that are their stack's only one",
      [&](const MeasuredRun& run) { return only_sources.contains(run.label.source); });
  add("All other sources", [&](const MeasuredRun& run) { return !only_sources.contains(run.label.source); });
  add("All but `host-bound`", [](const MeasuredRun& run) { return run.label.set != "host-bound"; });
  add("**All**", [](const MeasuredRun& /*run*/) { return true; });
  return text + "\n| Runs that | Called `fits` | Called `tight` | Called `oom` |\n|---|--:|--:|--:|\n" +
         verdict_row("Ran", left_out, false) + verdict_row("Ran out of memory", left_out, true);
}

void print_rows(const Predictions& fitted, const Predictions& left_out) {
  for (const Prediction& each : fitted) {
    const auto& [run, estimate] = each;
    const auto unseen =
        std::ranges::find(left_out, run.label.id, [](const Prediction& p) { return p.run.label.id; });
    std::string line = fmt::format("{:22}", run.label.id);
    if (run.measured.step_time) {
      line += fmt::format(" {:+.0f}%", 100 * each.error());
      if (unseen != left_out.end()) line += fmt::format(" (left out {:+.0f}%)", 100 * unseen->error());
      for (const Part part : all_of<Part>()) {
        const double share = estimate.time[part] / estimate.step_time;
        if (share >= 0.02) line += fmt::format(" {} {:.0f}", name_of(part), 100 * share);
      }
    }
    const MemoryPeaks peaks = peaks_of(estimate.memory, run.measured.memory_rank);
    if (run.measured.peak_allocated)
      line += fmt::format("; allocated {:+.1f}%", 100 * (peaks.allocated / *run.measured.peak_allocated - 1));
    if (run.measured.peak_reserved)
      line += fmt::format("; reserved {:+.1f}%", 100 * (peaks.reserved / *run.measured.peak_reserved - 1));
    const double full = estimate.memory.needed() / estimate.memory.capacity;
    if (run.measured.oom == (full < 1))
      line += fmt::format("; {}, but {:.0f}% full", *run.measured.oom ? "ran out" : "ran", 100 * full);
    fmt::print("{}\n", line);
  }
}

void refit_training(const std::set<std::string>& flags, SourceFiles& files) {
  const Priors priors = read_priors();
  const std::vector<MeasuredRun> judged =
      runs_where(priors, [&](const MeasuredRun& run) { return priors.is_judged(run); });
  const std::vector<double> values = fit(priors, priors.runs, {});
  Predictions fitted;
  predict(fitted, priors, values, judged, priors.runs);
  const bool quick = flags.contains("--quick");
  const Predictions left_out = quick ? fitted : with_sources_left_out(priors, values);
  const Runtime bands = bands_from(left_out);
  const std::string tables = error_tables(priors, bands, fitted, left_out);
  if (flags.contains("--rows")) print_rows(fitted, quick ? Predictions{} : left_out);
  fmt::print("{}\n", tables);

  for (std::size_t i = 0; i < values.size(); ++i) {
    const Shipped& constant = priors.shipped[i];
    for (const std::string& path : constant.files)
      files.set_value(path, constant.key, constant.text(values[i]));
  }
  for (const std::string& stack : Catalog().names(DescriptorKind::kStack)) {
    const std::vector<ValidatedRuns> sets = evidence_of(stack, judged);
    if (!sets.empty())
      files.set_section("hardware/stacks/" + stack + ".yaml", "# How far each set", "", validated_text(sets));
  }
  if (!quick) {
    for (const RuntimeConstant& constant : runtime_constants()) {
      if (constant.key.starts_with("band_"))
        files.set_value("hardware/runtime.yaml", std::string(constant.key), constant.text(bands));
    }
    for (const auto& [stack, error] : memory_errors(left_out)) {
      files.set_value(stack.empty() ? "hardware/runtime.yaml" : "hardware/stacks/" + stack + ".yaml",
                      "memory_error", fmt::format("{:.3f}", error));
    }
    files.set_section("docs/accuracy.md", "| Runs | Count | Mean error",
                      "\n<!-- end of what ./dev refit writes -->", tables);
  }
}

int refit(const std::set<std::string>& flags) {
  SourceFiles files;
  if (!flags.contains("--serving")) refit_training(flags, files);
  if (!flags.contains("--training")) refit_serving(files, flags.contains("--rows"));
  for (const std::string& change : files.changes()) fmt::print("{}\n", change);
  if (!flags.contains("--check")) files.save();
  return flags.contains("--check") && !files.changes().empty() ? 1 : 0;
}

}  // namespace
}  // namespace meshplan

int main(int argc, char** argv) {
  try {
    return meshplan::refit({argv + 1, argv + argc});
  } catch (const std::exception& error) {
    std::fputs(error.what(), stderr);
    return 2;
  }
}
