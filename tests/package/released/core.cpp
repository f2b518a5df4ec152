#include "released.hpp"

#include <meshplan/core/error.hpp>
const Released kCoreErrorHeader{
    has_fields<Location, std::string, int>(&Location::source, &Location::line),
    has<std::string(const Location&)>(&to_string),
    kHolds<std::derived_from<InputError, std::runtime_error>>,
    has_constructor<InputError, const std::string&>(),
    has_constructor<InputError, const Location&, const std::string&>(),
    kHolds<std::derived_from<MachineError, std::runtime_error>>,
    kHolds<std::is_class_v<MachineError>>,
    has<std::string(std::string_view, const std::vector<std::string>&)>(&did_you_mean),
    has_constructor<MachineError, const std::string&>(),
};

#include <meshplan/core/names.hpp>
const Released kCoreNamesHeader{
    kSame<Names<2>, std::array<std::string_view, 2>>,
};

#include <meshplan/core/units.hpp>
const Released kCoreUnitsHeader{
    kSame<Seconds, Quantity<Second>>,
    kSame<Bytes, Quantity<Byte>>,
    kSame<Flops, Quantity<Flop>>,
    kSame<Joules, Quantity<Joule>>,
    kSame<BytesPerSecond, Quantity<PerSecond<Byte>>>,
    kSame<FlopsPerSecond, Quantity<PerSecond<Flop>>>,
    kSame<Watts, Quantity<PerSecond<Joule>>>,
    has<const Seconds>(&kMicrosecond),
    has<const Seconds>(&kMillisecond),
    has<const Seconds>(&kSecond),
    has<const Seconds>(&kHour),
    has<const Seconds>(&kDay),
    has<const Bytes>(&kKiB),
    has<const Bytes>(&kMiB),
    has<const Bytes>(&kGiB),
    has<const BytesPerSecond>(&kGBps),
    has<const BytesPerSecond>(&kGbps),
    has<const FlopsPerSecond>(&kTflops),
    kHolds<((2 * kSecond + kSecond * 4 - kSecond / 2) / kSecond == 5.5)>,
    kHolds<((((Seconds() += kSecond) *= 3) -= kSecond).value() == 2)>,
    kHolds<std::totally_ordered<Seconds>>,
    kSame<decltype(kGiB / kGBps), Seconds>,
    kSame<decltype(kGiB / kSecond), BytesPerSecond>,
    kSame<decltype(kGBps * kSecond), Bytes>,
};

#include <meshplan/core/precision.hpp>
const Released kCorePrecisionHeader{
    has_values({Precision::kBf16, Precision::kFp16, Precision::kFp32, Precision::kTf32, Precision::kFp8,
                Precision::kFp8Block, Precision::kMxfp8, Precision::kNvfp4}),
    kHolds<(kCountOf<Precision> >= 8)>,
    has<bool(Precision)>(&is_quantised),
    has<Bytes(Precision)>(&element_size),
    has<Precision(Precision)>(&unquantised),
    kHolds<(name_of(Precision::kBf16) == "bf16")>,
    kHolds<(named<Precision>("bf16") == Precision::kBf16)>,
    kHolds<(all_of<Precision>().size() == kCountOf<Precision>)>,
    has_fields<EnumMap<Precision, int>, std::array<int, kCountOf<Precision>>>(
        &EnumMap<Precision, int>::values),
    kSame<decltype(a<EnumMap<Precision, int>&>()[Precision::kBf16]), int&>,
    kSame<decltype(a<const EnumMap<Precision, int>&>()[Precision::kBf16]), const int&>,
    kHolds<std::equality_comparable<EnumMap<Precision, int>>>,
};

#include <meshplan/core/arithmetic.hpp>
const Released kCoreArithmeticHeader{
    has<std::vector<int>(int)>(&divisors),
    kHolds<(ceil_div(7, 2L) == 4)>,
    kHolds<(round_up(7, 2L) == 8)>,
};

#include <meshplan/core/format.hpp>
const Released kCoreFormatHeader{
    has<std::string(std::int64_t)>(&format_integer),
    has<std::string(double)>(&format_count),
    has<std::string(double, int)>(&format_percent),
    kSame<decltype(format_percent(a<double>())), std::string>,
    has<std::string(Seconds)>(&format_time),
    has<std::string(Bytes)>(&format_bytes),
    has<std::string(BytesPerSecond)>(&format_rate),
    has<std::string(FlopsPerSecond)>(&format_rate),
};

#include <meshplan/core/workers.hpp>
const Released kCoreWorkersHeader{
    has_constructor<Workers, int>(),
    has_method<Workers, void(std::size_t, const std::function<void(std::size_t)>&)>(&Workers::for_each),
};
