#include "blocks.hpp"

#include <algorithm>
#include <utility>

#include "builder.hpp"
#include "ends/ends.hpp"
#include "meshplan/core/error.hpp"
#include "rewrites/lora.hpp"
#include "rewrites/transformers.hpp"
#include "sublayer.hpp"

namespace meshplan::ops {
namespace {

// The model's palette, or else the four layers that its plain keys can describe; and each layer's entry in
// it.
std::pair<std::vector<LayerKind>, std::vector<int>> palette_of(const Model& model) {
  std::vector<int> entries(model.layers);
  if (!model.palette.empty()) {
    for (std::size_t i = 0; i < entries.size(); ++i)
      entries[i] = model.layer_pattern[i % model.layer_pattern.size()];
    return {model.palette, entries};
  }
  for (int layer = 0; layer < model.layers; ++layer)
    entries[layer] = (model.is_moe_layer(layer) ? 2 : 0) + (model.is_windowed_layer(layer) ? 1 : 0);
  return {{plain_layer(model, false, false), plain_layer(model, false, true), plain_layer(model, true, false),
           plain_layer(model, true, true)},
          entries};
}

}  // namespace

bool BlockKind::has_experts() const {
  return layer.feed_forward.exists() && kind_of(layer.feed_forward).has_experts;
}

LayerKind plain_layer(const Model& model, bool experts, bool windowed) {
  LayerKind layer{std::string(windowed ? "windowed " : "") + (experts ? "MoE layer" : "dense layer"),
                  {model.has_mla() ? "latent_attention" : "attention"},
                  {experts ? "experts" : "mlp"}};
  if (windowed) layer.mixer.sizes["window"] = model.sliding_window;
  return layer;
}

BlockRow::BlockRow(const Model& model) : kinds_{{Place::kEmbedding, {"embedding"}}}, layers_(model.layers) {
  const auto [palette, entries] = palette_of(model);
  std::vector<std::size_t> kind_of_entry(palette.size());
  for (std::size_t entry = 0; entry < palette.size(); ++entry) {
    if (std::ranges::count(entries, static_cast<int>(entry)) == 0) continue;
    if (kinds_.size() > kMostLayerKinds) throw InputError(model.name + " has too many kinds of layer");
    kind_of_entry[entry] = kinds_.size();
    kinds_.push_back({Place::kLayer, palette[entry]});
  }
  for (std::size_t i = layers_.size(); i-- > 0;) {
    layers_[i].kind = kind_of_entry[entries[i]];
    if (i + 1 < layers_.size() && layers_[i + 1].kind == layers_[i].kind)
      layers_[i].run += layers_[i + 1].run;
    ++all_[layers_[i].kind];
  }
  if (model.mtp_layers > 0) {
    all_[size()] = model.mtp_layers;
    kinds_.push_back({Place::kPrediction, palette[model.mtp_kind < 0 ? entries.back() : model.mtp_kind]});
    kinds_.back().layer.name = "multi-token prediction";
  }
  kinds_.push_back({Place::kHead, {"output and loss"}});
  all_[kEmbedding] = all_[head()] = 1;
}

std::vector<BlockCounts> BlockRow::counts_of(const std::vector<int>& stage_layers) const {
  std::vector<BlockCounts> chunks(stage_layers.size());
  int layer = 0;
  for (std::size_t chunk = 0; chunk < chunks.size(); ++chunk) {
    for (const int end = layer + stage_layers[chunk]; layer < end;) {
      const int run = std::min(run_from(layer), end - layer);
      chunks[chunk][kind_of_layer(layer)] += run;
      layer += run;
    }
  }
  for (std::size_t kind = 0; kind < size(); ++kind) {
    if (!is_layer(kind)) (kind == kEmbedding ? chunks.front() : chunks.back())[kind] = all_[kind];
  }
  return chunks;
}

BlockOperations forward_operations(const Job& job, const Layout& layout, const BlockKind& kind,
                                   const BatchShape& batch) {
  BlockBuilder block(job, layout, batch);
  switch (kind.place) {
    case Place::kEmbedding:
      add_embedding(block);
      return {{}, std::move(block.operations)};
    case Place::kLayer:
      block.layer(kind.layer);
      break;
    case Place::kPrediction:
      add_multi_token_prediction(block, kind.layer);
      break;
    case Place::kHead:
      add_head(block);
      break;
  }
  return {block.residual_states(), std::move(block.operations)};
}

BlockOperations training_operations(const Job& job, const Layout& layout, const BlockKind& kind) {
  BlockOperations block = forward_operations(job, layout, kind, micro_batch_of(job, layout));
  if (job.options.lora) add_adapters(job, layout, *job.options.lora, block.operations);
  if (job.stack.runtime.transformers_modules) run_as_transformers(job, layout, kind.place, block);
  return block;
}

}  // namespace meshplan::ops
