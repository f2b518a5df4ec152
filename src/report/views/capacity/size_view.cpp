#include "meshplan/report/size_view.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "meshplan/capacity/amounts.hpp"
#include "meshplan/core/arithmetic.hpp"
#include "meshplan/core/format.hpp"
#include "meshplan/input/limits.hpp"
#include "meshplan/report/job_view.hpp"
#include "meshplan/report/text.hpp"
#include "meshplan/report/training_view.hpp"
#include "report/views/plans/plan_table.hpp"
#include "report/views/plans/sections.hpp"

namespace meshplan {
namespace {

bool batch_follows_gpus(const ClusterSizing& cluster) {
  return cluster.resolved.is_defaulted("global_batch");
}

std::string describe_goal(const SizeGoal& goal) {
  std::vector<std::string> limits;
  if (goal.days) limits.push_back(fmt::format("{:g} day{}", *goal.days, *goal.days == 1 ? "" : "s"));
  if (goal.budget) limits.push_back("a budget of " + format_amount(*goal.budget));
  return list_in_words(limits);
}

// The job's own report, with the facts that depend on the count of GPUs put generally.
Report sizing_assumptions(const std::vector<ClusterSizing>& clusters, const SizeOptions& options) {
  const ClusterSizing& first = clusters.front();
  std::vector<std::string> names;
  names.reserve(clusters.size());
  for (const auto& [name, resolved, assumptions, sizing] : clusters) {
    names.push_back(name + (assumptions.price ? fmt::format(" at {:g} a GPU-hour", *assumptions.price) : ""));
  }
  Report report;
  const Report of_job = job_report(first.resolved);
  for (Fact fact : std::get<Facts>(of_job.blocks.front()).facts) {
    if (fact.label == "Cluster") {
      fact.value = fmt::format("{}, up to {}", list_in_words(names, "or"), counted(options.max_gpus, "GPU"));
    } else if (fact.label == "Stack" &&
               first.resolved.job.precision != clusters.back().resolved.job.precision) {
      fact = {"Stack", first.resolved.job.stack.name};
    } else if (fact.label == "Batch" && batch_follows_gpus(first)) {
      fact.value = fmt::format("sequences of {}", counted(first.resolved.job.seq_len, "token"));
      fact.remark = "each count gets its default batch; --global-batch fixes one";
    }
    report.fact(std::move(fact));
  }
  report.fact({"Goodput", describe_failures(first.assumptions)});
  if (first.assumptions.tokens > 0) {
    const std::string goal = describe_goal(options.goal);
    report.fact({"Goal", format_count(first.assumptions.tokens) + " tokens" +
                             (goal.empty() ? "" : " within " + goal)});
  }
  return report;
}

// Short enough for a table; the JSON has the whole layout.
std::string terse_layout(const Layout& layout) {
  std::string text;
  for (const auto& [name, degree] :
       {std::pair{"tp", layout.tp}, {"pp", layout.pp}, {"cp", layout.cp}, {"ep", layout.ep}}) {
    if (degree > 1) text += fmt::format("{}{} ", name, degree);
  }
  text += fmt::format("dp{}", layout.dp);
  if (layout.sharding > Sharding::kZero1) text += fmt::format(" {}", name_of(layout.sharding));
  if (layout.recompute != Recompute::kNone) text += " rc";
  if (layout.cuda_graphs) text += " cg";
  return layout.offload != Offload::kNone ? text + " off" : text;
}

std::string marks_of(const Sizing& sizing, const SizeGoal& goal, int gpus) {
  std::vector<std::string> marks;
  if (gpus == sizing.fewest_that_fit) marks.emplace_back("first fit");
  if (!goal.days && !goal.budget && marks.empty() && sizing.at(gpus) == sizing.answer_to(goal))
    marks.emplace_back("not tight");
  if (gpus == sizing.fewest_for_days) marks.emplace_back("days");
  if (gpus == sizing.fastest_in_budget) marks.emplace_back("budget");
  if (sizing.at(gpus) == sizing.cheapest_for(goal)) marks.emplace_back("cheapest");
  if (gpus == sizing.stops_paying) marks.emplace_back("knee");
  return fmt::format("{}", fmt::join(marks, ", "));
}

Cell amount_cell(double amount) { return {format_amount(amount), amount}; }
Cell share_cell(double share) { return {format_percent(share, 0), share}; }
Cell count_cell(int count, Tone tone = Tone::kPlain) {
  return {format_integer(count), static_cast<double>(count), tone};
}

ReportTable curve_table(const ClusterSizing& cluster, const SizeGoal& goal) {
  const bool has_tokens = cluster.assumptions.tokens > 0;
  const bool has_cost = has_tokens && cluster.assumptions.price;
  ReportTable table{{{"GPUs", Align::kRight},
                     {"Batch", Align::kRight},
                     {"Layout"},
                     {has_tokens ? "Days" : "Step", Align::kRight},
                     {has_cost     ? "Cost"
                      : has_tokens ? "GPU-hours"
                                   : "Tokens/s",
                      Align::kRight},
                     {"Goodput", Align::kRight},
                     {"Efficiency", Align::kRight},
                     {""}}};
  for (const SizePoint& point : cluster.sizing.curve) {
    const std::string marks = marks_of(cluster.sizing, goal, point.gpus);
    if (!point.on_grid && marks.empty() && point.gpus != cluster.sizing.fastest) continue;
    const TrainingRun& run = point.run;
    const bool tight = point.estimate.memory.verdict == Verdict::kTight;
    table.rows.push_back(
        {count_cell(point.gpus, marks.empty() ? Tone::kPlain : Tone::kStrong),
         count_cell(point.global_batch),
         {terse_layout(point.estimate.layout) + (tight ? " !" : ""), tight ? Tone::kWarning : Tone::kPlain},
         has_tokens ? format_amount(run.days()) : format_time(point.estimate.step_time),
         amount_cell(has_tokens ? run.cost.value_or(run.gpu_hours) : run.tokens_per_s),
         share_cell(run.goodput.useful),
         share_cell(point.efficiency),
         {marks.empty() ? "" : "< " + marks, Tone::kStrong}});
  }
  return table;
}

ReportTable curve_data(const std::vector<ClusterSizing>& clusters, const SizeGoal& goal) {
  ReportTable table{{{"cluster"},
                     {"gpus"},
                     {"global_batch"},
                     {"layout"},
                     {"verdict"},
                     {"step_time_s"},
                     {"goodput"},
                     {"tokens_per_s"},
                     {"efficiency"},
                     {"days"},
                     {"gpu_hours"},
                     {"cost"},
                     {"marks"},
                     {"slow_days"}}};
  for (const auto& [name, resolved, assumptions, sizing] : clusters) {
    for (const SizePoint& point : sizing.curve) {
      const TrainingRun& run = point.run;
      const auto with_tokens = [&](std::optional<double> value) {
        return run.tokens > 0 && value ? amount_cell(*value) : Cell();
      };
      table.rows.push_back({name, count_cell(point.gpus), count_cell(point.global_batch),
                            describe_layout(point.estimate.layout),
                            std::string(name_of(point.estimate.memory.verdict)),
                            amount_cell(point.estimate.step_time / kSecond), share_cell(run.goodput.useful),
                            amount_cell(run.tokens_per_s), share_cell(point.efficiency),
                            with_tokens(run.days()), with_tokens(run.gpu_hours), with_tokens(run.cost),
                            marks_of(sizing, goal, point.gpus), with_tokens(point.slow_run.days())});
    }
  }
  return table;
}

// "16,384 GPUs: 29.8 days, cost 23,400,000"
std::string describe_point(const SizePoint& point) {
  const TrainingRun& run = point.run;
  std::string text = counted(point.gpus, "GPU");
  if (run.tokens > 0) {
    text += fmt::format(
        ": {} days, {}", format_amount(run.days()),
        run.cost ? "cost " + format_amount(*run.cost) : format_amount(run.gpu_hours) + " GPU-hours");
  }
  return text;
}

Fact answer_fact(std::string label, const SizePoint* point, std::string if_none) {
  if (point == nullptr) return {std::move(label), "none", std::move(if_none), Tone::kBad};
  const bool tight = point->estimate.memory.verdict == Verdict::kTight;
  return {std::move(label), describe_point(*point), tight ? "memory is tight" : "", Tone::kStrong};
}

Report answers_report(const Sizing& sizing, const SizeOptions& options) {
  const SizeGoal& goal = options.goal;
  Report report;
  if (sizing.curve.empty()) {
    report.note(fmt::format("No layout fits on any count up to {} ({} tried).",
                            counted(options.max_gpus, "GPU"), sizing.tried),
                Tone::kBad);
    if (!sizing.why_none.empty())
      report.fact({"On " + counted(sizing.largest_tried, "GPU"), sizing.why_none});
    return report;
  }
  const std::string fastest = "the fastest is " + describe_point(*sizing.at(sizing.fastest));
  const std::string cheapest = "the cheapest is " + describe_point(*sizing.at(sizing.cheapest));
  report.fact(answer_fact("Fewest that fit", sizing.at(sizing.fewest_that_fit), ""));
  if (goal.days) report.fact(answer_fact("Fewest in time", sizing.at(sizing.fewest_for_days), fastest));
  if (goal.budget)
    report.fact(answer_fact("Fastest in budget", sizing.at(sizing.fastest_in_budget), cheapest));
  if (const SizePoint* knee = sizing.at(sizing.stops_paying)) {
    report.fact({"More stop paying at", describe_point(*knee),
                 fmt::format("a doubling then gains under {:g}×", kPayingSpeedup)});
  } else {
    report.fact({"More stop paying at", "no count within the limit", "see --max-gpus"});
  }
  return report;
}

// A count that is in time as predicted, but not if its steps are as slow as the band allows.
std::optional<Fact> gamble_fact(const ClusterSizing& cluster, const SizeGoal& goal, int fewer_than) {
  for (const SizePoint& point : cluster.sizing.curve) {
    if (point.gpus >= fewer_than || !goal.is_met_by(point.run) || point.meets(goal)) continue;
    return Fact{"No slack", describe_point(point),
                fmt::format("late at the slow end: {} days", format_amount(point.slow_run.days()))};
  }
  return std::nullopt;
}

void add_choice(Report& report, const std::string& label, const SizeChoice& choice, const std::string& remark,
                Tone tone) {
  const SizePoint& point = *choice.point;
  const Job job = choice.job();
  const int rack = job.cluster.tiers.front().size;
  const bool in_racks = rack > job.cluster.gpus_per_node && point.gpus % rack == 0;
  const int unit = in_racks ? rack : job.cluster.gpus_per_node;
  report.fact({label, describe_point(point), remark, tone});
  report.fact(
      {"", fmt::format("{} of {}: {}", counted(ceil_div(point.gpus, unit), in_racks ? "rack" : "node"),
                       choice.cluster->label, plan_in_words(job, point.estimate.layout))});
  if (point.run.tokens > 0) {
    report.fact({"",
                 fmt::format("{} days{} at the slow end of the band", format_amount(point.slow_run.days()),
                             point.slow_run.cost ? " and cost " + format_amount(*point.slow_run.cost) : ""),
                 "step time " + band_text(point.estimate.band)});
  }
  if (point.estimate.memory.verdict == Verdict::kTight)
    report.fact({"", memory_sentence(job, point.estimate.memory), "", Tone::kWarning});
  if (!point.estimate.band.unvalidated.empty())
    report.fact({"", "unproven: no " + lacking_runs(point.estimate.band), "", Tone::kWarning});
}

Report choice_report(const std::vector<ClusterSizing>& clusters, const SizeGoal& goal) {
  Report report;
  const std::optional<SizeChoice> choice = best_choice(clusters, goal);
  if (!choice) {
    if (goal.days || goal.budget)
      report.note(fmt::format("No count finishes within {}.", describe_goal(goal)), Tone::kBad);
    for (const ClusterSizing& cluster : clusters) {
      if (std::optional<Fact> gamble = gamble_fact(cluster, goal, kMaxGpus + 1)) {
        gamble->label = cluster.label;
        report.fact(*gamble);
      }
    }
    return report;
  }
  const SizeChoice cheapest = *cheapest_choice(clusters, goal);
  const bool is_cheapest = cheapest.point == choice->point;
  report.heading("Answer");
  add_choice(report, goal.budget && !goal.days ? "Fastest" : "Smallest", *choice,
             is_cheapest ? "also the cheapest" : "", Tone::kGood);
  if (!is_cheapest) {
    const auto rate = [](const SizeChoice& of) {
      return of.point->gpus / of.point->run.tokens_per_s * of.cluster->assumptions.price.value_or(1);
    };
    add_choice(report, "Cheapest", cheapest, format_percent(1 - rate(cheapest) / rate(*choice)) + " less",
               Tone::kStrong);
  }
  if (const std::optional<Fact> gamble = gamble_fact(*choice->cluster, goal, choice->point->gpus))
    report.fact(*gamble);
  report.note(fmt::format("--save FILE keeps {} as a plan.", is_cheapest ? "it" : "the first"), Tone::kDim);
  return report;
}

}  // namespace

Report size_report(const std::vector<ClusterSizing>& clusters, const SizeOptions& options) {
  Report report = sizing_assumptions(clusters, options);
  report.append(choice_report(clusters, options.goal));
  for (Figure& figure : size_figures(clusters, options.goal)) report.add(std::move(figure));
  for (const ClusterSizing& cluster : clusters) {
    report.heading(fmt::format("{}, in steps of {}", cluster.label, counted(cluster.sizing.step, "GPU")));
    report.append(answers_report(cluster.sizing, options));
    if (cluster.sizing.curve.empty()) continue;
    report.add(curve_table(cluster, options.goal));
    if (const auto rack = static_cast<unsigned>(cluster.sizing.step);
        options.step == 0 && !std::has_single_bit(rack)) {
      report.note(
          fmt::format(
              "Few layouts divide multiples of {}. Using {} GPUs of each is often faster: try --gpu-step {}.",
              rack, std::bit_floor(rack), std::bit_floor(rack)),
          Tone::kWarning);
    }
  }
  if (std::ranges::any_of(clusters,
                          [](const ClusterSizing& cluster) { return !cluster.sizing.curve.empty(); })) {
    report.note(
        "Efficiency: tokens per GPU-hour against the best count. !: tight, and may or may not fit.\n"
        "rc: recomputes. cg: CUDA graphs. off: offloads.",
        Tone::kDim);
  }
  report.data = curve_data(clusters, options.goal);
  return report;
}

}  // namespace meshplan
