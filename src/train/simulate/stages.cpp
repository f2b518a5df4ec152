#include "stages.hpp"

#include <algorithm>
#include <numeric>
#include <optional>

#include "cost/footprint.hpp"
#include "meshplan/simulate/play.hpp"
#include "train/schedules/kinds.hpp"

namespace meshplan {
namespace {

// A rank holds a message to send and one to receive in each direction.
constexpr double kPipelineBuffers = 4;

Bytes sum_of(const MemoryParts& parts) {
  return std::accumulate(parts.values.begin(), parts.values.end(), Bytes{});
}

class Assembler {
 public:
  Assembler(const Job& job, const Layout& layout, const ops::BlockRow& row, const cost::LoadedBlocks& costs)
      : job_(job),
        layout_(layout),
        row_(row),
        costs_(costs),
        runtime_(job.stack.runtime),
        sizes_(state_sizes(job)),
        message_(stage_message(job, layout)),
        gradients_grow_(ops::gradients_grow(job, layout)) {}

  // The details are filled only if asked for: a search needs none.
  Pipeline assemble(Stages* details) const {
    Pipeline pipeline{.schedule = layout_.schedule,
                      .micro_batches = micro_batches(job_, layout_),
                      .forward_only = job_.forward_only};
    pipeline.chunks.resize(layout_.stage_layers.size());
    pipeline.ranks.resize(static_cast<std::size_t>(layout_.pp));
    std::vector<Holding> holdings(pipeline.chunks.size());
    const std::vector<Seconds> hops = hop_times();

    // Neighbouring chunks mostly hold the same blocks, and then differ only in their sends.
    std::vector<BlockRun> runs;
    ChunkDetail detail;
    Chunk blocks;
    int first_layer = 0;
    for (std::size_t c = 0; c < pipeline.chunks.size(); ++c) {
      list_blocks(runs, c, first_layer);
      first_layer += layout_.stage_layers[c];
      if (runs == detail.runs) {
        holdings[c] = holdings[c - 1];
      } else {
        detail.runs = runs;
        holdings[c] = sum_blocks(blocks, detail);
      }
      Chunk& chunk = pipeline.chunks[c] = blocks;
      chunk.send = c + 1 < pipeline.chunks.size() ? hops[c % hops.size()] : Seconds{};
      detail.send_stall = cost::send_stall(job_, c > 0 ? pipeline.chunks[c - 1].send : Seconds{}, chunk.send);
      chunk.forward += detail.send_stall;
      if (!job_.forward_only) chunk.backward += detail.send_stall;
      if (details != nullptr) details->chunks.push_back(detail);
    }
    std::optional<LoadCost> previous;
    for (int r = 0; r < layout_.pp; ++r) {
      const RankDetail rank = sum_chunks(pipeline, holdings, r, previous);
      if (details != nullptr) details->ranks.push_back(rank);
    }
    return pipeline;
  }

 private:
  // What a chunk adds to its rank's standing load.
  struct Holding {
    ops::Parameters parameters;
    double first_block = 0;
    Bytes placeholders;
    Bytes largest_reduction;
  };

  // Neighbouring ranks mostly bear the same load.
  struct LoadCost {
    cost::RankLoad load;
    cost::StepCost work;
    State state;
  };

  // From each rank to the next, the last to the first. A slice that was scattered is gathered on arrival.
  [[nodiscard]] std::vector<Seconds> hop_times() const {
    std::vector<Seconds> hops(static_cast<std::size_t>(layout_.pp));
    if (layout_.pp == 1) return hops;
    const Seconds regather =
        runtime_.scatters_sends && !layout_.sequence_parallel
            ? cost::traffic_time(job_, tp_group(layout_), Collective::kAllGather, message_ * layout_.tp)
            : Seconds{};
    for (int r = 0; r < layout_.pp; ++r) {
      hops[static_cast<std::size_t>(r)] =
          cost::transfer_time(job_, pp_group(layout_), r, (r + 1) % layout_.pp, message_) + regather;
    }
    return hops;
  }

  void list_blocks(std::vector<BlockRun>& runs, std::size_t chunk, int first_layer) const {
    runs.clear();
    if (chunk == 0) runs.push_back({ops::BlockRow::kEmbedding});
    const int layers = layout_.stage_layers[chunk];
    for (int i = 0; i < layers; i += runs.back().count) {
      BlockRun run{row_.kind_of_layer(first_layer + i), i < layout_.recompute_layers};
      const int most = (run.recomputed ? std::min(layers, layout_.recompute_layers) : layers) - i;
      run.count = std::min(most, row_.run_from(first_layer + i));
      runs.push_back(run);
    }
    if (chunk + 1 < layout_.stage_layers.size()) return;
    if (job_.model.mtp_layers > 0) {
      const bool every_layer = layout_.recompute_layers >= *std::ranges::max_element(layout_.stage_layers);
      runs.push_back({row_.head() - 1, every_layer, job_.model.mtp_layers});
    }
    runs.push_back({row_.head()});
  }

