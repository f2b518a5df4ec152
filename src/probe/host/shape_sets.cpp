#include "probe/host/shape_sets.hpp"

#include <array>
#include <random>

namespace meshplan {
namespace {

struct LayerWidths {
  std::int64_t hidden;
  std::int64_t qkv;
  std::int64_t mlp;
};

// A linear map from `in` to `out` features.
struct Linear {
  std::int64_t in;
  std::int64_t out;
};

// From the models' published configurations. The first two are Llama 3 8B and 70B; then GPT-2 124M,
// Llama 3.2 1B, Qwen2.5 7B, Qwen3 32B and Llama 3 405B.
constexpr std::array<LayerWidths, 7> kLayers = {{{4096, 6144, 14336},
                                                 {8192, 10240, 28672},
                                                 {768, 2304, 3072},
                                                 {2048, 3072, 8192},
                                                 {3584, 4608, 18944},
                                                 {5120, 10240, 25600},
                                                 {16384, 18432, 53248}}};
// Hidden and expert widths of Qwen3 30B-A3B, Qwen3 235B-A22B, DeepSeek-V3 and Mixtral 8x7B.
constexpr std::array<Linear, 4> kExperts = {{{2048, 768}, {4096, 1536}, {7168, 2048}, {4096, 14336}}};
// Maps that do not follow from those three widths: Qwen3 32B's four, and DeepSeek-V3's of latent attention
// and of its shared expert.
constexpr std::array<Linear, 10> kOtherMaps = {{{5120, 10240},
                                                {8192, 5120},
                                                {5120, 51200},
                                                {25600, 5120},
                                                {7168, 2112},
                                                {1536, 24576},
                                                {512, 32768},
                                                {16384, 7168},
                                                {7168, 4096},
                                                {2048, 7168}}};
constexpr std::array<std::int64_t, 6> kDecodeTokens = {1, 16, 32, 64, 128, 256};
constexpr std::int64_t kUneven = 50;  // Percent.
constexpr std::array<Form, 3> kPasses = {Form::kNt, Form::kNn, Form::kTn};
constexpr std::array<std::int64_t, 4> kTpDegrees = {1, 2, 4, 8};

// The first six are the quick set. They share a head size, since cuDNN takes seconds to compile each.
constexpr std::array<AttentionShape, 18> kAttention = {{{1, 8192, 32, 8, 128, 128},
                                                        {8, 1024, 32, 8, 128, 128},
                                                        {1, 4096, 8, 1, 128, 128},
                                                        {1, 32768, 8, 1, 128, 128},
                                                        {1, 4096, 32, 8, 128, 128},
                                                        {1, 8192, 8, 1, 128, 128},
                                                        {4, 2048, 16, 2, 128, 128},
                                                        {2, 8192, 16, 2, 128, 128},
                                                        {8, 1024, 8, 1, 128, 128},
                                                        {2, 4096, 32, 32, 128, 128},
                                                        {8, 1024, 12, 12, 64, 64},
                                                        {4, 2048, 12, 12, 64, 64},
                                                        {1, 8192, 32, 8, 64, 64},
                                                        {1, 16384, 12, 12, 64, 64},
                                                        {4, 2048, 32, 32, 192, 128},
                                                        {1, 8192, 32, 32, 192, 128},
                                                        {4, 2048, 16, 8, 256, 256},
                                                        {1, 8192, 16, 8, 256, 256}}};

// What a sample of layers would miss: other input types, rows that are not aligned (GPT-2's vocabulary), and
// the many small products of unfused attention.
std::vector<GemmShape> special_shapes(Dtype half) {
  std::vector<GemmShape> shapes;
  for (const Dtype dtype : {Dtype::kFp16, Dtype::kTf32, Dtype::kFp32}) {
    shapes.push_back({dtype, Form::kNt, 4096, 4096, 4096});
    shapes.push_back({dtype, Form::kNt, 8192, 3072, 768});
    shapes.push_back({dtype, Form::kNt, 1024, 1024, 1024});
  }
  for (const auto& [dtype, vocabulary] : {std::pair{half, 50257}, {half, 50258}, {Dtype::kTf32, 50257}}) {
    shapes.push_back({dtype, Form::kNt, 8192, vocabulary, 768});
    shapes.push_back({dtype, Form::kNn, 8192, 768, vocabulary});
    shapes.push_back({dtype, Form::kTn, vocabulary, 768, 8192});
  }
  for (const auto& [tokens, width, heads] : {std::array{1024, 64, 96}, {2048, 128, 32}}) {
    shapes.push_back({half, Form::kNt, tokens, tokens, width, heads});
    shapes.push_back({half, Form::kNn, tokens, width, tokens, heads});
  }
  return shapes;
}

std::array<Linear, 4> linear_maps(const LayerWidths& layer, std::int64_t tp) {
  return {{{layer.hidden, layer.qkv / tp},
           {layer.hidden / tp, layer.hidden},
           {layer.hidden, 2 * layer.mlp / tp},
           {layer.mlp / tp, layer.hidden}}};
}

GemmShape pass_shape(Dtype dtype, Form pass, std::int64_t tokens, Linear map) {
  const Form form = is_fp8(dtype) ? Form::kNt : pass;
  if (pass == Form::kNt) return {dtype, form, tokens, map.out, map.in};
  if (pass == Form::kNn) return {dtype, form, tokens, map.in, map.out};
  return {dtype, form, map.out, map.in, tokens};
}

std::array<Linear, 2> expert_maps(Linear expert) {
  return {{{expert.in, 2 * expert.out}, {expert.out, expert.in}}};
}

// cuBLASLt takes block scales only for a multiple of four tokens.
GemmShape decode_shape(Dtype dtype, std::int64_t tokens, Linear map) {
  return pass_shape(dtype, Form::kNt, dtype == Dtype::kFp8Block ? divide_up(tokens, 4) * 4 : tokens, map);
}

// Draws the same shapes on every machine: the standard fixes this engine's sequence, though not that of
// its distributions.
class Sampler {
 public:
  explicit Sampler(ShapeList& shapes) : shapes_(shapes) {}

