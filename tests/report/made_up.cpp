#include "made_up.hpp"

#include "meshplan/input/catalog.hpp"
#include "meshplan/layout/defaults.hpp"
#include "support/support.hpp"

namespace meshplan::made_up {

ResolvedJob job() {
  const testing::ScratchDir folder;
  const std::string model = folder.write(
      "toy.yaml",
      "title: Toy 7B\nlayers: 32\nhidden: 4096\nheads: 32\nkv_heads: 8\nffn: 14336\nvocab: 32000\n");
  Job job{.model = load_model(Catalog(), Node::scalar("model", model, {})),
          .gpus = 16,
          .seq_len = 4096,
          .global_batch = 16};
  job.model.reference = "toy.yaml";
  job.cluster = {.name = "rack", .reference = "rack.yaml", .gpus_per_node = 8};
  job.cluster.gpu = {.name = "card", .title = "Card 80 GB", .kernel_basis = "made up"};
  job.stack = {.name = "trainer", .reference = "trainer.yaml"};
  job.stack.defaults = {.sharding = Sharding::kZero1, .sequence_parallel = true, .dp_overlap = true};
  return {
      job, {"stack", "precision", "optimizer_precision", "attention", "loss", "dropout", "global_batch"}, {}};
}

Estimate estimate(double seconds, double gib) {
  Estimate result{.micro_batches = 8, .step_time = Seconds(seconds), .busiest_stage = 3};
  result.layout = with_stack_defaults(job().job, {.tp = 2, .pp = 4, .dp = 2, .stage_layers = {8, 8, 8, 8}});
  for (const auto& [part, share] : {std::pair{Part::kGemm, 0.5},
                                    {Part::kAttention, 0.125},
                                    {Part::kHost, 0.05},
                                    {Part::kBubble, 0.25},
                                    {Part::kTp, 0.06},
                                    {Part::kPp, 0.01},
                                    {Part::kOptimizer, 0.005}}) {
    result.time[part] = result.step_time * share;
  }
  result.tokens_per_s_per_gpu = 4096 / seconds;
  result.model_flops = Flops(64e15);
  result.mfu = 4 / seconds;

  MemoryEstimate& memory = result.memory;
  for (int stage = 0; stage < 4; ++stage) {
    const double activations = (gib - 24) * (4 - stage) / 4;
    const double logits = stage == 3 ? 2 : 0;
    const Bytes allocated = (19 + activations + logits) * kGiB;
    memory.stages.push_back(
        {.parts = {{2 * kGiB, 4 * kGiB, 12 * kGiB, activations * kGiB, logits * kGiB, kGiB}},
         .allocated = allocated,
         .reserved = allocated + 3 * kGiB,
         .layers = 8,
         .micro_batches_in_flight = 4.0 - stage});
  }
  memory.peak_allocated = memory.stages.front().allocated;
  memory.peak_reserved = memory.stages.front().reserved;
  memory.overhead = 2 * kGiB;
  memory.capacity = 80 * kGiB;
  memory.verdict = gib > 82 ? Verdict::kOom : gib > 77 ? Verdict::kTight : Verdict::kFits;

  result.links = {{"tp", 2, "NVLink domain", "NVLink 4", 450 * kGBps},
                  {"pp", 4, "rail", "InfiniBand NDR", 50 * kGBps}};
  result.band = {0.04, "dense", {}};
  result.bottleneck = "The bubble takes a quarter of the step.";
  return result;
}

Timeline tasks(int ranks, int micro_batches, Seconds unit) {
  const int span = ranks - 1 + micro_batches;
  Timeline timeline{.step_time = unit * (3 * span + 3), .ranks = ranks};
  for (int rank = 0; rank < ranks; ++rank) {
    const auto add = [&](EventKind kind, int micro_batch, int start, int length) {
      timeline.events.push_back({.kind = kind,
                                 .rank = rank,
                                 .chunk = micro_batch < 0 ? -1 : rank,
                                 .micro_batch = micro_batch,
                                 .start = unit * start,
                                 .duration = unit * length});
    };
    for (int i = 0; i < micro_batches; ++i) add(EventKind::kForward, i, rank + i, 1);
    for (int i = 0; i < micro_batches; ++i)
      add(EventKind::kBackward, i, span + 2 * (ranks - 1 - rank + i), 2);
    add(EventKind::kOptimizer, -1, 3 * span, 3);
  }
  return timeline;
}

SearchAnswer answer() {
  SearchAnswer answer{job()};
  std::vector<Plan>& plans = answer.result.plans;
  plans = {{estimate(10, 79), true},
           {estimate(10.1, 60), true},
           {estimate(12, 40), false, "it has no zero-bubble schedule"}};
  plans[1].estimate.layout.recompute = Recompute::kFull;
  plans[1].estimate.layout.recompute_layers = 3;
  plans[2].estimate.layout.schedule = Schedule::kZeroBubble;
  answer.result.safe = plans[1];
  answer.result.recommended = {plans[1].estimate, Recommendation::Ground::kProven};
  answer.result.unpinned = {estimate(8, 70)};
  answer.result.counts = {
      .candidates = 12'000, .invalid = 5000, .memory = 4000, .bound = 2900, .simulated = 100};
  answer.command = {"plan estimate", "--model toy.yaml", "--gpus 16", "--tp 2", "--pp 4"};
  answer.safe_command = answer.command;
  answer.safe_command.emplace_back("--recompute-layers 3");
  answer.recommended_command = answer.safe_command;
  return answer;
}

}  // namespace meshplan::made_up
