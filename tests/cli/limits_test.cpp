#include <doctest/doctest.h>
#include <fmt/format.h>

#include "run_plan.hpp"

namespace meshplan {
namespace {

// A sanitizer reserves terabytes of addresses, and any build but a release is several times slower.
#if defined(__SANITIZE_ADDRESS__) || !defined(NDEBUG)
constexpr const char* kCapped = "timeout 60 plan ";
#else
constexpr const char* kCapped = "ulimit -v 400000 -t 1; plan ";
#endif

TEST_CASE("each stated limit has its own message, within a second and 400 MB") {
  const std::string job = "estimate --model llama8b --gpus 8 ";
  const auto model = [](const std::string& keys) {
    return "echo '{extends: mixtral-8x7b, " + keys + "}' > m.yaml";
  };
  const std::string table = "(echo model,gpus,step_time_s; ";
  struct Limit {
    std::string making;
    std::string command;
    std::string message;
  };
  for (const auto& [making, command, message] : std::initializer_list<Limit>{
           {":", "--model llama8b --gpus 4194305", "4,194,304"},
           {":", job + "--seq-len 16777217", "16,777,216"},
           {":", job + "--global-batch 16777217", "16,777,216"},
           {model("layers: 1025"), "show m.yaml", "1,024"},
           {model("experts: 16385"), "show m.yaml", "16,384"},
           {model("heads: 4097"), "show m.yaml", "4,096"},
           {model("head_dim: 4097"), "show m.yaml", "4,096"},
           {model("hidden: 131073"), "show m.yaml", "131,072"},
           {model("ffn: 524289"), "show m.yaml", "524,288"},
           {model("vocab: 4194305"), "show m.yaml", "4,194,304"},
           {"yes '# x' | head -c 600k > m.yaml", "show m.yaml", "512"},
           {"(echo '{\"a\": \"'; head -c 9M /dev/zero | tr '\\0' x; echo '\"}') > m.json", "show m.json",
            "8.0 MiB"},
           {table + "yes $(printf %0999d 1) | head -c 17M) > t.csv", "validate t.csv", "16.0 MiB"},
           {"truncate -s 65M t.log", "validate t.log", "64.0 MiB"},
           {"yes \"# $(printf %0999d 1)\" | head -c 9M > run.sh", "diagnose run.sh", "8.0 MiB"},
           {table + "yes a,1,1 | head -n 200000) > t.csv", "validate t.csv", "500,000"},
           {"(echo -n model,gpus,; seq -s, 1100) > t.csv", "validate t.csv", "1024"},
           {"printf '[%.0s' $(seq 70) > m.json", "show m.json", "64"},
           {"(echo 'a: &a 1'; seq -f 'k%g: *a' 1001) > m.yaml", "show m.yaml", "1000"},
           {"(echo '[training]'; seq -f 'k%g.x = 1' 4001) > j.toml", "diagnose j.toml", "4000"},
           {"for i in $(seq 20); do echo \"extends: m$((i + 1)).yaml\" > m$i.yaml; done", "show m1.yaml",
            "16"},
           {":", "estimate --model llama70b --gpus 8 --pp 8 --global-batch 400000 --trace t.json",
            "2,000,000"},
           {":", "serve --model llama8b --gpus 1 --requests 1048577", "1,048,576"}}) {
    const Outcome outcome = Workspace().shell(fmt::format("{}\n{}{}", making, kCapped, command));
    INFO(command, " after ", making, "\n", outcome.err);
    CHECK(outcome.code == 2);
    CHECK(outcome.complains(message));
  }
}

TEST_CASE("a log larger than the memory at hand is read") {
#ifndef __SANITIZE_ADDRESS__
  const Outcome outcome = Workspace().shell(
      "cp \"$SOURCE\"/docs/examples/pretrain_llama70b.* .; yes \"rank 3: $(printf %0150d 1)\" | head -n "
      "900000 | cat - pretrain_llama70b.log > long.log\n"
      "ulimit -v 100000; plan diagnose pretrain_llama70b.sh --log long.log");
  INFO(outcome.err);
  CHECK(outcome.prints("Measured against predicted"));
#endif
}

}  // namespace
}  // namespace meshplan
