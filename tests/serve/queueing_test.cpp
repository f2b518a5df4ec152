// No measured run has an arrival rate, so the simulation is held to queueing theory.
#include <doctest/doctest.h>

#include "serving.hpp"

namespace meshplan::serve {
namespace {

using doctest::Approx;

// An engine that takes one prompt at a time, and answers with one token, has a fixed time of service.
Served single_server() {
  Served served("model: llama8b, input_len: 4096, output_len: 1, max_batch: 1, concurrency: 1");
  served.job.common.tokenising = {};
  served.job.engine.constants.request_latency = {};
  served.job.engine.constants.launch_time = {};
  return served;
}

TEST_CASE("one request at a time waits as in an M/D/1 queue (Pollaczek-Khinchine)") {
  Served served = single_server();
  const Seconds service = served.pinned().ttft.mean;
  for (const double busy : {0.2, 0.5, 0.7}) {
    CAPTURE(busy);
    served.job.load = {.rate = busy / service.value()};
    const Deployment queue = served.pinned();
    CHECK(queue.ttft.mean / service == Approx(1 + busy / (2 * (1 - busy))).epsilon(0.08));
    CHECK(queue.time.prefill_share == Approx(busy).epsilon(0.02));
  }
  served.job.load = {.rate = 1.05 / service.value()};
  CHECK(served.pinned().overloaded);
  CHECK(served.pinned().most_requests_per_s * service.value() == Approx(1).epsilon(0.01));
}

TEST_CASE("n clients of one server each wait for n services") {
  Served served = single_server();
  const Seconds service = served.pinned().ttft.mean;
  served.job.load.concurrency = 7;
  CHECK(served.pinned().ttft.mean / service == Approx(7).epsilon(0.01));
}

TEST_CASE("the requests that decode in a step are those that Little's law gives") {
  const Deployment open = Served("model: llama8b, input_len: 256, output_len: 512, rate: 8").pinned();
  CHECK(open.time.batch == Approx(8 * 511 * open.tpot.mean.value()).epsilon(0.05));
}

TEST_CASE("a whole benchmark's clock agrees with its requests' own latencies") {
  const Deployment run =
      Served("model: llama8b, input_len: 512, output_len: 128, concurrency: 16, requests: 640").pinned();
  CHECK(run.requests_per_s * (run.ttft.mean + 127 * run.tpot.mean).value() == Approx(16).epsilon(0.02));
}

TEST_CASE("an engine pre-empts when its cache runs out, unless it sets each output aside") {
  const std::string job =
      "model: llama8b, input_len: 1024, output_len: 8192, length_spread: 0.5, concurrency: 200, engine: ";
  CHECK(Served(job + "vllm").pinned().time.preemptions > 0.1);
  CHECK(Served(job + "trtllm").pinned().time.preemptions == 0);
}

TEST_CASE("prompts that go first and alone make for a longer TTFT and a shorter TPOT") {
  Served served("model: qwen3-32b, tp: 2, input_len: 1024, output_len: 512, concurrency: 128");
  const Deployment mixed = served.pinned();
  served.job.engine.prefill = Prefill::kAlone;
  const Deployment alone = served.pinned();
  CHECK(alone.ttft.mean > 2 * mixed.ttft.mean);
  CHECK(alone.tpot.mean < mixed.tpot.mean);
}

}  // namespace
}  // namespace meshplan::serve
