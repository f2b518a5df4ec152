#include "meshplan/workload/operations.hpp"

#include <doctest/doctest.h>

#include "meshplan/workload/recompute.hpp"
#include "support/scenario.hpp"

namespace meshplan {
namespace {

using doctest::Approx;
using testing::scenario;
using testing::Scenario;

double parameters_on_one_rank(const Scenario& run) {
  const EnumMap<Block, int> counts = count_blocks(run.job.model);
  double total = 0;
  for (const Block block : all_of<Block>()) {
    if (counts[block] == 0 || block == Block::kMtp) continue;
    for (const Operation& operation : operations_of(run.job, run.layout, block).operations) {
      if (!operation.tied) total += operation.parameters.total() * counts[block];
    }
  }
  return total;
}

Bytes kept_by_a_layer(const Scenario& run) {
  const BlockOperations layer = operations_of(run.job, run.layout, Block::kDense);
  const auto plan = plan_recompute(run.job, run.layout.recompute, Block::kDense, layer.operations);
  Bytes kept = layer.input;
  for (std::size_t i = 0; i < plan.size(); ++i) kept += plan[i].freed ? Bytes{} : layer.operations[i].kept;
  return kept;
}

Flops attention_flops(const Scenario& run, Block block) {
  for (const Operation& operation : operations_of(run.job, run.layout, block).operations) {
    if (const auto* core = std::get_if<FusedAttention>(&operation.work)) {
      return flops_of(core->local) + flops_of(core->remote) * core->remote_steps;
    }
  }
  return {};
}

}  // namespace

TEST_CASE("the operations hold the parameters that each built-in model has") {
  for (const std::string& name : Catalog().names(DescriptorKind::kModel)) {
    CAPTURE(name);
    const Scenario run = scenario("gpus: 1, stack: torchtitan, model: " + name);
    if (!run.job.model.palette.empty() || run.job.model.vision.layers > 0)
      continue;  // `Block` cannot name these
    // Attention sinks and the like, which cost neither time nor memory, have no operation.
    CHECK(parameters_on_one_rank(run) == Approx(parameters(run.job.model)).epsilon(1e-5));
  }
}

TEST_CASE("TP divides every weight but the norms") {
  const double norms = (2 * 80 + 1) * 8192;
  CHECK(parameters_on_one_rank(scenario("model: llama70b, gpus: 8, tp: 8, stack: torchtitan")) ==
        (70'553'706'496 - norms) / 8 + norms);
}

TEST_CASE("model FLOPs follow Narayanan et al. 2021, with causal attention halved") {
  const double batch = 1536, s = 2048, layers = 96, h = 12288;
  const Job job = scenario("model: gpt3-175b, gpus: 8, seq_len: 2048, global_batch: 1536").job;
  const double expected =
      72 * batch * s * layers * h * h + 6 * batch * s * s * layers * h + 6 * batch * s * h * job.model.vocab;
  CHECK(model_flops(job).value() == Approx(expected).epsilon(1e-12));
}

TEST_CASE("an MoE model's FLOPs count the active experts alone") {
  const Job job = scenario("model: mixtral-8x7b, gpus: 8, seq_len: 4096, global_batch: 8").job;
  const double in_gemms = 12'879'925'248 - 32000.0 * 4096 - 65.0 * 4096;  // less the embedding and the norms
  CHECK(model_flops(job).value() ==
        Approx(8 * 4096 * (6 * in_gemms + 6.0 * 32 * 4096 * 4096)).epsilon(1e-12));
}

TEST_CASE("a layer keeps what table 2 of Korthikanti et al. 2022 says") {
  const double sbh = 2048.0 * 12288, t = 8, scores = 5.0 * 96 * 2048 / 12288;
  const auto kept = [&](const std::string& layout) {
    return kept_by_a_layer(scenario("model: gpt3-175b, stack: megatron-2021, gpus: 8, " + layout)).value() /
           sbh;
  };
  CHECK(kept("tp: 1") == Approx(34 + scores));
  CHECK(kept("tp: 8") == Approx(10 + 24 / t + scores / t));
  CHECK(kept("tp: 8, sequence_parallel: true") == Approx((34 + scores) / t));
  CHECK(kept("tp: 8, recompute: selective") == Approx(10 + 24 / t));
  CHECK(kept("tp: 8, sequence_parallel: true, recompute: selective") == Approx(34 / t));
  CHECK(kept("tp: 8, recompute: full") == Approx(2));
}

TEST_CASE("a TP layer sums the hidden states four times") {
  const Scenario run = scenario("model: llama70b, gpus: 8, tp: 8, micro_batch: 2, seq_len: 4096");
  Bytes summed;
  for (const Operation& operation : operations_of(run.job, run.layout, Block::kDense).operations) {
    if (const auto* product = std::get_if<Product>(&operation.work)) summed += product->summed;
  }
  CHECK(summed == Bytes(4.0 * 2 * 4096 * 8192 * 2));
}

TEST_CASE("every kind of CP gives each rank an equal share of causal attention") {
  const double whole = 2.0 * 32768 * 32768 * 4096;
  for (const std::string kind : {"ring", "allgather", "a2a"}) {
    const Scenario run = scenario("model: llama8b, gpus: 4, seq_len: 32768, cp: 4, cp_comm: " + kind);
    CHECK(attention_flops(run, Block::kDense).value() == Approx(whole / 4));
  }
}

TEST_CASE("a window limits attention to a band") {
  const Scenario run = scenario("model: gpt-oss-20b, gpus: 1, seq_len: 4096");
  CHECK(attention_flops(run, Block::kMoeWindowed).value() ==
        Approx(4.0 * (4096 * 128 - 128 * 128 / 2.0) * 4096));
}

TEST_CASE("EP and expert TP move the experts' work without changing it, and imbalance adds to it") {
  const auto expert_flops = [](const std::string& layout) {
    const Scenario run = scenario("model: mixtral-8x7b, gpus: 8, seq_len: 4096, " + layout);
    Flops total;
    for (const Operation& operation : operations_of(run.job, run.layout, Block::kMoe).operations) {
      if (operation.parameters.expert > 0) total += flops_of(std::get<Product>(operation.work).forward);
    }
    return total.value() / (4096.0 * 2 * 3 * 2 * 4096 * 14336);
  };
  CHECK(expert_flops("ep: 1") == Approx(1));
  CHECK(expert_flops("ep: 4, etp: 2") == Approx(1));
  CHECK(expert_flops("ep: 8, expert_imbalance: 1.5") == Approx(1.5));
}

TEST_CASE("Megatron pads the vocabulary to a multiple of 128 on each TP rank") {
  const Job job = scenario("model: llama8b, gpus: 8").job;
  CHECK(padded_vocab(job, 4) == 128512);
  CHECK(padded_vocab(job, 8) == 129024);
}

}  // namespace meshplan
