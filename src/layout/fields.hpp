// Every choice of a Layout, once. Flags, pins, stored settings, JSON, CSV and the search's cache keys are all
// made from this table, in this order.
#pragma once

#include <cstdint>
#include <string_view>
#include <tuple>
#include <vector>

#include "meshplan/input/limits.hpp"
#include "meshplan/layout/settings.hpp"

namespace meshplan {

// The first part of an estimate that reads a field. A search shares each part among the layouts that differ
// only in later fields.
enum class Scope : std::uint8_t { kBlock, kOverheads, kPipeline };

// Every layer, the embedding and the loss in a chunk of its own.
inline constexpr int kMostChunks = kMaxLayers + 2;

template <class Value, class Pinned = Value>
struct LayoutField {
  std::string_view key;
  Value Layout::* value;
  std::vector<Pinned> LayoutPins::* pins;
  Scope scope;
  std::string_view help;
  int least = 1;  // of a whole number
  int most = kMaxGpus;
};

inline constexpr std::tuple kLayoutFields{
    LayoutField<int>{"tp", &Layout::tp, &LayoutPins::tp, Scope::kBlock, "Tensor parallel degree"},
    LayoutField<int>{"pp", &Layout::pp, &LayoutPins::pp, Scope::kOverheads, "Pipeline parallel degree", 1,
                     kMostChunks},
    LayoutField<int>{"vpp", &Layout::vpp, &LayoutPins::vpp, Scope::kPipeline,
                     "Model chunks per pipeline rank", 1, kMostChunks},
    LayoutField<int>{"cp", &Layout::cp, &LayoutPins::cp, Scope::kBlock, "Context parallel degree"},
    LayoutField<int>{"ep", &Layout::ep, &LayoutPins::ep, Scope::kBlock, "Expert parallel degree"},
    LayoutField<int>{"etp", &Layout::etp, &LayoutPins::etp, Scope::kBlock,
                     "Tensor parallel degree inside the experts"},
    LayoutField<int>{"dp", &Layout::dp, &LayoutPins::dp, Scope::kOverheads,
                     "Data parallel degree: gpus / (tp * pp * cp)"},
    LayoutField<int>{"micro_batch", &Layout::micro_batch, &LayoutPins::micro_batch, Scope::kBlock,
                     "Sequences per micro-batch", 1, kMaxGlobalBatch},
    LayoutField<std::vector<int>, int>{
        "stage_layers", &Layout::stage_layers, &LayoutPins::stage_layers, Scope::kPipeline,
        "Layers per pipeline rank, as 15/16/16/15, or per chunk in model order"},
    LayoutField<Schedule>{"schedule", &Layout::schedule, &LayoutPins::schedule, Scope::kPipeline,
                          "Pipeline schedule (default: 1f1b, or interleaved when vpp > 1)"},
    LayoutField<Sharding>{"sharding", &Layout::sharding, &LayoutPins::sharding, Scope::kOverheads,
                          "ZeRO stage: which training state is sharded over dp * cp"},
    LayoutField<int>{"shard_group", &Layout::shard_group, &LayoutPins::shard_group, Scope::kOverheads,
                     "Ranks that share one copy of the state; fewer than dp * cp is hybrid sharding"},
    LayoutField<Recompute>{"recompute", &Layout::recompute, &LayoutPins::recompute, Scope::kBlock,
                           "What the backward pass computes again"},
    LayoutField<int>{
        "recompute_layers", &Layout::recompute_layers, &LayoutPins::recompute_layers, Scope::kPipeline,
        "Recompute only the first so many layers of each stage, or of each chunk when vpp > 1 (default: all; "
        "in a search, the fewest that fit)",
        0, kMaxLayers},
    LayoutField<Offload>{"offload", &Layout::offload, &LayoutPins::offload, Scope::kOverheads,
                         "What is kept in host memory"},
    LayoutField<bool>{"sequence_parallel", &Layout::sequence_parallel, &LayoutPins::sequence_parallel,
                      Scope::kBlock, "Shard norms and residuals over the TP group"},
    LayoutField<bool>{"tp_overlap", &Layout::tp_overlap, &LayoutPins::tp_overlap, Scope::kBlock,
                      "Overlap TP traffic with its GEMMs"},
    LayoutField<bool>{"dp_overlap", &Layout::dp_overlap, &LayoutPins::dp_overlap, Scope::kOverheads,
                      "Overlap gradient and weight traffic with compute"},
    LayoutField<bool>{"ep_overlap", &Layout::ep_overlap, &LayoutPins::ep_overlap, Scope::kBlock,
                      "Overlap expert traffic with another micro-batch's compute"},
    LayoutField<bool>{"cuda_graphs", &Layout::cuda_graphs, &LayoutPins::cuda_graphs, Scope::kBlock,
                      "Replay layers as CUDA graphs"},
    LayoutField<Dispatcher>{"dispatcher", &Layout::dispatcher, &LayoutPins::dispatcher, Scope::kBlock,
                            "How tokens reach their experts"},
    LayoutField<CpComm>{"cp_comm", &Layout::cp_comm, &LayoutPins::cp_comm, Scope::kBlock,
                        "How the CP group exchanges keys and values"},
    LayoutField<int>{
        "offload_layers", &Layout::offload_layers, &LayoutPins::offload_layers, Scope::kOverheads,
        "Offload the activations of only so many of the model's layers (default: all)", 0, kMaxLayers},
};

template <class Visit>
void for_each_layout_field(const Visit& visit) {
  std::apply([&](const auto&... field) { (visit(field), ...); }, kLayoutFields);
}

// A cache key: the layout with the fields of later scopes at their defaults.
inline Layout key_for(Scope scope, const Layout& layout) {
  Layout key;
  for_each_layout_field([&](const auto& field) {
    if (field.scope <= scope) key.*field.value = layout.*field.value;
  });
  return key;
}

}  // namespace meshplan
