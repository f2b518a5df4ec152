#include "meshplan/layout/settings.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <string>

#include "meshplan/layout/defaults.hpp"
#include "meshplan/layout/validity.hpp"

namespace meshplan {
namespace {

Node settings_of(const std::string& keys) { return parse_yaml("{" + keys + "}", "job.yaml"); }

ResolvedJob resolved_from(const std::string& keys) { return read_job(settings_of(keys), Catalog{}); }

Job job_from(const std::string& keys) { return resolved_from(keys).job; }

Layout layout_from(const std::string& keys) {
  const Node settings = as_one_layout(settings_of(keys));
  return read_layout(settings, read_job(settings, Catalog{}).job);
}

Layout llama70b_on_64(const std::string& keys) { return layout_from("model: llama70b, gpus: 64, " + keys); }

}  // namespace

TEST_CASE("a job's defaults are the documented ones, and are listed") {
  const ResolvedJob resolved = resolved_from("model: llama70b, gpus: 64, stack: megatron");
  CHECK(resolved.job.cluster.name == "dgx-h100");
  CHECK(resolved.job.precision == Precision::kBf16);
  CHECK(resolved.job.seq_len == 8192);
  CHECK(resolved.job.tokens_per_step() == 4 << 20);
  CHECK(std::ranges::count(resolved.defaulted, "global_batch") == 1);
  CHECK(std::ranges::count(resolved.defaulted, "stack") == 0);
  CHECK(resolved.notes.empty());
  CHECK(job_from("model: gpt2, gpus: 8").seq_len == 1024);
}

TEST_CASE("the default batch grows to two sequences a GPU, up to 16 Mi tokens") {
  CHECK(job_from("model: llama70b, gpus: 512").global_batch == 1024);
  CHECK(job_from("model: llama70b, gpus: 16384").tokens_per_step() == 16 << 20);
  CHECK(job_from("model: llama8b, gpus: 64, seq_len: 131072").global_batch == 128);
}

TEST_CASE("a default batch that does not divide moves to one that does, and says so") {
  for (const std::string gpus : {"56", "72"}) {
    const ResolvedJob resolved = resolved_from("model: llama70b, gpus: " + gpus);
    CHECK(resolved.job.global_batch == 504);  // 9 x 56 = 7 x 72
    REQUIRE(resolved.notes.size() == 1);
    CHECK(resolved.notes[0].find("504") != std::string::npos);
  }
  CHECK(job_from("model: llama70b, gpus: 3072").global_batch == 1920);  // 5 x 3072 / 8
  CHECK(job_from("model: gpt2, gpus: 56").global_batch == 4032);        // 72 a GPU, not the prime 73
  CHECK(job_from("model: llama8b, gpus: 8, dp: 3").global_batch == 512);
  CHECK(job_from("model: llama70b, gpus: 4099").global_batch == 4099);  // a prime leaves only dp
  CHECK(job_from("model: llama70b, gpus: 56, global_batch: 512").global_batch == 512);
}

TEST_CASE("pins move the default batch only when it cannot run them") {
  CHECK(job_from("model: llama70b, gpus: 64, micro_batch: 4, dp: 8").global_batch == 512);
  CHECK(job_from("model: llama70b, gpus: 64, micro_batch: [3, 4]").global_batch == 512);
  const int searched = job_from("model: llama70b, gpus: 64, micro_batch: 3").global_batch;
  CHECK(searched % 3 == 0);
  CHECK(job_from("model: llama70b, gpus: 64, micro_batch: 3, tp: 8, pp: 2, cp: 1").global_batch == searched);
  CHECK(layout_from("model: llama8b, gpus: 4096").dp == 4096);
}

TEST_CASE("another GPU count derives a default batch anew and keeps a given one") {
  const ResolvedJob moved = with_gpus(resolved_from("model: llama70b, gpus: 56"), 512);
  CHECK(moved.job.global_batch == 1024);
  CHECK(moved.notes.empty());
  CHECK(with_gpus(resolved_from("model: llama70b, gpus: 56, global_batch: 112"), 512).job.global_batch ==
        112);
}

TEST_CASE("nodes stand for GPUs") {
  CHECK(job_from("model: llama8b, nodes: 8").gpus == 64);
  CHECK(job_from("model: llama8b, nodes: 8, cluster: gb200-nvl72").gpus == 32);
  CHECK_THROWS_WITH(job_from("model: llama8b, nodes: 8, gpus: 32"), doctest::Contains("hold 64 GPUs"));
}

TEST_CASE("the precision is one that the GPU has") {
  CHECK(job_from("model: gpt2, gpus: 1, cluster: dgx-v100").precision == Precision::kFp16);
  CHECK_THROWS_WITH(job_from("model: gpt2, gpus: 1, cluster: dgx-a100, precision: fp8"),
                    doctest::Contains("cannot run fp8"));
}

TEST_CASE("dropout and the memory margin each have two spellings") {
  CHECK(job_from("model: gpt2, gpus: 1, dropout: true").options.dropout == 0.1);
  CHECK(job_from("model: gpt2, gpus: 1, dropout: false").options.dropout == 0);
  CHECK(job_from("model: gpt2, gpus: 1, dropout: 5e-2").options.dropout == 0.05);
  CHECK(job_from("model: gpt2, gpus: 1, memory_margin: 4 GiB").memory_margin == 4 * kGiB);
  const Job tenth = job_from("model: gpt2, gpus: 1, memory_margin: 10%");
  CHECK(tenth.memory_margin / tenth.cluster.gpu.memory == doctest::Approx(0.1));
}

TEST_CASE("a bad job setting is refused by name") {
  for (const std::string setting :
       {"gpus: 0", "gpus: 1e12", "seq_len: -1", "global_batch: 2.5", "dropout: 1", "memory_margin: 4",
        "memory_margin: 1 TiB", "expert_imbalance: 0.5", "nic_gbps: 0", "grad_precision: fp8"}) {
    const std::string key = setting.substr(0, setting.find(':'));
    CHECK_THROWS_WITH_AS(job_from("model: gpt2, " + setting + (key == "gpus" ? "" : ", gpus: 8")),
                         doctest::Contains(("job.yaml:1: " + key).c_str()), InputError);
  }
  CHECK_THROWS_WITH(job_from("gpus: 8"), doctest::Contains("no model"));
  CHECK_THROWS_WITH(job_from("model: gpt2"), doctest::Contains("no GPU count"));
}

TEST_CASE("a layout's degrees default to 1 and the rest to the stack") {
  const Layout layout = llama70b_on_64("tp: 8, pp: 4");
  CHECK(layout.dp == 2);
  CHECK(layout.shard_group == 2);
  CHECK(layout.schedule == Schedule::kOneFOneB);
  CHECK(layout.sharding == Sharding::kZero1);
  CHECK((layout.sequence_parallel && layout.tp_overlap && layout.dp_overlap));
  CHECK(layout.stage_layers == std::vector{20, 20, 20, 20});
  CHECK(llama70b_on_64("pp: 4, vpp: 5").schedule == Schedule::kInterleaved);
  CHECK_THROWS_WITH(llama70b_on_64("tp: 8, dp: 4"), doctest::Contains("leave dp 8"));
  CHECK_THROWS_WITH(llama70b_on_64("tp: 8, pp: 3"), doctest::Contains("must divide the 64 GPUs"));
  CHECK_THROWS_WITH(llama70b_on_64("tp: [4, 8]"), doctest::Contains("one value"));
}

TEST_CASE("a stack's default gives way where it cannot apply, and a typed value does not") {
  CHECK_FALSE(llama70b_on_64("tp: 8, sequence_parallel: false").tp_overlap);
  CHECK_THROWS_AS(llama70b_on_64("tp: 8, sequence_parallel: false, tp_overlap: true"), InputError);
  CHECK_THROWS_AS(llama70b_on_64("shard_group: 3"), InputError);
  CHECK_FALSE(llama70b_on_64("tp: 8, seq_len: 8191").sequence_parallel);
  CHECK(layout_from("model: gpt-oss-20b, gpus: 8, cp: 2").cp_comm != CpComm::kRing);
}

TEST_CASE("choices without effect leave equal layouts") {
  CHECK(llama70b_on_64("sequence_parallel: true, tp_overlap: true, ep_overlap: true, dispatcher: deepep, "
                       "cp_comm: a2a, recompute: full, recompute_layers: 0") == llama70b_on_64("tp: 1"));
}

TEST_CASE("stage counts are per chunk or per rank") {
  const Layout chunks = llama70b_on_64("pp: 4, stage_layers: 9/10/10/10/11/10/10/10");
  CHECK(chunks.vpp == 2);
  CHECK(chunks.schedule == Schedule::kInterleaved);
  CHECK(llama70b_on_64("stage_layers: [19, 21, 21, 19]").pp == 4);
  CHECK_THROWS_WITH(llama70b_on_64("pp: 4, stage_layers: 40/40"), doctest::Contains("has 2 counts"));

  CHECK(layers_per_chunk({8, 8, 8, 5}, 4, 2) == std::vector{4, 4, 4, 4, 4, 4, 4, 1});
  CHECK(layers_per_chunk({7, 8, 8, 7}, 4, 2) == std::vector{3, 4, 4, 4, 4, 4, 4, 3});
  CHECK(layers_per_chunk({6, 8, 8, 6}, 4, 2) == std::vector{3, 4, 4, 3, 3, 4, 4, 3});
  CHECK(layers_per_chunk({8, 5, 1}, 3, 2) == std::vector{4, 3, 1, 4, 2, 0});
}

TEST_CASE("recompute counts the layers of a chunk") {
  CHECK(llama70b_on_64("pp: 4, vpp: 5, recompute: full").recompute_layers == 4);
  CHECK(llama70b_on_64("pp: 4, recompute: full, recompute_layers: 99").recompute_layers == 20);
  CHECK(llama70b_on_64("pp: 4, recompute_layers: 3").recompute == Recompute::kFull);
  CHECK_THROWS_AS(llama70b_on_64("recompute: none, recompute_layers: 3"), InputError);
}

TEST_CASE("pins are lists without repeats") {
  const LayoutPins pins = read_pins(settings_of("tp: '4,8,4', sharding: [zero1, zero3], tp_overlap: no"));
  CHECK(pins.tp == std::vector{4, 8});
  CHECK(pins.sharding == std::vector{Sharding::kZero1, Sharding::kZero3});
  CHECK(pins.tp_overlap == std::vector{false});
  CHECK(pins.pp.empty());
}

TEST_CASE("settings read back to the same job and layout") {
  const Node typed = settings_of(
      "model: mixtral-8x7b, nodes: 16, nic_gbps: 200, precision: fp8, dropout: 0.03, memory_margin: 7%, "
      "expert_imbalance: 1.1, tp: 2, pp: 4, vpp: 2, cp: 2, ep: 8, recompute_layers: 2");
  const Job job = read_job(typed, Catalog{}).job;
  const Layout layout = read_layout(typed, job);

  const Job again = read_job(to_settings(job), Catalog{}).job;
  CHECK(again.model.name == job.model.name);
  CHECK(again.gpus == 128);
  CHECK(again.global_batch == job.global_batch);
  CHECK(again.precision == Precision::kFp8);
  CHECK(again.options == job.options);
  CHECK(again.memory_margin == job.memory_margin);
  CHECK(again.expert_imbalance == 1.1);
  CHECK(again.cluster.tiers.back().bandwidth == 25 * kGBps);
  CHECK(read_layout(to_settings(layout), again) == layout);
  CHECK(to_settings(layout).children.size() == layout_keys().size() - 1);  // all but offload_layers
}

TEST_CASE("a cache loads a descriptor once, and one job's overrides do not reach the next") {
  DescriptorCache cache{Catalog{}};
  const Node name = Node::scalar("model", "llama8b", {});
  CHECK(&cache.model(name) == &cache.model(name));
  CHECK(read_job(settings_of("model: llama8b, gpus: 16, nic_gbps: 8"), cache).job.nic_gbps == 8);
  CHECK(read_job(settings_of("model: llama8b, gpus: 16"), cache).job.cluster.tiers.back().bandwidth ==
        50 * kGBps);
}

}  // namespace meshplan
