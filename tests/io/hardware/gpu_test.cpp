#include <doctest/doctest.h>

#include "meshplan/cost/kernels.hpp"
#include "meshplan/hardware/kernel_constants.hpp"
#include "support/gpus.hpp"
#include "support/support.hpp"

namespace meshplan {
namespace {

using testing::error_of;
using testing::Mentions;

Gpu h100_with(const std::string& lines) {
  const testing::ScratchDir folder;
  return gpu_named(folder.write("mine.yaml", "extends: h100-sxm\n" + lines));
}

TEST_CASE("every built-in GPU loads, and says where its numbers are from") {
  const std::vector<Gpu> gpus = built_in_gpus();
  CHECK(gpus.size() >= 15);
  for (const Gpu& gpu : gpus) {
    CAPTURE(gpu.name);
    CHECK(!gpu.source.empty());
    CHECK(gpu.title != gpu.name);
    CHECK(gpu.supports(Precision::kFp16));
    CHECK(gpu.supports(Precision::kFp32));
    CHECK(gpu.supports(Precision::kBf16) == (gpu.architecture != "volta"));
    CHECK(gpu.has_flash_attention() == (gpu.architecture != "volta"));
    CHECK(gpu.supports(Precision::kFp8) == (gpu.architecture != "volta" && gpu.architecture != "ampere"));
    CHECK(gpu.supports(Precision::kNvfp4) == gpu.architecture.starts_with("blackwell"));
    CHECK(gpu.supports(Precision::kMxfp8) == gpu.architecture.starts_with("blackwell"));
    // A card that merely inherits its constants must not inherit the claim that they were measured.
    CHECK((gpu.backing == Backing::kMeasured) == (gpu.kernel_basis.find("fitted") != std::string::npos));
  }
}

// github.com/chsasank/device-benchmarks, whose largest products are 5,792 and 6,888 square. The H100 PCIe's
// constants were set without it.
TEST_CASE("cards with no timings of their own come within a tenth of their one published GEMM rate") {
  for (const auto& [name, tflops] :
       {std::pair{"l4", 66}, {"a10", 56}, {"rtx-4090", 168}, {"h100-pcie", 449}}) {
    CAPTURE(name);
    const Gemm square{Precision::kBf16, GemmForm::kNn, 6888, 6888, 6888};
    CHECK(flops_of(square) / gemm_time(gpu_named(name), square) / kTflops ==
          doctest::Approx(tflops).epsilon(0.1));
  }
}

TEST_CASE("capacities are nvidia-smi's, not the marketed ones") {
  CHECK(gpu_named("h100").memory / kGiB == doctest::Approx(79.6).epsilon(0.001));
  CHECK(gpu_named("h200").memory / kGiB == doctest::Approx(140.4).epsilon(0.001));
  CHECK(gpu_named("b200").memory / kGiB == doctest::Approx(179.1).epsilon(0.001));
}

TEST_CASE("a GPU that extends another keeps its card and whatever it does not change") {
  const Gpu base = gpu_named("h100-sxm");
  const Gpu mine = h100_with("peak: {bf16: 800 TFLOP/s}\nkernels:\n  gemm:\n    bf16: {sustained: 0.5}\n");
  CHECK(mine.name == "mine");
  CHECK(mine.card == "h100-sxm");
  CHECK(mine.peak[Precision::kFp16] == 800 * kTflops);
  CHECK(mine.peak[Precision::kFp8] == base.peak[Precision::kFp8]);
  CHECK(mine.kernels.gemm[Precision::kFp16].sustained == 0.5);
  CHECK(mine.kernels.gemm[Precision::kBf16].fixed == base.kernels.gemm[Precision::kBf16].fixed);
  CHECK_FALSE(h100_with("peak: {fp8: none}\n").supports(Precision::kFp8Block));
}

TEST_CASE("a bad GPU descriptor is refused with its place and cause") {
  const auto refusal = [](const std::string& lines) { return error_of([&] { return h100_with(lines); }); };
  CHECK(refusal("memory_bandwith: 3 TB/s\n") == Mentions{"did you mean 'memory_bandwidth'"});
  CHECK(refusal("memory_bandwidth: 0 GB/s\n") == Mentions{"mine.yaml:2"});
  CHECK(refusal("context_memory: 100 GiB\n") == Mentions{"leaves nothing"});
  CHECK(refusal("peak: {bf16: none}\n") == Mentions{"needs a rate for bf16 or fp16"});
  CHECK(refusal("kernels: {gemm: {bf16: {sustained: 72}}}\n") == Mentions{"at most 1.1"});
  CHECK(refusal("kernels: {gemm: {bf16: {sustaned: 0.7}}}\n") == Mentions{"did you mean 'sustained'"});
  CHECK(refusal("kernels: {gemm: {bf16: {like: fp8}}}\n") == Mentions{"must come before bf16"});
  CHECK(refusal("kernels: {flash: {forward: {fixed: -1 us}}}\n") == Mentions{"mine.yaml:2"});
}

TEST_CASE("kernel constants read back as they were written") {
  for (const Gpu& gpu : built_in_gpus()) {
    CAPTURE(gpu.name);
    Gpu copy = gpu;
    copy.kernels = {};
    read_kernel_model(parse_yaml(kernel_model_yaml(gpu), "text").children.front(), copy.kernels);
    CHECK(copy.kernels.gemm[Precision::kFp16] == gpu.kernels.gemm[Precision::kFp16]);
    CHECK(copy.kernels.flash2 == gpu.kernels.flash2);
    CHECK(copy.kernels.stream == gpu.kernels.stream);
    CHECK(copy.kernels.scale == gpu.kernels.scale);
  }
}

}  // namespace
}  // namespace meshplan
