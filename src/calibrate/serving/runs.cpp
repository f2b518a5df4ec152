#include "calibrate/serving/runs.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "calibrate/runs/cells.hpp"
#include "meshplan/calibrate/measurements.hpp"

namespace meshplan::serve {
namespace {

constexpr auto kFigures = std::to_array<const char*>(
    {"ttft_ms", "median_ttft_ms", "tpot_ms", "output_tokens_per_s", "tokens_per_s_per_node", "kv_tokens",
     "kv_gib", "weights_gib", "activations_gib", "other_gib"});

void set_cell(Node& row, const std::string& key, const std::string& text) {
  if (row.find(key) == nullptr) row.children.push_back(Node::scalar(key, text, row.where));
}

// A phase is timed on one worker whose attention is data parallel, and its row may name only the GPU.
Node with_phase_layout(Node row, const Catalog& catalog) {
  if (const Node* gpu = row.find("gpu")) set_cell(row, "cluster", cluster_of_gpu(*gpu, catalog).reference);
  if (const Node* gpus = row.find("gpus")) set_cell(row, "attention_dp", std::string(gpus->text));
  if (const Node* context = row.find("context")) set_cell(row, "input_len", std::string(context->text));
  return row;
}

double phase_rate(const ServedRun& run) {
  const ServingJob& job = run.job;
  const Worker& worker = run.replica.decode;
  StepTimer timer(job, worker);
  const Node* given = run.phase->find("batch_per_gpu");
  const bool decodes = run.phase->find("phase")->as_one_of({"prefill", "decode"}) == 1;
  const int usual =
      decodes ? std::clamp(static_cast<int>(requests_held(job, timer.memory())), 1, worker.max_batch)
              : worker.max_tokens;
  const int tokens = given != nullptr ? given->as_int(1, kMostStepTokens) : usual;
  Batch batch;
  if (decodes) batch = {.decoding = tokens, .context = static_cast<double>(tokens) * job.input_len};
  for (int left = decodes ? 0 : tokens; left > 0; left -= job.input_len)
    timer.add_prompt(batch, std::min(left, job.input_len), 0);
  return static_cast<double>(tokens) * job.cluster.gpus_per_node /
         timer.time_of({&batch, 1}, worker.lanes()).total().value();
}

}  // namespace

const std::vector<std::string>& run_columns() {
  static const std::vector<std::string> kColumns = [] {
    std::vector<std::string> columns = label_columns();
    columns.insert(columns.end(), kFigures.begin(), kFigures.end());
    columns.insert(columns.end(), {"gpu", "phase", "context", "batch_per_gpu"});
    for (const auto* group : {&job_keys(), &load_keys(), &layout_keys()}) {
      for (const SettingKey& key : *group) columns.emplace_back(key.key);
    }
    return columns;
  }();
  return kColumns;
}

bool is_serving_table(const Table& table) {
  return std::ranges::any_of(kFigures, [&](const char* column) { return table.has(column); }) ||
         (table.has("model") && (table.has("engine") || table.has("input_len")));
}

std::vector<Node> serving_rows(std::string_view text, const std::string& source) {
  std::vector<Node> rows = benchmark_rows(text, source);
  if (!rows.empty()) return rows;
  try {
    for (const Table& table : parse_tables(text, source, run_columns()).tables) {
      if (is_serving_table(table)) rows.insert(rows.end(), table.rows.begin(), table.rows.end());
    }
  } catch (const InputError&) {
    return {};  // the reader of other measurements says what is wrong with it
  }
  return rows;
}

std::vector<Comparison> measured_figures(const Node& row) {
  std::vector<Comparison> figures;
  for (const std::string_view column : kFigures) {
    const Node* cell = row.find(column);
    if (cell == nullptr || is_no_figure(*cell)) continue;
    const double value = column.ends_with("_ms")    ? cell->as_seconds(kMillisecond) / kMillisecond
                         : column.ends_with("_gib") ? cell->as_bytes(kGiB) / kGiB
                                                    : cell->as_positive();
    if (value <= 0) cell->fail("must be above 0");
    figures.push_back({.column = std::string(column), .measured = value});
  }
  return figures;
}

ServedRun read_run(const Node& row, DescriptorCache& descriptors) {
  const bool is_phase = row.find("phase") != nullptr;
  Node settings = is_phase ? with_phase_layout(row, descriptors.catalog()) : row;
  // As the engines do, a row that names only its GPUs takes them for TP.
  const bool names_a_layout = std::ranges::any_of(layout_keys(), [&](const SettingKey& key) {
    return !key.key.starts_with("max_") && key.key != "ep" && settings.find(key.key) != nullptr;
  });
  if (const Node* gpus = row.find("gpus"); gpus != nullptr && !names_a_layout)
    set_cell(settings, "tp", gpus->text);
  ServedRun run{.label = read_label(row),
                .job = serve::read_job(settings, descriptors).job,
                .measured = measured_figures(row)};
  run.replica = pinned_replica(run.job, serve::read_pins(settings), run.replicas);
  // A row that does not say may have raised the engine's default, as anyone would whose model did not fit.
  if (run.job.memory_fraction == 0 && !Evaluator(run.job, run.replica).fits())
    run.job.memory_fraction = kFullestFraction;
  if (is_phase) run.phase = row;
  return run;
}

PredictedRun predict(const ServedRun& run) {
  const ServingJob& job = run.job;
  PredictedRun result{run.measured, band_of(job, run.replica, job.load)};
  const auto put = [&](const std::string& column, double value, bool always) {
    const auto figure = std::ranges::find(result.figures, column, &Comparison::column);
    if (figure != result.figures.end()) {
      figure->predicted = value;
    } else if (always) {
      result.figures.push_back({.column = column, .predicted = value});
    }
  };
  if (run.phase) {
    put("tokens_per_s_per_node", phase_rate(run), true);
    return result;
  }
  Evaluator evaluator(job, run.replica);
  const WorkerMemory& memory = evaluator.memory();
  if (!evaluator.fits()) {
    const Worker& prefill = run.replica.prefill;
    throw InputError(
        "it does not fit: " +
        why_no_fit(job, memory.fits() ? memory_of(job, prefill, ForwardPass(job, prefill)) : memory));
  }
  put("kv_tokens", static_cast<double>(memory.kv_tokens), true);
  put("kv_gib", memory.kv_cache / kGiB, false);
  put("weights_gib", memory.weights / kGiB, false);
  put("activations_gib", memory.activations / kGiB, false);
  put("other_gib", (memory.runtime - job.cluster.gpu.context_memory - job.engine.graph_memory) / kGiB, false);

  const auto is_of_speed = [](const Comparison& figure) {
    return figure.is_time() || figure.column.ends_with("_per_s");
  };
  if (!job.load.is_given() && !run.measured.empty() && std::ranges::none_of(run.measured, is_of_speed))
    return result;
  // A benchmark without a limit sends all its requests at once.
  Load load = job.load;
  if (!load.is_given())
    load.concurrency = load.requests > 0 ? load.requests : evaluator.most_clients() * run.replicas;
  const Deployment deployment = evaluator.at(load, run.replicas);
  put("ttft_ms", deployment.ttft.mean / kMillisecond, true);
  put("median_ttft_ms", deployment.ttft.p50 / kMillisecond, false);
  put("tpot_ms", deployment.tpot.mean / kMillisecond, true);
  put("output_tokens_per_s", deployment.output_tokens_per_s, true);
  return result;
}

}  // namespace meshplan::serve