  void add_layers(Dtype dtype, std::size_t count, double most_flops) {
    constexpr std::array<std::int64_t, 6> kTokens = {256, 1024, 2048, 4096, 8192, 16384};
    fill(count, most_flops, [&] {
      const LayerWidths layer = pick(kLayers);
      const Linear map = pick(linear_maps(layer, pick(kTpDegrees)));
      return pass_shape(dtype, next_pass(), pick(kTokens), map);
    });
  }

  void add_experts(Dtype dtype, std::size_t count, double most_flops, std::int64_t spread = 0) {
    constexpr std::array<std::int64_t, 5> kTokens = {128, 256, 512, 1024, 4096};
    constexpr std::array<std::int64_t, 4> kGroups = {4, 8, 16, 32};
    fill(count, most_flops, [&] {
      const Linear map = pick(expert_maps(pick(kExperts)));
      GemmShape shape = pass_shape(dtype, next_pass(), pick(kTokens), map);
      shape.groups = pick(kGroups);
      shape.spread = spread;
      return shape;
    });
  }

  // Every fourth is of experts, which then have a few tokens each.
  void add_decode(Dtype dtype, std::size_t count, double most_flops) {
    constexpr std::array<std::int64_t, 4> kExpertTokens = {1, 4, 16, 32};
    constexpr std::array<std::int64_t, 3> kGroups = {8, 16, 32};
    fill(count, most_flops, [&] {
      if (shapes_.gemms.size() % 4 != 0) {
        const LayerWidths layer = pick(kLayers);
        const Linear map = pick(linear_maps(layer, pick(kTpDegrees)));
        return decode_shape(dtype, pick(kDecodeTokens), map);
      }
      const Linear map = pick(expert_maps(pick(kExperts)));
      GemmShape shape = decode_shape(dtype, pick(kExpertTokens), map);
      shape.groups = pick(kGroups);
      return shape;
    });
  }

 private:
  template <class Item, std::size_t kCount>
  Item pick(const std::array<Item, kCount>& items) {
    return items[engine_() % kCount];
  }

  [[nodiscard]] Form next_pass() const { return kPasses[shapes_.gemms.size() % kPasses.size()]; }

  template <class Draw>
  void fill(std::size_t count, double most_flops, Draw draw) {
    for (const std::size_t wanted = shapes_.gemms.size() + count; shapes_.gemms.size() < wanted;) {
      const GemmShape shape = draw();
      if (flops(shape) <= most_flops) shapes_.add(shape);
    }
  }

