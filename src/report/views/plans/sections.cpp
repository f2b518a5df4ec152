#include "sections.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cmath>

#include "meshplan/core/format.hpp"
#include "meshplan/report/job_view.hpp"
#include "meshplan/report/text.hpp"

namespace meshplan {
namespace {

constexpr int kMostStageRows = 16;

std::vector<Cell> stage_row(const MemoryEstimate& memory, int index) {
  const StageMemory& stage = memory.stages[static_cast<std::size_t>(index)];
  const bool fullest = index == memory.fullest_stage && memory.stages.size() > 1;
  std::vector<Cell> row{
      Cell(fmt::format("{}{}", index, fullest ? " *" : ""), fullest ? Tone::kStrong : Tone::kPlain),
      std::to_string(stage.layers), fmt::format("{:.3g}", stage.micro_batches_in_flight)};
  for (const Bytes part : stage.parts.values) row.emplace_back(gib_text(part));
  row.emplace_back(gib_text(stage.allocated), fullest ? Tone::kStrong : Tone::kPlain);
  return row;
}

}  // namespace

std::string_view part_label(Part part) {
  constexpr EnumMap<Part, std::string_view> kLabels{
      {"GEMM", "Attention", "Memory-bound work", "Host launch floor", "TP traffic", "CP traffic",
       "EP traffic", "PP traffic", "DP traffic", "Offloading", "Pipeline bubble", "Optimizer"}};
  return kLabels[part];
}

std::string gib_text(Bytes size) { return fmt::format("{:.1f}", size / kGiB); }

std::string tokens_text(double tokens) {
  return tokens < 100 ? fmt::format("{:.3g}", tokens) : format_integer(std::llround(tokens));
}

Bars time_bars(const Estimate& estimate, double least_share) {
  auto parts = all_of<Part>();
  std::stable_sort(parts.begin(), parts.end(),
                   [&](Part a, Part b) { return estimate.time[a] > estimate.time[b]; });
  Bars bars;
  const auto add = [&](std::string_view label, Seconds time, Part like) {
    bars.bars.push_back(
        {std::string(label), format_time(time), time / estimate.step_time, static_cast<int>(like)});
  };
  std::vector<Part> small;
  Seconds small_time;
  for (const Part part : parts) {
    const Seconds time = estimate.time[part];
    if (time < estimate.step_time * 1e-9) continue;  // rounding left over from a subtraction
    if (time >= estimate.step_time * least_share) {
      add(part_label(part), time, part);
    } else {
      small.push_back(part);
      small_time += time;
    }
  }
  if (!small.empty()) add(small.size() == 1 ? part_label(small.front()) : "Other", small_time, small.front());
  return bars;
}

std::vector<int> ends_and(int kept, int count, int most) {
  std::vector<int> indices;
  for (int i = 0; i < count; ++i) {
    if (count <= most || i < most / 2 - 1 || i > count - most / 2 || i == kept) indices.push_back(i);
  }
  return indices;
}

ReportTable memory_table(const MemoryEstimate& memory) {
  ReportTable table{{{"Stage"}}, {}};
  for (const char* title : {"Layers", "In flight", "Weights", "Gradients", "Optimizer", "Activations",
                            "Logits", "Buffers", "Allocated"}) {
    table.columns.push_back({title, Align::kRight});
  }
  const auto stages = static_cast<int>(memory.stages.size());
  int expected = 0;
  for (const int stage : ends_and(memory.fullest_stage, stages, kMostStageRows)) {
    if (stage != expected) table.rows.push_back({Cell("…", Tone::kDim)});
    table.rows.push_back(stage_row(memory, stage));
    expected = stage + 1;
  }
  return table;
}

ReportTable links_table(const std::vector<GroupLink>& links) {
  ReportTable table{
      {{"Group"}, {"Ranks", Align::kRight}, {"Link"}, {"Tier"}, {"Per GPU, each way", Align::kRight}}, {}};
  for (const GroupLink& link : links) {
    std::string group = link.group;
    std::transform(group.begin(), group.end(), group.begin(),
                   [](unsigned char c) { return std::toupper(c); });
    table.rows.push_back({link.group == "expert_dp" ? "Expert DP" : group, format_integer(link.size),
                          link.link, link.tier, format_rate(link.bandwidth)});
  }
  return table;
}

std::string band_text(const ErrorBand& band) { return "±" + format_percent(band.relative); }

std::string band_basis(const ErrorBand& band) {
  return band.set.empty() ? "no run of this stack was measured" : "4 in 5 unseen runs fell within their band";
}

std::string memory_sentence(const Job& job, const MemoryEstimate& memory) {
  const Bytes room = memory.headroom();
  std::string text =
      fmt::format("{}: needs {} of {} GiB, {} {}", name_of(memory.verdict), gib_text(memory.needed()),
                  gib_text(memory.capacity), gib_text(Bytes(std::abs(room.value()))),
                  room < Bytes{} ? "over" : "to spare");
  if (job.memory_margin > Bytes{})
    text += fmt::format(" against a margin of {}", gib_text(job.memory_margin));
  if (memory.host_needed > Bytes{}) {
    text += fmt::format("; on each host {} of {}", format_bytes(memory.host_needed),
                        format_bytes(memory.host_capacity));
  }
  return text;
}

std::string lacking_runs(const ErrorBand& band) {
  return fmt::format("measured run{} had {}", band.set.empty() ? "" : " of this stack",
                     list_in_words(band.unvalidated, "or"));
}

void add_warnings(Report& report, const Estimate& estimate) {
  if (!estimate.band.unvalidated.empty()) {
    report.fact({"Unproven", "No " + lacking_runs(estimate.band) + ".", "", Tone::kWarning});
  }
  for (const std::string& warning : estimate.warnings) report.fact({"Warning", warning, "", Tone::kWarning});
}

}  // namespace meshplan
