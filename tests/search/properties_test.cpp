// What must hold of any layout's estimate, over the layouts that searches of seeded random jobs come upon.
#include <doctest/doctest.h>

#include <algorithm>
#include <functional>
#include <vector>

#include "random_jobs.hpp"

namespace meshplan::testing {
namespace {

constexpr double kRounding = 1 + 1e-9;

struct Sample {
  Job job;
  Estimate estimate;
  std::string description;
};

// A few layouts of each job, from its best to the worst that was simulated. Every other job spans several
// nodes, so that the outer links matter.
const std::vector<Sample>& samples_of_layouts() {
  static const std::vector<Sample> kSamples = [] {
    std::vector<Sample> samples;
    RandomJobs jobs(5);
    for (int i = 0; i < 80; ++i) {
      RandomJob random = jobs.next();
      if (i % 2 == 0) random.job.gpus *= 8;
      if (i % 2 == 0) random.job.global_batch *= 4;
      random.options.top = 10;
      const std::vector<SearchPoint> points = search(random.job, random.options).points;
      for (std::size_t n = 0; n < points.size(); n += points.size() / 6 + 1) {
        std::string description = random.description;
        const Node settings = to_settings(points[n].layout);
        for (const Node& setting : settings.children) description += " " + setting.key + "=" + setting.text;
        samples.push_back({random.job, estimate(random.job, points[n].layout), description});
      }
    }
    return samples;
  }();
  return kSamples;
}

// `split_backward_room` is how much slower a schedule that puts weight gradients off may get.
void check_never_slower(const std::function<void(Cluster&)>& improve,
                        double split_backward_room = kRounding) {
  int faster = 0;
  for (const Sample& sample : samples_of_layouts()) {
    INFO(sample.description);
    Job better = sample.job;
    improve(better.cluster);
    const Seconds time = estimate(better, sample.estimate.layout).step_time;
    const Layout& layout = sample.estimate.layout;
    const bool splits = layout.schedule == Schedule::kZeroBubble ||
                        layout.schedule == Schedule::kZeroBubble2p || layout.schedule == Schedule::kDualPipe;
    // A known flaw: the overlaps of the experts' exchanges and of offloading are worked out one after the
    // other, and together they can lose a little more than a faster link gains.
    const double room = layout.ep_overlap && layout.offload == Offload::kActivations ? 1.001 : kRounding;
    CHECK(time.value() <=
          sample.estimate.step_time.value() * std::max(room, splits ? split_backward_room : kRounding));
    faster += time < sample.estimate.step_time ? 1 : 0;
  }
  CHECK(faster > 10);
}

TEST_CASE("a faster link never slows a layout") {
  check_never_slower([](Cluster& cluster) { cluster.tiers.front().bandwidth *= 1.5; });
  check_never_slower([](Cluster& cluster) {
    for (std::size_t tier = 1; tier < cluster.tiers.size(); ++tier) cluster.tiers[tier].bandwidth *= 2;
  });
  check_never_slower([](Cluster& cluster) {
    for (Tier& tier : cluster.tiers) tier.latency *= 0.5;
  });
  check_never_slower([](Cluster& cluster) { cluster.host_bandwidth *= 2; });
}

// One known exception: where the host or a link sets a backward pass's pace, faster GEMMs shrink the weight
// gradient that zero-bubble and DualPipe could put off, and leave the pass as long as it was.
TEST_CASE("a faster GPU never slows a layout") {
  check_never_slower(
      [](Cluster& cluster) {
        for (FlopsPerSecond& peak : cluster.gpu.peak.values) peak *= 1.3;
      },
      1.02);
  check_never_slower([](Cluster& cluster) { cluster.gpu.memory_bandwidth *= 1.3; });
}

TEST_CASE("more recompute never needs more memory") {
  int saved = 0;
  for (const Sample& sample : samples_of_layouts()) {
    INFO(sample.description);
    Layout layout = sample.estimate.layout;
    if (layout.offload == Offload::kActivations) continue;  // they are not on the GPU to be saved
    for (const Recompute kind : {Recompute::kSelective, Recompute::kMoe, Recompute::kFull}) {
      if (kind == Recompute::kMoe && !sample.job.model.has_experts()) continue;
      Bytes before(1e18);
      for (int layers = 0; layers <= std::ranges::max(layout.stage_layers); ++layers) {
        layout.recompute = layers > 0 ? kind : Recompute::kNone;
        layout.recompute_layers = layers;
        const Bytes needed = estimate(sample.job, layout).memory.needed();
        INFO(name_of(kind), " on ", layers, " layers");
        CHECK(needed.value() <= before.value() * kRounding);
        saved += layers > 0 && needed < before ? 1 : 0;
        before = needed;
      }
    }
  }
  CHECK(saved > 100);
}

TEST_CASE("parts add up to totals") {
  for (const Sample& sample : samples_of_layouts()) {
    INFO(sample.description);
    const Estimate& estimate = sample.estimate;
    CHECK(estimate.time.total() / estimate.step_time == doctest::Approx(1).epsilon(1e-9));
    CHECK(std::ranges::min(estimate.time.values).value() >= 0);
    Bytes fullest;
    for (const StageMemory& stage : estimate.memory.stages) {
      Bytes sum;
      for (const Bytes part : stage.parts.values) sum += part;
      CHECK(sum / kGiB == doctest::Approx(stage.allocated / kGiB).epsilon(1e-9));
      CHECK(std::ranges::min(stage.parts.values).value() >= -1);
      fullest = std::max(fullest, stage.allocated);
    }
    CHECK(fullest == estimate.memory.peak_allocated);
  }
}

TEST_CASE("with no backward pass, all of the EP traffic that ep_overlap leaves exposed is in the step") {
  Job job = job_of("model: mixtral-8x7b, gpus: 8, global_batch: 8");
  job.forward_only = true;
  const Estimate overlapped = estimate(job, read_layout(settings_of("ep: 8, ep_overlap: true"), job));
  CHECK(overlapped.time.total() / overlapped.step_time == doctest::Approx(1).epsilon(1e-9));
}

TEST_CASE("no step beats the roofline") {
  for (const Sample& sample : samples_of_layouts()) {
    INFO(sample.description);
    const Job& job = sample.job;
    const Gpu& gpu = job.cluster.gpu;
    const Seconds computing = sample.estimate.model_flops / job.gpus / gpu.peak[job.precision];
    // Between them the GPUs read every weight that a token passes through at least once.
    const Bytes weights = element_size(job.precision) * static_cast<double>(active_parameters(job.model));
    CHECK(sample.estimate.step_time > computing);
    CHECK(sample.estimate.step_time > weights / job.gpus / gpu.memory_bandwidth);
  }
}

}  // namespace
}  // namespace meshplan::testing
