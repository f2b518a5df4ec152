#include "probe/gpu/hopper_gemm.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include "probe/host/error.hpp"
#include "probe/host/schedule.hpp"
#include "probe/host/text.hpp"

namespace meshplan {
namespace {

// Found through the runtime, so that the probe starts, and can say what is missing, without a driver.
decltype(&cuTensorMapEncodeTiled) tensor_map_encoder() {
  void* function = nullptr;
  constexpr unsigned kCuda12 = 12000;
  check(cudaGetDriverEntryPointByVersion("cuTensorMapEncodeTiled", &function, kCuda12, cudaEnableDefault),
        "looking for the driver's TMA support");
  if (function == nullptr) throw ProbeError(ProbeExit::kMachineLacks, "the NVIDIA driver is too old for TMA");
  return reinterpret_cast<decltype(&cuTensorMapEncodeTiled)>(function);
}

// It may lie before the matrix, so this is not pointer arithmetic.
void* origin_of(const void* data, const SlabView& view, int element_bytes) {
  return std::bit_cast<void*>(std::bit_cast<std::intptr_t>(data) + view.origin * element_bytes);
}

CUtensorMap tensor_map(const void* data, const SlabView& view, int element_bytes, int box_rows) {
  static const auto kEncode = tensor_map_encoder();
  const auto wide = [](std::int64_t value) { return static_cast<cuuint64_t>(value); };
  const std::array sizes{wide(view.columns), wide(view.rows), wide(view.slabs)};
  // A pitch has 40 bits, which a lone slab need not fit in.
  const std::array pitches{wide(view.columns * element_bytes),
                           wide((view.slabs > 1 ? view.slab_pitch : view.columns) * element_bytes)};
  const std::array<cuuint32_t, 3> box{static_cast<cuuint32_t>(kLineBytes / element_bytes),
                                      static_cast<cuuint32_t>(box_rows), 1};
  const std::array<cuuint32_t, 3> steps{1, 1, 1};
  CUtensorMap map{};
  const CUresult status =
      kEncode(&map, element_bytes == 1 ? CU_TENSOR_MAP_DATA_TYPE_UINT8 : CU_TENSOR_MAP_DATA_TYPE_BFLOAT16, 3,
              origin_of(data, view, element_bytes), sizes.data(), pitches.data(), box.data(), steps.data(),
              CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_128B, CU_TENSOR_MAP_L2_PROMOTION_L2_128B,
              CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
  if (status != CUDA_SUCCESS)
    throw ProbeError(ProbeExit::kFailed, concat("TMA refused a matrix: error ", status));
  // The driver lets TMA touch addresses around a box if the dimensions' product is large, which may fault
  // where slabs overlap and so cover less. CUTLASS (cute/atom/copy_traits_sm90_tma.hpp) clears the same bit.
  if (view.slabs > 1 && view.slab_pitch < view.rows * view.columns) map.opaque[1] &= ~(cuuint64_t{1} << 21U);
  return map;
}

GemmShape accepted(const GemmShape& shape) {
  if (const auto why = kernel_refusal(shape))
    throw ProbeError(ProbeExit::kBadInput, describe(shape) + ": " + *why);
  return shape;
}

// As many stages as fit or are wanted, for a tile of `rows`.
SharedLayout shared_layout(const Card& card, const GemmVariant& variant, int rows) {
  constexpr int kBarrierBytes = 16;
  const GemmKernel& kernel = *variant.kernel;
  const auto room = static_cast<int>(card.properties.sharedMemPerBlockOptin);
  const auto row_bytes = static_cast<std::uint32_t>(divide_up(rows, kStrip) * kStrip * kLineBytes);
  const int columns = variant.tiling.columns();
  const std::int64_t lines = kernel.form == Form::kNt ? columns : divide_up(columns, kStrip) * kStrip;
  const std::uint32_t stage_bytes = row_bytes + static_cast<std::uint32_t>(lines) * kLineBytes;
  std::uint32_t stages = (room - kernel.buffer_bytes) / (stage_bytes + kernel.scale_bytes + kBarrierBytes);
  if (variant.tiling.lines_ahead > 0)
    stages = std::min<std::uint32_t>(stages, divide_up(variant.tiling.lines_ahead, rows));
  const std::uint32_t scales_at = stages * stage_bytes + kernel.buffer_bytes;
  const std::uint32_t barriers_at = scales_at + stages * kernel.scale_bytes;
  return {stages,
          stage_bytes,
          row_bytes,
          stages * stage_bytes,
          scales_at,
          barriers_at,
          barriers_at + stages * kBarrierBytes};
}

DeviceMemory zeros(const Device& device, std::int64_t bytes) {
  DeviceMemory memory = allocate(bytes);
  check(cudaMemsetAsync(memory.get(), 0, bytes, device.stream()), "clearing memory");
  return memory;
}

}  // namespace

std::vector<GemmVariant> gemm_variants(Dtype dtype, Form form) {
  constexpr int kMostParts = 16;
  std::vector<GemmVariant> variants;
  for (const GemmKernel& kernel : gemm_kernels()) {
    if (kernel.dtype != dtype || kernel.form != form) continue;
    const Tiling widest{.rows = kernel.tile_rows,
                        .strips = kernel.max_strips,
                        .parts = kernel.splits ? kMostParts : 1,
                        .tokens = kernel.swapped ? kernel.strip_columns : 0,
                        .strip_columns = kernel.swapped ? kStrip : kernel.strip_columns};
    for (const Tiling& tiling : tilings_within(widest)) variants.push_back({&kernel, tiling});
  }
  return variants;
}

HopperGemm::HopperGemm(const Device& device, const GemmShape& shape, const GemmVariant& variant,
                       int max_clusters)
    : stream_(device.stream()),
      shape_(accepted(shape)),
      views_(shape),
      variant_(variant),
      shared_(shared_layout(device.card(), variant, variant.tiling.rows)) {
  const Tiling& tiling = variant.tiling;
  // Blocks that share a tile wait for one another, so all must be resident at once.
  const int blocks = tiling.cluster_blocks();
  const int resident = std::min(ClusterLaunch(launchable(), 1, blocks, stream_).resident_clusters(),
                                device.card().properties.multiProcessorCount / blocks);
  if (resident == 0) throw Unsupported("no cluster of blocks fits on this GPU");
  sequence_ = schedule(shape, tiling, std::min(max_clusters, resident));
  shared_ = shared_layout(device.card(), variant, sequence_.rows);
  std::vector<Tile> table =
      deal_tiles(sequence_.tiles, gpc_of_each_cluster(device, sequence_.clusters, blocks));
  if (tiling.tokens == 0 && shape.groups == 1 && pace_waves(table, sequence_.clusters)) {
    tiles_done_ = zeros(device, sizeof(unsigned));
  }
  if (const Tile& last = sequence_.tiles.back(); last.parts > 1) {
    const int widest = variant.kernel->max_strips * variant.kernel->strip_columns;
    partial_sums_ =
        zeros(device, std::int64_t{last.slot + 1} * blocks * variant.kernel->tile_rows * widest * 4);
  }

  const std::size_t bytes = table.size() * sizeof(Tile);
  table_ = allocate(static_cast<std::int64_t>(bytes));
  check(cudaMemcpyAsync(table_.get(), table.data(), bytes, cudaMemcpyHostToDevice, stream_),
        "copying the tile order");
  device.synchronize();
}

std::string HopperGemm::name() const {
  const Tiling& tiling = variant_.tiling;
  const int parts = sequence_.tiles.back().parts;
  const std::string cluster = concat(tiling.cluster_rows, 'x', tiling.cluster_columns);
  return concat(sequence_.rows, 'x', tiling.columns(), ' ', tiling.tokens > 0 ? "swapped" : cluster,
                tiling.narrow ? " narrowed" : "", parts > 1 ? concat(" k/", parts) : "",
                tiling.tokens > 0 ? concat(", ", shared_.stages, " stages") : "");
}

bool HopperGemm::same_as(const HopperGemm& other) const {
  return variant_.kernel == other.variant_.kernel && shared_.stages == other.shared_.stages &&
         variant_.tiling.cluster_blocks() == other.variant_.tiling.cluster_blocks() &&
         sequence_ == other.sequence_;
}

ClusterLaunch::Kernel HopperGemm::launchable() const {
  return {variant_.kernel->function, kGemmThreads, static_cast<int>(shared_.bytes)};
}

EarlyFetch HopperGemm::early_fetch(const void* weights) const {
  // What HBM delivers until the first loads start. With more, they only wait behind it.
  constexpr std::int64_t kEarlyBytes = 3 << 20;
  if (!is_decode(shape_) || shape_.groups > 1) return {};
  const Tiling& tiling = variant_.tiling;
  std::int64_t rows = 0;
  for (const Tile& tile : std::span(sequence_.tiles).first(sequence_.clusters)) {
    const int width = tile.strips * tiling.strip_columns * tiling.cluster_columns;
    rows = std::max<std::int64_t>(rows, tiling.tokens > 0 ? tile.row + sequence_.rows : tile.column + width);
  }
  rows = std::min(rows, shape_.n);
  const int parts = sequence_.tiles.front().parts;
  const std::int64_t row_bytes = shape_.k * input_bytes(shape_.dtype);
  const std::int64_t lines =
      std::min(divide_up(kEarlyBytes / kLineBytes, rows * parts), row_bytes / kLineBytes / parts);
  if (lines == 0) return {};
  return {static_cast<const char*>(weights),
          row_bytes,
          static_cast<int>(rows),
          parts,
          static_cast<int>(divide_up(row_bytes, kLineBytes)),
          static_cast<int>(lines * kLineBytes)};
}

void HopperGemm::launch(const GemmPointers& pointers, bool pdl) const {
  const Tiling& tiling = variant_.tiling;
  const bool swapped = tiling.tokens > 0;
  const int element_bytes = input_bytes(shape_.dtype);
  GemmArguments arguments{
      .a = tensor_map(pointers.a, views_.a, element_bytes, swapped ? tiling.tokens : kStrip),
      .b = tensor_map(pointers.b, views_.b, element_bytes,
                      swapped ? sequence_.rows : lines_in_box(shape_.form, tiling.strip_columns)),
      .c = tensor_map(pointers.c, views_.c, output_bytes(shape_.dtype), kWarpRows),
      .tiles = static_cast<const Tile*>(table_.get()),
      .clusters = sequence_.clusters,
      .cluster_blocks = tiling.cluster_blocks(),
      .tile_rows = sequence_.rows,
      .consumer_warps = sequence_.rows > kStrip ? kConsumerWarps : kConsumerWarps / 2,
      .shared = shared_,
      // A decode step reads its weights once, and they should not push its tokens out of L2.
      .b_policy = is_decode(shape_) ? CachePolicy::kEvictFirst : CachePolicy::kNormal,
      .early = early_fetch(pointers.b),
      .c_origin = static_cast<std::uint16_t*>(origin_of(pointers.c, views_.c, output_bytes(shape_.dtype))),
      .c_slab_pitch = views_.c.slab_pitch,
      .c_rows = static_cast<int>(views_.c.rows),
      .c_columns = static_cast<int>(views_.c.columns),
      .scale_a = pointers.scale_a,
      .scale_b = pointers.scale_b,
      .scale_b_slab_pitch = scales_of_b(shape_).size(),
      .scale_b_pitch = static_cast<int>(scales_of_b(shape_).columns),
      .partial_sums = static_cast<uint4*>(partial_sums_.get()),
      .tiles_done = static_cast<unsigned*>(tiles_done_.get()),
      .tile_count = tiles_done_ ? static_cast<unsigned>(sequence_.tiles.size()) : 0,
  };
  ClusterLaunch(launchable(), sequence_.clusters, tiling.cluster_blocks(), stream_, pdl).start(&arguments);
}

void add_if_new(std::vector<HopperGemm>& gemms, HopperGemm gemm) {
  const auto same = [&](const HopperGemm& other) { return gemm.same_as(other); };
  if (std::none_of(gemms.begin(), gemms.end(), same)) gemms.push_back(std::move(gemm));
}

std::vector<HopperGemm> candidates(const Device& device, const GemmShape& shape) {
  std::vector<HopperGemm> gemms;
  for (const GemmVariant& variant : gemm_variants(shape.dtype, shape.form)) {
    if (!worth_trying(variant.tiling, shape, device.card().properties.multiProcessorCount)) continue;
    add_if_new(gemms, HopperGemm(device, shape, variant));
  }
  return gemms;
}

HopperGemm autotune(const GemmData& data, double seconds, bool pdl) {
  std::vector<HopperGemm> gemms = candidates(data.device(), data.shape());
  std::vector<Replay> replays;
  replays.reserve(gemms.size());
  for (const HopperGemm& gemm : gemms) {
    replays.push_back(data.replay([&](const GemmPointers& pointers) { gemm.launch(pointers, pdl); }));
  }
  return std::move(gemms[fastest(replays, seconds)]);
}

void require_hopper(const Card& card) {
  if (card.is_hopper()) return;
  throw ProbeError(ProbeExit::kMachineLacks, card.name() + " is not a Hopper GPU, which our kernels need");
}

}  // namespace meshplan