  ShapeList& shapes_;
  std::mt19937 engine_;
};

}  // namespace

std::vector<GemmShape> layer_shapes(Dtype dtype) {
  constexpr std::int64_t kTokens = 8192;
  ShapeList shapes;
  const auto add_passes = [&](Linear map) {
    for (const Form pass : kPasses) {
      const bool gradient = dtype == Dtype::kFp8 && pass != Form::kNt;
      shapes.add(pass_shape(gradient ? Dtype::kFp8Gradient : dtype, pass, kTokens, map));
    }
  };
  for (const LayerWidths& layer : {kLayers[0], kLayers[1]}) {
    for (const std::int64_t tp : kTpDegrees) {
      for (const Linear map : linear_maps(layer, tp)) add_passes(map);
    }
  }
  for (const Linear map : kOtherMaps) add_passes(map);
  return shapes.gemms;
}

std::vector<GemmShape> decode_shapes(Dtype dtype) {
  std::vector<GemmShape> shapes;
  const auto add_maps = [&](const auto& maps) {
    for (const Linear map : maps) {
      for (const std::int64_t tokens : kDecodeTokens) shapes.push_back(decode_shape(dtype, tokens, map));
    }
  };
  add_maps(linear_maps(kLayers[0], 1));
  add_maps(linear_maps(kLayers[1], 8));
  add_maps(kOtherMaps);
  return shapes;
}

std::vector<GemmShape> deep_shapes() {
  std::vector<GemmShape> shapes;
  for (const auto& [m, n, k] : {std::array{768, 768, 16384},
                                {2304, 768, 16384},
                                {512, 512, 65536},
                                {1024, 1024, 8192},
                                {256, 7168, 8192}}) {
    for (const Form form : {Form::kNt, Form::kTn}) shapes.push_back({Dtype::kBf16, form, m, n, k});
  }
  return shapes;
}

std::vector<GemmShape> expert_shapes(bool uneven) {
  struct Experts {
    Linear widths;
    std::int64_t groups;
    std::int64_t tokens;
  };
  // One GPU's share at EP 8, 8 and 32, where each GPU routes 4,096 tokens.
  constexpr std::array<Experts, 3> kModels = {
      {{kExperts[0], 16, 2048}, {{2880, 2880}, 16, 1024}, {kExperts[2], 8, 4096}}};
  std::vector<GemmShape> shapes;
  for (const Experts& experts : kModels) {
    for (const Linear map : expert_maps(experts.widths)) {
      for (const Form pass : kPasses) {
        GemmShape& shape = shapes.emplace_back(pass_shape(Dtype::kBf16, pass, experts.tokens, map));
        shape.groups = experts.groups;
        shape.spread = uneven ? kUneven : 0;
      }
    }
  }
  return shapes;
}

ShapeList calibration_shapes(bool quick, Dtype half, int capability) {
  const double most_flops = quick ? 2e12 : 8e12;
  ShapeList shapes;
  Sampler sampler(shapes);
  std::vector dtypes{half};
  if (capability >= 89) dtypes.push_back(Dtype::kFp8);
  if (capability == 90) dtypes.push_back(Dtype::kFp8Block);
  for (const Dtype dtype : dtypes) {
    for (const std::int64_t side : {8192, 4096, 2048, 1024, 512})
      shapes.add({dtype, Form::kNt, side, side, side});
    const std::size_t share = dtype == half ? 2 : 1;
    sampler.add_layers(dtype, share * (quick ? 21 : 75), most_flops);
    sampler.add_experts(dtype, share * (quick ? 3 : 9), most_flops);
  }
  for (const Dtype dtype : dtypes) {
    sampler.add_experts(dtype, quick ? 3 : 12, most_flops, kUneven);
    sampler.add_decode(dtype, quick ? 8 : 36, most_flops);
  }
  if (!quick) {
    for (const GemmShape& shape : special_shapes(half)) shapes.add(shape);
  }
  shapes.attention.assign(kAttention.begin(), quick ? kAttention.begin() + 6 : kAttention.end());
  return shapes;
}

std::vector<GemmShape> verification_shapes(Dtype dtype, Form form, bool quick) {
  // m, n, k, groups and spread.
  std::vector<std::array<std::int64_t, 5>> sizes = {
      {1, 8, 8, 1, 0}, {391, 584, 1000, 1, 0}, {13, 1352, 4104, 1, 0}, {149, 328, 392, 5, 100}};
  if (!quick) {
    sizes.insert(sizes.end(), {{650, 1352, 200, 1, 0},
                               {256, 512, 512, 1, 0},
                               {77, 2056, 4104, 1, 0},
                               {4231, 136, 64, 1, 0},
                               {1500, 2312, 4104, 1, 0},
                               {256, 512, 512, 3, 0},
                               {7, 584, 1000, 33, 100}});
  }

  std::vector<GemmShape> shapes;
  for (auto [m, n, k, groups, spread] : sizes) {
    if (form == Form::kTn) {  // Here m is the length of a row, and k may be anything.
      m = divide_up(m, 8) * 8;
      k -= k % 64 == 0 ? 0 : 3;
    }
    shapes.push_back({dtype, form, m, n, is_fp8(dtype) ? divide_up(k, 16) * 16 : k, groups, spread});
  }
  return shapes;
}

}  // namespace meshplan
