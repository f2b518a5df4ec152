// GEMMs through cuBLASLt, set up as training frameworks set them up: FP32 accumulation, a 32 MiB
// workspace, and the algorithm that its heuristic ranks first.
#pragma once

#include <cublasLt.h>

#include <array>
#include <map>
#include <string>
#include <vector>

#include "probe/gpu/gemm_data.hpp"

namespace meshplan {

struct Cublas {
  explicit Cublas(const Device& device);

  static std::string version();

  // A side stream and its workspace. There are four, as in Transformer Engine's grouped linear layer.
  struct Lane {
    Stream stream;
    DeviceMemory workspace;
  };

  cudaStream_t stream;
  Owned<cublasLtHandle_t, cublasLtDestroy> handle;
  std::array<Lane, 4> lanes;
};

// One call: a product, or a batch of equal ones.
class CublasCall {
 public:
  // Asks the heuristic for up to `choices` algorithms. Throws Unsupported if it has none.
  CublasCall(const Cublas& cublas, const GemmShape& shape, const GemmPointers& pointers, int choices);

  [[nodiscard]] std::size_t choices() const { return algorithms_.size(); }

  void launch(const GemmPointers& pointers, std::size_t choice, cudaStream_t stream, void* workspace) const;

 private:
  using Layout = Owned<cublasLtMatrixLayout_t, cublasLtMatrixLayoutDestroy>;

  static Layout layout(MatrixShape matrix, Dtype dtype, std::int64_t groups);
  void point_at_scales(const GemmPointers& pointers) const;

  cublasLtHandle_t handle_;
  Owned<cublasLtMatmulDesc_t, cublasLtMatmulDescDestroy> operation_;
  Layout a_;
  Layout b_;
  Layout c_;
  std::vector<cublasLtMatmulHeuristicResult_t> algorithms_;
};

// Any shape. Uneven groups and block-scaled ones cannot be batched, and get a call each, spread over the
// lanes.
class CublasGemm {
 public:
  CublasGemm(const Cublas& cublas, const GemmShape& shape, const GemmPointers& pointers, int choices = 1);

  [[nodiscard]] std::size_t choices() const { return choices_; }

  // A group that has fewer choices takes its last.
  void launch(const GemmPointers& pointers, std::size_t choice = 0) const;

 private:
  const Cublas& cublas_;
  GemmShape shape_;
  std::vector<Group> groups_;                 // Empty if there is only one call.
  std::map<std::int64_t, CublasCall> calls_;  // By their tokens.
  std::size_t choices_ = 0;
};

}  // namespace meshplan
