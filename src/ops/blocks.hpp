// A model as a row of blocks: the embedding, its layers, any multi-token prediction, and the head. Blocks of
// one kind are alike, so each kind is described and priced once, and figures are kept by the kind's index.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "batch.hpp"
#include "operation.hpp"

namespace meshplan {

// One micro-batch's hidden states, as one rank sends them to the next stage.
Bytes stage_message(const Job& job, const Layout& layout);

// The rows of the output layer, over all TP ranks.
std::int64_t padded_vocab(const Job& job, int tp);

// One step's forward and backward FLOPs, with causal attention halved and no padding or recomputation.
Flops model_flops(const Job& job);

// Those that get a gradient.
double trained_parameters(const Job& job);

}  // namespace meshplan

namespace meshplan::ops {

enum class Place : std::uint8_t { kEmbedding, kLayer, kPrediction, kHead };

struct BlockKind {
  Place place = Place::kLayer;
  LayerKind layer;  // only its name, at either end

  [[nodiscard]] bool is_end() const { return place == Place::kEmbedding || place == Place::kHead; }
  [[nodiscard]] bool has_experts() const;
};

// The layer that a model's plain keys describe.
LayerKind plain_layer(const Model& model, bool experts, bool windowed);

// One value for each kind of block in a row, by its index.
inline constexpr std::size_t kMostLayerKinds = 8;
template <class T>
using PerBlock = std::array<T, kMostLayerKinds + 3>;
using BlockCounts = PerBlock<int>;

// The sum over the kinds of a count times an amount.
template <class Count, class Amount>
Amount total_of(const PerBlock<Count>& counts, const PerBlock<Amount>& each) {
  Amount total{};
  for (std::size_t kind = 0; kind < counts.size(); ++kind) total += each[kind] * counts[kind];
  return total;
}

class BlockRow {
 public:
  explicit BlockRow(const Model& model);

  // The embedding's kind is the first and the head's the last; those of the layers follow the first.
  static constexpr std::size_t kEmbedding = 0;
  [[nodiscard]] std::size_t head() const { return kinds_.size() - 1; }
  [[nodiscard]] std::size_t size() const { return kinds_.size(); }
  [[nodiscard]] const BlockKind& operator[](std::size_t kind) const { return kinds_[kind]; }
  [[nodiscard]] bool is_layer(std::size_t kind) const { return kinds_[kind].place == Place::kLayer; }

  [[nodiscard]] int layers() const { return static_cast<int>(layers_.size()); }
  [[nodiscard]] std::size_t kind_of_layer(int layer) const { return layers_[layer].kind; }
  // How many layers from this one on are of its kind.
  [[nodiscard]] int run_from(int layer) const { return layers_[layer].run; }

  [[nodiscard]] bool has_one_kind_of_layer() const { return run_from(0) == layers(); }

  [[nodiscard]] const BlockCounts& all() const { return all_; }

  // For each chunk, with the embedding on the first, and any multi-token prediction and the head on the last.
  [[nodiscard]] std::vector<BlockCounts> counts_of(const std::vector<int>& stage_layers) const;

 private:
  struct Layer {
    std::size_t kind = 0;
    int run = 1;
  };

  std::vector<BlockKind> kinds_;
  std::vector<Layer> layers_;
  BlockCounts all_{};
};

BlockOperations forward_operations(const Job& job, const Layout& layout, const BlockKind& kind,
                                   const BatchShape& batch);

// Those of one micro-batch, as the job trains them: with any adapters, and with the kernels of its stack.
BlockOperations training_operations(const Job& job, const Layout& layout, const BlockKind& kind);

}  // namespace meshplan::ops
