#include "fuzz/targets.hpp"

#include <array>
#include <cmath>
#include <stdexcept>

#include "calibrate/serving/runs.hpp"
#include "meshplan/calibrate/measurements.hpp"
#include "meshplan/calibrate/nccl_log.hpp"
#include "meshplan/calibrate/profile.hpp"
#include "meshplan/calibrate/topology.hpp"
#include "meshplan/calibrate/validation.hpp"
#include "meshplan/capacity/baseline.hpp"
#include "meshplan/capacity/plan_file.hpp"
#include "meshplan/capacity/training.hpp"
#include "meshplan/input/text.hpp"
#include "meshplan/launch/launch.hpp"
#include "meshplan/launch/training_log.hpp"
#include "meshplan/layout/settings.hpp"
#include "meshplan/simulate/estimate.hpp"
#include "support/support.hpp"

namespace meshplan {
namespace {

void promise(bool kept, const char* what) {
  if (!kept) throw std::logic_error(what);
}

std::string saved_as(const std::string& name, const std::string& text) {
  static const testing::ScratchDir folder;
  return folder.write(name, text);
}

// What a loader lets through, the simulator must be able to use.
void promise_an_estimate(const Job& job, const Layout& layout) {
  const double seconds = estimate(job, layout).step_time.value();
  promise(std::isfinite(seconds) && seconds > 0, "a step takes a finite time above zero");
}

void estimate_with(const std::string& key, const std::string& path) {
  const Node settings =
      parse_yaml("{gpus: 16, tp: 2, pp: 2, seq_len: 512, global_batch: 16, " +
                     std::string(key == "model" ? "" : "model: gpt2, ") + key + ": " + path + "}",
                 "job");
  const Job job = load_job(settings, Catalog()).job;
  promise_an_estimate(job, read_layout(settings, job));
}

void promise_printable(const Node& node) {
  promise(printable(node.key) == node.key && printable(node.text) == node.text, "a document is printable");
  for (const Node& child : node.children) promise_printable(child);
}

void fuzz_text(const std::string& text) {
  promise(text.find_first_of(std::string_view("\r\0", 2)) == std::string::npos, "text has no CR and no NUL");
  promise(printable(printable(text)) == printable(text), "printable text stays as it is");
  promise(folded_name(folded_name(text)) == folded_name(text), "a folded name stays as it is");
}

void fuzz_yaml(const std::string& text) { promise_printable(parse_yaml(text, "f")); }
void fuzz_json(const std::string& text) { promise_printable(parse_json(text, "f")); }

void fuzz_quantity(const std::string& text) {
  const Node node = Node::scalar("key", text, {});
  const auto finite = [](auto read) {
    testing::error_of([&] { promise(std::isfinite(read()), "a quantity is finite"); });
  };
  finite([&] { return node.as_int(-(1 << 30), 1 << 30); });
  finite([&] { return node.as_count(); });
  finite([&] { return node.as_number(); });
  finite([&] { return node.as_fraction(); });
  finite([&] { return node.as_seconds().value(); });
  finite([&] { return node.as_bytes().value(); });
  finite([&] { return 1 / node.as_bandwidth().value(); });
  finite([&] { return 1 / node.as_flop_rate().value(); });
  finite([&] { return node.as_watts().value(); });
}

void fuzz_table(const std::string& text) {
  const std::string path = saved_as("table.csv", text);
  testing::error_of([&] { return read_measurements({path}); });
  for (const ValidatedRow& row : validate({path}, {.kind = Node::Kind::kMap}, Catalog()).rows) {
    for (const Comparison& value : row.values)
      promise(std::isfinite(value.predicted.value_or(0)), "a prediction is finite");
  }
}

void fuzz_hf_config(const std::string& text) { estimate_with("model", saved_as("config.json", text)); }
void fuzz_model(const std::string& text) { estimate_with("model", saved_as("model.yaml", text)); }
void fuzz_cluster(const std::string& text) { estimate_with("cluster", saved_as("cluster.yaml", text)); }
void fuzz_stack(const std::string& text) { estimate_with("stack", saved_as("stack.yaml", text)); }
void fuzz_profile(const std::string& text) { estimate_with("calibration", saved_as("profile.yaml", text)); }

void fuzz_gpu(const std::string& text) {
  saved_as("gpu.yaml", text);
  fuzz_cluster("{extends: dgx-h100, gpu: gpu.yaml}");
}

void fuzz_link(const std::string& text) {
  saved_as("link.yaml", text);
  fuzz_cluster("{extends: dgx-h100, tiers: {network: {link: link.yaml}}}");
}

void fuzz_engine(const std::string& text) {
  DescriptorCache descriptors{Catalog()};
  const Node row = parse_yaml(
      "{model: gpt2, gpus: 1, concurrency: 2, input_len: 64, engine: " + saved_as("engine.yaml", text) + "}",
      "row");
  for (const Comparison& figure : serve::predict(serve::read_run(row, descriptors)).figures)
    promise(std::isfinite(*figure.predicted), "a prediction is finite");
}

void fuzz_nccl_log(const std::string& text) { read_nccl_log(text, "f"); }

void fuzz_topology(const std::string& text) {
  const std::string draft = saved_as("draft.yaml", draft_cluster(text, "f", Catalog()).yaml);
  const std::string error =
      testing::error_of([&] { return load_cluster(Catalog(), Node::scalar("cluster", draft, {})); });
  if (error != testing::kNoError) throw std::logic_error("a drafted cluster does not load: " + error);
}

void fuzz_launch(const std::string& text) {
  read_launch({.path = "f", .text = text, .settings = parse_yaml("gpus: 8", "flags")}, Catalog());
}

void fuzz_recipe(const std::string& text) {
  read_launch({.path = "f.yaml", .text = text, .settings = parse_yaml("gpus: 8", "flags")}, Catalog());
}

void fuzz_training_log(const std::string& text) {
  for (const StepReport& report : read_training_log(text, "f").reports) {
    promise(std::isfinite(report.time.value() + report.tokens_per_s_per_gpu), "a report is finite");
  }
}

void fuzz_plan(const std::string& text) {
  const Node settings = read_plan(saved_as("plan.yaml", text)).settings;
  const Job job = load_job(settings, Catalog()).job;
  read_assumptions(settings, job.cluster, Catalog());
  read_pins(settings);
  promise_an_estimate(job, read_layout(settings, job));
}

void fuzz_lock(const std::string& text) { lock_text(read_lock(parse_yaml(text, "f"))); }

}  // namespace

bool FuzzTarget::accepts(std::string_view bytes) const {
  return testing::error_of([&] { parse(decode_text(bytes, "f")); }) == testing::kNoError;
}

std::span<const FuzzTarget> fuzz_targets() {
  static constexpr std::array<FuzzTarget, 20> kTargets{{
      {"text", fuzz_text},         {"yaml", fuzz_yaml},         {"json", fuzz_json},
      {"quantity", fuzz_quantity}, {"table", fuzz_table},       {"hf-config", fuzz_hf_config},
      {"model", fuzz_model},       {"gpu", fuzz_gpu},           {"link", fuzz_link},
      {"cluster", fuzz_cluster},   {"stack", fuzz_stack},       {"engine", fuzz_engine},
      {"profile", fuzz_profile},   {"nccl-log", fuzz_nccl_log}, {"topology", fuzz_topology},
      {"launch", fuzz_launch},     {"recipe", fuzz_recipe},     {"training-log", fuzz_training_log},
      {"plan", fuzz_plan},         {"lock", fuzz_lock},
  }};
  return kTargets;
}

}  // namespace meshplan
