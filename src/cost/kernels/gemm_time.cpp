#include <algorithm>
#include <cmath>
#include <cstdint>

#include "meshplan/core/arithmetic.hpp"
#include "meshplan/cost/kernels.hpp"
#include "timed_shapes.hpp"

namespace meshplan {
namespace {

constexpr double kFullTile = 128 * 256;
constexpr Bytes kAccumulator{4};

// The kernel that a library would choose: the fastest of a few tile shapes, with k whole or split.
class TileWaves {
 public:
  TileWaves(const Gpu& gpu, const Gemm& gemm, const GemmConstants& constants)
      : gemm_(gemm),
        constants_(constants),
        sms_(gpu.sms),
        main_loop_(Flops(2 * static_cast<double>(gemm.k) * gpu.sms) /
                   (gpu.peak[gemm.dtype] * constants.tile_rate * gpu.kernels.scale)),
        partial_sum_(2 * kAccumulator * gpu.sms / gpu.memory_bandwidth) {}

  [[nodiscard]] Seconds fastest() const {
    return std::min({time<128, 256>(), time<128, 192>(), time<128, 160>(), time<128, 128>(), time<128, 96>(),
                     time<128, 64>(), time<64, 96>(), time<64, 64>(), time<64, 32>()});
  }

 private:
  // The shape is a template argument so that the compiler does away with the divisions.
  template <int Rows, int Columns>
  [[nodiscard]] Seconds time() const {
    constexpr double kArea = Rows * Columns;
    const double tiles = static_cast<double>(ceil_div(gemm_.m, Rows)) *
                         static_cast<double>(ceil_div(gemm_.n, Columns) * gemm_.groups);
    const Seconds loop = main_loop_ * std::max(kArea, constants_.tile_feed * (Rows + Columns));
    const Seconds ends = constants_.tile * (kArea / kFullTile);
    if (2 * tiles > sms_) return (loop + ends) * std::ceil(tiles / sms_);

    const int parts = sms_ / static_cast<int>(tiles);
    return ends + std::min(loop, loop / parts + constants_.split + partial_sum_ * kArea);
  }

  const Gemm& gemm_;
  const GemmConstants& constants_;
  int sms_;
  Seconds main_loop_;    // per element of a tile
  Seconds partial_sum_;  // per element of a tile, written and read back by every SM
};

// The 8-norm: 9% above the greater where the two meet, and the greater alone where they are far apart.
Seconds smooth_maximum(Seconds a, Seconds b) {
  const auto eighth = [](Seconds time) {
    const double square = time.value() * time.value();
    return (square * square) * (square * square);
  };
  return Seconds(std::sqrt(std::sqrt(std::sqrt(eighth(a) + eighth(b)))));
}

// The bitwise OR of the lengths of the rows of A, B and C: a multiple of 2^i only if they all are.
std::int64_t row_lengths(const Gemm& gemm) { return gemm.n | (gemm.form == GemmForm::kTn ? gemm.m : gemm.k); }

Seconds modelled_gemm_time(const Gpu& gpu, const Gemm& gemm) {
  const GemmConstants& constants = gpu.kernels.gemm[gemm.dtype];
  const auto m = static_cast<double>(gemm.m);
  const auto n = static_cast<double>(gemm.n);
  const auto groups = static_cast<double>(gemm.groups);
  const Bytes row = element_size(gemm.dtype) * static_cast<double>(gemm.k);
  const Bytes result = gemm.accumulates_fp32 ? 2 * kAccumulator : element_size(unquantised(gemm.dtype));

  const Seconds at_peak = flops_of(gemm) / gpu.peak[gemm.dtype];
  const Seconds operands = row * (m + n) * groups / gpu.memory_bandwidth;
  const Seconds output = result * m * n * groups / gpu.memory_bandwidth;
  const double spilled = std::min(1.0, row * std::min(m, n) / (2 * gpu.l2_cache));

  const Seconds power = (at_peak * (1 / constants.sustained + constants.spill_cost * spilled) +
                         operands * constants.operand_cost + output * constants.output_cost) /
                        sustained_scale(gpu);
  const Seconds memory = (operands + output) / constants.bandwidth;
  const double later_experts = gemm.batched ? 0 : groups - 1;
  const Seconds idle = constants.fixed + constants.group * later_experts;
  Seconds unthrottled = std::max({TileWaves(gpu, gemm, constants).fastest(), memory, at_peak});

  // There are no fallback kernels for quantised formats: frameworks pad instead.
  if (!is_aligned(gemm) && !is_quantised(gemm.dtype)) {
    const double rate = row_lengths(gemm) % 2 == 0 ? constants.even_rate : constants.odd_rate;
    const Seconds stores = gemm.n % 2 == 0 ? Seconds() : output * constants.odd_output;
    unthrottled = std::max(unthrottled, at_peak / rate + stores);
  }
  // A card at its power limit makes up for idle time with a higher clock.
  return smooth_maximum(power, idle + unthrottled);
}

}  // namespace

bool is_aligned(const Gemm& gemm) {
  constexpr EnumMap<Precision, std::int64_t> kElementsIn16Bytes{{8, 8, 4, 4, 16, 16, 16, 32}};
  return (row_lengths(gemm) & (kElementsIn16Bytes[gemm.dtype] - 1)) == 0;
}

Gemm as_timed(Gemm gemm) {
  gemm.batched = gemm.accumulates_fp32 = false;
  if (is_quantised(gemm.dtype)) gemm.form = GemmForm::kNt;
  return gemm;
}

Seconds gemm_time(const Gpu& gpu, const Gemm& gemm) {
  if (gemm.m <= 0 || gemm.n <= 0 || gemm.k <= 0 || gemm.groups <= 0) return {};
  const Seconds modelled = modelled_gemm_time(gpu, gemm);
  if (gpu.kernels.timed_gemms.empty()) return modelled;

  // The probe times a product plainly; the formulas add what the training step does on top of that.
  const Gemm plain = as_timed(gemm);
  const Seconds* timed = find_timed(gpu.kernels.timed_gemms, plain);
  return timed == nullptr ? modelled : *timed * (modelled / modelled_gemm_time(gpu, plain));
}

}  // namespace meshplan
