// Tables of timed kernels, as plan-probe writes them and hardware/measurements/ keeps them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "meshplan/hardware/gpu.hpp"
#include "meshplan/input/table.hpp"

namespace meshplan {

enum class KernelTable : std::uint8_t { kGemm, kAttention, kStream, kLaunch, kSlices };
constexpr auto names_of(KernelTable /*tag*/) {
  return Names<5>{"gemm", "attention", "stream", "launch", "slices"};
}

enum class GemmLibrary : std::uint8_t { kCublasLt, kMeshplan };
constexpr auto names_of(GemmLibrary /*tag*/) { return Names<2>{"cublaslt", "meshplan"}; }

struct GemmCall {
  Gemm shape;
  GemmLibrary library = GemmLibrary::kCublasLt;
  std::optional<GemmExtra> includes;  // unset: what the GPU's descriptor says of its tables
  int spread = 0;  // the groups' tokens lie up to this many percent either side of their mean

  auto operator<=>(const GemmCall&) const = default;
};

struct AttentionCall {
  Attention shape;
  AttentionPass pass = AttentionPass::kForward;

  auto operator<=>(const AttentionCall&) const = default;
};

struct StreamCall {
  StreamKernel kernel = StreamKernel::kAdd;
  std::int64_t bytes = 0;

  auto operator<=>(const StreamCall&) const = default;
};

// A product cut along m into a chain of launches.
struct SlicedCall {
  Gemm shape;
  int slices = 1;
  bool pdl = false;

  auto operator<=>(const SlicedCall&) const = default;
};

// In the order of KernelTable.
using KernelCall = std::variant<GemmCall, AttentionCall, StreamCall, Overhead, SlicedCall>;

struct KernelTiming {
  KernelCall call;
  Seconds time;
  Location where;
};

// For parse_tables.
const std::vector<std::string>& kernel_columns();

// Which table this is, by its columns; nothing if it is not one of kernels.
std::optional<KernelTable> kernel_table_of(const Table& table);

// What a row timed: one call, or an attention row's two passes. `metadata` is its file's. Throws InputError.
std::vector<KernelCall> read_calls(KernelTable table, const Node& row, const Node& metadata);

// The same with their times. A pass whose cell is empty is left out. Throws InputError.
std::vector<KernelTiming> read_timings(KernelTable table, const Node& row, const Node& metadata);

// "time_us", "forward_us" or "backward_us".
std::string time_column(const KernelCall& call);

// "bf16 nt 4096 x 4096 x 4096"
std::string describe(const KernelCall& call);

// What the call takes on this GPU, with whatever its benchmark times along with it.
// Throws InputError if the GPU lacks the format.
Seconds predicted_time(const Gpu& gpu, const KernelCall& call);

// What the call's time includes besides the product.
GemmExtra extra_of(const Gpu& gpu, const GemmCall& call);

}  // namespace meshplan
