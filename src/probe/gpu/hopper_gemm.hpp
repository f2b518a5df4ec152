// Launching our GEMM kernels, and choosing among them by timing.
#pragma once

#include <string>
#include <vector>

#include "probe/gpu/gemm_data.hpp"
#include "probe/gpu/placement.hpp"
#include "probe/kernels/gemm_kernels.hpp"

namespace meshplan {

// A compiled kernel, and the choices that are left until it is launched.
struct GemmVariant {
  const GemmKernel* kernel = nullptr;
  Tiling tiling;
};

// Everything that the autotuner may choose for this type and form.
std::vector<GemmVariant> gemm_variants(Dtype dtype, Form form);

class HopperGemm {
 public:
  // Throws ProbeError on a shape that the kernels refuse. `max_clusters` confines it to part of the card.
  HopperGemm(const Device& device, const GemmShape& shape, const GemmVariant& variant,
             int max_clusters = 1 << 20);

  // As "128x256 2x1 narrowed" or "64x16 swapped k/2, 6 stages": the widest tile, the cluster, and what is
  // done about a last wave that is not full.
  [[nodiscard]] std::string name() const;

  // Different variants can come to the same launch of the same kernel.
  [[nodiscard]] bool same_as(const HopperGemm& other) const;

  // With `pdl`, the kernel may set itself up while the one before it in the stream is still finishing.
  void launch(const GemmPointers& pointers, bool pdl = false) const;

 private:
  [[nodiscard]] ClusterLaunch::Kernel launchable() const;
  [[nodiscard]] EarlyFetch early_fetch(const void* weights) const;

  cudaStream_t stream_;
  GemmShape shape_;
  GroupedViews views_;
  GemmVariant variant_;
  SharedLayout shared_;
  TileSequence sequence_;
  DeviceMemory table_;
  DeviceMemory tiles_done_;    // Only if some waves are paced.
  DeviceMemory partial_sums_;  // Only if some tiles are split.
};

void add_if_new(std::vector<HopperGemm>& gemms, HopperGemm gemm);

// The distinct launches that are worth timing on this shape.
std::vector<HopperGemm> candidates(const Device& device, const GemmShape& shape);

// Races them on this data for about `seconds`, and returns the fastest.
HopperGemm autotune(const GemmData& data, double seconds, bool pdl = false);

// Throws, with exit code 3, unless the card can run our kernels.
void require_hopper(const Card& card);

}  // namespace meshplan
