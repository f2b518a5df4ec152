#include <algorithm>
#include <array>
#include <cmath>
#include <iomanip>
#include <utility>

#include "probe/commands/commands.hpp"
#include "probe/gpu/cublas_gemm.hpp"
#include "probe/gpu/hopper_gemm.hpp"
#include "probe/gpu/sensors.hpp"
#include "probe/host/shape_sets.hpp"
#include "probe/host/text.hpp"

namespace meshplan {
namespace {

constexpr Race kBurst{.turn = {0, 4e-3}, .rounds = 6, .rest = 0.25};
constexpr Race kLongSustained{.turn = {0.2, 0.4}, .rounds = 8};
constexpr Race kSustained{.turn = {0.05, 0.1}, .rounds = 2};
// For products of some microseconds. They have so many variants that the card cools while those are set up.
constexpr Race kBrief{.turn = {0.015, 0.025}, .rounds = 4, .heat = 0.1};
constexpr double kWarmUpSeconds = 2;
constexpr double kTuningSeconds = 0.12;

struct BenchSet {
  std::string title;
  std::vector<GemmShape> shapes;
  std::vector<Race> races;
};

std::vector<BenchSet> sets_named(const std::string& name) {
  if (name == "square") {
    return {{"bf16 squares",
             {{Dtype::kBf16, Form::kNt, 4096, 4096, 4096}, {Dtype::kBf16, Form::kNt, 8192, 8192, 8192}},
             {kBurst, kLongSustained}}};
  }
  if (name == "deep") return {{"bf16 few tiles, long k", deep_shapes(), {kBrief}}};
  if (name == "grouped") {
    return {{"bf16 equal groups", expert_shapes(false), {kSustained}},
            {"bf16 uneven groups", expert_shapes(true), {kSustained}}};
  }
  if (name != "decode") return {{name + " layers", layer_shapes(parse_dtype(name)), {kSustained}}};
  std::vector<BenchSet> sets;
  for (const Dtype dtype : {Dtype::kBf16, Dtype::kFp8, Dtype::kFp8Block}) {
    sets.push_back({name_of(dtype) + " decode", decode_shapes(dtype), {kBrief}});
  }
  return sets;
}

// Five is coprime with the passes, the maps and the numbers of tokens, so every fifth shape still sees them
// all.
void thin_out(std::vector<GemmShape>& shapes) {
  constexpr std::size_t kStride = 5;
  if (shapes.size() <= 4 * kStride) return;
  std::vector<GemmShape> kept;
  for (std::size_t i = 0; i < shapes.size(); i += kStride) kept.push_back(shapes[i]);
  shapes = std::move(kept);
}

std::vector<BenchSet> chosen_sets(const ProbeOptions& options) {
  std::vector<std::string> names = options.sets;
  std::vector<BenchSet> sets;
  if (!options.shapes.empty()) {
    sets.push_back({options.shapes, read_kernel_shapes(options.shapes), {kBurst, kLongSustained}});
  } else if (names.empty()) {
    names = {"square", "bf16", "fp8", "fp8-block", "decode", "deep", "grouped"};
  }
  for (const std::string& name : names) {
    for (BenchSet& set : sets_named(name)) {
      if (options.quick) thin_out(set.shapes);
      sets.push_back(std::move(set));
    }
  }
  return sets;
}

// cuBLASLt's first choice, and beside it whichever of the others is fastest in a short trial. Both are
// raced, because a short trial does not show which will draw less power.
std::vector<Replay> library_replays(const GemmData& data, const CublasGemm& library) {
  std::vector<Replay> replays;
  replays.reserve(library.choices());
  for (std::size_t choice = 0; choice < library.choices(); ++choice) {
    replays.push_back(data.replay([&](const GemmPointers& pointers) { library.launch(pointers, choice); }));
  }
  if (replays.size() > 2) {
    std::swap(replays[1], replays[1 + fastest(std::span(replays).subspan(1), kTuningSeconds)]);
    replays.erase(replays.begin() + 2, replays.end());
  }
  return replays;
}

// A time counts only if the two computed the same thing.
void require_agreement(const GemmData& data, const HopperGemm& ours, const CublasGemm& library) {
  const Device& device = data.device();
  const std::int64_t count = data.shape().groups * data.shape().m * data.shape().n;
  const DeviceMemory our_result = allocate(count * 2);
  const DeviceMemory device_sums = allocate(2 * sizeof(float));
  GemmPointers pointers = data.first();
  library.launch(pointers);
  pointers.c = our_result.get();
  check(cudaMemsetAsync(pointers.c, 0xff, count * 2, device.stream()), "poisoning C");
  ours.launch(pointers);
  check(cudaMemsetAsync(device_sums.get(), 0, 2 * sizeof(float), device.stream()), "clearing sums");
  add_squared_difference(pointers.c, data.first().c, count, static_cast<float*>(device_sums.get()),
                         device.stream());

  const auto sums = download<float>(device, device_sums.get(), 2);
  const double difference = std::sqrt(sums[0] / sums[1]);
  if (difference < (data.shape().dtype == Dtype::kFp8Fast ? 0.05 : 0.005)) return;
  throw ProbeError(ProbeExit::kFailed,
                   concat(describe(data.shape()), ": our result is ", difference, " from cuBLASLt's"));
}

void print_row(const std::array<std::string, 8>& cells) {
  print_line(concat(std::left, std::setw(48), cells[0], std::setw(10), cells[1], std::right, std::setw(9),
                    cells[2], std::setw(9), cells[3], std::setw(8), cells[4], std::setw(10), cells[5],
                    std::setw(6), cells[6], "  ", cells[7]));
}

void warm_up(const GemmData& data, const CublasGemm& library) {
  data.replay([&](const GemmPointers& pointers) { library.launch(pointers); }).time({0, kWarmUpSeconds});
}

// Returns the line that sums the set up.
std::string run_set(Device& device, const Cublas& cublas, const BenchSet& set, const ProbeOptions& options) {
  print_line("");
  print_row({set.title, "load", "cuBLASLt", "ours", "ratio", "our us", "HBM", "variant"});
  std::vector<double> ratios;
  bool cold = !is_decode(set.shapes.front());
  for (const GemmShape& shape : set.shapes) {
    const GemmData data(device, shape);
    const CublasGemm library(cublas, shape, data.first(), options.tune_cublas ? 8 : 1);
    if (std::exchange(cold, false)) warm_up(data, library);
    const HopperGemm ours = autotune(data, kTuningSeconds, options.pdl);
    require_agreement(data, ours, library);
    std::vector<Replay> rivals = library_replays(data, library);
    rivals.push_back(data.replay([&](const GemmPointers& pointers) { ours.launch(pointers, options.pdl); }));
    for (const Race& race : set.races) {
      const std::vector<double> seconds = run_race(race, rivals);
      const double library_seconds = *std::min_element(seconds.begin(), seconds.end() - 1);
      const auto rate = [&](double taken) { return fixed(flops(shape) / taken / 1e12, 1); };
      ratios.push_back(library_seconds / seconds.back());
      const double bandwidth = (input_size(shape) + output_size(shape)) / seconds.back();
      print_row({describe(shape), race.rest > 0 ? "burst" : "sustained", rate(library_seconds),
                 rate(seconds.back()), fixed(ratios.back(), 3), fixed(seconds.back() * 1e6, 1),
                 fixed(100 * bandwidth / device.card().memory_bandwidth(), 0) + "%", ours.name()});
      if (race.rest > 0) warm_up(data, library);
    }
  }
  double log_sum = 0;
  for (const double ratio : ratios) log_sum += std::log(ratio);
  const auto [least, most] = std::minmax_element(ratios.begin(), ratios.end());
  return concat(set.title, ": ", fixed(std::exp(log_sum / static_cast<double>(ratios.size())), 3),
                " (geometric mean of ", ratios.size(), " ratios, from ", fixed(*least, 3), " to ",
                fixed(*most, 3), ")");
}

}  // namespace

ProbeExit run_bench(const ProbeOptions& options) {
  const std::vector<BenchSet> sets = chosen_sets(options);
  const Card card = choose_card(options);
  require_hopper(card);
  const Sensors sensors(card);
  sensors.warn_if_busy();
  Device device(card);
  const Cublas cublas(device);

  const Sensors::Reading limit = sensors.power_limit_w();
  print_line(concat(card.name(), limit ? concat(" at ", *limit, " W") : "", ", driver ", sensors.driver(),
                    ", cuBLASLt ", Cublas::version(),
                    ". Rates in TFLOP/s; HBM is our share of the rated bandwidth."));
  std::string summary;
  for (const BenchSet& set : sets) summary += "\n" + run_set(device, cublas, set, options);
  print_line(summary);
  return ProbeExit::kDone;
}

}  // namespace meshplan