  Holding sum_blocks(Chunk& chunk, ChunkDetail& detail) const {
    Holding holding;
    chunk = {};
    detail.kept_logits = {};
    Bytes largest_layer;
    for (const BlockRun& run : detail.runs) {
      const cost::LoadedBlock& block = cost_of(costs_, run);
      chunk.forward += block.forward.total() * run.count;
      chunk.backward += block.backward.total() * run.count;
      chunk.weight_gradient += block.weight_gradient * run.count;
      chunk.kept += block.kept * run.count;
      chunk.kept_for_weight_gradient += block.kept_for_weight_gradient * run.count;
      chunk.offloaded += block.offloaded * run.count;
      detail.kept_logits += block.kept_logits * run.count;
      largest_layer = std::max(largest_layer, block.kept - block.kept_logits);
      holding.parameters.add(block.parameters, run.count);
      holding.placeholders = std::max(holding.placeholders, block.placeholders);
      holding.largest_reduction = std::max(holding.largest_reduction, block.reducing);
    }
    if (!detail.runs.empty()) holding.first_block = cost_of(costs_, detail.runs.front()).parameters.total();

    detail.workspace = fullest_moment(detail.runs);
    // Overlapping expert exchanges pairs a forward pass with a backward one, layer by layer. Without a
    // pipeline each layer frees what its partner takes, so one more layer is in flight; with one, a whole
    // chunk more is.
    if (layout_.ep_overlap)
      detail.workspace[MemoryPart::kActivations] +=
          layout_.pp > 1 ? chunk.kept - detail.kept_logits : largest_layer;
    chunk.workspace = sum_of(detail.workspace);
    return holding;
  }

  // Follows the backward pass from the chunk's last block to its first. A block runs beside the reduction of
  // the one after it and the gathering of the one before it; then its own gradients are copied for their
  // reduction.
  [[nodiscard]] MemoryParts fullest_moment(const std::vector<BlockRun>& runs) const {
    MemoryParts fullest;
    MemoryParts passed;  // what the blocks already passed have freed, and the gradients that they left
    const auto consider = [&](Bytes activations, Bytes logits, Bytes buffers) {
      MemoryParts moment = passed;
      moment[MemoryPart::kActivations] += activations - logits;
      moment[MemoryPart::kLogits] += logits;
      moment[MemoryPart::kBuffers] += buffers;
      if (sum_of(moment) > sum_of(fullest)) fullest = moment;
    };
    const auto pass = [&](const cost::LoadedBlock& block, int count) {
      passed[MemoryPart::kActivations] -= (block.kept - block.kept_logits) * count;
      passed[MemoryPart::kLogits] -= block.kept_logits * count;
      if (gradients_grow_) passed[MemoryPart::kGradients] += gradients_of(block.parameters) * count;
    };

    // The forward pass ends with autocast's cache full, and with the loss short of its peak by one copy of
    // the logits.
    Bytes cached_casts;
    for (const BlockRun& run : runs) cached_casts += cost_of(costs_, run).cached_casts * run.count;
    if (cached_casts > Bytes{}) {
      const cost::LoadedBlock& last = cost_of(costs_, runs.back());
      consider(last.workspace - last.kept_logits, last.workspace_logits - last.kept_logits, cached_casts);
    }

    Bytes reducing;
    const auto run_block = [&](const cost::LoadedBlock& block, Bytes next_gathered) {
      const Bytes prefetched = dense_shards(layout_) > 1 ? next_gathered : Bytes{};
      consider(block.workspace, block.workspace_logits, block.gathered + prefetched + reducing);
      pass(block, 1);
      reducing = block.reducing;
      if (reducing > Bytes{})
        consider({}, {}, ops::gathered_weights(job_, block.parameters) + reducing + prefetched);
    };
    // Within a run, memory changes by the same amount from block to block, except at the run's first block,
    // whose reduction overlaps another kind's, and at its last, which prefetches another kind. So the fullest
    // moment is in one of the first two blocks or the last two, and those between are passed in one step.
    for (std::size_t i = runs.size(); i-- > 0;) {
      const cost::LoadedBlock& block = cost_of(costs_, runs[i]);
      const int count = runs[i].count;
      for (int n = 1; n < std::min(count, 4); ++n) {
        if (n == 3) pass(block, count - 4);
        run_block(block, block.gathered);
      }
      run_block(block, i > 0 ? cost_of(costs_, runs[i - 1]).gathered : Bytes{});
    }
    return fullest;
  }

