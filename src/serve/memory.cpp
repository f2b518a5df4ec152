#include "serve/memory.hpp"

#include <limits>

namespace meshplan::serve {
namespace {

constexpr Bytes kActivation{2};

// Hidden states that live through a layer: its input, the residual, the normalised copy and the output.
constexpr double kLiveHiddenStates = 4;

// What a step's widest tensors hold for one token: in any dense part, and in the experts' standing workspace.
struct Widths {
  double dense = 0;
  double routed = 0;
};

struct Contents {
  ops::PerBlock<Bytes> weights{};
  Bytes tied;  // of the head's, those that are the embedding's own
  Widths widths;
};

Contents contents_of(const ServingJob& job, const ForwardPass& pass) {
  Contents contents;
  for (const Block& block : pass.blocks()) {
    for (const ops::Operation& operation : pass.operations(block, {.new_tokens = 1})) {
      const Bytes size = pass.weights_of(block, operation).size * operation.weights.matrix +
                         kActivation * operation.weights.other;
      contents.weights[block.index] += size;
      if (operation.weights.tied) contents.tied += size;
      const auto* matmul = std::get_if<ops::Matmul>(&operation.work);
      if (matmul == nullptr || operation.logits) continue;
      // A gated activation's output is half as wide again as its input.
      const double width = 1.5 * static_cast<double>(matmul->gemm.n);
      double& widest = operation.weights.expert ? contents.widths.routed : contents.widths.dense;
      widest = std::max(widest, width);
    }
  }
  if (contents.widths.routed > 0)
    contents.widths.routed = job.model.top_k * (contents.widths.routed / 1.5 + job.model.hidden);
  return contents;
}

Bytes activations_of(const ServingJob& job, const Worker& worker, const Widths& widths, bool samples) {
  const Model& model = job.model;
  const double tokens = worker.max_tokens;
  const Bytes forward = kActivation * tokens * (widths.dense + kLiveHiddenStates * model.hidden);
  const Bytes sampler = job.engine.logit_size * std::min(worker.max_batch, worker.max_tokens) * model.vocab +
                        2 * kActivation * tokens * model.hidden;
  const double routed_tokens = tokens * std::max(1, worker.attention_dp / worker.ep);
  return std::max(forward, samples ? sampler : Bytes{}) + kActivation * routed_tokens * widths.routed;
}

// PyTorch sees all but the driver's half of what a context takes.
void budget(const ServingJob& job, const Worker& worker, WorkerMemory& memory) {
  const Gpu& gpu = job.cluster.gpu;
  const Engine& engine = job.engine;
  const Bytes outside =
      engine.runtime_memory + (worker.stage_gpus() > 1 ? engine.communicator_memory : Bytes{});
  memory.capacity = gpu.memory;
  memory.runtime = gpu.context_memory + outside + engine.graph_memory;
  const Bytes left = gpu.memory - memory.weights - memory.activations - memory.runtime;

  memory.fraction = job.memory_fraction > 0 ? job.memory_fraction : engine.memory_fraction;
  if (memory.fraction == 0) {
    const Bytes reserve = std::max(engine.least_reserve, memory.activations + engine.graph_memory);
    memory.fraction = std::max(0.01, std::floor(100 * (1 - reserve / gpu.memory)) / 100);
  }
  if (engine.budget == Budget::kTotal) {
    memory.kv_cache = (gpu.memory - gpu.context_memory / 2) * memory.fraction - memory.weights -
                      memory.activations - outside - (engine.budgets_graphs ? engine.graph_memory : Bytes{});
  } else if (engine.budget == Budget::kStatic) {
    memory.kv_cache = (gpu.memory - gpu.context_memory - outside) * memory.fraction - memory.weights;
  } else {
    memory.kv_cache = left > Bytes{} ? left * memory.fraction : left;
  }
}

// With `windows` off, every layer counts at full length and recurrent states are left out.
Bytes cache_of(const ServingJob& job, const ForwardPass& pass, const ops::BlockCounts& counts, double tokens,
               bool windows = true) {
  Bytes size;
  for (const Block& block : pass.blocks()) {
    const ops::CacheSize& cache = block.cache;
    const double kept = windows && cache.window > 0 ? std::min<double>(tokens, cache.window) : tokens;
    const double states = windows ? static_cast<double>(cache.per_sequence) * (1 + job.draft_tokens) : 0;
    size += (element_size(job.kv_precision) * kept * static_cast<double>(cache.per_token) +
             kStateElement * states) *
            counts[block.index];
  }
  return size;
}

}  // namespace

WorkerMemory memory_of(const ServingJob& job, const Worker& worker, const ForwardPass& pass) {
  const ops::BlockRow& row = pass.row();
  const Contents contents = contents_of(job, pass);
  std::vector<int> stage_layers(worker.pp, row.layers() / worker.pp);
  for (int stage = 0; stage < row.layers() % worker.pp; ++stage) ++stage_layers[stage];
  std::vector<ops::BlockCounts> stages = row.counts_of(stage_layers);
  // The draft is one more layer.
  if (job.draft_tokens > 0) ++stages.back()[row.kind_of_layer(row.layers() - 1)];

  WorkerMemory tightest;
  double fewest = std::numeric_limits<double>::infinity();
  for (const ops::BlockCounts& counts : stages) {
    WorkerMemory memory;
    memory.weights = ops::total_of(counts, contents.weights) - (worker.pp == 1 ? contents.tied : Bytes{});
    memory.activations = activations_of(job, worker, contents.widths, counts[row.head()] > 0);
    budget(job, worker, memory);

    const Bytes at_first = cache_of(job, pass, counts, job.input_len);
    const Bytes at_last = cache_of(job, pass, counts, job.input_len + job.output_len);
    memory.per_token = std::max(Bytes(1), (at_last - at_first) / job.output_len);
    memory.per_request = std::max(Bytes{}, at_first - memory.per_token * job.input_len);
    memory.longest_request = cache_of(job, pass, counts, job.max_len);
    const Bytes whole_token = cache_of(job, pass, counts, 1, false);
    if (whole_token > Bytes{} && memory.kv_cache > Bytes{})
      memory.kv_tokens = static_cast<std::int64_t>(memory.kv_cache / whole_token) * worker.attention_dp;

    const double requests = memory.kv_cache / std::max(Bytes(1), at_last);
    if (requests < fewest) {
      fewest = requests;
      tightest = memory;
    }
  }
  return tightest;
}

}  // namespace meshplan::serve
