#include "meshplan/report/estimate_view.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "meshplan/core/format.hpp"
#include "meshplan/report/job_view.hpp"
#include "meshplan/report/text.hpp"
#include "report/charts/figures.hpp"
#include "sections.hpp"

namespace meshplan {
namespace {

std::string switches_on(const Job& job, const Layout& layout) {
  std::vector<std::string> words;
  const auto mention = [&](bool applies, std::string word) {
    if (applies) words.push_back(std::move(word));
  };
  mention(layout.sequence_parallel, "sequence-parallel");
  mention(layout.tp_overlap, "tp-overlap");
  mention(layout.dp_overlap, "dp-overlap");
  mention(layout.ep_overlap, "ep-overlap");
  mention(layout.cuda_graphs, "cuda-graphs");
  mention(layout.cp > 1, fmt::format("cp {}", name_of(layout.cp_comm)));
  mention(job.model.has_experts() && layout.ep > 1, std::string(name_of(layout.dispatcher)));
  mention(layout.sharding != Sharding::kNone && layout.shard_group < layout.dp * layout.cp,
          fmt::format("shard-group {}", layout.shard_group));
  return fmt::format("{}", fmt::join(words, ", "));
}

void add_layout(Report& report, const Job& job, const Estimate& estimate) {
  report.fact({"Layout", describe_layout(estimate.layout), counted(estimate.micro_batches, "micro-batch")});
  if (const std::string on = switches_on(job, estimate.layout); !on.empty()) report.fact({"With", on});
}

std::string tflops_text(const Job& job, const Estimate& estimate) {
  return format_rate(estimate.model_flops / estimate.step_time / job.gpus);
}

std::string time_heading(const Estimate& estimate) {
  if (estimate.layout.pp == 1) return "Where the time goes";
  return fmt::format("Where the time goes on stage {}, the busiest", estimate.busiest_stage);
}

std::string overhead_sentence(const MemoryEstimate& memory) {
  return fmt::format("{} needs {} allocated + {} allocator slack + {} CUDA context and NCCL = {} GiB.",
                     memory.stages.size() > 1 ? "* The fullest" : "A GPU", gib_text(memory.peak_allocated),
                     gib_text(memory.peak_reserved - memory.peak_allocated), gib_text(memory.overhead),
                     gib_text(memory.needed()));
}

}  // namespace

Report estimate_report(const ResolvedJob& resolved, const Estimate& estimate, const Timeline& tasks) {
  const Job& job = resolved.job;
  Report report = job_report(resolved);
  add_layout(report, job, estimate);

  report.add(Facts{});
  report.fact({"Step time", format_time(estimate.step_time) + " " + band_text(estimate.band),
               band_basis(estimate.band), Tone::kStrong});
  report.fact({"Throughput",
               fmt::format("{} tokens/s a GPU, {} a GPU, MFU {}", tokens_text(estimate.tokens_per_s_per_gpu),
                           tflops_text(job, estimate), format_percent(estimate.mfu))});
  report.fact({"Memory", memory_sentence(job, estimate.memory), "", tone_of(estimate.memory.verdict)});
  report.fact({"Bottleneck", estimate.bottleneck});
  add_warnings(report, estimate);

  report.heading(time_heading(estimate));
  report.add(time_bars(estimate));
  report.heading("Memory of one GPU at its peak, in GiB");
  report.add(memory_table(estimate.memory));
  report.note(overhead_sentence(estimate.memory), Tone::kDim);
  if (!estimate.links.empty()) {
    report.heading("The slowest link of each group");
    report.add(links_table(estimate.links));
  }
  if (estimate.layout.pp > 1 && !tasks.events.empty()) report.append(pipeline_diagram(tasks, estimate));

  report.data = estimate_data_columns();
  report.data->rows.push_back(estimate_data_row(job, estimate));
  return report;
}

Facts headline_tiles(const Job& job, const Estimate& estimate) {
  const MemoryEstimate& memory = estimate.memory;
  const Verdict verdict = memory.verdict;
  return {{{"Step time", format_time(estimate.step_time), "likely within " + band_text(estimate.band)},
           {"Tokens a second per GPU", tokens_text(estimate.tokens_per_s_per_gpu),
            format_count(job.tokens_per_step() * job.useful_share() * (kDay / estimate.step_time)) +
                (job.useful_share() < 1 ? " useful tokens a day in all" : " tokens a day in all")},
           {"Model FLOPs utilisation", format_percent(estimate.mfu), tflops_text(job, estimate) + " per GPU"},
           {"Memory",
            verdict == Verdict::kFits    ? "Fits"
            : verdict == Verdict::kTight ? "Tight"
                                         : "Does not fit",
            fmt::format("up to {} of {} GiB a GPU", gib_text(memory.needed()), gib_text(memory.capacity)),
            tone_of(verdict)}},
          true};
}

Report explanation_cards(const Job& job, const Estimate& estimate, const Timeline& tasks) {
  Report page;
  page.heading(time_heading(estimate));
  page.note(estimate.bottleneck);
  page.add(time_bars(estimate));
  page.note("Traffic counts only where it is exposed or slows the compute beside it.", Tone::kDim);

  page.heading("Memory of one GPU at its peak");
  page.add(memory_figure(estimate.memory));
  page.add(memory_table(estimate.memory));
  page.note(overhead_sentence(estimate.memory), Tone::kDim);

  if (!tasks.events.empty()) {
    page.heading(estimate.layout.pp > 1 ? "The pipeline over one step" : "One step");
    page.add(pipeline_figure(tasks, estimate));
  }
  page.heading("Where the ranks sit");
  page.add(placement_figure(job, estimate.layout));
  if (!estimate.links.empty()) page.add(links_table(estimate.links));
  return page;
}

Report estimate_page(const ResolvedJob& resolved, const Estimate& estimate, const Timeline& tasks,
                     const Report& outlook) {
  Report page;
  page.add(headline_tiles(resolved.job, estimate));
  page.heading("What was assumed");
  page.append(job_report(resolved));
  add_layout(page, resolved.job, estimate);
  page.fact({"Error band", band_text(estimate.band), band_basis(estimate.band)});
  add_warnings(page, estimate);
  page.append(outlook);
  page.append(explanation_cards(resolved.job, estimate, tasks));
  return page;
}

}  // namespace meshplan
