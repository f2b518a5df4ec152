#include "serving.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <set>

#include "calibrate/serving/fit.hpp"
#include "io/serving/engine_file.hpp"
#include "meshplan/calibrate/accuracy.hpp"
#include "meshplan/core/format.hpp"
#include "meshplan/core/workers.hpp"
#include "meshplan/input/files.hpp"

namespace meshplan {
namespace {

using serve::ServedRun;
using Runs = std::vector<ServedRun>;
using Figures = std::vector<std::vector<Comparison>>;  // of each run

constexpr std::array kEngines{"vllm", "sglang", "trtllm"};
constexpr std::size_t kFewestForABand = 8;

struct Shared {
  const char* key;
  void (*set)(serve::ServingJob&, double);
};
constexpr auto kShared = std::to_array<Shared>({
    {"routing_evenness", [](serve::ServingJob& job, double value) { job.common.routing_evenness = value; }},
    {"routing_imbalance", [](serve::ServingJob& job, double value) { job.common.routing_imbalance = value; }},
    {"exchange_exposed", [](serve::ServingJob& job, double value) { job.common.exchange_exposed = value; }},
    {"tokenising_us",
     [](serve::ServingJob& job, double value) { job.common.tokenising = value * kMicrosecond; }},
});

Runs runs_in(std::initializer_list<const char*> tables,
             const std::map<std::string, cost::InferenceKernels>& kernels) {
  DescriptorCache descriptors{Catalog()};
  Runs runs;
  for (const std::string table : tables) {
    for (const Node& row : serve::serving_rows(read_text(kServingData + table), kServingData + table)) {
      serve::ServingJob& job = runs.emplace_back(serve::read_run(row, descriptors)).job;
      job.common.kernels = kernels.at(
          kernels.contains(job.cluster.gpu.architecture) ? job.cluster.gpu.architecture : "hopper");
    }
  }
  return runs;
}

// Each engine's constants in turn, and then the shared ones.
std::vector<serve::Tunable> all_tunables() {
  const Node priors = read_document(MESHPLAN_SOURCE_DIR "/tests/refit/serving.yaml");
  std::vector<serve::Tunable> tunables;
  for (const char* name : kEngines) {
    serve::Engine engine{.name = name};
    serve::update_constants(engine.constants, *priors.find("engine"));
    std::ranges::move(serve::tunables_of(engine, priors.find("spread")->as_positive()),
                      std::back_inserter(tunables));
  }
  for (const auto& [key, set] : kShared) {
    const std::vector<Node> prior = priors.find(key)->as_list();
    tunables.push_back({"", {prior.at(0).as_positive(), prior.at(1).as_positive()}, set});
  }
  return tunables;
}

std::string pair_of(const ServedRun& run) { return run.job.model.name + " " + run.job.cluster.gpu.name; }

Figures with_pairs_left_out(const Runs& runs, const std::vector<serve::Tunable>& tunables,
                            const serve::LinearisedRuns& fitted) {
  std::set<std::string> pairs;
  for (const ServedRun& run : runs) pairs.insert(pair_of(run));
  const std::vector<std::string> folds(pairs.begin(), pairs.end());
  Figures figures(runs.size());
  Workers(0).for_each(folds.size(), [&](std::size_t fold) {
    const std::vector<double> values =
        fitted.fit([&](const ServedRun& run) { return pair_of(run) != folds[fold]; });
    for (std::size_t i = 0; i < runs.size(); ++i) {
      if (pair_of(runs[i]) != folds[fold]) continue;
      ServedRun run = runs[i];
      serve::apply(tunables, values, run.job);
      figures[i] = serve::predict(run).figures;
    }
  });
  return figures;
}

ErrorSummary errors_of(const Runs& runs, const Figures& figures, std::string_view column,
                       const std::function<bool(const ServedRun&)>& counts) {
  std::vector<double> errors;
  for (std::size_t i = 0; i < runs.size(); ++i) {
    const auto figure = std::ranges::find(figures[i], column, &Comparison::column);
    if (counts(runs[i]) && figure != figures[i].end() && figure->error()) errors.push_back(*figure->error());
  }
  return summarise_errors(errors);
}

std::string validated_text(const std::string& engine, const Runs& runs, const Figures& figures) {
  std::string text = "validated:\n";
  for (const bool pools : {false, true}) {
    const auto p80 = [&](const char* column, double otherwise) {
      const ErrorSummary errors = errors_of(runs, figures, column, [&](const ServedRun& run) {
        return run.job.engine.name == engine && run.replica.is_disaggregated() == pools;
      });
      return errors.count >= static_cast<int>(kFewestForABand) ? errors.p80 : otherwise;
    };
    const double tpot = p80("tpot_ms", 0);
    if (tpot == 0) continue;
    text += fmt::format("  {}errors: {{tpot: {:.2f}, ttft: {:.2f}, throughput: {:.2f}}}\n",
                        pools ? "disaggregated_" : "", tpot, p80("ttft_ms", tpot),
                        p80("output_tokens_per_s", tpot));
  }
  std::set<std::string> traits;
  for (const ServedRun& run : runs) {
    if (run.job.engine.name != engine) continue;
    for (const std::string& trait : serve::traits_of(run.job, run.replica, run.job.load))
      traits.insert(trait);
  }
  return text + fmt::format("  traits:\n    - {}\n", fmt::join(traits, "\n    - "));
}

std::string error_table(const Runs& runs, const Figures& figures) {
  std::string text = "| Serving runs | TPOT | Throughput | TTFT |\n|---|--:|--:|--:|\n";
  const auto add = [&](const std::string& title, const std::function<bool(const ServedRun&)>& counts) {
    text += "| " + title;
    for (const char* column : {"tpot_ms", "output_tokens_per_s", "ttft_ms"}) {
      const ErrorSummary errors = errors_of(runs, figures, column, counts);
      text += fmt::format(" | {} on {}", format_percent(errors.median), errors.count);
    }
    text += " |\n";
  };
  for (const std::string engine : kEngines)
    add("`" + engine + "`", [&](const ServedRun& run) {
      return run.job.engine.name == engine && !run.replica.is_disaggregated();
    });
  add("**All three**", [](const ServedRun& run) { return !run.replica.is_disaggregated(); });
  add("Separate pools", [](const ServedRun& run) { return run.replica.is_disaggregated(); });
  return text;
}

void print_served_rows(const Runs& runs, const Figures& figures) {
  for (std::size_t i = 0; i < runs.size(); ++i) {
    const serve::ServingJob& job = runs[i].job;
    fmt::print("{:26} {} {} {} {} {}/{} x{}:", runs[i].label.id, pair_of(runs[i]), job.engine.name,
               name_of(job.precision), serve::describe(runs[i].replica, runs[i].replicas), job.input_len,
               job.output_len, job.load.concurrency);
    for (const Comparison& figure : figures[i]) {
      if (figure.error()) fmt::print(" {} {:+.0f}%", figure.column, 100 * *figure.error());
    }
    fmt::print("\n");
  }
}

}  // namespace

void refit_serving(SourceFiles& files, bool list_rows) {
  const Runs runs = runs_in({"runs.csv", "disaggregated.csv"}, refit_inference_kernels(files));
  const std::vector<serve::Tunable> tunables = all_tunables();
  const std::vector<double> values = serve::fit_constants(runs, tunables, 0);
  const Figures figures =
      with_pairs_left_out(runs, tunables, serve::LinearisedRuns(runs, tunables, values, 0));
  if (list_rows) print_served_rows(runs, figures);

  auto value = values.begin();
  for (const std::string engine : kEngines) {
    const std::string path = "hardware/engines/" + engine + ".yaml";
    for (const serve::EngineConstant& constant : serve::kEngineConstants) {
      serve::EngineConstants constants;
      constant.set(constants, *value++);
      files.set_value(path, std::string(constant.key), serve::constant_text(constant, constants));
    }
    files.set_section(path, "validated:\n", "", validated_text(engine, runs, figures));
  }
  for (const Shared& shared : kShared)
    files.set_value("hardware/serving.yaml", shared.key, fmt::format("{:.3g}", *value++));
  const std::string table = error_table(runs, figures);
  fmt::print("{}\n", table);
  files.set_section("docs/accuracy.md", "| Serving runs |", "\n<!-- end of what ./dev refit writes -->",
                    table);
}

}  // namespace meshplan
