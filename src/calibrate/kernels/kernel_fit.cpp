#include "meshplan/calibrate/kernel_fit.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>

#include "meshplan/calibrate/least_squares.hpp"
#include "meshplan/core/format.hpp"
#include "meshplan/cost/kernels.hpp"
#include "meshplan/hardware/kernel_constants.hpp"

namespace meshplan {
namespace {

using Timings = std::vector<KernelTiming>;

// Where in a KernelModel the constants of one family are.
template <class Constants>
using ConstantsIn = std::function<Constants&(KernelModel&)>;

template <class Call, class Predicate>
Timings timings_where(const Timings& timings, const Predicate& wanted) {
  Timings chosen;
  for (const KernelTiming& timing : timings) {
    const auto* call = std::get_if<Call>(&timing.call);
    if (call != nullptr && wanted(*call)) chosen.push_back(timing);
  }
  return chosen;
}

std::vector<double> log_ratios(const Gpu& gpu, const Timings& rows) {
  std::vector<double> ratios;
  ratios.reserve(rows.size());
  for (const KernelTiming& row : rows) ratios.push_back(std::log(predicted_time(gpu, row.call) / row.time));
  return ratios;
}

ErrorSpread spread_of(std::vector<double> ratios) {
  for (double& ratio : ratios) ratio = std::abs(std::expm1(ratio));
  return {quantile(ratios, 0.5), quantile(ratios, 0.9)};
}

// Misaligned products run on other kernels, so they say nothing of how fast the card is.
double median_speed(const Gpu& gpu, const Timings& rows) {
  const Timings aligned =
      timings_where<GemmCall>(rows, [](const GemmCall& call) { return is_aligned(call.shape); });
  const bool gemms = std::holds_alternative<GemmCall>(rows.front().call);
  return std::exp(quantile(log_ratios(gpu, gemms ? aligned : rows), 0.5));
}

template <class Constants>
void speed_up(Constants& constants, double speed) {
  for (const auto& constant : constants_of(constants)) {
    if (constant.role == ConstantRole::kShape) continue;
    const double factor = constant.role == ConstantRole::kRate ? speed : 1 / speed;
    constant.set(constants, std::min(constant.get(constants) * factor, constant.max));
  }
}

template <class Constants>
Gpu fitted_to(Gpu gpu, const ConstantsIn<Constants>& in, const Timings& rows) {
  constexpr double kLeastPrior = 1e-3;  // a descriptor may set a time to zero, which has no logarithm
  Constants& constants = in(gpu.kernels);
  speed_up(constants, median_speed(gpu, rows));
  const auto& table = constants_of(constants);
  std::vector<Unknown> unknowns;
  unknowns.reserve(table.size());
  for (const auto& constant : table) {
    unknowns.push_back({std::max(constant.get(constants), kLeastPrior), constant.spread, 0, constant.max});
  }
  const Residuals residuals = [&](const std::vector<double>& values) {
    for (std::size_t i = 0; i < values.size(); ++i) table[i].set(constants, values[i]);
    return log_ratios(gpu, rows);
  };
  residuals(fit_least_squares(unknowns, residuals));
  return gpu;
}

// Cross-validation. Folds are of shapes, so that a repeated row cannot vouch for itself.
template <class Constants>
std::vector<double> held_out_ratios(const Gpu& gpu, const ConstantsIn<Constants>& in, const Timings& rows,
                                    int folds) {
  std::map<KernelCall, int> fold_of;
  for (const KernelTiming& row : rows) fold_of[row.call] = 0;
  if (folds < 2 || fold_of.size() < 2) return {};
  int next = 0;
  for (auto& [call, fold] : fold_of) fold = next++ % folds;

  std::vector<double> ratios;
  for (int fold = 0; fold < std::min(folds, next); ++fold) {
    Timings seen;
    Timings unseen;
    for (const KernelTiming& row : rows) (fold_of[row.call] == fold ? unseen : seen).push_back(row);
    for (const double ratio : log_ratios(fitted_to(gpu, in, seen), unseen)) ratios.push_back(ratio);
  }
  return ratios;
}

// Most often the times are in the wrong unit, or the rows are another card's.
void refuse_if_implausible(const Gpu& gpu, const Timings& rows, double speed) {
  constexpr double kFastest = 3;
  constexpr double kSlowest = 1.0 / 30;
  const auto beats_peak = [&](const KernelTiming& row) {
    const auto* call = std::get_if<GemmCall>(&row.call);
    return call != nullptr && flops_of(call->shape) / row.time > gpu.peak[call->shape.dtype] * 1.1;
  };
  const bool above_peak = 2 * std::count_if(rows.begin(), rows.end(), beats_peak) > std::ssize(rows);
  if (!above_peak && speed < kFastest && speed > kSlowest) return;
  const KernelTiming& row = above_peak ? *std::find_if(rows.begin(), rows.end(), beats_peak) : rows.front();
  throw InputError(row.where,
                   fmt::format("{} in {} is not a time that {} could give (expected about {}), nor are most "
                               "rows like it; are they in microseconds, and of this GPU?",
                               describe(row.call), format_time(row.time), gpu.name,
                               format_time(predicted_time(gpu, row.call))));
}

void review_rows(const Gpu& gpu, const Timings& rows, FamilyFit& family) {
  constexpr double kBackwardFlops = 2.5;  // of the forward pass's, as attention benchmarks count them
  for (const KernelTiming& row : rows) {
    const Seconds fitted = predicted_time(gpu, row.call);
    if (row.time > 2 * fitted || 2 * row.time < fitted) family.outliers.push_back(row);
    if (const auto* gemm = std::get_if<GemmCall>(&row.call)) {
      family.flop_rate = std::max(family.flop_rate, flops_of(gemm->shape) / gemm_time(gpu, gemm->shape));
    } else if (const auto* attention = std::get_if<AttentionCall>(&row.call)) {
      const double passes = attention->pass == AttentionPass::kBackward ? kBackwardFlops : 1;
      family.flop_rate = std::max(family.flop_rate, flops_of(attention->shape) * passes / fitted);
    } else {
      const Bytes moved(static_cast<double>(std::get<StreamCall>(row.call).bytes));
      family.bandwidth = std::max(family.bandwidth, moved / fitted);
    }
  }
}

class KernelFitter {
 public:
  KernelFitter(const Gpu& gpu, const Timings& timings, const KernelFitOptions& options)
      : timings_(timings), options_(options), fit_{gpu} {
    fit_.gpu.kernels.timed_gemms.clear();
    fit_.gpu.kernels.timed_attention = {};
  }

