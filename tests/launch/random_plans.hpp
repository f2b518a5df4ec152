// Random jobs with random valid layouts, the same on every run.
#pragma once

#include <random>
#include <string>
#include <vector>

#include "meshplan/launch/export.hpp"
#include "meshplan/layout/defaults.hpp"
#include "meshplan/layout/validity.hpp"
#include "support/scenario.hpp"

namespace meshplan::testing {

class RandomPlans {
 public:
  RandomPlans(Framework framework, std::vector<std::string> models)
      : framework_(framework), models_(std::move(models)) {}

  // A job of the next model, on few enough GPUs for a quick search. The framework may have no plan for it.
  Job next_job() {
    const std::string& model = models_[drawn_++ % models_.size()];
    while (true) {
      try {
        if (Job job = read_job(job_settings(model), descriptors_).job; job.gpus <= 16) return job;
      } catch (const InputError&) {
        continue;  // a precision that the GPU lacks
      }
    }
  }

  // Takes the models in turn. Throws if the framework can run nothing with one of them.
  Scenario next() {
    const std::string& model = models_[drawn_++ % models_.size()];
    for (int attempt = 0; attempt < 2000; ++attempt) {
      try {
        const Job job = read_job(job_settings(model), descriptors_).job;
        check_exportable(job, framework_);
        for (int layouts = 0; layouts < 200; ++layouts) {
          if (const Layout layout = any_layout(job); is_valid(job, layout)) return {job, layout};
        }
      } catch (const InputError&) {
        continue;  // a precision that the GPU lacks, or an option that the framework does
      }
    }
    throw InputError("no valid plan for " + model);
  }

 private:
  bool one_in(unsigned times) { return random_() % times == 0; }

  template <class T>
  T any_of(std::initializer_list<T> values) {
    return *(values.begin() + random_() % values.size());
  }

  template <class Enum>
  Enum any() {
    return static_cast<Enum>(random_() % kCountOf<Enum>);
  }

  Node job_settings(const std::string& model) {
    Node settings{.kind = Node::Kind::kMap};
    const auto give = [&](const char* key, const std::string& value) {
      settings.children.push_back(Node::scalar(key, value, {}));
    };
    const auto now_and_then = [&](const char* key, std::initializer_list<const char*> values) {
      if (one_in(4)) give(key, any_of(values));
    };
    give("model", model);
    give("stack", std::string(name_of(framework_)));
    give("cluster", any_of({"dgx-h100", "dgx-b200", "gb200-nvl72", "dgx-a100"}));
    give("gpus", any_of({"1", "4", "12", "16", "48", "64", "128"}));
    give("global_batch", any_of({"48", "96", "192"}));
    give("seq_len", any_of({"1024", "4096", "16384"}));
    give("precision", std::string(name_of(one_in(3) ? Precision::kBf16 : any<Precision>())));
    now_and_then("grad_precision", {"bf16", "fp32"});
    now_and_then("optimizer_precision", {"bf16"});
    now_and_then("attention", {"flash", "flash2", "unfused"});
    now_and_then("loss", {"plain", "fused", "chunked"});
    now_and_then("dropout", {"0.1", "0.05"});
    now_and_then("fp8_param_gather", {"true", "false"});
    now_and_then("nic_gbps", {"100", "212.5"});
    now_and_then("expert_imbalance", {"1.25"});
    now_and_then("memory_margin", {"2GiB"});
    return settings;
  }

  Layout any_layout(const Job& job) {
    Layout l{.tp = any_of({1, 1, 2, 4, 8}), .pp = any_of({1, 1, 2, 3, 4, 8}), .cp = any_of({1, 1, 2, 4})};
    l.vpp = l.pp == 1 ? 1 : any_of({1, 1, 2, 3, 4});
    l.dp = std::max(1, job.gpus / (l.tp * l.pp * l.cp));
    l.micro_batch = any_of({1, 1, 2, 3});
    if (job.model.has_experts()) {
      l.ep = any_of({1, 2, 4, 8});
      l.etp = any_of({1, 1, 2});
    }
    l.schedule = l.pp > 1 && one_in(4) ? Schedule::kGpipe : Schedule::kOneFOneB;
    if (l.vpp > 1) l.schedule = Schedule::kInterleaved;
    l.sharding = any<Sharding>();
    l.shard_group = one_in(4) ? any_of({1, 2, 4}) : l.dp * l.cp;
    l.recompute = any<Recompute>();
    l.recompute_layers = one_in(3) ? any_of({1, 2, 3}) : job.model.layers;
    l.offload = one_in(3) ? any<Offload>() : Offload::kNone;
    l.sequence_parallel = !one_in(4);
    l.dp_overlap = !one_in(4);
    for (bool* on : {&l.tp_overlap, &l.ep_overlap, &l.cuda_graphs}) *on = one_in(3);
    l.dispatcher = any<Dispatcher>();
    l.cp_comm = any<CpComm>();
    l.stage_layers = conventional_split(job, l.pp, l.vpp);
    while (one_in(2)) {
      int& from = l.stage_layers[random_() % l.stage_layers.size()];
      if (from == 0) break;
      --from;
      ++l.stage_layers[random_() % l.stage_layers.size()];
    }
    return normalised(job, l);
  }

  Framework framework_;
  std::vector<std::string> models_;
  DescriptorCache descriptors_{Catalog()};
  std::mt19937 random_{2024};
  std::size_t drawn_ = 0;
};

// Built-in models of every kind that the framework can build, and files of a user's own.
inline std::vector<std::string> models_to_export(Framework framework) {
  const std::string own = MESHPLAN_SOURCE_DIR "/tests/launch/models/";
  std::vector<std::string> models{"llama3.1-8b", "llama3.1-405b", "llama3.2-1b",         "llama2-7b",
                                  "qwen3-32b",   "qwen3-30b-a3b", "deepseek-v3",         "deepseek-v2-lite",
                                  "kimi-k2",     "gpt-oss-20b",   own + "tied-moe.yaml", own + "config.json"};
  if (framework != Framework::kTorchtitan) {
    models.insert(models.end(), {"gpt2", "gpt3-175b", "mistral-7b", "mixtral-8x7b", "qwen2.5-7b", "gemma2-9b",
                                 "gemma3-4b", "llama4-maverick", "olmo2-7b", "nemotron4-15b", "glm-4.5"});
  }
  return models;
}

}  // namespace meshplan::testing
