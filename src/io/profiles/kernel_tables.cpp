#include "meshplan/calibrate/kernel_tables.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <initializer_list>
#include <string_view>

namespace meshplan {
namespace {

constexpr int kLongestSide = 1 << 24;
constexpr int kMostGroups = 1 << 16;

const Node& needed_cell(const Node& row, std::string_view column) {
  const Node* cell = row.find(column);
  if (cell == nullptr) throw InputError(row.where, fmt::format("the row has no {}", column));
  return *cell;
}

Gemm read_gemm_shape(const Node& row) {
  Gemm gemm;
  gemm.dtype = needed_cell(row, "dtype").as<Precision>();
  gemm.form = needed_cell(row, "form").as<GemmForm>();
  gemm.m = needed_cell(row, "m").as_int(1, kLongestSide);
  gemm.n = needed_cell(row, "n").as_int(1, kLongestSide);
  gemm.k = needed_cell(row, "k").as_int(1, kLongestSide);
  if (const Node* groups = row.find("groups")) gemm.groups = groups->as_int(1, kMostGroups);
  return gemm;
}

GemmCall read_gemm_call(const Node& row, const Node& metadata) {
  GemmCall call{read_gemm_shape(row)};
  if (const Node* library = row.find("library")) {
    const bool ours = library->as_one_of({"cublaslt", "cublas", "meshplan"}) == 2;
    call.library = ours ? GemmLibrary::kMeshplan : GemmLibrary::kCublasLt;
  }
  if (const Node* spread = row.find("spread")) call.spread = spread->as_int(0, 100);
  const Node* format = metadata.find("format");
  if (format != nullptr && format->text.starts_with("plan-probe")) call.includes = GemmExtra::kNone;
  if (const Node* includes = row.find("includes")) call.includes = includes->as<GemmExtra>();
  return call;
}

Attention read_attention_shape(const Node& row) {
  Attention shape;
  if (const Node* kernel = row.find("kernel")) {
    const std::vector<std::string_view> words{"cudnn", "flash", "flash3", "flash4", "flash2", "unfused"};
    shape.kernel = named<AttentionKernel>(words[kernel->as_one_of(words)]).value_or(AttentionKernel::kFlash);
  }
  shape.batch = needed_cell(row, "batch").as_int(1, kMostGroups);
  shape.q_len = shape.kv_len = needed_cell(row, "seq_len").as_int(1, kLongestSide);
  shape.heads = needed_cell(row, "heads").as_int(1, 4096);
  shape.kv_heads = needed_cell(row, "kv_heads").as_int(1, shape.heads);
  shape.qk_dim = needed_cell(row, "qk_dim").as_int(1, 4096);
  shape.v_dim = needed_cell(row, "v_dim").as_int(1, 4096);
  if (const Node* keys = row.find("kv_len")) shape.kv_len = keys->as_int(1, kLongestSide);
  if (const Node* causal = row.find("causal")) shape.causal = causal->as_bool();
  if (const Node* window = row.find("window")) shape.window = window->as_int(0, kLongestSide);
  return shape;
}

StreamCall read_stream_call(const Node& row) {
  const Node& moved = needed_cell(row, "bytes_moved");
  const double bytes = moved.as_positive();
  if (bytes < 1 || bytes > 1e15)
    moved.fail(fmt::format("{} is not the size of one kernel's traffic", moved.text));
  return {needed_cell(row, "kernel").as<StreamKernel>(), std::llround(bytes)};
}

}  // namespace

const std::vector<std::string>& kernel_columns() {
  static const std::vector<std::string> kColumns{
      "gpu",      "dtype",  "form",     "m",          "n",           "k",           "time_us",
      "library",  "groups", "includes", "kernel",     "batch",       "seq_len",     "heads",
      "kv_heads", "qk_dim", "v_dim",    "forward_us", "backward_us", "bytes_moved", "launch",
      "slices",   "pdl",    "kv_len",   "causal",     "window",      "spread"};
  return kColumns;
}

std::optional<KernelTable> kernel_table_of(const Table& table) {
  const auto has_any = [&](std::initializer_list<std::string_view> columns) {
    return std::any_of(columns.begin(), columns.end(),
                       [&](std::string_view name) { return table.has(name); });
  };
  if (table.has("slices")) return KernelTable::kSlices;
  if (table.has("form") || (table.has("m") && table.has("k"))) return KernelTable::kGemm;
  if (has_any({"qk_dim", "forward_us", "backward_us"})) return KernelTable::kAttention;
  if (table.has("bytes_moved")) return KernelTable::kStream;
  if (table.has("launch")) return KernelTable::kLaunch;
  return std::nullopt;
}

std::vector<KernelCall> read_calls(KernelTable table, const Node& row, const Node& metadata) {
  switch (table) {
    case KernelTable::kGemm:
      return {read_gemm_call(row, metadata)};
    case KernelTable::kAttention: {
      const Attention shape = read_attention_shape(row);
      return {AttentionCall{shape, AttentionPass::kForward}, AttentionCall{shape, AttentionPass::kBackward}};
    }
    case KernelTable::kStream:
      return {read_stream_call(row)};
    case KernelTable::kLaunch:
      return {needed_cell(row, "launch").as<Overhead>()};
    case KernelTable::kSlices:
      break;
  }
  return {SlicedCall{read_gemm_shape(row), needed_cell(row, "slices").as_int(1, 1024),
                     needed_cell(row, "pdl").as_bool()}};
}

std::vector<KernelTiming> read_timings(KernelTable table, const Node& row, const Node& metadata) {
  std::vector<KernelTiming> timings;
  for (const KernelCall& call : read_calls(table, row, metadata)) {
    if (const Node* cell = row.find(time_column(call))) {
      timings.push_back({call, cell->as_positive() * kMicrosecond, cell->where});
    }
  }
  if (timings.empty()) {
    throw InputError(row.where, table == KernelTable::kAttention
                                    ? "the row has neither forward_us nor backward_us"
                                    : "the row has no time_us");
  }
  return timings;
}

std::string time_column(const KernelCall& call) {
  const auto* attention = std::get_if<AttentionCall>(&call);
  return attention == nullptr ? "time_us" : fmt::format("{}_us", name_of(attention->pass));
}

}  // namespace meshplan