  KernelFit run() && {
    fit_gemms();
    for (const AttentionKernel kernel : {AttentionKernel::kFlash, AttentionKernel::kFlash2}) {
      for (const AttentionPass pass : all_of<AttentionPass>()) {
        const auto wanted = [&](const AttentionCall& call) {
          return call.shape.kernel == kernel && call.pass == pass;
        };
        fit_family<AttentionConstants>(
            KernelTable::kAttention, family_name(kernel, pass),
            timings_where<AttentionCall>(timings_, wanted),
            [&](KernelModel& model) -> auto& { return model.attention(kernel, pass); });
      }
    }
    fit_streams();
    fit_overheads();
    return std::move(fit_);
  }

 private:
  template <class Constants>
  void fit_family(KernelTable table, std::string name, const Timings& rows,
                  const ConstantsIn<Constants>& in) {
    if (rows.empty()) return;
    FamilyFit family{table, std::move(name), static_cast<int>(rows.size()), median_speed(fit_.gpu, rows)};
    // A host link's rate depends on the server around the card, so any is plausible.
    const auto* stream = std::get_if<StreamCall>(&rows.front().call);
    if (stream == nullptr || !is_host_copy(stream->kernel))
      refuse_if_implausible(fit_.gpu, rows, family.speed);
    family.before = spread_of(log_ratios(fit_.gpu, rows));
    const std::vector<double> held_out = held_out_ratios(fit_.gpu, in, rows, options_.folds);
    family.held_out = spread_of(held_out);
    family.has_held_out = !held_out.empty();
    const Gpu fitted = fitted_to(fit_.gpu, in, rows);
    family.fitted = spread_of(log_ratios(fitted, rows));
    constexpr double kAbsurdError = 0.5;
    constexpr double kNoise = 0.02;
    if (family.fitted.median > kAbsurdError && table != KernelTable::kStream) {
      throw InputError(
          {rows.front().where.source},
          fmt::format("the best fit to its {} rows is {} off at the median, so it is not written: "
                      "are they all in microseconds, and of one GPU?",
                      family.name, format_percent(family.fitted.median, 0)));
    }
    // Constants that the rows cannot better are kept.
    if (family.fitted.median <= family.before.median + kNoise) {
      fit_.gpu = fitted;
    } else {
      family.fitted = family.before;
    }
    review_rows(fit_.gpu, rows, family);
    fit_.families.push_back(std::move(family));
  }

