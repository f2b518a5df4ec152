#include "priors.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "meshplan/input/files.hpp"

namespace meshplan {
namespace {

// A source of ratios may run at any speed within a factor of about 1.6.
constexpr double kUnknownSpeed = 0.5;

std::vector<std::string> texts_of(const Node& list) {
  std::vector<std::string> texts;
  for (const Node& item : list.as_list()) texts.push_back(item.as_text());
  return texts;
}

// A repository at any commit is one source, and so is a paper.
std::string whole_source(const std::string& cell, const Node& merged) {
  for (const Node& source : merged.children) {
    for (const std::string& part : texts_of(source)) {
      if (cell.find(part) != std::string::npos) return source.key;
    }
  }
  return cell.substr(0, cell.find_first_of("@ ;,"));
}

// A stack's own runs, and those of the stacks that extend it without setting the constant again.
std::function<bool(const Job&)> takes_from(const Priors& priors, const std::vector<std::string>& owners,
                                           const std::string& key) {
  std::map<std::string, bool> takes;
  for (const MeasuredRun& run : priors.runs) {
    std::string name = run.job.stack.name;
    if (takes.contains(name)) continue;
    for (std::string path = run.job.stack.reference; name != "common";) {
      if (!path.ends_with(".yaml")) path = MESHPLAN_SOURCE_DIR "/hardware/stacks/" + name + ".yaml";
      const Node file = parse_yaml(read_text(path), path);
      const Node* runtime = file.find("runtime");
      if (runtime != nullptr && runtime->find(key) != nullptr) break;
      path = name = file.find("extends") != nullptr ? file.find("extends")->text : "common";
    }
    takes[run.job.stack.name] = std::ranges::count(owners, name) > 0;
  }
  return [takes](const Job& job) { return takes.at(job.stack.name); };
}

void add_runtime(Priors& priors, const std::vector<std::string>& owners, const Node& entry) {
  const RuntimeConstant& constant = runtime_constant(entry.key);
  Runtime runtime;
  Node prior{.kind = Node::Kind::kMap, .children = {entry.children.at(0)}};
  prior.children[0].key = entry.key;
  update_runtime(runtime, prior);
  priors.unknowns.push_back(
      runtime_unknown(constant, constant.get(runtime), entry.children.at(1).as_positive()));
  priors.unknowns.back().applies = takes_from(priors, owners, entry.key);
  std::vector<std::string> files = owners;
  for (std::string& file : files)
    file = file == "common" ? "hardware/runtime.yaml" : fmt::format("hardware/stacks/{}.yaml", file);
  priors.shipped.push_back({files, entry.key, [&constant](double value) {
                              Runtime fitted;
                              constant.set(fitted, value);
                              return constant.text(fitted);
                            }});
}

void add_gpu_rate(Priors& priors, const Node& entry) {
  const std::vector<std::string> gpus = texts_of(entry.children.at(0));
  const Node& rate = entry.children.at(1);
  double Gpu::* member = rate.key == "training_rate" ? &Gpu::training_rate : &Gpu::fp4_training_rate;
  priors.unknowns.push_back(
      {{rate.children.at(0).as_positive(), rate.children.at(1).as_positive()},
       [gpus](const Job& job) { return std::ranges::count(gpus, job.cluster.gpu.name) > 0; },
       [member](Job& job, double value) { job.cluster.gpu.*member = value; }});
  Shipped& shipped = priors.shipped.emplace_back(
      Shipped{.key = rate.key, .text = [](double value) { return fmt::format("{:.3g}", value); }});
  for (const std::string& gpu : gpus) {
    const std::string file = "hardware/gpus/" + gpu + ".yaml";
    if (read_text(MESHPLAN_SOURCE_DIR "/" + file).find("\n" + rate.key + ":") != std::string::npos)
      shipped.files.push_back(file);
  }
}

void add_link_constant(Priors& priors, const std::string& link, const Node& entry) {
  const bool is_time = entry.key == "posting";
  const Node& prior = entry.children.at(0);
  priors.unknowns.push_back({{is_time ? prior.as_seconds() / kMicrosecond : prior.as_positive(),
                              entry.children.at(1).as_positive(), 0, is_time ? 1e3 : 1},
                             [link](const Job& job) { return job.cluster.tiers.back().link_name == link; },
                             [is_time](Job& job, double value) {
                               LinkConstants& constants = job.cluster.tiers.back().constants;
                               if (is_time) constants.posting = value * kMicrosecond;
                               if (!is_time) constants.ring_efficiency = value;
                             }});
  priors.shipped.push_back({{"hardware/links/" + link + ".yaml"}, entry.key, [is_time](double value) {
                              return fmt::format("{:.3g}{}", value, is_time ? " us" : "");
                            }});
}

void add_speed_of(Priors& priors, const std::string& set) {
  for (MeasuredRun& run : priors.runs) {
    if (run.label.set == set) run.job.stack.title = set;
  }
  priors.unknowns.push_back({{1, kUnknownSpeed},
                             [set](const Job& job) { return job.stack.title == set; },
                             [](Job& job, double value) { job.stack.runtime.gemm_slowdown = value; }});
  priors.shipped.emplace_back();
}

}  // namespace

bool Priors::is_judged(const MeasuredRun& run) const {
  return std::ranges::count(ratios_only, run.label.set) == 0;
}

Priors read_priors() {
  const std::string path = MESHPLAN_SOURCE_DIR "/tests/refit/priors.yaml";
  const Node file = parse_yaml(read_text(path), path);
  Priors priors{.ratios_only = texts_of(*file.find("ratios_only"))};
  DescriptorCache descriptors{Catalog()};
  for (const std::string& table : texts_of(*file.find("tables"))) {
    for (MeasuredRun& run : load_runs(MESHPLAN_SOURCE_DIR "/tests/data/measured/" + table, descriptors)) {
      run.label.source = whole_source(run.label.source, *file.find("sources"));
      priors.runs.push_back(std::move(run));
    }
  }
  for (const Node& set : file.find("noise")->children) priors.noise[set.key] = set.as_fraction();
  for (const Node& entry : file.find("common")->children) add_runtime(priors, {"common"}, entry);
  for (const Node& stack : file.find("stacks")->children) {
    const Node* sharers = stack.find("shared_with");
    std::vector<std::string> owners = sharers != nullptr ? texts_of(*sharers) : std::vector<std::string>{};
    owners.push_back(stack.key);
    for (const Node& entry : stack.children) {
      if (&entry != sharers) add_runtime(priors, owners, entry);
    }
  }
  for (const Node& entry : file.find("gpus")->children) add_gpu_rate(priors, entry);
  for (const Node& link : file.find("links")->children) {
    for (const Node& entry : link.children) add_link_constant(priors, link.key, entry);
  }
  for (const std::string& set : priors.ratios_only) add_speed_of(priors, set);
  return priors;
}

}  // namespace meshplan
