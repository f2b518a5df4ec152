#include "vision.hpp"

#include <algorithm>

#include "meshplan/core/arithmetic.hpp"

namespace meshplan::ops {
namespace {

// The squares of patches that attention spans.
struct Tiles {
  std::int64_t count = 1;
  std::int64_t patches = 0;  // of each
};

Tiles tiles_of(const VisionTower& tower, int image_size) {
  const std::int64_t along = tower.tiles ? ceil_div(image_size, tower.image_size) : 1;
  const std::int64_t side = std::int64_t{tower.merge} *
                            ceil_div(tower.tiles ? tower.image_size : image_size, tower.patch * tower.merge);
  return {along * along, side * side};
}

// The layers are alike, so one stands for all: it takes the patches of every layer at once, and is then given
// the weights and the launches of them all.
void add_tower_layers(BlockBuilder& block, Tiles tiles) {
  const VisionTower& tower = block.model.vision;
  const int tp = block.layout.tp;
  const auto rows = static_cast<double>(tiles.count * tiles.patches * tower.layers);
  const Bytes states = block.tensor(block.layout.sequence_parallel ? rows / tp : rows, tower.hidden);
  const int heads = ceil_div(tower.heads, tp);
  const int head_dim = tower.hidden / tower.heads;
  const std::int64_t width = std::int64_t{heads} * head_dim;
  const std::int64_t ffn = ceil_div(tower.ffn, tp);
  const int inputs = tower.gated ? 2 : 1;
  const auto project = [&](std::string_view name, std::int64_t in, std::int64_t out, Split split) {
    block.linear({.name = name, .tokens = rows, .in = in, .out = out, .split = split, .matrix = false})
        .kept.for_input = split == Split::kColumns ? block.tensor(rows, out) : Bytes{};
  };
  const auto add_norm = [&] {
    Operation& norm = block.pass("vision norm and residual", 5 * states, 6 * states);
    norm.kept = {.for_input = states, .for_weight = states};
    norm.launches.modules = 2;
  };

  const std::size_t first = block.operations.size();
  add_norm();
  project("vision QKV projection", tower.hidden, 3 * width, Split::kColumns);
  const AttentionKernel kernel = block.job.options.attention;
  Operation& core = block.add("vision attention", FusedAttention{{.kernel = kernel,
                                                                  .batch = tiles.count * tower.layers,
                                                                  .q_len = tiles.patches,
                                                                  .kv_len = tiles.patches,
                                                                  .heads = heads,
                                                                  .kv_heads = heads,
                                                                  .qk_dim = head_dim,
                                                                  .v_dim = head_dim,
                                                                  .causal = false}});
  core.kept.for_input =
      block.tensor(rows, width + (kernel == AttentionKernel::kUnfused ? heads * tiles.patches : 0));
  core.launches.modules = 3;  // with the rotary embedding
  project("vision output projection", width, tower.hidden, Split::kRows);
  add_norm();
  project("vision up projection", tower.hidden, inputs * ffn, Split::kColumns);
  const Bytes inner = block.tensor(rows, ffn);
  block.pass("vision activation", (inputs + 1) * inner, (2 * inputs + 1) * inner).kept.for_weight = inner;
  project("vision down projection", ffn, tower.hidden, Split::kRows);

  for (std::size_t i = first; i < block.operations.size(); ++i) {
    Operation& operation = block.operations[i];
    operation.weights.scale(tower.layers);
    operation.launches.modules *= tower.layers;
    operation.scratch = operation.scratch / tower.layers;
  }
}

}  // namespace

std::int64_t image_tokens(const VisionTower& tower, int image_size) {
  const Tiles tiles = tiles_of(tower, image_size);
  return tiles.count * tiles.patches / (std::int64_t{tower.merge} * tower.merge);
}

// TP splits the tower's layers; every CP rank runs all of it. The projector is trained even if the tower is
// not.
void add_vision_tower(BlockBuilder& block) {
  const VisionTower& tower = block.model.vision;
  const TrainingData& data = block.job.data;
  const std::int64_t images = block.batch.sequences * data.images_per_sample;
  Tiles tiles = tiles_of(tower, data.image_size);
  tiles.count *= images;

  const std::size_t first = block.operations.size();
  const auto patches = static_cast<double>(tiles.count * tiles.patches);
  Operation& embedding = block.linear({.name = "patch embedding",
                                       .tokens = patches,
                                       .in = tower.patch_inputs,
                                       .out = tower.hidden,
                                       .matrix = false});
  embedding.weights.other += static_cast<double>(tower.other_parameters);
  embedding.kept.for_weight = block.tensor(patches, tower.patch_inputs);
  add_tower_layers(block, tiles);
  for (std::size_t i = first; !data.train_vision && i < block.operations.size(); ++i) {
    Operation& operation = block.operations[i];
    operation.forward_only = operation.weights.frozen = true;
    operation.kept = {};
  }

  const auto tokens = static_cast<double>(images * image_tokens(tower, data.image_size) * tower.projectors);
  for (std::size_t i = 1; i < tower.projector.size(); ++i) {
    const int in = tower.projector[i - 1];
    Operation& projection = block.linear(
        {.name = "vision projector", .tokens = tokens, .in = in, .out = tower.projector[i], .matrix = false});
    projection.weights.scale(tower.projectors);
    projection.kept = {.for_input = block.tensor(tokens, in), .for_weight = block.tensor(tokens, in)};
    projection.launches.modules = 2.0 * tower.projectors;
  }
}

}  // namespace meshplan::ops

std::int64_t meshplan::vision_parameters(const Model& model) {
  const VisionTower& tower = model.vision;
  const std::int64_t hidden = tower.hidden;
  std::int64_t count = tower.other_parameters + tower.patch_inputs * hidden +
                       tower.layers * hidden * (4 * hidden + (tower.gated ? 3 : 2) * std::int64_t{tower.ffn});
  for (std::size_t i = 1; i < tower.projector.size(); ++i)
    count += std::int64_t{tower.projectors} * tower.projector[i - 1] * tower.projector[i];
  return count;
}
