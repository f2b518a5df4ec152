#include "report/views/serving/serving_view.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "meshplan/capacity/amounts.hpp"
#include "meshplan/core/format.hpp"
#include "meshplan/report/text.hpp"
#include "report/views/plans/sections.hpp"

namespace meshplan::serve {
namespace {

constexpr int kFrontierRows = 8;

std::string whole(double number) {
  return number < 10 ? fmt::format("{:.2g}", number) : format_integer(std::llround(number));
}

std::string with_band(const std::string& text, double error) {
  return fmt::format("{} ±{}", text, format_percent(error, 0));
}

std::string statistic_of(const Targets& targets) {
  return targets.percentile > 0 ? fmt::format("p{:g}", targets.percentile) : "mean";
}

std::string load_text(const Load& load) {
  std::string text = load.rate > 0          ? fmt::format("{:g} requests a second, at random", load.rate)
                     : load.concurrency > 0 ? counted(load.concurrency, "client")
                                            : "as many clients as add to the output";
  return load.requests > 0 ? fmt::format("{}, {} in all", text, counted(load.requests, "request")) : text;
}

std::vector<Fact> job_facts(const ResolvedServing& resolved) {
  const ServingJob& job = resolved.job;
  const auto defaults = [&](std::initializer_list<std::pair<const char*, const char*>> keys) {
    std::vector<std::string> words;
    for (const auto& [key, word] : keys) {
      if (resolved.is_defaulted(key)) words.emplace_back(word);
    }
    return words.empty() ? "" : "default " + list_in_words(words);
  };
  std::string requests =
      fmt::format("{} tokens in, {} out", format_integer(job.input_len), format_integer(job.output_len));
  if (job.length_spread > 0) requests += ", each ±" + format_percent(job.length_spread, 0);
  if (job.prefix_hit > 0)
    requests += fmt::format(", {} of each prompt cached", format_percent(job.prefix_hit, 0));
  const std::string& gpu = job.cluster.gpu.title.empty() ? job.cluster.gpu.name : job.cluster.gpu.title;
  std::vector<Fact> facts{
      model_fact(job.model),
      {"Cluster",
       fmt::format("{} {} in {}", job.gpus > 0 ? format_integer(job.gpus) + " ×" : "the fewest", gpu,
                   job.cluster.name),
       defaults({{"cluster", "cluster"}})},
      {"Engine",
       fmt::format("{}{}{}, {} weights, {} KV cache", job.engine.name, job.engine.version.empty() ? "" : " ",
                   job.engine.version, name_of(job.precision), name_of(job.kv_precision)),
       defaults({{"engine", "engine"}, {"precision", "weights"}, {"kv_precision", "cache"}})},
      {"Requests", requests, defaults({{"input_len", "input"}, {"output_len", "output"}})},
      {"Load", load_text(job.load)}};
  if (job.draft_tokens > 0) {
    facts.push_back({"Drafts",
                     fmt::format("{} a step, {} accepted: {:.2f} tokens a step", job.draft_tokens,
                                 format_percent(job.acceptance, 0), job.tokens_a_step()),
                     defaults({{"acceptance", "acceptance"}})});
  }
  std::vector<std::string> targets;
  if (job.targets.ttft) targets.push_back("TTFT within " + format_time(*job.targets.ttft));
  if (job.targets.tpot) targets.push_back("TPOT within " + format_time(*job.targets.tpot));
  if (!targets.empty())
    facts.push_back({"Targets", statistic_of(job.targets) + " " + list_in_words(targets)});
  facts.push_back(
      {"Rates", resolved.calibrated ? "calibrated by " + job.calibration : "built in, not calibrated"});
  for (const std::string& note : resolved.notes) facts.push_back({"Note", note, "", Tone::kWarning});
  return facts;
}

std::string limit_text(const Deployment& deployment) {
  constexpr EnumMap<Limit, const char*> kLimits{
      {"the load; these GPUs could take more", "the KV cache is full, so more requests only queue",
       "max_batch is reached, so more requests only queue",
       "the prefill pool is busy, and the decode pool waits for it",
       "the GPUs are busy, so more clients only slow each other", "more clients would miss the TTFT target",
       "more clients would miss the TPOT target"}};
  std::string text = kLimits[deployment.limit];
  if (deployment.most_requests_per_s > 0)
    text += fmt::format(" (it is full at {} requests a second)", whole(deployment.most_requests_per_s));
  return text;
}

void add_figures(const ServingJob& job, const Deployment& deployment, Report& report) {
  const Band& band = deployment.band;
  const WorkerMemory& memory = deployment.memory;
  const auto latency = [&](const char* name, const Latency& times, double error) {
    report.fact({name, with_band(format_time(times.mean), error),
                 fmt::format("the mean; p50 {}, p90 {}, p99 {}", format_time(times.p50),
                             format_time(times.p90), format_time(times.p99))});
  };
  report.fact({"Output", fmt::format("{}, {} a GPU, with {} requests at once",
                                     with_band(whole(deployment.output_tokens_per_s) + " tokens/s",
                                               band.errors.throughput),
                                     whole(deployment.per_gpu()), whole(deployment.concurrency))});
  latency("TTFT", deployment.ttft, band.errors.ttft);
  latency("TPOT", deployment.tpot, band.errors.tpot);
  if (const auto cost = cost_per_million_tokens(job, deployment))
    report.fact({"Cost", fmt::format("{:.3g} for a million output tokens", *cost),
                 fmt::format("at {:g} a GPU-hour", *job.price)});
  report.fact({"KV cache", fmt::format("{} tokens a worker", format_integer(memory.kv_tokens)),
               fmt::format("{} GiB a GPU, beside {} of weights and {} of the rest", gib_text(memory.kv_cache),
                           gib_text(memory.weights), gib_text(memory.activations + memory.runtime))});
  if (deployment.replica.is_disaggregated()) {
    report.fact({"Transfer", format_time(deployment.time.transfer) + " for a request's KV cache"});
    report.fact({"Warning",
                 "Take this TTFT as a floor. Most measured runs with separate pools took several times as "
                 "long to hand a request over.",
                 "", Tone::kWarning});
  }
  report.fact({"Limit", limit_text(deployment)});
  report.fact(
      {"Bands",
       band.set.empty()
           ? "a guess, since no run of this engine was measured"
           : fmt::format("4 in 5 runs of {} on an unseen pair of model and GPU fell within them", band.set)});
  if (!band.unvalidated.empty())
    report.fact(
        {"Unproven",
         fmt::format("no measured run of {} had {}", job.engine.name, list_in_words(band.unvalidated, "or")),
         "", Tone::kWarning});
  if (deployment.time.preemptions > 0.01)
    report.fact(
        {"Warning",
         fmt::format("The cache runs out, so {:.0f} requests in 100 are pre-empted and computed again.",
                     100 * deployment.time.preemptions),
         "", Tone::kWarning});
  for (const std::string& warning : deployment.warnings)
    report.fact({"Warning", warning, "", Tone::kWarning});
}

Facts tiles_of(const ServingJob& job, const Deployment& best) {
  const Errors& errors = best.band.errors;
  Facts tiles{
      {{"Output a GPU", whole(best.per_gpu()) + " tokens/s", "±" + format_percent(errors.throughput, 0)},
       {"Time to first token", format_time(best.ttft.mean), "±" + format_percent(errors.ttft, 0)},
       {"Time for each token", format_time(best.tpot.mean), "±" + format_percent(errors.tpot, 0)},
       {"Requests at once", whole(best.concurrency), "on " + counted(best.gpus(), "GPU")}},
      true};
  if (const auto cost = cost_per_million_tokens(job, best))
    tiles.facts.push_back({"Cost", fmt::format("{:.3g}", *cost), "a million output tokens"});
  return tiles;
}

void add_step(const std::string& title, const StepParts& step, double share, Report& report) {
  constexpr EnumMap<StepPart, const char*> kLabels{{"GEMM", "Experts", "Attention", "Memory-bound work",
                                                    "TP traffic", "EP traffic", "PP traffic", "Host"}};
  if (share <= 0) return;
  Bars bars;
  for (const StepPart part : all_of<StepPart>()) {
    if (step[part] >= 0.005 * step.total())
      bars.bars.push_back(
          {kLabels[part], format_time(step[part]), step[part] / step.total(), static_cast<int>(part)});
  }
  std::ranges::stable_sort(bars.bars, std::greater{}, &Bar::share);
  report.heading(fmt::format("{}: {}, and {} of the GPUs' time", title, format_time(step.total()),
                             format_percent(share, 0)));
  report.add(std::move(bars));
}

ReportTable deployments_table(std::string first, bool priced) {
  ReportTable table{{{std::move(first)}, {"GPUs", Align::kRight}, {"Layout"}}};
  for (const char* title : {"At once", "TTFT", "TPOT", "Tok/s/GPU"})
    table.columns.push_back({title, Align::kRight});
  if (priced) table.columns.push_back({"Cost/M", Align::kRight});
  return table;
}

std::vector<Cell> deployment_cells(Cell first, const ServingJob& job, const Deployment& deployment) {
  std::vector<Cell> cells{std::move(first),
                          format_integer(deployment.gpus()),
                          describe(deployment.replica, deployment.replicas),
                          whole(deployment.concurrency),
                          format_time(deployment.ttft.judged),
                          format_time(deployment.tpot.judged),
                          whole(deployment.per_gpu())};
  if (const auto cost = cost_per_million_tokens(job, deployment))
    cells.emplace_back(fmt::format("{:.3g}", *cost));
  return cells;
}

void add_plans(const ServingJob& job, const SearchResult& result, Report& report) {
  ReportTable table = deployments_table("#", job.price.has_value());
  for (const Deployment& plan : result.plans) {
    const bool chosen =
        plan.replica == result.recommended->replica && plan.replicas == result.recommended->replicas;
    table.rows.push_back(deployment_cells(
        fmt::format("{}{}{}", table.rows.size() + 1, chosen ? ">" : "", plan.band.unproven_layout ? "?" : ""),
        job, plan));
  }
  report.add(std::move(table));
  report.note(fmt::format("> recommended. ? no measured run had such a layout. TTFT and TPOT are the {}.",
                          statistic_of(job.targets)),
              Tone::kDim);
}

void add_frontier(const ServingAnswer& answer, bool for_page, Report& report) {
  const std::vector<Deployment>& points = answer.result.frontier;
  if (points.size() < 2) return;
  report.heading("Speed for a user against output for a GPU");
  if (for_page) report.add(frontier_figure({{"the best layout at each speed", &answer}}));
  ReportTable table = deployments_table("Tok/s/user", answer.resolved.job.price.has_value());
  const std::size_t rows = std::min<std::size_t>(points.size(), kFrontierRows);
  for (std::size_t row = 0; row < rows; ++row) {
    const Deployment& point = points[row * (points.size() - 1) / (rows - 1)];
    table.rows.push_back(deployment_cells(whole(kSecond / std::max(point.tpot.mean, kMicrosecond)),
                                          answer.resolved.job, point));
  }
  report.add(std::move(table));
}

void add_remedies(const ServingAnswer& answer, Report& report) {
  if (answer.result.remedies.empty())
    return report.note("No single change of GPUs, precision or speculation would do.");
  report.heading("What would do");
  for (const auto& [flags, caveat, deployment] : answer.result.remedies) {
    report.fact({flags,
                 fmt::format("{}, {}: TTFT {}, TPOT {}", counted(deployment.gpus(), "GPU"),
                             describe(deployment.replica, deployment.replicas),
                             format_time(deployment.ttft.judged), format_time(deployment.tpot.judged)),
                 caveat, Tone::kGood});
  }
}

// The settings in which the jobs differ.
std::vector<std::string> labels_of(const std::vector<ServingAnswer>& answers) {
  std::vector<Node> settings;
  settings.reserve(answers.size());
  for (const ServingAnswer& answer : answers) settings.push_back(to_settings(answer.resolved.job));
  std::vector<std::string> labels(answers.size());
  for (const std::string key : {"model", "cluster", "gpus", "engine", "precision", "kv_precision"}) {
    const auto text_in = [&](const Node& each) {
      return each.find(key) != nullptr ? each.find(key)->text : "";
    };
    if (std::ranges::count(settings, text_in(settings.front()), text_in) == std::ssize(settings)) continue;
    for (std::size_t i = 0; i < labels.size(); ++i)
      labels[i] += fmt::format("{}{}{}", labels[i].empty() ? "" : ", ", text_in(settings[i]),
                               key == "gpus"           ? " GPUs"
                               : key == "kv_precision" ? " cache"
                                                       : "");
  }
  return labels;
}

}  // namespace

std::string serving_title(const ServingJob& job) {
  return fmt::format("Serving {} on {}", job.model.title.empty() ? job.model.name : job.model.title,
                     job.cluster.name);
}

std::string why_no_deployment(const ServingAnswer& answer) {
  const std::optional<Deployment>& closest = answer.result.closest;
  if (!closest) return "nothing fits: " + answer.result.why_none;
  return fmt::format("nothing meets the {}: the closest, {}, {}", closest->overloaded ? "load" : "targets",
                     describe(closest->replica, closest->replicas),
                     list_in_words(misses_of(answer.resolved.job, *closest)));
}

Report serving_report(const ServingAnswer& answer, bool for_page) {
  const ServingJob& job = answer.resolved.job;
  const SearchResult& result = answer.result;
  Report report;
  if (for_page && result.recommended) report.add(tiles_of(job, *result.recommended));
  if (for_page && result.recommended) report.heading("Job");
  report.add(Facts{job_facts(answer.resolved)});
  std::vector<std::pair<const ServingJob*, const Deployment*>> rows;
  rows.reserve(result.plans.size());
  for (const Deployment& plan : result.plans) rows.emplace_back(&job, &plan);
  report.data = deployment_data(rows);
  if (!result.recommended) {
    std::string why = why_no_deployment(answer) + ".";
    why.front() = 'N';
    report.note(why, Tone::kBad);
    add_remedies(answer, report);
    add_frontier(answer, for_page, report);
    return report;
  }
  const Deployment& best = *result.recommended;
  report.heading(
      fmt::format("Recommended: {}, {}", counted(best.gpus(), "GPU"), describe(best.replica, best.replicas)));
  add_figures(job, best, report);
  add_plans(job, result, report);
  add_step(fmt::format("A decode step of {} requests", whole(best.time.batch)), best.time.decode_step,
           best.time.decode_share, report);
  add_step("A step with a prompt", best.time.prefill_step, best.time.prefill_share, report);
  add_frontier(answer, for_page, report);
  if (!job.engine.framework.empty())
    report.note(fmt::format("`plan export --to {}` with the same flags launches the recommended deployment.",
                            job.engine.framework));
  return report;
}

Report comparison_report(const std::vector<ServingAnswer>& answers, bool for_page) {
  std::vector<Fact> shared = job_facts(answers.front().resolved);
  const std::vector<std::string> labels = labels_of(answers);
  ReportTable table = deployments_table("Job", answers.front().resolved.job.price.has_value());
  Facts remarks;
  std::vector<std::pair<const ServingJob*, const Deployment*>> rows;
  std::vector<std::pair<std::string, const ServingAnswer*>> curves;
  for (std::size_t i = 0; i < answers.size(); ++i) {
    const ServingJob& job = answers[i].resolved.job;
    const std::optional<Deployment>& best = answers[i].result.recommended;
    const std::vector<Fact> own = job_facts(answers[i].resolved);
    std::erase_if(shared,
                  [&](const Fact& fact) { return std::ranges::count(own, fact.value, &Fact::value) == 0; });
    table.rows.push_back(best ? deployment_cells(labels[i], job, *best)
                              : std::vector<Cell>{labels[i], "", {"none", Tone::kBad}});
    rows.emplace_back(&job, best ? &*best : nullptr);
    curves.emplace_back(labels[i], &answers[i]);
    std::string remark = best ? with_band("output", best->band.errors.throughput) + "; " + limit_text(*best)
                              : why_no_deployment(answers[i]);
    if (best && !best->band.unvalidated.empty())
      remark += "; no measured run had " + list_in_words(best->band.unvalidated, "or");
    remarks.facts.push_back({labels[i], remark});
  }
  Report report{{Facts{shared}, std::move(table), std::move(remarks)}, deployment_data(rows)};
  if (for_page) report.add(frontier_figure(curves));
  return report;
}

}  // namespace meshplan::serve
