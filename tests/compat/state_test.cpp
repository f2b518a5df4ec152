#include "meshplan/workload/state.hpp"

#include <doctest/doctest.h>

#include "support/scenario.hpp"

namespace meshplan {
namespace {

using doctest::Approx;

State state_of_one_parameter(const std::string& settings) {
  const auto [job, layout] = testing::scenario("model: llama8b, gpus: 16, " + settings);
  return resident_state(job, layout, {.dense = 1});
}

double bytes_per_parameter(const std::string& settings) {
  const State state = state_of_one_parameter(settings);
  return (state.weights + state.gradients + state.optimizer + state.stepping).value();
}

}  // namespace

TEST_CASE("bytes per parameter are those of Megatron's distributed-optimizer guide") {
  const double d = 16;
  CHECK(bytes_per_parameter("sharding: none") == 18);
  CHECK(bytes_per_parameter("sharding: zero1") == Approx(6 + 12 / d));
  CHECK(bytes_per_parameter("sharding: none, grad_precision: bf16") == 20);
  CHECK(bytes_per_parameter("sharding: zero1, grad_precision: bf16") == Approx(4 + 16 / d));
  CHECK(bytes_per_parameter("sharding: none, precision: fp32") == 16);
  CHECK(bytes_per_parameter("sharding: zero1, precision: fp32") == Approx(8 + 8 / d));
  CHECK(bytes_per_parameter("sharding: zero1, optimizer_precision: bf16") == Approx(6 + 6 / d));
}

TEST_CASE("a precision-aware optimizer keeps whole master weights under an FP8 recipe") {
  const std::string aware = "grad_precision: bf16, optimizer_precision: bf16, precision: ";
  CHECK(state_of_one_parameter(aware + "fp8").optimizer == Bytes(8.0 / 16));
  CHECK(state_of_one_parameter(aware + "fp8").stepping == Bytes{});
  CHECK(state_of_one_parameter(aware + "fp8-block").stepping == Bytes(4.0 / 16));
}

TEST_CASE("torchtitan's offload takes weights and gradients to the host too") {
  const State state = state_of_one_parameter("stack: torchtitan, offload: optimizer");
  CHECK(state.weights + state.gradients + state.optimizer == Bytes{});
  CHECK(state.host == Bytes(16.0 / 16));
}

TEST_CASE("each ZeRO stage shards one more term, over DP and CP together") {
  CHECK(bytes_per_parameter("sharding: zero2") == Approx(2 + 16.0 / 16));
  CHECK(bytes_per_parameter("sharding: zero3, cp: 2") == Approx(18.0 / 16));
  CHECK(bytes_per_parameter("sharding: zero3, shard_group: 8") == Approx(18.0 / 8));
  CHECK(bytes_per_parameter("stack: torchtitan") == Approx(16.0 / 16));
}

TEST_CASE("experts are sharded over their own data-parallel group") {
  const auto [job, layout] = testing::scenario("model: mixtral-8x7b, gpus: 16, ep: 8");
  CHECK(resident_state(job, layout, {.expert = 1}).optimizer == Bytes(12.0 / 2));
}

TEST_CASE("offloading moves the optimizer's state, and a forward pass needs weights alone") {
  const State offloaded = state_of_one_parameter("offload: optimizer");
  CHECK(offloaded.optimizer == Bytes{});
  CHECK(offloaded.host == Bytes(16.0 / 16));  // with an FP32 gradient
  CHECK(bytes_per_parameter("forward_only: true") == 2);
}

}  // namespace meshplan
