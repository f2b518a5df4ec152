// A layout's chunks and ranks in full. A Pipeline is the summary of these that a schedule needs.
#pragma once

#include <vector>

#include "cost/overheads.hpp"
#include "cost/step_cost.hpp"
#include "meshplan/simulate/estimate.hpp"
#include "meshplan/simulate/pipeline.hpp"

namespace meshplan {

// Blocks of one kind that follow each other in a chunk.
struct BlockRun {
  std::size_t kind = 0;
  bool recomputed = false;
  int count = 1;

  bool operator==(const BlockRun&) const = default;
};

using MemoryParts = EnumMap<MemoryPart, Bytes>;

// For one micro-batch.
struct ChunkDetail {
  std::vector<BlockRun> runs;
  Seconds send_stall;     // what each of its passes loses to the sends that start and end it
  Bytes kept_logits;      // the share of Chunk::kept
  MemoryParts workspace;  // Chunk::workspace by part; below 0 where kept tensors are freed by then
};

struct RankDetail {
  cost::StepCost work;
  MemoryParts resident;
};

struct Stages {
  ops::BlockRow row;
  cost::LoadedBlocks costs;
  std::vector<ChunkDetail> chunks;
  std::vector<RankDetail> ranks;
  Pipeline pipeline;
};

Stages build_stages(const Job& job, const Layout& layout);

// The pipeline alone. Every chunk takes at least the sum of its blocks.
Pipeline assemble_pipeline(const Job& job, const Layout& layout, const ops::BlockRow& row,
                           const cost::LoadedBlocks& costs);

inline const cost::LoadedBlock& cost_of(const cost::LoadedBlocks& costs, const BlockRun& run) {
  return costs.of(run.kind, run.recomputed);
}

MemoryEstimate estimate_memory(const Job& job, const Layout& layout, const Stages& stages);

}  // namespace meshplan
