#include "serve/operations.hpp"

#include "core/refusal.hpp"

namespace meshplan::serve {
namespace {

constexpr std::int64_t kScaleBlock = 128;  // of fp8-block's weights, along both axes

Precision sixteen_bits(const Gpu& gpu) {
  return gpu.supports(Precision::kBf16) ? Precision::kBf16 : Precision::kFp16;
}

Layout layout_of(const Worker& worker) {
  return {.tp = worker.tp,
          .pp = worker.pp,
          .ep = worker.ep,
          .etp = worker.stage_gpus() / worker.ep,
          .dp = worker.attention_dp,
          .dispatcher = Dispatcher::kDeepEp};
}

// Engines copy a KV head to the ranks that share it, sample in place of a loss, and sort tokens inside the
// experts' kernels.
bool only_trains(const ops::Operation& operation) {
  if (const auto* exchange = std::get_if<ops::Exchange>(&operation.work))
    return exchange->op != Collective::kAllReduce;
  return std::holds_alternative<ops::CrossEntropy>(operation.work) ||
         (operation.routed && std::holds_alternative<ops::MemoryPass>(operation.work));
}

}  // namespace

cost::StoredWeights stored_as(Checkpoint precision, const Gpu& gpu, bool expert) {
  using enum cost::WeightKernel;
  const auto on = [&](Bytes size, Precision arithmetic, cost::WeightKernel kernel) -> cost::StoredWeights {
    if (gpu.supports(arithmetic)) return {size, arithmetic, kernel};
    return {size, sixteen_bits(gpu), kWidening};
  };
  switch (precision) {
    case Checkpoint::kFp8:
      return on(Bytes(1), Precision::kFp8, kFp8);
    case Checkpoint::kFp8Block:
      return on(Bytes(1 + 4.0 / (kScaleBlock * kScaleBlock)), Precision::kFp8Block, kFp8Block);
    case Checkpoint::kNvfp4:
      return on(element_size(Precision::kNvfp4), Precision::kNvfp4, kNvfp4);
    case Checkpoint::kMxfp4:
      return on(Bytes(0.5 + 1.0 / 32), Precision::kMxfp8, kMxfp4);
    // A 16-bit scale for 32 weights, as in Kimi K2's experts; or a scale and a zero for 128, as in AWQ and
    // GPTQ.
    case Checkpoint::kInt4:
      return {Bytes(expert ? 0.5 + 2.0 / 32 : 0.5 + 2.5 / 128), sixteen_bits(gpu), kWidening};
    case Checkpoint::kBf16:
    case Checkpoint::kFp16:
      break;
  }
  return {Bytes(2), sixteen_bits(gpu), kPlain};
}

ForwardPass::ForwardPass(const ServingJob& job, const Worker& worker)
    : job_(&job),
      plain_{.model = job.model,
             .cluster = job.cluster,
             .gpus = worker.gpus(),
             .precision = sixteen_bits(job.cluster.gpu),
             .forward_only = true},
      layout_(layout_of(worker)),
      row_(job.model) {
  plain_.stack.runtime.fused_projections = true;
  plain_.stack.runtime.fused_activation = true;
  for (std::size_t index = 0; index < row_.size(); ++index) {
    if (row_[index].is_end()) blocks_.push_back({row_[index], index});
    if (!row_.is_layer(index)) continue;
    const auto add = [&](const Sublayer& part, const LayerKind& half) {
      if (!part.exists()) return;
      const auto cache = ops::kind_of(part).cache;
      blocks_.push_back({{ops::Place::kLayer, half},
                         index,
                         row_.all()[index],
                         cache != nullptr ? cache(job.model, part, worker.tp) : ops::CacheSize{}});
    };
    const LayerKind& layer = row_[index].layer;
    add(layer.mixer, {.mixer = layer.mixer});
    add(layer.feed_forward, {.feed_forward = layer.feed_forward});
  }
}

std::vector<ops::Operation> ForwardPass::operations(const Block& block, const ops::BatchShape& batch) const {
  std::vector<ops::Operation> list = ops::forward_operations(plain_, layout_, block.kind, batch).operations;
  std::erase_if(list, only_trains);
  return list;
}

// The 4-bit checkpoints of MoE models leave attention in 16 bits; MXFP4 and INT4 ones, all but the routed
// experts.
cost::StoredWeights ForwardPass::weights_of(const Block& block, const ops::Operation& operation) const {
  const Checkpoint precision = job_->precision;
  const bool expert = operation.weights.expert;
  const bool spared = job_->model.has_experts() && precision >= Checkpoint::kNvfp4 &&
                      (precision == Checkpoint::kNvfp4 ? block.is_mixer() : !expert);
  return stored_as(operation.weights.matrix > 0 && !spared ? precision : Checkpoint::kBf16, job_->cluster.gpu,
                   expert);
}

Attention ForwardPass::absorbed(const Block& block, Attention shape) const {
  const Model& model = job_->model;
  const int latent = model.kv_lora_rank + model.qk_rope_dim;
  if (!model.has_mla() || block.cache.per_token < latent || shape.qk_dim != model.head_dim) return shape;
  shape.kv_heads = 1;
  shape.qk_dim = latent;
  shape.v_dim = model.kv_lora_rank;
  return shape;
}

bool can_split(const ServingJob& job, const Worker& worker, std::string* why) {
  const Model& model = job.model;
  if (worker.pp > model.layers)
    return refuse(why, "pp {} is more than the {} layers", worker.pp, model.layers);
  if (!model.has_experts() && worker.ep > 1)
    return refuse(why, "ep {} needs a model with experts", worker.ep);
  if (model.has_experts() && worker.ep > model.experts)
    return refuse(why, "ep {} is more than the {} experts", worker.ep, model.experts);
  if (worker.stage_gpus() % worker.ep != 0) {
    return refuse(why, "ep {} does not divide the {} GPUs of tp {} and attention_dp {}", worker.ep,
                  worker.stage_gpus(), worker.tp, worker.attention_dp);
  }
  return ops::layers_divide(model, {.tp = worker.tp}, why);
}

bool splits_evenly(const ServingJob& job, const Worker& worker, std::string* why) {
  const Model& model = job.model;
  const Engine& engine = job.engine;
  if (!engine.slices_attention_ranks && worker.tp > 1 && worker.attention_dp > 1)
    return refuse(why, "{} cannot combine tp {} with attention_dp {}", engine.name, worker.tp,
                  worker.attention_dp);
  if (!engine.slices_spread_experts && worker.ep > 1 && worker.ep < worker.stage_gpus()) {
    return refuse(why, "{} spreads experts over all {} GPUs of a stage or over none, not {} ways",
                  engine.name, worker.stage_gpus(), worker.ep);
  }
  if (!ops::layers_divide(model, layout_of(worker), why)) return false;
  const int width = model.has_experts() ? model.expert_ffn : model.ffn;
  const int slices = model.has_experts() ? worker.stage_gpus() / worker.ep : worker.tp;
  if (width % slices != 0) return refuse(why, "{} slices do not divide the FFN width of {}", slices, width);
  return job.precision != Checkpoint::kFp8Block || slices == 1 || width / slices % kScaleBlock == 0 ||
         refuse(why, "{} slices of the FFN width of {} cut through fp8-block's blocks of {}", slices, width,
                kScaleBlock);
}

}  // namespace meshplan::serve
