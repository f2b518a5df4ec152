// plan calibrate: measures the GPUs present, or reads measurements, and writes a profile.
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "api/serving.hpp"
#include "meshplan/api/probe.hpp"
#include "meshplan/calibrate/calibration.hpp"
#include "meshplan/calibrate/topology.hpp"
#include "meshplan/input/files.hpp"
#include "meshplan/input/text.hpp"
#include "meshplan/report/calibration_view.hpp"
#include "meshplan/search/search.hpp"

namespace meshplan::api {
namespace {

// The probe needs about 0.15 s a shape.
constexpr std::size_t kMostJobShapes = 160;
constexpr std::size_t kMostQuickJobShapes = 32;

// Checked before the work, so that a minute of measuring does not end in a typo.
std::string output_path(const Invocation& call) {
  const Node* out = call.find("out");
  if (out == nullptr) throw InputError("plan calibrate needs --out FILE, the file to write");
  const std::string& path = out->as_text();
  if (files().is_folder(path)) out->fail(in_quotes(path) + " is a folder");
  const std::string changed = files().exists(path) ? path : files().absolute(path).parent_path().string();
  if (call.uses_disk() && ::access(changed.c_str(), W_OK) != 0) {
    out->fail(fmt::format("cannot write {}: {}", in_quotes(path), std::strerror(errno)));
  }
  return path;
}

// These job flags have a use without --model.
bool is_run_default(std::string_view key) { return key == "cluster" || key == "nic_gbps" || key == "stack"; }

void refuse_flags(const Invocation& call, const std::vector<Flag>& flags, const std::string& cause) {
  for (const Flag& flag : flags) {
    const Node* given = call.find(flag.key);
    if (given != nullptr && flag.key != "calibration" && !is_run_default(flag.key)) given->fail(cause);
  }
}

// Those of the fastest layouts that the flags leave open.
std::optional<JobShapes> job_shapes(const Invocation& call, const Cluster& cluster) {
  if (call.find("model") == nullptr) return std::nullopt;
  Node settings = call.settings;
  if (settings.find("cluster") == nullptr)
    settings.children.push_back(Node::scalar("cluster", cluster.reference, {}));
  const Job job = load_job(settings, call.catalog).job;
  const SearchResult found = search(job, {.pins = read_pins(settings), .threads = call.threads()});
  std::vector<Layout> layouts;
  layouts.reserve(found.plans.size());
  for (const Plan& plan : found.plans) layouts.push_back(plan.estimate.layout);
  if (layouts.empty() && found.closest) layouts.push_back(found.closest->estimate.layout);
  if (layouts.empty())
    throw InputError("the job has no shapes to time, as no layout is valid: " + found.why_none_valid);
  return shapes_of(job, layouts, call.is_on("quick") ? kMostQuickJobShapes : kMostJobShapes);
}

CalibrationOptions options_for(const Invocation& call, Cluster& cluster) {
  if (const Node* rate = call.find("nic_gbps")) {
    if (rate->as_bandwidth(kGbps).value() <= 0) rate->fail("must be above zero");
    set_nic_rate(cluster, rate->as_bandwidth(kGbps));
  }
  CalibrationOptions options{
      .fresh = call.is_on("fresh"), .catalog = call.catalog, .run_defaults = call.settings};
  std::erase_if(options.run_defaults.children,
                [](const Node& setting) { return !is_run_default(setting.key); });
  if (const Node* library = call.find("library")) options.library = library->as<GemmLibrary>();
  if (const Node* base = call.find("calibration")) {
    options.base = load_profile(*base);
    Gpu checked = cluster.gpu;
    apply_profile(*options.base, checked);
  }
  options.job = job_shapes(call, cluster);
  return options;
}

Answer write_profile(const Calibration& calibration, const std::string& out) {
  write_text(out, profile_yaml(calibration.profile));
  return {calibration_report(calibration, out), calibration_json(calibration, out)};
}

Answer draft_from_topology(const Invocation& call, const Measurements& measurements, const std::string& out) {
  const TopologyFile& topology = measurements.topologies.front();
  if (measurements.files.size() > 1) {
    throw InputError(
        {topology.source},
        "a topology gives a cluster descriptor, not a profile, so it goes alone: draft the cluster "
        "first, then calibrate with --cluster DRAFT");
  }
  const ClusterDraft draft =
      draft_cluster(topology.text, topology.source, call.catalog, call.find("cluster"));
  write_text(out, draft.yaml);
  return {draft_report(draft, out), draft_json(draft, out)};
}

Answer calibrate_from_files(const Invocation& call, const Node& from) {
  refuse_flags(call, {{"quick"}, {"device"}, {"probe"}, {"keep"}},
               "is for measuring, which --from does not do");
  std::vector<std::string> paths;
  for (const Node& path : from.as_list()) paths.push_back(path.as_text());
  Measurements measurements = read_measurements(paths, call.find("op"));
  const std::string out = output_path(call);
  if (!measurements.topologies.empty()) return draft_from_topology(call, measurements, out);

  Cluster cluster = settle_hardware(measurements, call.find("cluster"), call.catalog);
  const CalibrationOptions options = options_for(call, cluster);
  return write_profile(calibrate(cluster, measurements, options), out);
}

std::vector<ProbeDevice> chosen_devices(const std::vector<ProbeDevice>& present, const Node* wanted) {
  std::vector<ProbeDevice> chosen = present;
  if (wanted != nullptr) {
    std::vector<int> indices;
    for (const Node& index : wanted->as_list()) indices.push_back(index.as_int(0, present.back().index));
    std::erase_if(chosen, [&](const ProbeDevice& device) {
      return std::count(indices.begin(), indices.end(), device.index) == 0;
    });
    if (chosen.empty()) wanted->fail("names none of this machine's GPUs");
  }
  for (const ProbeDevice& device : chosen) {
    if (device.gpu == chosen.front().gpu) continue;
    throw InputError(fmt::format(
        "GPU {} is {} and GPU {} is {}, but a profile is of one kind: choose with --device",
        chosen.front().index, in_quotes(chosen.front().card), device.index, in_quotes(device.card)));
  }
  return chosen;
}

Answer calibrate_this_machine(const Invocation& call) {
  refuse_flags(call, {{"op"}}, "is for the nccl-tests logs given with --from");
  Probe* probe = call.context->probe;
  if (probe == nullptr) throw MachineError("this program cannot time GPUs; give measurements with --from");
  ProbeRequest request{.devices = chosen_devices(probe->devices(call.text("probe")), call.find("device")),
                       .keep = call.text("keep"),
                       .quick = call.is_on("quick")};
  const std::string out = output_path(call);
  const ProbeDevice& first = request.devices.front();
  const Node* named = call.find("cluster");
  Cluster cluster = named != nullptr ? load_cluster(call.catalog, *named)
                                     : cluster_of_gpu(Node::scalar("gpu", first.gpu, {}), call.catalog);
  const CalibrationOptions options = options_for(call, cluster);

  if (options.job) request.shapes = shapes_csv(*options.job);
  Measurements measurements = read_measurements(probe->measure(request));
  const Node reference = named != nullptr ? *named : Node::scalar("cluster", cluster.reference, {});
  settle_hardware(measurements, &reference, call.catalog);
  Calibration calibration = calibrate(cluster, measurements, options);
  if (call.find("keep") == nullptr) calibration.files.clear();
  return write_profile(calibration, out);
}

// For a probe that a launcher runs on other nodes.
Answer write_job_shapes(const Invocation& call) {
  refuse_flags(call, {{"from"}, {"device"}, {"probe"}, {"keep"}},
               "has no use with --shapes-only, which measures nothing");
  const std::string out = output_path(call);
  const std::optional<JobShapes> shapes = job_shapes(call, load_job(call.settings, call.catalog).job.cluster);
  write_text(out, shapes_csv(*shapes));
  return {shapes_report(*shapes, out), shapes_json(*shapes, out)};
}

Answer run_calibrate(const Invocation& call) {
  if (std::optional<Answer> served = calibrate_engine(call)) return *std::move(served);
  if (call.find("model") == nullptr) {
    refuse_flags(call, joined({job_flags(), layout_flags()}),
                 "describes a job whose shapes are to be timed, which needs --model");
  }
  if (call.is_on("shapes_only")) return write_job_shapes(call);
  const Node* from = call.find("from");
  return from != nullptr ? calibrate_from_files(call, *from) : calibrate_this_machine(call);
}

}  // namespace

Command calibrate_command() {
  const std::vector<Flag> own{
      {"out", "FILE", "The profile to write; from a topology, the cluster descriptor"},
      {"from", "FILE...",
       "Measurements to read instead of measuring: plan-probe's files, tables of kernels, collectives, "
       "training or serving runs, nccl-tests logs, the output of `vllm bench serve`, folders "
       "of those, or one topology"},
      {"op",
       "WORD",
       "The operation of nccl-tests logs that do not name it",
       {"all_reduce", "all_gather", "reduce_scatter", "all_to_all", "sendrecv"}},
      {"library",
       "WORD",
       "Whose GEMMs to predict with; cuBLASLt's by default, since frameworks run those",
       {"cublaslt", "meshplan"}},
      {"fresh", "", "Start the kernel fits from neutral constants, not from the GPU's built-in ones"},
      {"quick", "", "Measure for 15 seconds, not a minute", {}, "Measuring"},
      {"device", "N,N", "The GPUs to measure; by default all, at once", {}, "Measuring"},
      {"keep", "DIR", "Keep the measurements there, one file a GPU", {}, "Measuring"},
      {"probe",
       "FILE",
       "The plan-probe to run; by default MESHPLAN_PROBE, or the one beside plan",
       {},
       "Measuring"},
      {"shapes_only",
       "",
       "Only write the job's shapes to --out, for `plan-probe measure --shapes`",
       {},
       "Measuring"}};
  return {
      .name = "calibrate",
      .summary = "Measure what your hardware really does, and write a profile",
      .description =
          "Times GEMMs, attention and memory-bound kernels on this machine's GPUs under sustained load, or "
          "reads "
          "timings made elsewhere, and fits the cost model to the slowest card. Other commands take the "
          "profile "
          "as --calibration FILE; given here, that flag names a profile to add to. With --model, the shapes "
          "of "
          "that job's fastest layouts are timed too, and predictions use those very times.",
      .flags = with_serving_flags(joined({own, job_flags(), layout_flags()})),
      .examples = {{"Measure the GPUs of this machine", "plan calibrate --out h100.yaml"},
                   {"Also time one job's own shapes",
                    "plan calibrate --model llama70b --gpus 64 --out h100.yaml"},
                   {"Merge many nodes' files with nccl-tests output",
                    "plan calibrate --from probes/ all_reduce.log --out cluster-a.yaml"},
                   {"Draft a cluster descriptor", "plan calibrate --from topo.txt --out my-cluster.yaml"}},
      .run = run_calibrate};
}

}  // namespace meshplan::api
