// The problems that the probe runs. A GEMM is C[m, n] = sum over k of A x B, with C row-major.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace meshplan {

// The inputs' type. kFp8 is E4M3 x E4M3 and kFp8Gradient is E5M2 x E4M3, both accumulated precisely;
// kFp8Fast leaves the sum in the tensor cores' short accumulator. kFp8Block is E4M3 x E4M3 with
// DeepSeek's scales: one for each 1 x 128 of A and each 128 x 128 of B. FP8 products come out as BF16.
enum class Dtype : std::uint8_t { kBf16, kFp16, kTf32, kFp32, kFp8, kFp8Gradient, kFp8Fast, kFp8Block };

constexpr int kScaleBlock = 128;

// How the inputs are stored, row-major:
//   nt  A[m, k] B[n, k]  forward
//   nn  A[m, k] B[k, n]  input gradient
//   tn  A[k, m] B[k, n]  weight gradient
enum class Form : std::uint8_t { kNt, kNn, kTn };

struct GemmShape {
  Dtype dtype = Dtype::kBf16;
  Form form = Form::kNt;
  std::int64_t m = 0;
  std::int64_t n = 0;
  std::int64_t k = 0;
  std::int64_t groups = 1;  // Products in one call, as for a layer's experts.
  // The groups' tokens (m, or k in the tn form) lie up to this many percent either side of their mean.
  std::int64_t spread = 0;

  bool operator==(const GemmShape&) const = default;
};

// Causal BF16 attention.
struct AttentionShape {
  std::int64_t batch = 0;
  std::int64_t seq_len = 0;
  std::int64_t heads = 0;
  std::int64_t kv_heads = 0;
  std::int64_t qk_dim = 0;
  std::int64_t v_dim = 0;

  bool operator==(const AttentionShape&) const = default;
};

// A row-major matrix.
struct MatrixShape {
  std::int64_t rows = 0;
  std::int64_t columns = 0;

  [[nodiscard]] std::int64_t size() const { return rows * columns; }
};

// Leaves room to round a coordinate up to a whole tile within the 32 bits that TMA takes.
constexpr std::int64_t kLargestDimension = std::int64_t{1} << 30;

constexpr std::int64_t kMostGroups = 1 << 16;

constexpr std::int64_t divide_up(std::int64_t value, std::int64_t step) { return (value + step - 1) / step; }

std::string name_of(Dtype dtype);
std::string name_of(Form form);
// Both throw ProbeError, listing the names that exist.
Dtype parse_dtype(std::string_view name);
Form parse_form(std::string_view name);

bool is_fp8(Dtype dtype);
int input_bytes(Dtype dtype);
int output_bytes(Dtype dtype);

MatrixShape stored_a(const GemmShape& shape);
MatrixShape stored_b(const GemmShape& shape);
double flops(const GemmShape& shape);
// In bytes, for all groups.
double input_size(const GemmShape& shape);
double output_size(const GemmShape& shape);

// The mean of a group's.
std::int64_t tokens_of(const GemmShape& shape);
// A forward pass over so few tokens that reading the weights takes about as long as multiplying, or longer.
bool is_decode(const GemmShape& shape);

std::string describe(const GemmShape& shape);
std::string describe(const AttentionShape& shape);

// Why our Hopper kernels cannot run this shape, if they cannot.
std::optional<std::string> kernel_refusal(const GemmShape& shape);

}  // namespace meshplan