  [[nodiscard]] Bytes gradients_of(const ops::Parameters& parameters) const {
    return cost::standing_state(job_, layout_, parameters).gradients;
  }

  // In the last round of an interleaved schedule each chunk finishes pp tasks after the one behind it, and so
  // has that long for its traffic. Tied embeddings are summed between the first and the last rank.
  RankDetail sum_chunks(Pipeline& pipeline, const std::vector<Holding>& holdings, int r,
                        std::optional<LoadCost>& previous) const {
    cost::RankLoad load{.forward_window = {}, .backward_window = {}};
    Holding held;
    for (const int c : chunks_of_rank(shape_of(pipeline), r)) {
      const Chunk& chunk = pipeline.chunks[static_cast<std::size_t>(c)];
      const Holding& holding = holdings[static_cast<std::size_t>(c)];
      const bool first = load.parameters.total() == 0;
      if (first) load.first_block = holding.first_block;
      load.parameters.add(holding.parameters);
      load.forward_window += chunk.forward * (c + layout_.pp < layout_.chunks() ? layout_.pp : 1);
      load.backward_window += chunk.backward * (c + layout_.pp < layout_.chunks() ? layout_.pp : 1);
      held.placeholders = std::max(held.placeholders, holding.placeholders);
      held.largest_reduction = std::max(held.largest_reduction, holding.largest_reduction);
    }

    if (!previous || previous->load != load)
      previous = {load, cost::step_cost(job_, layout_, load),
                  cost::standing_state(job_, layout_, load.parameters)};
    RankDetail detail{previous->work};
    detail.work.flush += mirrored_gradients(load.parameters, r);
    const State& state = previous->state;
    detail.resident[MemoryPart::kWeights] = state.weights;
    detail.resident[MemoryPart::kGradients] = gradients_grow_ ? Bytes{} : state.gradients;
    detail.resident[MemoryPart::kOptimizer] = state.optimizer;
    detail.resident[MemoryPart::kBuffers] =
        held.placeholders + state.buckets + (layout_.pp > 1 ? kPipelineBuffers * message_ : Bytes{}) +
        (layout_.tp_overlap ? runtime_.tp_overlap_buffers * layout_.tp * message_ : Bytes{});
    pipeline.ranks[static_cast<std::size_t>(r)] = {
        .flush = detail.work.flush,
        .update = detail.work.update.total(),
        .resident = sum_of(detail.resident),
        .cached = cost::cached_buffers(job_, held.largest_reduction) +
                  (gradients_grow_ && !runtime_.transformers_modules ? state.gradients : Bytes{}),
        .host = state.host,
        .stepping = state.stepping};
    return detail;
  }

  // Weights that two pipeline ranks both hold have their gradients summed between them: all of a rank's under
  // DualPipe, and otherwise a tied embedding table.
  [[nodiscard]] Seconds mirrored_gradients(const ops::Parameters& held, int r) const {
    const int mirror = layout_.pp - 1 - r;
    if (job_.forward_only || mirror == r) return {};
    double parameters = 0;
    if (schedule_kind(layout_.schedule).streams == 2) {
      parameters = ops::shard_of(layout_, held.trained());
    } else if (r == 0 || mirror == 0) {
      for (const cost::LoadedBlock& block : costs_.plain)
        parameters = std::max(parameters, block.tied.trained().total());
    }
    if (parameters == 0) return {};
    return cost::transfer_time(job_, pp_group(layout_), r, mirror, sizes_.reduced * parameters);
  }

  const Job& job_;
  const Layout& layout_;
  const ops::BlockRow& row_;
  const cost::LoadedBlocks& costs_;
  const Runtime& runtime_;
  StateSizes sizes_;
  Bytes message_;
  bool gradients_grow_;
};

}  // namespace

Pipeline assemble_pipeline(const Job& job, const Layout& layout, const ops::BlockRow& row,
                           const cost::LoadedBlocks& costs) {
  return Assembler(job, layout, row, costs).assemble(nullptr);
}

Stages build_stages(const Job& job, const Layout& layout) {
  Stages stages{ops::BlockRow(job.model)};
  stages.costs = cost::with_overheads(job, layout, stages.row, cost::price_blocks(job, layout, stages.row));
  stages.pipeline = Assembler(job, layout, stages.row, stages.costs).assemble(&stages);
  return stages;
}

}  // namespace meshplan
