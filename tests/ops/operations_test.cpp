#include <doctest/doctest.h>

#include "ops/blocks.hpp"
#include "ops/state.hpp"
#include "support/scenario.hpp"

namespace meshplan::ops {
namespace {

using doctest::Approx;
using testing::scenario;

template <class Amount>
double summed(const std::string& settings, const Amount& amount_of) {
  const auto [job, layout] = scenario(settings);
  const BlockRow row(job.model);
  double total = 0;
  for (std::size_t kind = 0; kind < row.size(); ++kind) {
    for (const Operation& operation : training_operations(job, layout, row[kind]).operations)
      total += amount_of(operation) * row.all()[kind];
  }
  return total;
}

double held(const Operation& operation) { return operation.weights.tied ? 0 : operation.weights.count(); }
double trained(const Operation& operation) { return operation.weights.frozen ? 0 : held(operation); }
double attending(const Operation& operation) {
  return operation.role == Role::kAttentionCore ? forward_flops(operation).value() : 0;
}

TEST_CASE("the operations hold the parameters that each built-in model has") {
  for (const std::string& name : Catalog().names(DescriptorKind::kModel)) {
    CAPTURE(name);
    const std::string job = "gpus: 1, stack: torchtitan, mtp_layers: 0, model: " + name;
    // Attention sinks and the like, which cost neither time nor memory, have no operation.
    CHECK(summed(job, held) == Approx(parameters(scenario(job).job.model)).epsilon(1e-4));
  }
}

// PEFT prints 41,943,040 for the first and 3,407,872 for the second.
TEST_CASE(
    "an adapter of rank r on an m x n matrix trains r (m + n) parameters, and nothing else is trained") {
  const std::string job = "model: llama8b, gpus: 1, tuning: lora, ";
  CHECK(summed(job + "lora_rank: 16", trained) ==
        32 * 16 * (2 * (4096 + 4096) + 2 * (4096 + 1024) + 3 * (4096 + 14336)));
  CHECK(summed(job + "lora_rank: 8, lora_targets: q/v", trained) == 32 * 8 * ((4096 + 4096) + (4096 + 1024)));
}

TEST_CASE("a frozen matrix has no weight gradient, so LoRA takes about two thirds of the FLOPs") {
  const std::string job = "model: llama8b, gpus: 1, seq_len: 512, global_batch: 8, stack: hf-trainer";
  CHECK(model_flops(scenario(job + ", tuning: lora").job) / model_flops(scenario(job).job) ==
        Approx(2.0 / 3).epsilon(0.01));
}

TEST_CASE("each optimizer keeps the state that its paper gives it") {
  const auto moments = [](const std::string& optimizer) {
    return state_sizes(scenario("model: llama8b, gpus: 1, stack: hf-trainer, optimizer: " + optimizer).job,
                       {.matrix = true})
        .optimizer.value();
  };
  CHECK(moments("adam") == 8);
  CHECK(moments("muon") == 4);
  CHECK(moments("adam-8bit") == Approx(2).epsilon(0.02));
  CHECK(moments("adafactor") < 0.01);
}

TEST_CASE("NF4 takes 4.127 bits a weight (Dettmers et al. 2023)") {
  const Job job = scenario("model: llama8b, gpus: 1, tuning: qlora").job;
  CHECK(8 * state_sizes(job, {.matrix = true, .frozen = true}).weight.value() == Approx(4.127).epsilon(1e-4));
}

TEST_CASE("attention within documents grows with the sequence, and not with its square") {
  const std::string job = "model: llama8b, gpus: 1, global_batch: 1, seq_len: ";
  CHECK(summed(job + "128k", attending) / summed(job + "64k", attending) == Approx(4).epsilon(0.01));
  const std::string masked = ", packing: masked, doc_len: 1k";
  CHECK(summed(job + "128k" + masked, attending) / summed(job + "64k" + masked, attending) ==
        Approx(2).epsilon(0.02));
}

TEST_CASE("sparse attention stops growing with the square once the sequence outgrows its selection") {
  const auto flops = [](const std::string& model) {
    return model_flops(
        scenario("gpus: 1, global_batch: 1, seq_len: 128k, mtp_layers: 0, model: " + model).job);
  };
  CHECK(flops("deepseek-v3.2") < flops("deepseek-v3") / 2);
}

}  // namespace
}  // namespace meshplan::ops
