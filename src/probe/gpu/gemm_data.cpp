#include "probe/gpu/gemm_data.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace meshplan {

GemmData::GemmData(Device& device, const GemmShape& shape) : device_(device), shape_(shape) {
  // Where the time is all memory's, even a few weights left in L2 would show.
  const int copies = copies_past_l2(device.card(), input_size(shape), is_decode(shape) ? 20 : 3);
  // Block scales take 4 bytes for 128, or up to four times that with their padding.
  const double scales =
      shape.dtype == Dtype::kFp8Block
          ? input_size(shape) / 8 + 32.0 * static_cast<double>(shape.groups * (shape.m + shape.n))
          : 0;
  device.reserve_scratch(static_cast<double>(lead_bytes(shape)) + copies * (input_size(shape) + scales) +
                         output_size(shape));
  device.take_scratch(lead_bytes(shape));
  void* c = device.take_scratch(static_cast<std::int64_t>(output_size(shape)));
  for (int copy = 0; copy < copies; ++copy) {
    copies_.push_back(
        random_inputs(device, shape, copy, [&](std::int64_t bytes) { return device.take_scratch(bytes); }));
    copies_.back().c = c;
    // A decode step's few tokens have just been written, and are in L2. Only its weights come from memory.
    if (is_decode(shape)) copies_.back().a = copies_.front().a;
  }
}

Replay GemmData::replay(const std::function<void(const GemmPointers&)>& gemm) const {
  return {device_, static_cast<int>(copies_.size()), [&](int copy) { gemm(copies_[copy]); },
          is_decode(shape_)};
}

int copies_past_l2(const Card& card, double bytes, double times) {
  constexpr double kMostCopies = 128;
  return static_cast<int>(std::min(std::ceil(times * card.properties.l2CacheSize / bytes), kMostCopies));
}

GemmPointers random_inputs(const Device& device, const GemmShape& shape, std::uint64_t seed,
                           const std::function<void*(std::int64_t bytes)>& take) {
  seed *= 4;
  const auto matrix = [&](MatrixShape stored, Dtype dtype) {
    void* memory = take(shape.groups * stored.size() * input_bytes(dtype));
    fill_normal(memory, shape.groups * stored.size(), dtype, ++seed, device.stream());
    return memory;
  };
  const auto scales = [&](std::int64_t count) {
    auto* memory = static_cast<float*>(take(count * 4));
    fill_scales(memory, count, ++seed, device.stream());
    return memory;
  };
  GemmPointers pointers{matrix(stored_a(shape), shape.dtype),
                        matrix(stored_b(shape), dtype_of_b(shape.dtype))};
  if (shape.dtype == Dtype::kFp8Block) {
    const Group last = groups_of(shape).back();
    pointers.scale_a = scales(last.scales + scales_of_a(shape_of(shape, last)).size());
    pointers.scale_b = scales(shape.groups * scales_of_b(shape).size());
  } else if (is_fp8(shape.dtype)) {
    // cuBLASLt wants each scale aligned to 16 bytes.
    static constexpr std::array<float, 5> kScales = {kScaleA, 0, 0, 0, kScaleB};
    void* memory = take(sizeof(kScales));
    check(cudaMemcpyAsync(memory, kScales.data(), sizeof(kScales), cudaMemcpyHostToDevice, device.stream()),
          "copying the scales");
    pointers.scale_a = static_cast<const float*>(memory);
    pointers.scale_b = pointers.scale_a + 4;
  }
  return pointers;
}

GemmPointers pointers_of(const GemmShape& shape, const GemmPointers& all, const std::vector<Group>& groups,
                         std::int64_t index) {
  const Group& group = groups[index];
  const bool tn = shape.form == Form::kTn;
  const int bytes = input_bytes(shape.dtype);
  GemmPointers one = all;
  one.a = static_cast<const char*>(all.a) + group.first * stored_a(shape).columns * bytes;
  one.b = static_cast<const char*>(all.b) + (tn ? group.first : index * shape.k) * shape.n * bytes;
  one.c =
      static_cast<char*>(all.c) + (tn ? index * shape.m : group.first) * shape.n * output_bytes(shape.dtype);
  if (shape.dtype == Dtype::kFp8Block) {
    one.scale_a += group.scales;
    one.scale_b += index * scales_of_b(shape).size();
  }
  return one;
}

}  // namespace meshplan
