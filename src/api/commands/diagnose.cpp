#include <fmt/format.h>

#include <algorithm>

#include "api/planning.hpp"
#include "launch/diagnose/scan.hpp"
#include "meshplan/input/text.hpp"
#include "meshplan/launch/export.hpp"
#include "meshplan/report/diagnosis_view.hpp"

namespace meshplan::api {
namespace {

constexpr double kShareToFree = 0.15;
constexpr double kGainWorthALayout = 0.01;  // over the best single change

LaunchInput launch_input(const Invocation& call) {
  ScannedFile script = scan_file(call.operands.front());
  LaunchInput input{.path = call.operands.front(),
                    .text = std::move(script.text),
                    .settings = call.settings,
                    .log = script.long_log};
  if (const auto path = call.text("log")) {
    ScannedFile log = scan_file(*path);
    input.log_path = *path;
    input.log_text = std::move(log.text);
    input.log = log.long_log;
  }
  const Node* assignments = call.find("set");
  for (const Node& assignment : assignments != nullptr ? assignments->children : std::vector<Node>{}) {
    const std::size_t equals = assignment.text.find('=');
    if (equals == 0 || equals == std::string::npos)
      assignment.fail(in_quotes(assignment.text) + " is not NAME=VALUE");
    input.variables[assignment.text.substr(0, equals)] = assignment.text.substr(equals + 1);
  }
  return input;
}

// A log that was given as the script is the log too.
std::optional<TrainingLog> log_of(const LaunchInput& input) {
  const bool is_given = !input.log_path.empty();
  TrainingLog log = input.log  ? *input.log
                    : is_given ? read_training_log(input.log_text, input.log_path)
                               : read_training_log(input.text, input.path);
  if (!log.reports.empty() || log.peak_reserved > Bytes{} || (is_given && log.out_of_memory)) return log;
  if (log.out_of_memory && input.text.find("end of arguments") != std::string::npos) return log;
  if (!is_given) return std::nullopt;
  throw InputError(
      {input.log_path},
      "has no progress line of Megatron ('elapsed time per iteration'), torchtitan ('step: ... tps: ...'), "
      "NeMo ('train_step_timing'), nanotron, DeepSpeed ('CurrSamplesPerSec') or the Trainer (its progress "
      "bar or 'train_runtime')");
}

// Nothing for a model that exists only as the script's flags, or that the framework's exporter refuses.
std::vector<std::string> exporting_command(const Launch& launch, const Layout& layout) {
  const Job& job = launch.resolved.job;
  if (job.model.reference == kScriptModelName) return {};
  try {
    check_exportable(job, launch.framework);
  } catch (const InputError&) {
    return {};
  }
  ResolvedJob resolved = launch.resolved;
  const TrainingOptions& usual = job.stack.defaults.options;
  for (const auto& [key, is_usual] :
       {std::pair{"stack", job.stack.reference == stack_of(launch.framework)},
        {"grad_precision", job.options.grad_precision == usual.grad_precision},
        {"optimizer_precision", job.options.optimizer_precision == usual.optimizer_precision},
        {"attention", job.options.attention == usual.attention},
        {"loss", job.options.loss == usual.loss},
        {"dropout", job.options.dropout == usual.dropout},
        {"forward_only", true},
        {"fp8_param_gather", !is_quantised(job.precision)},
        {"precision", job.precision == Precision::kBf16}}) {
    if (is_usual) resolved.defaulted.emplace_back(key);
  }
  std::vector<std::string> words = explaining_command(resolved, layout);
  words.front() = fmt::format("plan export --to {}", name_of(launch.framework));
  words.emplace_back("--no-search");
  return words;
}

void add_advice(const Invocation& call, Findings& findings) {
  Job job = findings.launch.resolved.job;
  Estimate now = findings.estimate;
  if (findings.log && findings.log->out_of_memory && now.memory.verdict != Verdict::kOom) {
    // The log overrules the prediction: a cure must need clearly less than this job does.
    job.memory_margin = std::max(now.memory.headroom(), Bytes{}) + now.memory.needed() * kShareToFree;
    now = estimate(job, now.layout);
  }
  findings.needs_cure = now.memory.verdict == Verdict::kOom || (findings.log && findings.log->out_of_memory);
  findings.changes =
      in_the_launchs_flags(findings.launch, findings.needs_cure ? cures(job, now) : improvements(job, now));
  if (call.is_on("no_search")) return;
  const std::optional<Recommendation> best =
      recommend(job, {.threads = call.threads(), .progress = call.progress("Searching")});
  if (!best || best->ground == Recommendation::Ground::kTight) return;
  const Change change = change_to(job, now, best->estimate);
  const double nearby = findings.changes.empty() ? 0 : findings.changes.front().gain;
  if ((findings.needs_cure && findings.changes.empty()) || change.gain > nearby + kGainWorthALayout) {
    findings.better_layout = change;
    findings.export_command = exporting_command(findings.launch, best->estimate.layout);
  }
}

Answer run_diagnose(const Invocation& call) {
  const LaunchInput input = launch_input(call);
  Findings findings{read_launch(input, call.catalog)};
  findings.estimate = estimate(findings.launch.resolved.job, findings.launch.layout);
  findings.log = log_of(input);
  if (findings.log) findings.comparison = compare_with_log(findings.launch, findings.estimate, *findings.log);
  add_advice(call, findings);
  return {diagnosis_report(findings), diagnosis_json(findings),
          findings.launch.refusal ? Outcome::kAnswerIsNo : Outcome::kDone};
}

}  // namespace

Command diagnose_command() {
  return {.name = "diagnose",
          .summary = "Say whether a launched job is normal, and what to change",
          .description =
              "Reads a launch script, a config or a log, and never runs it: of Megatron, torchtitan, "
              "DeepSpeed, the Hugging Face Trainer, TRL, accelerate, Axolotl, LLaMA-Factory, ms-swift, NeMo, "
              "nanotron or GPT-NeoX. Says whether the job fits, how its log compares with the prediction, "
              "and which changes help most. What the file leaves out takes its tool's own default; job and "
              "layout flags win over the file. Exits 1 if the framework would refuse the launch.",
          .operands = {"script", "SCRIPT", 1, 1},
          .flags = joined({{{"log", "FILE", "The job's log, of any length"},
                            {"set", "NAME=VALUE...",
                             "Variables that the script gets from outside; 1, 2, ... are its arguments"},
                            {"vocab", "N", "The vocabulary's size, where only the tokenizer's files have it"},
                            {"no_search", "", "Do not search for a better layout"}},
                           job_flags(),
                           layout_flags()}),
          .examples =
              {{"Will it fit, and what should I change?", "plan diagnose docs/examples/pretrain_llama70b.sh"},
               {"Is it running as it should?",
                "plan diagnose docs/examples/pretrain_llama70b.sh --log docs/examples/pretrain_llama70b.log"},
               {"A DeepSpeed config",
                "plan diagnose docs/examples/ds_zero3.json --model llama8b --seq-len 4096"}},
          .run = run_diagnose};
}

}  // namespace meshplan::api