  [[nodiscard]] Timings gemm_rows(Precision format, GemmLibrary library) const {
    return timings_where<GemmCall>(timings_, [&](const GemmCall& call) {
      return call.shape.dtype == format && call.library == library;
    });
  }

  void fit_gemms() {
    EnumMap<Precision, double> speed;  // 0: no rows
    for (const Precision format : all_of<Precision>()) {
      Timings rows = gemm_rows(format, options_.library);
      if (rows.empty()) rows = gemm_rows(format, GemmLibrary::kCublasLt);
      if (rows.empty()) continue;
      if (!fit_.gpu.supports(format)) {
        throw InputError(rows.front().where, fmt::format("{} has no {}", fit_.gpu.name, name_of(format)));
      }
      fit_family<GemmConstants>(KernelTable::kGemm, std::string(name_of(format)), rows,
                                [&](KernelModel& model) -> auto& { return model.gemm[format]; });
      speed[format] = fit_.families.back().speed;
    }
    for (const Precision format : all_of<Precision>()) {
      if (speed[format] > 0 || !fit_.gpu.supports(format)) continue;
      for (const Precision leader :
           {is_quantised(format) ? Precision::kFp8 : Precision::kBf16, Precision::kBf16, Precision::kFp16}) {
        if (speed[leader] == 0) continue;
        speed_up(fit_.gpu.kernels.gemm[format], speed[leader]);
        fit_.followers.push_back(format);
        break;
      }
    }
  }

  void fit_streams() {
    double memory_speed = 1;  // of `add`, which comes first
    for (const StreamKernel kernel : all_of<StreamKernel>()) {
      const Timings rows =
          timings_where<StreamCall>(timings_, [&](const StreamCall& call) { return call.kernel == kernel; });
      if (rows.empty() && !is_host_copy(kernel)) speed_up(fit_.gpu.kernels.stream[kernel], memory_speed);
      fit_family<StreamConstants>(KernelTable::kStream, std::string(name_of(kernel)), rows,
                                  [&](KernelModel& model) -> auto& { return model.stream[kernel]; });
      if (kernel == StreamKernel::kAdd && !rows.empty()) memory_speed = fit_.families.back().speed;
    }
  }

  // Each is one number, so its fit is a median.
  void fit_overheads() {
    EnumMap<Overhead, std::vector<double>> samples;
    for (const KernelTiming& timing : timings_) {
      if (const auto* kind = std::get_if<Overhead>(&timing.call))
        samples[*kind].push_back(timing.time.value());
      const auto* sliced = std::get_if<SlicedCall>(&timing.call);
      if (sliced == nullptr || sliced->slices == 1) continue;
      const auto is_uncut = [&](const SlicedCall& call) {
        return call.shape == sliced->shape && call.slices == 1;
      };
      for (const KernelTiming& uncut : timings_where<SlicedCall>(timings_, is_uncut)) {
        const Seconds cut = (timing.time - uncut.time) / (sliced->slices - 1);
        samples[sliced->pdl ? Overhead::kSlicePdl : Overhead::kSlice].push_back(cut.value());
      }
    }
    for (const Overhead kind : all_of<Overhead>()) {
      if (samples[kind].empty()) continue;
      fit_.gpu.kernels.overhead[kind] = Seconds(std::max(0.0, quantile(samples[kind], 0.5)));
      fit_.overheads.push_back(kind);
    }
  }

  const Timings& timings_;
  KernelFitOptions options_;
  KernelFit fit_;
};

}  // namespace

std::string family_name(AttentionKernel kernel, AttentionPass pass) {
  return fmt::format("{} {}", name_of(kernel), name_of(pass));
}

KernelFit fit_kernels(const Gpu& gpu, const std::vector<KernelTiming>& timings,
                      const KernelFitOptions& options) {
  return KernelFitter(gpu, timings, options).run();
}

Gpu with_neutral_kernels(Gpu gpu) {
  gpu.kernels = KernelModel{.reference_power = gpu.power, .table_includes = gpu.kernels.table_includes};
  return gpu;
}

}  // namespace meshplan
