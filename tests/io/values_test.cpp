#include <doctest/doctest.h>

#include "meshplan/core/precision.hpp"
#include "meshplan/input/node.hpp"
#include "support/support.hpp"

namespace meshplan {
namespace {

using testing::error_of;
using testing::Mentions;

Node typed(const std::string& text) { return Node::scalar("key", text, {"f.yaml", 3}); }

TEST_CASE("whole numbers are read as people type them") {
  for (const std::string text : {"4096", " 4096 ", "+4096", "4096.0", "4096,0", "4,096", "4 096", "4_096",
                                 "4'096", "4,096.00", "4.096,00", "4.096e3", "4k", "4K", "4 Ki"}) {
    CAPTURE(text);
    CHECK(typed(text).as_int(1, 1 << 30) == 4096);
  }
  CHECK(typed("1.5k").as_int(1, 1 << 30) == 1536);
  CHECK(typed("1M").as_int(1, 1 << 30) == 1 << 20);
}

TEST_CASE("what is not a whole number in range is refused") {
  for (const std::string text :
       {"", "four", "4.5", "4,8", "4 8", "1,2,3", "12,34,567", "0x10", "4e", "nan", ".", "-", "4 GB"}) {
    CAPTURE(text);
    CHECK(error_of([&] { return typed(text).as_int(1, 1 << 30); }) ==
          Mentions{"f.yaml:3: key: expected a whole"});
  }
  CHECK(error_of([] { return typed("0").as_int(1, 9); }) == "f.yaml:3: key: must be at least 1, not '0'");
  CHECK(error_of([] { return typed("99999999999999999999").as_int(1, 4096); }) == Mentions{"at most 4,096"});
  CHECK(error_of([] { return typed("1e999").as_int(1, 9); }) == Mentions{"out of range"});
}

TEST_CASE("counts of tokens are decimal") {
  for (const std::string text :
       {"15T", "15 t", "1.5e13", "1.5E+13", "15000B", "15 trillion", "15,000,000,000,000"}) {
    CAPTURE(text);
    CHECK(typed(text).as_count() == 1.5e13);
  }
  CHECK(typed("14.8T").as_count() == typed("1.48e13").as_count());
  CHECK(typed("4Mi").as_count() == 4 * 1024 * 1024);
  CHECK(error_of([] { return typed("0").as_count(); }) == Mentions{"at least 1"});
}

TEST_CASE("a decimal comma is read unless it could separate thousands") {
  CHECK(typed("0,125").as_number() == 0.125);
  CHECK(typed("14,66").as_number() == 14.66);
  CHECK(typed("1.234,5").as_number() == 1234.5);
  CHECK(typed("1.234").as_number() == 1.234);
  CHECK(error_of([] { return typed("1,234").as_number(); }) == Mentions{"could mean 1234 or 1.234"});
  CHECK(error_of([] { return typed("1,500T").as_count(); }) == Mentions{"could mean"});
}

TEST_CASE("bits and bytes, decimal and binary, are kept apart") {
  for (const std::string text :
       {"400 Gb/s", "400Gbps", "400 gbps", "400 Gbit/s", "50 GB/s", "50GBps", "0.05 TB/s"}) {
    CAPTURE(text);
    CHECK(typed(text).as_bandwidth() == BytesPerSecond(5e10));
  }
  CHECK(typed("1 GiB/s").as_bandwidth() == BytesPerSecond(1 << 30));
  CHECK(typed("80 GB").as_bytes() == Bytes(8e10));
  CHECK(typed("80gib").as_bytes() == 80 * kGiB);
  CHECK(typed("512 B").as_bytes() == Bytes(512));
}

TEST_CASE("times, rates and powers take their usual units") {
  CHECK(typed("2 µs").as_seconds() == 2 * kMicrosecond);
  CHECK(typed("90 min").as_seconds() == 1.5 * kHour);
  CHECK(typed("2 weeks").as_seconds() == 14 * kDay);
  CHECK(typed("0").as_seconds() == Seconds(0));
  CHECK(typed("989 TFLOP/s").as_flop_rate() == 989 * kTflops);
  CHECK(typed("2.25 PFLOPS").as_flop_rate() == 2250 * kTflops);
  CHECK(typed("10.5 kW").as_watts() == Watts(10500));
  CHECK(typed("85%").as_fraction() == 0.85);
}

TEST_CASE("a missing or ambiguous unit is refused") {
  CHECK(error_of([] { return typed("400").as_bandwidth(); }) == Mentions{"has no unit"});
  CHECK(error_of([] { return typed("80").as_bytes(); }) == Mentions{"has no unit"});
  CHECK(error_of([] { return typed("5").as_seconds(); }) == Mentions{"has no unit"});
  for (const std::string text : {"400 gb/s", "400 GBPS", "400G", "400 GB", "400 us", "1 gib/s"}) {
    CAPTURE(text);
    CHECK(error_of([&] { return typed(text).as_bandwidth(); }) == Mentions{"ambiguous unit"});
  }
  CHECK(error_of([] { return typed("80G").as_bytes(); }) == Mentions{"ambiguous unit"});
  CHECK(error_of([] { return typed("80 Gb").as_bytes(); }) == Mentions{"ambiguous unit"});
  CHECK(error_of([] { return typed("0 GB/s").as_bandwidth(); }) == Mentions{"above zero"});
  CHECK(error_of([] { return typed("-1 s").as_seconds(); }) == Mentions{"negative"});
  CHECK(error_of([] { return typed("85").as_fraction(); }) == Mentions{"from 0 to 1"});
}

TEST_CASE("a key that names its unit takes a bare number") {
  CHECK(typed("30").as_seconds(kDay) == 30 * kDay);
  CHECK(typed("12 h").as_seconds(kDay) == 0.5 * kDay);
  CHECK(typed("400").as_bandwidth(kGbps) == typed("50 GB/s").as_bandwidth(kGbps));
}

TEST_CASE("switches, choices and lists") {
  for (const char* text : {"true", "TRUE", "Yes", "on", "1"}) CHECK(typed(text).as_bool());
  for (const char* text : {"false", "False", "NO", "off", "0"}) CHECK_FALSE(typed(text).as_bool());
  CHECK(error_of([] { return typed("maybe").as_bool(); }) == Mentions{"true or false"});
  CHECK(typed("FP8_Block").as<Precision>() == Precision::kFp8Block);
  CHECK(error_of([] { return typed("bf61").as<Precision>(); }) == Mentions{"did you mean 'bf16'?"});
  CHECK(typed("4, 8").as_list().at(1).as_int(1, 8) == 8);
  CHECK(error_of([] { return typed("4,,8").as_list(); }) == Mentions{"empty item"});
}

TEST_CASE("an error in a flag names the flag once") {
  const Node flag = Node::scalar("micro_batch", "0", {"--micro-batch"});
  CHECK(error_of([&] { return flag.as_int(1, 8); }) == "--micro-batch: must be at least 1, not '0'");
}

}  // namespace
}  // namespace meshplan
