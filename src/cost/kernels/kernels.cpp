#include "meshplan/cost/kernels.hpp"

#include <cmath>

namespace meshplan {

Seconds stream_time(const Gpu& gpu, Bytes moved, StreamKernel kernel) {
  if (moved.value() <= 0) return {};
  const StreamConstants& constants = gpu.kernels.stream[kernel];
  const BytesPerSecond rated = is_host_copy(kernel) ? gpu.host_link : gpu.memory_bandwidth;
  return constants.fixed + moved / (rated * constants.bandwidth);
}

double sustained_scale(const Gpu& gpu) {
  const KernelModel& model = gpu.kernels;
  if (model.reference_power.value() <= 0 || model.reference_power == gpu.power) return model.scale;
  // std::pow would be a fifth of gemm_time.
  const double ratio = gpu.power / model.reference_power;
  return model.scale *
         (model.power_exponent == 0.5 ? std::sqrt(ratio) : std::pow(ratio, model.power_exponent));
}

}  // namespace meshplan
