// A GEMM's operands for timing: normally distributed, and in enough copies that a launch does not find
// its inputs in L2.
#pragma once

#include <functional>
#include <vector>

#include "probe/gpu/timing.hpp"
#include "probe/host/groups.hpp"
#include "probe/kernels/support_kernels.hpp"

namespace meshplan {

// Lives in the device's scratch memory, until the next measurement takes that over.
class GemmData {
 public:
  GemmData(Device& device, const GemmShape& shape);

  [[nodiscard]] const Device& device() const { return device_; }
  [[nodiscard]] const GemmShape& shape() const { return shape_; }
  [[nodiscard]] const GemmPointers& first() const { return copies_.front(); }

  // Captures `gemm` going round the copies.
  [[nodiscard]] Replay replay(const std::function<void(const GemmPointers&)>& gemm) const;

 private:
  const Device& device_;
  GemmShape shape_;
  std::vector<GemmPointers> copies_;
};

// How many buffers of this size it takes to fill L2 `times` over, and so to push the first of them out.
int copies_past_l2(const Card& card, double bytes, double times = 3);

// Takes memory for A, B and their scales from `take`, and fills it. C is left null.
GemmPointers random_inputs(const Device& device, const GemmShape& shape, std::uint64_t seed,
                           const std::function<void*(std::int64_t bytes)>& take);

// Where one group's matrices lie among all groups'.
GemmPointers pointers_of(const GemmShape& shape, const GemmPointers& all, const std::vector<Group>& groups,
                         std::int64_t index);

constexpr float kScaleA = 0.75F;
constexpr float kScaleB = 1.5F;

}  // namespace meshplan
