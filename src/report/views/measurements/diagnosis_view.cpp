#include "meshplan/report/diagnosis_view.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "meshplan/core/format.hpp"
#include "meshplan/report/advice_view.hpp"
#include "meshplan/report/job_view.hpp"
#include "meshplan/report/text.hpp"
#include "report/views/plans/plan_table.hpp"
#include "report/views/plans/sections.hpp"

namespace meshplan {
namespace {

constexpr std::size_t kCausesShown = 4;

// "activations 41.0, optimizer 12.3, weights 4.1 GiB"
std::string fullest_parts(const StageMemory& stage) {
  auto parts = all_of<MemoryPart>();
  std::ranges::stable_sort(parts, std::ranges::greater{}, [&](MemoryPart part) { return stage.parts[part]; });
  std::vector<std::string> words;
  for (const MemoryPart part : parts) {
    if (stage.parts[part] >= 0.05 * kGiB)
      words.push_back(fmt::format("{} {}", name_of(part), gib_text(stage.parts[part])));
  }
  return words.empty() ? "next to nothing" : fmt::format("{} GiB", fmt::join(words, ", "));
}

void add_launch_summary(Report& report, const Findings& findings) {
  const Job& job = findings.launch.resolved.job;
  const Estimate& estimate = findings.estimate;
  const MemoryEstimate& memory = estimate.memory;
  if (!findings.launch.tool.empty()) report.fact({"Read as", "a launch of " + findings.launch.tool});
  report.fact({"Layout", describe_layout(estimate.layout), counted(estimate.micro_batches, "micro-batch")});
  const std::vector<std::string> unusual = unusual_choices(job, estimate.layout);
  if (!unusual.empty()) report.fact({"Unusual", fmt::format("{}", fmt::join(unusual, ", "))});
  report.add(Facts{});
  if (const auto& refusal = findings.launch.refusal)
    report.fact({"Will not launch", *refusal, "", Tone::kBad});
  report.fact({"Memory", memory_sentence(job, memory), "", tone_of(memory.verdict)});
  report.fact({memory.stages.size() > 1 ? fmt::format("Stage {} holds", memory.fullest_stage) : "A GPU holds",
               fullest_parts(memory.stages[static_cast<std::size_t>(memory.fullest_stage)])});
  report.fact({"Predicted step", format_time(estimate.step_time) + " " + band_text(estimate.band),
               fmt::format("{} tokens/s a GPU, MFU {}", tokens_text(estimate.tokens_per_s_per_gpu),
                           format_percent(estimate.mfu)),
               Tone::kStrong});
  report.fact({"Bottleneck", estimate.bottleneck});
  add_warnings(report, estimate);
}

void add_remarks(Report& report, const std::string& heading, const std::vector<Remark>& remarks,
                 const std::string& rest_label = "", const std::vector<std::string>& rest = {}) {
  if (remarks.empty() && rest.empty()) return;
  report.heading(heading);
  for (const Remark& remark : remarks) {
    const std::string place = remark.where.line > 0 ? fmt::format(" ({})", to_string(remark.where)) : "";
    report.note(fmt::format("{}: {}{}.", remark.subject, remark.text, place));
  }
  if (!rest.empty()) report.note(fmt::format("{}: {}", rest_label, fmt::join(rest, ", ")), Tone::kDim);
}

std::string pace_sentence(const LogComparison& comparison) {
  const std::string gap = format_percent(std::abs(comparison.gap));
  const std::string limit = format_percent(comparison.tolerance, 0);
  if (comparison.pace == Pace::kNormal)
    return fmt::format("Normal: within {} of the prediction, and up to {} is usual.", gap, limit);
  if (comparison.pace == Pace::kSlow && comparison.gap <= comparison.tolerance) {
    const MeasuredSteps& steps = comparison.measured;
    return fmt::format(
        "Not normal: most steps are quick enough, but the mean is {} and the latest take {} or more.",
        format_time(steps.mean), format_time(steps.latest));
  }
  return fmt::format("Not normal: steps take {} {} than predicted, and up to {} is usual.", gap,
                     comparison.pace == Pace::kSlow ? "longer" : "less time", limit);
}

ReportTable measured_table(const Findings& findings) {
  const Estimate& estimate = findings.estimate;
  ReportTable table{{{"", Align::kLeft, "quantity"},
                     {"Measured", Align::kRight},
                     {"Predicted", Align::kRight},
                     {"", Align::kLeft, "remark"}}};
  if (const auto& comparison = findings.comparison) {
    const MeasuredSteps& steps = comparison->measured;
    const double speed = estimate.step_time / steps.median;
    table.rows.push_back({"Step time",
                          format_time(steps.median),
                          format_time(estimate.step_time),
                          {fmt::format("median of {}; {} left out as warm-up",
                                       counted(steps.reports, "report"), steps.warm_up),
                           Tone::kDim}});
    table.rows.push_back({"Tokens/s a GPU", tokens_text(estimate.tokens_per_s_per_gpu * speed),
                          tokens_text(estimate.tokens_per_s_per_gpu)});
    for (const FlopCount& count : comparison->counts) {
      const auto rate = [&](double scale) {
        return fmt::format("{:.0f}, {}", count.rate / kTflops * scale, format_percent(count.mfu * scale));
      };
      const bool halved = count.convention == "causal_halved";
      table.rows.push_back(
          {halved ? "TFLOP/s, MFU" : "  with full attention",
           rate(1),
           rate(1 / speed),
           {fmt::format(
                "{}{}", halved ? "causal half, as Megatron counts" : "as torchtitan counts",
                count.is_the_logs ? fmt::format("; the log's {:.0f}", steps.logged_rate / kTflops) : ""),
            Tone::kDim}});
    }
  }
  const auto add_memory = [&](const char* label, Bytes measured, Bytes predicted) {
    if (measured > Bytes{}) table.rows.push_back({label, format_bytes(measured), format_bytes(predicted)});
  };
  add_memory("Peak allocated", findings.log->peak_allocated, estimate.memory.peak_allocated);
  add_memory("Peak reserved", findings.log->peak_reserved, estimate.memory.peak_reserved);
  return table;
}

void add_log(Report& report, const Findings& findings) {
  report.heading("Measured against predicted");
  if (findings.log->attempts > 1)
    report.note(fmt::format("The log holds {} attempts; the last is judged.", findings.log->attempts));
  if (const auto& where = findings.log->out_of_memory) {
    report.note(fmt::format("The job ran out of memory ({}){}.", to_string(*where),
                            findings.estimate.memory.verdict == Verdict::kFits
                                ? ", though it should fit: look for other processes on the GPU, another kind "
                                  "of GPU, or a flag listed above"
                                : ""),
                Tone::kBad);
  }
  const std::optional<LogComparison>& comparison = findings.comparison;
  if (comparison) {
    report.note(pace_sentence(*comparison), comparison->pace == Pace::kNormal ? Tone::kGood : Tone::kWarning);
  } else {
    report.note("The log has no step of this global batch after the warm-up, so its speed cannot be judged.");
  }
  if (ReportTable table = measured_table(findings); !table.rows.empty()) report.add(std::move(table));
  if (!comparison) return;
  for (const std::string& note : comparison->notes) report.note(note, Tone::kWarning);
  if (comparison->causes.empty()) return;
  report.heading(comparison->pace == Pace::kNormal ? "Worth a look all the same" : "Likeliest causes");
  for (std::size_t i = 0; i < std::min(comparison->causes.size(), kCausesShown); ++i) {
    report.fact(
        {fmt::format("{}.", i + 1), comparison->causes[i].title + ". " + comparison->causes[i].evidence});
  }
}

void add_better_layout(Report& report, const Findings& findings) {
  const Change& change = *findings.better_layout;
  report.heading(findings.needs_cure ? "The fastest layout that fits" : "A better layout");
  report.fact({"Layout", plan_in_words(findings.launch.resolved.job, change.estimate.layout)});
  report.fact(
      {"Step time",
       fmt::format("{}, {:+.1f}% in speed", format_time(change.estimate.step_time), 100 * change.gain),
       fmt::format("{}, {}", format_bytes(change.estimate.memory.needed()),
                   name_of(change.estimate.memory.verdict)),
       Tone::kStrong});
  if (!findings.export_command.empty()) report.add(command_block(findings.export_command));
}

ReportTable diagnosis_data(const Findings& findings) {
  ReportTable table = estimate_data_columns();
  std::vector<Cell>& row =
      table.rows.emplace_back(estimate_data_row(findings.launch.resolved.job, findings.estimate));
  const auto add = [&](const char* key, Cell cell) {
    table.columns.push_back({key});
    row.push_back(std::move(cell));
  };
  const std::optional<LogComparison>& log = findings.comparison;
  add("not_launchable", findings.launch.refusal.value_or(""));
  add("measured_step_time_s", log ? Cell("", log->measured.median.value()) : Cell(""));
  add("measured_verdict", std::string(log ? name_of(log->pace) : ""));
  add("likeliest_cause", log && !log->causes.empty() ? log->causes.front().key : "");
  add("best_change", findings.changes.empty() ? "" : findings.changes.front().summary);
  return table;
}

}  // namespace

Report diagnosis_report(const Findings& findings) {
  const Remarks& remarks = findings.launch.remarks;
  Report report = job_report(findings.launch.resolved);
  add_launch_summary(report, findings);
  add_remarks(report, "Probably not what was meant", remarks.traps);
  add_remarks(report, "Not resolved", remarks.unresolved, "Left open, but no estimate depends on it",
              remarks.other_unknowns);
  add_remarks(report, "Not modelled", remarks.unmodelled,
              "Not understood, and left out of the estimate, though they may bear on time or memory",
              remarks.other_flags);
  if (findings.log) add_log(report, findings);
  report.append(findings.needs_cure ? cures_report(findings.changes) : improvements_report(findings.changes));
  if (findings.better_layout) add_better_layout(report, findings);
  report.data = diagnosis_data(findings);
  return report;
}

}  // namespace meshplan
