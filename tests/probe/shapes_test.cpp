#include <doctest/doctest.h>

#include <algorithm>
#include <bit>

#include "probe/host/accuracy.hpp"
#include "probe/host/shape_sets.hpp"
#include "refusal.hpp"

namespace meshplan {
namespace {

using enum Dtype;
using enum Form;

bool has_shape(const std::vector<GemmShape>& shapes, const GemmShape& shape) {
  return std::find(shapes.begin(), shapes.end(), shape) != shapes.end();
}

std::string file_refusal(const std::string& text) {
  return refusal_of([&] { parse_shapes(text, "s.csv"); });
}

TEST_CASE("the kernels take any shape whose rows are multiples of 16 bytes") {
  CHECK_FALSE(kernel_refusal({kBf16, kNt, 1, 8, 8}));
  CHECK_FALSE(kernel_refusal({kBf16, kTn, 8, 8, 1}));  // Here k counts rows.
  CHECK_FALSE(kernel_refusal({kFp8, kNt, 7, 8, 16}));
  CHECK(kernel_refusal({kBf16, kNt, 64, 50257, 768}) ==
        "a row of C is 100514 bytes, and TMA needs a multiple of 16: make n a multiple of 8");
  CHECK(kernel_refusal({kBf16, kNn, 64, 12, 64}) ==
        "a row of B is 24 bytes, and TMA needs a multiple of 16: make n a multiple of 8");
  CHECK(kernel_refusal({kBf16, kTn, 4, 64, 64}) ==
        "a row of A is 8 bytes, and TMA needs a multiple of 16: make m a multiple of 8");
  CHECK(kernel_refusal({kFp8, kNt, 64, 64, 24}) ==
        "a row of A is 24 bytes, and TMA needs a multiple of 16: make k a multiple of 16");
  CHECK(kernel_refusal({kFp8, kNn, 64, 64, 64}) == "fp8 tensor cores take the nt form only");
  CHECK(kernel_refusal({kTf32, kNt, 64, 64, 64}));
  CHECK(kernel_refusal({kBf16, kNt, 0, 64, 64}));
  CHECK_FALSE(kernel_refusal({kBf16, kNt, 64, 64, 64, 8}));
  CHECK(kernel_refusal({kBf16, kNt, kLargestDimension, 64, 64, 2}));
}

TEST_CASE("the benchmark has each pass of each Llama map") {
  const std::vector<GemmShape> shapes = layer_shapes(kBf16);
  // Llama 3 70B's QKV map at TP 8 takes 8,192 features to (64 + 8 + 8) x 128 / 8 = 1,280.
  CHECK(has_shape(shapes, {kBf16, kNt, 8192, 1280, 8192}));
  CHECK(has_shape(shapes, {kBf16, kNn, 8192, 8192, 1280}));
  CHECK(has_shape(shapes, {kBf16, kTn, 1280, 8192, 8192}));
  CHECK(has_shape(layer_shapes(kFp8), {kFp8Gradient, kNt, 1280, 8192, 8192}));
  for (const Dtype dtype : {kBf16, kFp8, kFp8Fast, kFp8Block}) {
    for (const auto& set : {layer_shapes(dtype), decode_shapes(dtype), deep_shapes(), expert_shapes(true)}) {
      for (const GemmShape& shape : set) CHECK_FALSE(kernel_refusal(shape));
    }
  }
}

TEST_CASE("verification uses only shapes that the kernels take") {
  for (const Form form : {kNt, kNn, kTn}) {
    for (const GemmShape& shape : verification_shapes(kBf16, form, false)) CHECK_FALSE(kernel_refusal(shape));
  }
  for (const GemmShape& shape : verification_shapes(kFp8, kNt, false)) CHECK_FALSE(kernel_refusal(shape));
}

TEST_CASE("calibration asks a card only for the types that it has") {
  for (const GemmShape& shape : calibration_shapes(false, kFp16, 70).gemms) {
    CHECK(shape.dtype != kBf16);
    CHECK_FALSE(is_fp8(shape.dtype));
  }
  CHECK(has_shape(calibration_shapes(true, kBf16, 89).gemms, {kFp8, kNt, 4096, 4096, 4096}));
}

TEST_CASE("even a quick calibration times decode steps and uneven experts, and on Hopper block scales") {
  const std::vector<GemmShape> hopper = calibration_shapes(true, kBf16, 90).gemms;
  for (const Dtype dtype : {kBf16, kFp8, kFp8Block}) {
    const auto has = [&](const auto& wanted) {
      return std::ranges::any_of(hopper, [&](const GemmShape& s) { return s.dtype == dtype && wanted(s); });
    };
    CHECK(has([](const GemmShape& s) { return s.m <= 32 && s.groups == 1; }));
    CHECK(has([](const GemmShape& s) { return s.m <= 32 && s.groups > 1; }));
    CHECK(has([](const GemmShape& s) { return s.spread > 0; }));
  }
  for (const GemmShape& shape : calibration_shapes(false, kBf16, 100).gemms) CHECK(shape.dtype != kFp8Block);
}

TEST_CASE("a file of shapes has tables of both kinds, with columns in any order") {
  const ShapeList shapes = parse_shapes(
      "\xEF\xBB\xBF# my job\r\nk, n, m, form, dtype, note\r\n3, 2, 1, NT, bf16, \"a, "
      "b\"\r\n3,2,1,nt,bf16,\r\n\r\n"
      "batch;seq_len;heads;kv_heads;qk_dim;v_dim\r\n1;2;8;4;5;6\r\ndtype,form,m,n,k,groups\r\nfp8,nt,4,5,6,7",
      "s.csv");
  CHECK(shapes.gemms == std::vector<GemmShape>{{kBf16, kNt, 1, 2, 3}, {kFp8, kNt, 4, 5, 6, 7}});
  CHECK(shapes.attention == std::vector<AttentionShape>{{1, 2, 8, 4, 5, 6}});
}

TEST_CASE("a bad file of shapes is refused with the line and the cause") {
  const std::string header = "dtype,form,m,n,k\n";
  CHECK(file_refusal(header) == "s.csv: there are no shapes in it");
  CHECK(file_refusal("dtype,form,m,n\n") == "s.csv:1: the header has no column 'k'");
  CHECK(file_refusal(header + "bf16,nt,1,2\n") == "s.csv:2: the row has 4 cells, and its header 5");
  CHECK(file_refusal(header + "\nbf16,nt,1,2k,3\n") ==
        "s.csv:3: n must be a whole number from 1 to 1073741824, not '2k'");
  CHECK(file_refusal(header + "bf16,tt,1,2,3\n") == "s.csv:2: unknown form 'tt': use one of nt, nn, tn");
  CHECK(file_refusal(header + "fp8,tn,16,16,16\n") == "s.csv:2: fp8 runs in the nt form only");
  CHECK(file_refusal("dtype,form,m,n,k,spread\nbf16,nt,8,8,8,50\n") ==
        "s.csv:2: a spread needs more than one group");
  CHECK(file_refusal("bf16,nt,1,2,3\n").starts_with("s.csv:1: expected a header"));
  CHECK(refusal_of([] { read_shapes("/no/such.csv"); }) ==
        "cannot read /no/such.csv: No such file or directory");
}

TEST_CASE("verification forgives rounding, and nothing more") {
  const GemmShape shape{kBf16, kNt, 1, 3, 1024};
  const auto bf16 = [](float value) {
    return static_cast<std::uint16_t>(std::bit_cast<std::uint32_t>(value) >> 16);
  };
  // BF16 values near 32 are 0.25 apart, so 32.1 rounds to 32.
  const std::vector<float> reference = {32.1F, -16, 0};
  CHECK(judge(shape, 1, std::vector{bf16(32), bf16(-16), bf16(0)}, reference).wrong == 0);
  CHECK(judge(shape, 1, std::vector{bf16(32.25), bf16(-16), bf16(0)}, reference).first_wrong == 0);
  CHECK(judge(shape, 1, std::vector{bf16(32), bf16(-16), bf16(0.01F)}, reference).first_wrong == 2);
  CHECK(judge(shape, 1, std::vector<std::uint16_t>(3, 0xffff), reference).wrong == 3);  // Never written.
}

}  // namespace
}  // namespace meshplan
