// Each kind of timed call: its name, and its time as the cost model gives it.
#include <fmt/format.h>

#include <string>
#include <variant>

#include "meshplan/calibrate/kernel_tables.hpp"
#include "meshplan/core/format.hpp"
#include "meshplan/cost/kernels.hpp"

namespace meshplan {
namespace {

std::string call_name(const GemmCall& call) {
  const Gemm& gemm = call.shape;
  return fmt::format(
      "{} {} {} x {} x {}{}", name_of(gemm.dtype), name_of(gemm.form), gemm.m, gemm.n, gemm.k,
      gemm.groups > 1 ? fmt::format(", {} {}groups", gemm.groups, call.spread > 0 ? "uneven " : "") : "");
}

std::string call_name(const AttentionCall& call) {
  const Attention& shape = call.shape;
  return fmt::format("{} {} {} x {}, {} heads of {}", name_of(shape.kernel), name_of(call.pass), shape.batch,
                     shape.q_len, shape.heads, shape.qk_dim);
}

std::string call_name(const StreamCall& call) {
  return fmt::format("{} of {}", name_of(call.kernel), format_bytes(Bytes(static_cast<double>(call.bytes))));
}

std::string call_name(Overhead kind) { return fmt::format("{} launch", name_of(kind)); }

std::string call_name(const SlicedCall& call) {
  return fmt::format("{} in {} slices{}", call_name(GemmCall{call.shape}), call.slices,
                     call.pdl ? " with PDL" : "");
}

Seconds call_time(const Gpu& gpu, const GemmCall& call) {
  Gemm gemm = call.shape;
  if (!gpu.supports(gemm.dtype)) throw InputError(fmt::format("{} has no {}", gpu.name, name_of(gemm.dtype)));
  const GemmExtra extra = extra_of(gpu, call);
  gemm.accumulates_fp32 = extra == GemmExtra::kFp32Accumulation;
  if (extra != GemmExtra::kCast) return gemm_time(gpu, gemm);

  const GemmConstants& constants = gpu.kernels.gemm[gemm.dtype];
  const double inputs = static_cast<double>(gemm.m * gemm.k) * static_cast<double>(gemm.groups);
  return gemm_time(gpu, gemm) + constants.cast_fixed +
         Bytes(inputs * constants.cast_bytes) / gpu.memory_bandwidth;
}

Seconds call_time(const Gpu& gpu, const AttentionCall& call) {
  return attention_time(gpu, call.shape, call.pass);
}

Seconds call_time(const Gpu& gpu, const StreamCall& call) {
  return stream_time(gpu, Bytes(static_cast<double>(call.bytes)), call.kernel);
}

Seconds call_time(const Gpu& gpu, Overhead kind) { return gpu.kernels.overhead[kind]; }

Seconds call_time(const Gpu& gpu, const SlicedCall& call) {
  const Seconds cut = gpu.kernels.overhead[call.pdl ? Overhead::kSlicePdl : Overhead::kSlice];
  return call_time(gpu, GemmCall{call.shape, GemmLibrary::kMeshplan, GemmExtra::kNone}) +
         cut * (call.slices - 1);
}

}  // namespace

std::string describe(const KernelCall& call) {
  return std::visit([](const auto& kind) { return call_name(kind); }, call);
}

Seconds predicted_time(const Gpu& gpu, const KernelCall& call) {
  return std::visit([&](const auto& kind) { return call_time(gpu, kind); }, call);
}

GemmExtra extra_of(const Gpu& gpu, const GemmCall& call) {
  if (call.includes) return *call.includes;
  const GemmExtra usual = gpu.kernels.table_includes;
  const bool applies =
      usual == GemmExtra::kCast ? is_quantised(call.shape.dtype) : call.shape.form == GemmForm::kTn;
  return applies ? usual : GemmExtra::kNone;
}

}  // namespace meshplan
