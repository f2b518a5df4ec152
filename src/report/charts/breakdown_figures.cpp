#include <fmt/format.h>

#include "figures.hpp"
#include "meshplan/core/format.hpp"
#include "meshplan/report/charts.hpp"
#include "report/views/plans/sections.hpp"

namespace meshplan {

Figure memory_figure(const MemoryEstimate& memory) {
  StackedBars chart{.title = "Memory of each stage against capacity",
                    .unit = "GiB",
                    .limit = PlotRule{memory.capacity / kGiB, "capacity " + format_bytes(memory.capacity)}};
  for (const MemoryPart part : all_of<MemoryPart>()) chart.part_names.emplace_back(name_of(part));
  chart.muted_part = "slack, context and NCCL";

  for (const int index : ends_and(memory.fullest_stage, static_cast<int>(memory.stages.size()), 32)) {
    const StageMemory& stage = memory.stages[static_cast<std::size_t>(index)];
    const Bytes needed = stage.reserved + memory.overhead;
    StackedBar bar{fmt::format("Stage {}", index), {}, gib_text(needed) + " GiB"};
    for (const Bytes part : stage.parts.values) bar.parts.push_back(part / kGiB);
    bar.parts.push_back((needed - stage.allocated) / kGiB);
    chart.bars.push_back(std::move(bar));
  }
  chart.part_names.push_back(chart.muted_part);
  return {stacked_bars_svg(chart), ""};
}

Figure time_figure(const std::vector<LabelledEstimate>& rows, bool per_million_tokens) {
  StackedBars chart{.title = "Where each plan's time goes",
                    .unit = per_million_tokens ? "GPU-seconds per million tokens" : "seconds a step"};
  for (const Part part : all_of<Part>()) chart.part_names.emplace_back(part_label(part));
  for (const auto& [label, estimate] : rows) {
    const double total =
        per_million_tokens ? 1e6 / estimate->tokens_per_s_per_gpu : estimate->step_time.value();
    StackedBar bar{label, {}, per_million_tokens ? tokens_text(total) : format_time(estimate->step_time)};
    for (const Seconds part : estimate->time.values)
      bar.parts.push_back(total * (part / estimate->step_time));
    chart.bars.push_back(std::move(bar));
  }
  return {stacked_bars_svg(chart), ""};
}

}  // namespace meshplan
