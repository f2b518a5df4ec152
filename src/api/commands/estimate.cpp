#include "api/capacity_flags.hpp"
#include "api/planning.hpp"
#include "meshplan/calibrate/profile.hpp"
#include "meshplan/input/files.hpp"
#include "meshplan/launch/advice.hpp"
#include "meshplan/layout/validity.hpp"
#include "meshplan/report/advice_view.hpp"
#include "meshplan/report/estimate_view.hpp"
#include "meshplan/report/job_view.hpp"
#include "meshplan/report/render.hpp"

namespace meshplan::api {
namespace {

Answer run_estimate(const Invocation& call) {
  const ResolvedJob resolved = load_job(as_one_layout(call.settings), call.catalog);
  const Job& job = resolved.job;
  const Layout layout = read_layout(call.settings, job, call.is_on("any_stack"));
  write_trace_if_asked(call, job, layout);

  const Estimate result = estimate(job, layout);
  Json json = estimate_json(job, result).merge(assumptions_json(resolved));
  Report outlook;
  const std::optional<std::string> refusal = why_invalid(job, layout);
  json.set("launchable", !refusal);
  if (refusal) {
    json.set("not_launchable", *refusal);
    outlook.note("This layout cannot be launched: " + *refusal, Tone::kWarning);
  }
  add_capacity(call, job, result, outlook, json);
  save_if_asked(call, job, layout);
  if (result.memory.verdict == Verdict::kOom) {
    const std::vector<Change> changes = cures(job, result);
    outlook.append(cures_report(changes));
    json.set("cures", changes_json(changes));
  }

  const bool has_diagram = layout.pp > 1 && call.format != Format::kJson && call.format != Format::kCsv;
  Report report = estimate_report(resolved, result, has_diagram ? tasks_to_draw(job, layout) : Timeline{});
  report.append(outlook);
  add_capacity_columns(call, {{&job, result.step_time}}, report);
  const auto draw_page = [resolved, result, outlook] {
    return render_html(estimate_page(resolved, result, tasks_to_draw(resolved.job, result.layout), outlook),
                       job_title(resolved.job), describe_layout(result.layout));
  };
  return {.report = report, .json = json, .draw_page = draw_page};
}

}  // namespace

Command estimate_command() {
  return {
      .name = "estimate",
      .summary = "Show where one layout's time and memory go",
      .description =
          "Predicts one layout: its step time part by part, the memory of each pipeline stage, the link that "
          "each group talks over, and the bottleneck. A degree or micro-batch that is left out is 1, dp is "
          "derived, and the rest take the stack's defaults. A layout that runs out of memory gets the "
          "verdict "
          "oom, a list of cures, and exit code 0.",
      .flags = joined({{{"any_stack", "", "Accept a layout that the stack cannot launch"}, html_flag()},
                       trace_flags(),
                       capacity_flags(),
                       job_flags(),
                       layout_flags()}),
      .examples = {{"Where does this layout's time go?",
                    "plan estimate --model llama70b --gpus 64 --tp 8 --pp 4"},
                   {"Will it run out of memory, and what is the cheapest cure?",
                    "plan estimate --model llama8b --gpus 8 --micro-batch 4"},
                   {"A trace to lay beside a profile",
                    "plan estimate --model llama8b --gpus 8 --pp 4 --global-batch 16 --trace step.json"}},
      .run = run_estimate};
}

}  // namespace meshplan::api
