// Seeded random jobs, small enough to search exhaustively: every kind of model, stack and cluster, on GPUs so
// small that memory decides.
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <initializer_list>
#include <random>
#include <string>

#include "meshplan/search/search.hpp"

namespace meshplan::testing {

inline Node settings_of(const std::string& text) { return parse_yaml("{" + text + "}", "test"); }

inline Job job_of(const std::string& text) { return read_job(settings_of(text), Catalog()).job; }

inline SearchOptions pinned(const std::string& text) { return {.pins = read_pins(settings_of(text))}; }

struct RandomJob {
  Job job;
  SearchOptions options;
  std::string description;
};

class RandomJobs {
 public:
  explicit RandomJobs(unsigned seed) : random_(seed) {}

  // The standard fixes the engine's output but not the distributions', so these use the engine alone.
  template <class T>
  T one_of(std::initializer_list<T> values) {
    return values.begin()[random_() % values.size()];
  }
  bool one_in(unsigned odds) { return random_() % odds == 0; }

  RandomJob next() {
    std::string text = std::string("model: ") +
                       one_of({"llama3.2-1b", "llama8b", "gpt2-large", "gemma2-2b", "mixtral-8x7b",
                               "deepseek-v3", "gpt-oss-20b", "nemotron3-nano-30b-a3b", "qwen3.5-27b"});
    text += std::string(", stack: ") +
            one_of({"megatron", "megatron", "megatron", "torchtitan", "deepspeed", "nanotron", "fsdp-eager"});
    text +=
        std::string(", cluster: ") + one_of({"dgx-h100", "dgx-b200", "gh200", "h100-pcie", "gb200-nvl72"});
    text += std::string(", precision: ") + one_of({"bf16", "bf16", "fp8"});
    text += fmt::format(", seq_len: {}", one_of({512, 1024, 4096}));
    text += fmt::format(", global_batch: {}", one_of({6, 12, 24, 96}));
    RandomJob made{job_of(text + ", gpus: 1")};
    Job& job = made.job;
    shrink(job.model);
    job.gpus = job.model.has_experts() ? one_of({2, 3, 4}) : one_of({2, 4, 6, 8, 12});
    job.forward_only = one_in(12);
    job.memory_margin = one_of({0.0, 0.0, 0.5}) * kGiB;

    // From roomy down to less than the weights, gradients and optimizer state take.
    const Bytes state = Bytes(18) * static_cast<double>(parameters(job.model)) / job.gpus;
    job.cluster.gpu.memory = 4 * kGiB + state * one_of({0.4, 0.7, 1.0, 1.3, 2.0, 4.0});
    if (one_in(4)) job.cluster.host_memory = state * job.gpus * one_of({0.1, 0.7});

    const std::string pins =
        one_of({"", "", "", "", "pp: 2", "recompute: full", "offload: [none, activations]",
                "recompute_layers: 1", "tp: [1, 2], sequence_parallel: [true, false]",
                "offload: activations, recompute: [none, full]", "cuda_graphs: [true, false]"});
    made.options = pinned(pins);
    made.options.any_stack = one_in(3);
    made.options.top = one_of({1, 3, 10});
    made.options.threads = 1;
    made.description =
        fmt::format("job {}: {}, {} layers, {} GPUs; {}", count_++, text, job.model.layers, job.gpus, pins);
    return made;
  }

 private:
  void shrink(Model& model) {
    model.layers = one_of({4, 5, 7, 10});
    if (!model.has_experts()) return;
    model.experts = 4;
    model.top_k = 2;
    model.dense_layers = std::min(model.dense_layers, one_of({1, 3}));
  }

  std::mt19937 random_;
  int count_ = 0;
};

}  // namespace meshplan::testing
