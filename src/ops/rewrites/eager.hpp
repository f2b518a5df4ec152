// PyTorch without a compiler: each operator is a kernel of its own, which reads its inputs and writes its
// output.
#pragma once

#include <initializer_list>

#include "ops/operation.hpp"

namespace meshplan::ops {

inline constexpr double kFp32Bytes = element_size(Precision::kFp32).value();

// The kernels of one module. Each is given as the bytes that it moves for one element of a tensor.
class EagerKernels {
 public:
  EagerKernels& add(double elements, std::initializer_list<double> forward,
                    std::initializer_list<double> backward) {
    for (const double bytes : forward) pass_.moved += Bytes(bytes * elements);
    for (const double bytes : backward) pass_.moved_backward += Bytes(bytes * elements);
    calls_ += static_cast<int>(forward.size() + backward.size());
    return *this;
  }

  // They become the operation's work. Its two passes share one count of kernels, so that is their mean.
  void replace(Operation& operation, MemoryPass::Class kind = MemoryPass::Class::kElementwise) const {
    operation.work =
        MemoryPass{pass_.moved, pass_.moved_backward, kind, (calls_ + 1) / 2 + (calls_ == 0 ? 1 : 0)};
    operation.launches = {.modules = calls_ / 2.0};
  }

 private:
  MemoryPass pass_;
  int calls_ = 0;
};

// Null for all else, the batched GEMMs of unfused attention included.
inline const Matmul* linear_of(const Operation& operation) {
  const auto* matmul = std::get_if<Matmul>(&operation.work);
  return matmul != nullptr && !matmul->gemm.batched ? matmul : nullptr;
}

// The elements of a linear layer's input, output and weight.
struct LinearSizes {
  explicit LinearSizes(const Gemm& gemm)
      : in(static_cast<double>(gemm.groups * gemm.m * gemm.k)),
        out(static_cast<double>(gemm.groups * gemm.m * gemm.n)),
        weight(static_cast<double>(gemm.groups * gemm.k * gemm.n)) {}

  double in;
  double out;
  double weight;
};

}  // namespace meshplan::ops
