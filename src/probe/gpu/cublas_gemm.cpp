#include "probe/gpu/cublas_gemm.hpp"

#include <algorithm>

#include "probe/host/error.hpp"
#include "probe/host/text.hpp"

namespace meshplan {
namespace {

constexpr std::size_t kWorkspaceBytes = std::size_t{32} << 20;

void check_cublas(cublasStatus_t status) {
  if (status == CUBLAS_STATUS_SUCCESS) return;
  if (status == CUBLAS_STATUS_NOT_SUPPORTED || status == CUBLAS_STATUS_ARCH_MISMATCH) {
    throw Unsupported("cuBLASLt does not support it on this GPU");
  }
  throw ProbeError(ProbeExit::kFailed, concat("cuBLASLt failed: ", cublasLtGetStatusString(status)));
}

cudaDataType element_type(Dtype dtype) {
  if (dtype == Dtype::kFp8Gradient) return CUDA_R_8F_E5M2;
  if (is_fp8(dtype)) return CUDA_R_8F_E4M3;
  if (dtype == Dtype::kBf16) return CUDA_R_16BF;
  return dtype == Dtype::kFp16 ? CUDA_R_16F : CUDA_R_32F;
}

template <class Value>
void set_attribute(cublasLtMatmulDesc_t operation, cublasLtMatmulDescAttributes_t name, Value value) {
  check_cublas(
      cublasLtMatmulDescSetAttribute(operation, name, static_cast<const void*>(&value), sizeof(Value)));
}

void use_block_scales([[maybe_unused]] cublasLtMatmulDesc_t operation) {
#if CUDART_VERSION >= 12090
  set_attribute<std::int32_t>(operation, CUBLASLT_MATMUL_DESC_A_SCALE_MODE,
                              CUBLASLT_MATMUL_MATRIX_SCALE_BLK128x128_32F);
  set_attribute<std::int32_t>(operation, CUBLASLT_MATMUL_DESC_B_SCALE_MODE,
                              CUBLASLT_MATMUL_MATRIX_SCALE_VEC128_32F);
#else
  throw Unsupported("cuBLASLt has block scales from CUDA 12.9 on");
#endif
}

void wait_for(cudaStream_t stream, const Event& event) {
  check(cudaStreamWaitEvent(stream, event.get()), "joining streams");
}

}  // namespace

Cublas::Cublas(const Device& device) : stream(device.stream()) {
  for (Lane& lane : lanes) lane = {make_stream(), allocate(kWorkspaceBytes)};
  cublasLtHandle_t created = nullptr;
  check_cublas(cublasLtCreate(&created));
  handle.reset(created);
}

std::string Cublas::version() {
  const std::size_t number = cublasLtGetVersion();
  return concat(number / 10000, '.', number / 100 % 100, '.', number % 100);
}

// cuBLASLt is column-major: it sees each of our matrices transposed, and computes C' = B' x A'.
CublasCall::CublasCall(const Cublas& cublas, const GemmShape& shape, const GemmPointers& pointers,
                       int choices)
    : handle_(cublas.handle.get()),
      a_(layout(stored_a(shape), shape.dtype, shape.groups)),
      b_(layout(stored_b(shape), dtype_of_b(shape.dtype), shape.groups)),
      c_(layout({shape.m, shape.n}, is_fp8(shape.dtype) ? Dtype::kBf16 : shape.dtype, shape.groups)),
      algorithms_(choices) {
  cublasLtMatmulDesc_t operation = nullptr;
  check_cublas(cublasLtMatmulDescCreate(
      &operation, shape.dtype == Dtype::kTf32 ? CUBLAS_COMPUTE_32F_FAST_TF32 : CUBLAS_COMPUTE_32F,
      CUDA_R_32F));
  operation_.reset(operation);
  set_attribute(operation, CUBLASLT_MATMUL_DESC_TRANSA, shape.form == Form::kNt ? CUBLAS_OP_T : CUBLAS_OP_N);
  set_attribute(operation, CUBLASLT_MATMUL_DESC_TRANSB, shape.form == Form::kTn ? CUBLAS_OP_T : CUBLAS_OP_N);
  if (is_fp8(shape.dtype)) {
    if (shape.dtype == Dtype::kFp8Block) use_block_scales(operation);
    point_at_scales(pointers);
    set_attribute(operation, CUBLASLT_MATMUL_DESC_FAST_ACCUM,
                  static_cast<std::int8_t>(shape.dtype == Dtype::kFp8Fast));
  }

  cublasLtMatmulPreferenceOpaque_t preference{};
  check_cublas(cublasLtMatmulPreferenceInit(&preference));
  check_cublas(cublasLtMatmulPreferenceSetAttribute(&preference, CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES,
                                                    &kWorkspaceBytes, sizeof(kWorkspaceBytes)));
  int found = 0;
  const cublasStatus_t status =
      cublasLtMatmulAlgoGetHeuristic(handle_, operation, b_.get(), a_.get(), c_.get(), c_.get(), &preference,
                                     choices, algorithms_.data(), &found);
  if (status != CUBLAS_STATUS_SUCCESS || found == 0)
    throw Unsupported("cuBLASLt has no algorithm for it on this GPU");
  algorithms_.resize(found);
}

void CublasCall::point_at_scales(const GemmPointers& pointers) const {
  set_attribute(operation_.get(), CUBLASLT_MATMUL_DESC_A_SCALE_POINTER, pointers.scale_b);
  set_attribute(operation_.get(), CUBLASLT_MATMUL_DESC_B_SCALE_POINTER, pointers.scale_a);
}

void CublasCall::launch(const GemmPointers& pointers, std::size_t choice, cudaStream_t stream,
                        void* workspace) const {
  const float alpha = 1;
  const float beta = 0;
  if (pointers.scale_a != nullptr) point_at_scales(pointers);
  check_cublas(cublasLtMatmul(handle_, operation_.get(), &alpha, pointers.b, b_.get(), pointers.a, a_.get(),
                              &beta, pointers.c, c_.get(), pointers.c, c_.get(),
                              &algorithms_[std::min(choice, choices() - 1)].algo, workspace, kWorkspaceBytes,
                              stream));
}

CublasCall::Layout CublasCall::layout(MatrixShape matrix, Dtype dtype, std::int64_t groups) {
  cublasLtMatrixLayout_t created = nullptr;
  check_cublas(
      cublasLtMatrixLayoutCreate(&created, element_type(dtype), matrix.columns, matrix.rows, matrix.columns));
  Layout owned(created);
  if (groups > 1) {
    const auto count = static_cast<std::int32_t>(groups);
    const std::int64_t stride = matrix.rows * matrix.columns;
    check_cublas(
        cublasLtMatrixLayoutSetAttribute(created, CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, &count, sizeof(count)));
    check_cublas(cublasLtMatrixLayoutSetAttribute(created, CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET,
                                                  &stride, sizeof(stride)));
  }
  return owned;
}

CublasGemm::CublasGemm(const Cublas& cublas, const GemmShape& shape, const GemmPointers& pointers,
                       int choices)
    : cublas_(cublas), shape_(shape) {
  if (is_one_call(shape)) {
    calls_.try_emplace(0, cublas, shape, pointers, choices);
  } else {
    groups_ = groups_of(shape);
  }
  for (const Group& group : groups_) {
    if (group.tokens > 0) calls_.try_emplace(group.tokens, cublas, shape_of(shape, group), pointers, choices);
  }
  for (const auto& [tokens, call] : calls_) choices_ = std::max(choices_, call.choices());
}

void CublasGemm::launch(const GemmPointers& pointers, std::size_t choice) const {
  const auto& lanes = cublas_.lanes;
  if (groups_.empty()) return calls_.at(0).launch(pointers, choice, cublas_.stream, lanes[0].workspace.get());

  const Event start = record_event(cublas_.stream);
  for (const Cublas::Lane& lane : lanes) wait_for(lane.stream.get(), start);
  for (std::int64_t i = 0; i < shape_.groups; ++i) {
    const Cublas::Lane& lane = lanes[i % lanes.size()];
    const GemmPointers one = pointers_of(shape_, pointers, groups_, i);
    if (groups_[i].tokens > 0) {
      calls_.at(groups_[i].tokens).launch(one, choice, lane.stream.get(), lane.workspace.get());
    } else if (shape_.form == Form::kTn) {
      check(cudaMemsetAsync(one.c, 0, shape_.m * shape_.n * output_bytes(shape_.dtype), lane.stream.get()),
            "clearing a gradient");
    }
  }
  for (const Cublas::Lane& lane : lanes) wait_for(cublas_.stream, record_event(lane.stream.get()));
}

}  // namespace meshplan
