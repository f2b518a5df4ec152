#include "serve/step_pricer.hpp"

#include "cost/pricer.hpp"
#include "meshplan/core/arithmetic.hpp"
#include "meshplan/cost/collectives.hpp"
#include "meshplan/cost/kernels.hpp"
#include "serve/memory.hpp"
#include "serve/routing.hpp"

namespace meshplan::serve {
namespace {

// Short prompts share one launch of attention, so each is priced among so many tokens of its like.
constexpr std::int64_t kTokensALaunch = 4096;

// The sampler widens the logits to FP32, and reads them again to choose.
constexpr Bytes kSamplerTraffic{10};

}  // namespace

StepPricer::StepPricer(const ServingJob& job, const Worker& worker)
    : job_(&job),
      worker_(worker),
      pass_(job, worker),
      uneven_stages_(static_cast<double>(round_up(job.model.layers, worker.pp)) / job.model.layers) {
  for (const Block& block : pass_.blocks()) {
    for (const ops::Operation& operation : pass_.operations(block, {.new_tokens = 1})) {
      const cost::StoredWeights weights = pass_.weights_of(block, operation);
      const int launches = is_quantised(weights.arithmetic) ? 2 : 1;
      launching_ += job.engine.constants.launch_time * (launches * block.count);
      const auto* matmul = std::get_if<ops::Matmul>(&operation.work);
      if (matmul != nullptr && operation.weights.expert)
        expert_gemms_.push_back(
            {{.n = matmul->gemm.n, .k = matmul->gemm.k, .weights = weights}, block.count});
    }
  }
}

StepParts StepPricer::dense(std::int64_t tokens) const {
  StepParts parts;
  for (const Block& block : pass_.blocks()) {
    if (block.kind.place == ops::Place::kHead) continue;
    for (const ops::Operation& operation : pass_.operations(block, {.sequences = tokens, .new_tokens = 1})) {
      if (!is_per_sequence(operation) && !operation.weights.expert)
        parts.add(price(block, operation), block.count * uneven_stages_);
    }
  }
  const Group stages = pp_group(pass_.as_layout());
  const Bytes message = element_size(Precision::kBf16) * static_cast<double>(tokens) * job_->model.hidden;
  for (int stage = 1; stage < worker_.pp; ++stage)
    parts[StepPart::kPp] += send_time(job_->cluster, stages, stage - 1, stage, message / worker_.tp);
  return parts;
}

Seconds StepPricer::experts(double tokens) const {
  if (expert_gemms_.empty()) return {};
  const ExpertLoad load = expert_load(job_->model, job_->common, worker_.ep, tokens);
  Seconds time;
  for (auto [gemm, layers] : expert_gemms_) {
    gemm.rows = load.rows;
    gemm.matrices = load.touched;
    time += streamed_gemm_time(job_->cluster.gpu, job_->common.kernels.streamed[gemm.weights.kernel], gemm) *
            layers;
  }
  return time * (job_->engine.constants.expert_slowdown * uneven_stages_);
}

Seconds StepPricer::decoding(std::int64_t sequences, std::int64_t context) const {
  return per_sequence({sequences, 1 + job_->draft_tokens, context}, true);
}

Seconds StepPricer::prefill(std::int64_t tokens, std::int64_t context) const {
  const std::int64_t alike = std::max<std::int64_t>(1, kTokensALaunch / tokens);
  return per_sequence({alike, tokens, context}, false) / static_cast<double>(alike);
}

// The last stage takes the head once for every micro-batch.
StepParts StepPricer::head(std::int64_t tokens) const {
  const Block& block = pass_.blocks().back();
  StepParts parts;
  for (const ops::Operation& operation : pass_.operations(block, {.sequences = tokens, .new_tokens = 1}))
    parts.add(price(block, operation), worker_.pp);
  const double logits = static_cast<double>(tokens) * job_->model.vocab;
  parts[StepPart::kTp] += collective_time(job_->cluster, tp_group(pass_.as_layout()), Collective::kAllGather,
                                          element_size(Precision::kBf16) * logits);
  parts[StepPart::kMemoryBound] += stream_time(job_->cluster.gpu, kSamplerTraffic * logits);
  return parts;
}

Seconds StepPricer::per_sequence(const ops::BatchShape& batch, bool decodes) const {
  const Gpu& gpu = job_->cluster.gpu;
  const EngineConstants& constants = job_->engine.constants;
  Seconds total;
  for (const Block& block : pass_.blocks()) {
    if (!block.is_mixer()) continue;
    // A recurrent state is read and written back.
    const Bytes state = 2 * kStateElement * static_cast<double>(batch.sequences * block.cache.per_sequence);
    Seconds time = stream_time(gpu, state);
    for (const ops::Operation& operation : pass_.operations(block, batch)) {
      if (!is_per_sequence(operation)) continue;
      const auto* attention = std::get_if<ops::FusedAttention>(&operation.work);
      if (attention == nullptr) {
        time += price(block, operation).total();
      } else if (decodes) {
        // The values of absorbed attention are a part of its keys.
        const Attention shape = pass_.absorbed(block, attention->local);
        const int width = shape.qk_dim + (shape == attention->local ? shape.v_dim : 0);
        time += split_kv_time(gpu, job_->common.kernels.split_kv, shape,
                              element_size(job_->kv_precision) * width) *
                constants.attention_slowdown;
      } else {
        time += attention_forward_time(gpu, attention->local) * (constants.gemm_slowdown / gpu.training_rate);
      }
    }
    total += time * block.count;
  }
  return total * uneven_stages_;
}

StepParts StepPricer::price(const Block& block, const ops::Operation& operation) const {
  StepParts parts;
  if (const auto* matmul = std::get_if<ops::Matmul>(&operation.work)) {
    parts[StepPart::kGemm] = linear_time(block, operation);
    // Without attention DP, a shared expert's output is summed together with the routed ones'.
    const bool summed_later = operation.in_expert_block && worker_.attention_dp == 1;
    if (matmul->split == ops::Split::kRows && !summed_later)
      parts[StepPart::kTp] = all_reduce_time(matmul->summed);
  } else if (const auto* pass = std::get_if<ops::MemoryPass>(&operation.work)) {
    // Engines fuse what training runs as several kernels.
    parts[StepPart::kMemoryBound] = pass_time(pass->moved / pass->kernels);
  } else if (const auto* sum = std::get_if<ops::Exchange>(&operation.work)) {
    parts[StepPart::kTp] = all_reduce_time(sum->size);
  } else if (const auto* exchange = std::get_if<ops::ExpertExchange>(&operation.work)) {
    parts[worker_.attention_dp > 1 ? StepPart::kEp : StepPart::kTp] = exchange_time(*exchange);
  } else {
    parts[StepPart::kAttention] = cost::Pricer(pass_.as_job(), pass_.as_layout()).of(operation.work).compute;
  }
  return parts;
}

// Reading the weights takes what it takes in any engine. The rest runs at the rate of a long training step.
Seconds StepPricer::linear_time(const Block& block, const ops::Operation& operation) const {
  const Gpu& gpu = job_->cluster.gpu;
  const cost::StoredWeights weights = pass_.weights_of(block, operation);
  Gemm gemm = std::get<ops::Matmul>(operation.work).gemm;
  const auto rows = static_cast<double>(gemm.m * gemm.groups);
  if (weights.kernel >= cost::WeightKernel::kMxfp4) {
    cost::StreamedConstants constants = job_->common.kernels.streamed[weights.kernel];
    constants.fixed = gpu.kernels.gemm[weights.arithmetic].fixed;
    constants.traffic = 0;
    return streamed_gemm_time(gpu, constants,
                              {rows, static_cast<double>(gemm.groups), gemm.n, gemm.k, weights});
  }
  gemm.dtype = weights.arithmetic;
  const Seconds whole = gemm_time(gpu, gemm);
  gemm.m = 1;
  const Seconds reading = std::min(whole, gemm_time(gpu, gemm));
  const double rate = gemm.dtype == Precision::kNvfp4 ? gpu.fp4_training_rate : gpu.training_rate;
  const Bytes cast =
      (element_size(Precision::kBf16) + element_size(gemm.dtype)) * rows * static_cast<double>(gemm.k);
  return reading + (whole - reading) * (job_->engine.constants.gemm_slowdown / rate) +
         (is_quantised(gemm.dtype) ? pass_time(cast) : Seconds{});
}

// Under TP alone every rank has all tokens already, and only the results are summed. Attention ranks send
// each token to its experts' ranks; or, if experts are sliced, to all.
Seconds StepPricer::exchange_time(const ops::ExpertExchange& exchange) const {
  const bool dispatches = exchange.waits_for_counts;
  if (worker_.attention_dp == 1)
    return dispatches ? Seconds{} : all_reduce_time(exchange.token_size * exchange.tokens);

  const Cluster& cluster = job_->cluster;
  const Group group{worker_.stage_gpus(), 1, worker_.gpus()};
  const Precision sent =
      dispatches ? stored_as(job_->precision, cluster.gpu, true).arithmetic : Precision::kBf16;
  const Bytes token = exchange.token_size * (element_size(sent) / element_size(Precision::kBf16));
  const Seconds to_all =
      collective_time(cluster, group, Collective::kAllGather, token * exchange.tokens * worker_.attention_dp);
  if (worker_.ep < group.size) return to_all;
  const Seconds to_experts =
      deepep_time(cluster, group, exchange.tokens / worker_.tp, job_->model.top_k, token);
  return std::min(to_all, to_experts) * job_->common.exchange_exposed;
}

Seconds StepPricer::all_reduce_time(Bytes size) const {
  return cost::own_all_reduce_time(job_->cluster, tp_group(pass_.as_layout()), size,
                                   job_->engine.constants.all_reduce_latency);
}

Seconds StepPricer::pass_time(Bytes moved) const {
  const EngineConstants& constants = job_->engine.constants;
  return moved > Bytes{}
             ? constants.kernel_time + moved * constants.pass_traffic / job_->cluster.gpu.memory_bandwidth
             : Seconds{};
}

}  // namespace meshplan::serve
