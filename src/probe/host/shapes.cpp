#include "probe/host/shapes.hpp"

#include <algorithm>
#include <array>

#include "probe/host/error.hpp"
#include "probe/host/text.hpp"

namespace meshplan {
namespace {

constexpr std::array<std::string_view, 8> kDtypeNames = {"bf16", "fp16",     "tf32",     "fp32",
                                                         "fp8",  "fp8-e5m2", "fp8-fast", "fp8-block"};
constexpr std::array<std::string_view, 3> kFormNames = {"nt", "nn", "tn"};

template <class Enum, std::size_t kCount>
Enum parse_name(std::string_view what, std::string_view name,
                const std::array<std::string_view, kCount>& names) {
  const auto found = std::find(names.begin(), names.end(), lower_case(name));
  if (found != names.end()) return static_cast<Enum>(found - names.begin());
  throw ProbeError(ProbeExit::kBadInput,
                   concat("unknown ", what, " '", name, "': use one of ", join(names, ", ")));
}

std::optional<std::string> row_refusal(char matrix, char dimension, std::int64_t length, int element_bytes) {
  constexpr int kTmaPitch = 16;
  if (length * element_bytes % kTmaPitch == 0) return std::nullopt;
  return concat("a row of ", matrix, " is ", length * element_bytes,
                " bytes, and TMA needs a multiple of 16: make ", dimension, " a multiple of ",
                kTmaPitch / element_bytes);
}

}  // namespace

std::string name_of(Dtype dtype) { return std::string(kDtypeNames.at(static_cast<std::size_t>(dtype))); }

std::string name_of(Form form) { return std::string(kFormNames.at(static_cast<std::size_t>(form))); }

Dtype parse_dtype(std::string_view name) { return parse_name<Dtype>("dtype", name, kDtypeNames); }

Form parse_form(std::string_view name) { return parse_name<Form>("form", name, kFormNames); }

bool is_fp8(Dtype dtype) {
  return dtype == Dtype::kFp8 || dtype == Dtype::kFp8Gradient || dtype == Dtype::kFp8Fast ||
         dtype == Dtype::kFp8Block;
}

int input_bytes(Dtype dtype) { return is_fp8(dtype) ? 1 : output_bytes(dtype); }

int output_bytes(Dtype dtype) { return dtype == Dtype::kTf32 || dtype == Dtype::kFp32 ? 4 : 2; }

MatrixShape stored_a(const GemmShape& shape) {
  return shape.form == Form::kTn ? MatrixShape{shape.k, shape.m} : MatrixShape{shape.m, shape.k};
}

MatrixShape stored_b(const GemmShape& shape) {
  return shape.form == Form::kNt ? MatrixShape{shape.n, shape.k} : MatrixShape{shape.k, shape.n};
}

double flops(const GemmShape& shape) {
  return 2.0 * static_cast<double>(shape.groups * shape.m) * static_cast<double>(shape.n * shape.k);
}

double input_size(const GemmShape& shape) {
  return static_cast<double>((shape.m + shape.n) * shape.k) *
         static_cast<double>(shape.groups * input_bytes(shape.dtype));
}

double output_size(const GemmShape& shape) {
  return static_cast<double>(shape.m * shape.n) *
         static_cast<double>(shape.groups * output_bytes(shape.dtype));
}

std::int64_t tokens_of(const GemmShape& shape) { return shape.form == Form::kTn ? shape.k : shape.m; }

bool is_decode(const GemmShape& shape) { return shape.form == Form::kNt && shape.m <= 256; }

std::string describe(const GemmShape& shape) {
  return concat(name_of(shape.dtype), ' ', name_of(shape.form), ' ', shape.m, 'x', shape.n, 'x', shape.k,
                shape.groups == 1 ? "" : concat(" in ", shape.groups, " groups"),
                shape.spread == 0 ? "" : concat(" +-", shape.spread, '%'));
}

std::string describe(const AttentionShape& shape) {
  return concat("attention ", shape.batch, 'x', shape.seq_len, ", ", shape.heads, '/', shape.kv_heads,
                " heads of ", shape.qk_dim, '/', shape.v_dim);
}

std::optional<std::string> kernel_refusal(const GemmShape& shape) {
  if (shape.dtype != Dtype::kBf16 && !is_fp8(shape.dtype)) return "our kernels take bf16 and fp8 only";
  if (std::min({shape.m, shape.n, shape.k}) < 1) return "m, n and k must be 1 or more";
  if (std::max({shape.m, shape.n, shape.k}) > kLargestDimension) {
    return concat("m, n and k must be at most ", kLargestDimension);
  }
  if (shape.groups * tokens_of(shape) > kLargestDimension) {
    return concat("all groups together must have at most ", kLargestDimension, " tokens");
  }
  if (is_fp8(shape.dtype) && shape.form != Form::kNt) return "fp8 tensor cores take the nt form only";

  const int bytes = input_bytes(shape.dtype);
  if (auto why = row_refusal('A', shape.form == Form::kTn ? 'm' : 'k', stored_a(shape).columns, bytes))
    return why;
  if (auto why = row_refusal('B', shape.form == Form::kNt ? 'k' : 'n', stored_b(shape).columns, bytes))
    return why;
  return row_refusal('C', 'n', shape.n, output_bytes(shape.dtype));
}

}  // namespace meshplan
