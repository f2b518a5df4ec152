// Adafactor (Shazeer and Stern 2018) without momentum: a matrix keeps one second moment for each row and one
// for each column.
#include "optimizer.hpp"

namespace meshplan::ops {
namespace {

// Hugging Face's is plain PyTorch on FP32 copies. It reads or writes a whole tensor this many times: to copy
// the gradient and the weight (4), for two norms (2), the squared gradient (4), its two means (2), the outer
// product (1), three scalings of the update (7), and to apply it (5).
constexpr double kAdafactorPasses = 25;

// No side of a matrix is much shorter than the model is wide.
Bytes factored_moments(const Job& job, ParameterGroup /*group*/) {
  return 2 * element_size(Precision::kFp32) / job.model.hidden;
}

}  // namespace

const OptimizerKind kAdafactor{.state = factored_moments,
                               .host_state = factored_moments,
                               .step_traffic = [](const Job& job, ParameterGroup group) {
                                 return fused_step_traffic(job, group) +
                                        kAdafactorPasses * element_size(Precision::kFp32);
                               }};

}  // namespace meshplan::ops
