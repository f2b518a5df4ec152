#include <fmt/format.h>

#include <algorithm>

#include "meshplan/capacity/amounts.hpp"
#include "meshplan/core/format.hpp"
#include "meshplan/report/job_view.hpp"
#include "meshplan/report/search_view.hpp"
#include "meshplan/report/text.hpp"
#include "plan_table.hpp"
#include "report/charts/figures.hpp"
#include "sections.hpp"

namespace meshplan {
namespace {

struct Dimension {
  Column column;
  std::string (*value)(const Job&);
};

std::vector<Dimension> dimensions_that_vary(const std::vector<SearchAnswer>& answers) {
  std::vector<Dimension> dimensions{
      {{"Model"}, [](const Job& job) { return job.model.name; }},
      {{"Stack"}, [](const Job& job) { return job.stack.name; }},
      {{"Tuning"},
       [](const Job& job) {
         return std::string(!job.options.lora                           ? "full"
                            : job.options.weights == WeightFormat::kNf4 ? "qlora"
                                                                        : "lora");
       }},
      {{"Cluster"}, [](const Job& job) { return job.cluster.name; }},
      {{"GPUs", Align::kRight}, [](const Job& job) { return format_integer(job.gpus); }},
      {{"Precision"}, [](const Job& job) { return std::string(name_of(job.precision)); }},
      {{"Length", Align::kRight}, [](const Job& job) { return format_integer(job.seq_len); }},
      {{"Batch", Align::kRight}, [](const Job& job) { return format_integer(job.global_batch); }}};
  std::erase_if(dimensions, [&](const Dimension& dimension) {
    return std::all_of(answers.begin(), answers.end(), [&](const SearchAnswer& answer) {
      return dimension.value(answer.resolved.job) == dimension.value(answers.front().resolved.job);
    });
  });
  return dimensions;
}

std::string label_of(const Job& job, const std::vector<Dimension>& dimensions) {
  std::vector<std::string> words;
  for (const Dimension& dimension : dimensions) {
    const std::string& title = dimension.column.title;
    if (title == "Batch" && dimensions.size() > 1) continue;
    words.push_back(dimension.value(job) + (title == "GPUs"     ? " GPUs"
                                            : title == "Length" ? " tokens"
                                            : title == "Batch"  ? " sequences"
                                                                : ""));
  }
  return fmt::format("{}", fmt::join(words, ", "));
}

// What is left of a fact in which the jobs differ; nothing, if they share none of it.
std::string common_part(const std::string& label, const Job& first,
                        const std::vector<Dimension>& dimensions) {
  const auto varies = [&](std::string_view title) {
    return std::any_of(dimensions.begin(), dimensions.end(),
                       [&](const Dimension& dimension) { return dimension.column.title == title; });
  };
  if (label == "Stack" && !varies("Stack")) return first.stack.name;
  if (label == "Batch" && !varies("Length")) return "sequences of " + counted(first.seq_len, "token");
  if (label == "Cluster" && !varies("Cluster")) return first.cluster.name;
  if (label == "Cluster" && !varies("GPUs")) return counted(first.gpus, "GPU") + " of each";
  return "";
}

Report shared_facts(const std::vector<SearchAnswer>& answers) {
  const auto facts_of = [](const SearchAnswer& answer) {
    return std::get<Facts>(job_report(answer.resolved).blocks.front()).facts;
  };
  const std::vector<Dimension> dimensions = dimensions_that_vary(answers);
  std::vector<Fact> shared = facts_of(answers.front());
  for (const SearchAnswer& answer : answers) {
    const std::vector<Fact> own = facts_of(answer);
    for (Fact& fact : shared) {
      const auto same =
          std::find_if(own.begin(), own.end(), [&](const Fact& other) { return other.value == fact.value; });
      if (same == own.end()) {
        fact.value = common_part(fact.label, answers.front().resolved.job, dimensions);
      } else if (same->remark != fact.remark) {
        fact.remark.clear();
      }
    }
  }
  std::erase_if(shared, [](const Fact& fact) { return fact.value.empty(); });
  return {{Facts{shared}}};
}

std::string caveats_of(const Recommendation& plan, const Estimate& fastest) {
  const ErrorBand& band = plan.estimate.band;
  std::string text = band_text(band);
  if (!band.unvalidated.empty()) text += "; no " + lacking_runs(band);
  if (const double gain = 1 - fastest.step_time / plan.estimate.step_time; gain >= 0.0005) {
    text += fmt::format("; {} plan would save {}",
                        fastest.memory.verdict == Verdict::kTight ? "a tight" : "an unproven",
                        format_percent(gain));
  }
  return plan.not_launchable.empty() ? text : text + "; cannot be launched";
}

std::string why_no_plan(const SearchResult& result) {
  if (!result.closest) return result.why_none_valid;
  return result.fewest_gpus > 0 ? fmt::format("nothing fits; {} would do", counted(result.fewest_gpus, "GPU"))
                                : "nothing fits";
}

double tokens_per_second(const SearchAnswer& answer) {
  return recommendation_in(answer.result).estimate.tokens_per_s_per_gpu * answer.resolved.job.gpus;
}

std::vector<Cell> outcome_cells(const SearchAnswer& answer, const SearchAnswer& base) {
  const Estimate best = recommendation_in(answer.result).estimate;
  const MemoryEstimate& memory = best.memory;
  const bool tight = memory.verdict == Verdict::kTight;
  return {format_time(best.step_time), tokens_text(best.tokens_per_s_per_gpu), format_percent(best.mfu),
          Cell(fmt::format("{}{}/{}", tight ? "tight " : "", gib_text(memory.needed()),
                           gib_text(memory.capacity)),
               tight ? Tone::kWarning : Tone::kPlain),
          Cell(fmt::format("{:.2f}×", tokens_per_second(answer) / tokens_per_second(base)), Tone::kStrong)};
}

Report side_by_side(const std::vector<SearchAnswer>& answers) {
  const std::vector<Dimension> dimensions = dimensions_that_vary(answers);
  const auto has_plan = [](const SearchAnswer& answer) { return !answer.result.plans.empty(); };
  const auto base = std::find_if(answers.begin(), answers.end(), has_plan);

  ReportTable table;
  for (const Dimension& dimension : dimensions) table.columns.push_back(dimension.column);
  for (const char* title : {"Step", "Tok/s/GPU", "MFU", "GiB", "Speed"})
    table.columns.push_back({title, Align::kRight});
  if (base != answers.end() && base->run) {
    table.columns.push_back({"Days", Align::kRight});
    table.columns.push_back({base->run->cost ? "Cost" : "GPU-hours", Align::kRight});
  }
  Facts layouts;
  for (const SearchAnswer& answer : answers) {
    const Job& job = answer.resolved.job;
    std::vector<Cell>& row = table.rows.emplace_back();
    for (const Dimension& dimension : dimensions) row.emplace_back(dimension.value(job));
    if (!has_plan(answer)) {
      row.emplace_back("no plan", Tone::kBad);
      layouts.facts.push_back({label_of(job, dimensions), why_no_plan(answer.result), "", Tone::kBad});
      continue;
    }
    const std::vector<Cell> outcome = outcome_cells(answer, *base);
    row.insert(row.end(), outcome.begin(), outcome.end());
    if (answer.run) {
      row.emplace_back(format_amount(answer.run->days()));
      row.emplace_back(format_amount(answer.run->cost.value_or(answer.run->gpu_hours)));
    }
    const Recommendation best = recommendation_in(answer.result);
    layouts.facts.push_back({label_of(job, dimensions), plan_in_words(job, best.estimate.layout),
                             caveats_of(best, answer.result.plans.front().estimate)});
  }

  Report report;
  report.add(table);
  report.note("Speed: tokens a second on all the GPUs, against the first plan. MFU counts the BF16 peak.",
              Tone::kDim);
  if (base != answers.end() && base->run) {
    report.note(fmt::format("Days are for {} tokens, with failures and checkpoints counted.",
                            format_count(base->run->tokens)),
                Tone::kDim);
  }
  report.heading("The recommended layout for each, with its error band");
  report.add(layouts);
  return report;
}

}  // namespace

Report comparison_report(const std::vector<SearchAnswer>& answers) {
  Report report = shared_facts(answers);
  report.append(side_by_side(answers));
  report.data = estimate_data_columns();
  for (const SearchAnswer& answer : answers) {
    if (answer.result.plans.empty()) continue;
    report.data->rows.push_back(
        estimate_data_row(answer.resolved.job, recommendation_in(answer.result).estimate));
  }
  return report;
}

Report comparison_page(const std::vector<SearchAnswer>& answers) {
  const std::vector<Dimension> dimensions = dimensions_that_vary(answers);
  std::vector<LabelledEstimate> rows;
  for (const SearchAnswer& answer : answers) {
    if (answer.result.plans.empty()) continue;
    rows.push_back({label_of(answer.resolved.job, dimensions), answer.result.recommended
                                                                   ? &answer.result.recommended->estimate
                                                                   : &answer.result.plans.front().estimate});
  }
  Report page;
  page.heading("Side by side");
  page.append(side_by_side(answers));
  if (!rows.empty()) {
    page.heading("What a million tokens cost in GPU time");
    page.add(time_figure(rows, true));
  }
  page.heading("What was assumed");
  page.append(shared_facts(answers));
  return page;
}

}  // namespace meshplan
