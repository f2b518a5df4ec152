#include <algorithm>
#include <cmath>
#include <cstdint>

#include "meshplan/cost/kernels.hpp"
#include "timed_shapes.hpp"

namespace meshplan {
namespace {

// Queries (forward) or keys (backward) that one thread block owns.
constexpr double kAttentionBlock = 128;

// Volta has FP16 alone; elsewhere the two 16-bit formats run alike.
Precision attention_format(const Gpu& gpu) {
  return gpu.supports(Precision::kBf16) ? Precision::kBf16 : Precision::kFp16;
}

// Softmax costs the same at any head size, so narrow heads leave the tensor cores waiting for it.
double head_size_factor(const AttentionConstants& constants, int qk_dim) {
  if (qk_dim <= 128) return 1 / (1 + (1 / constants.narrow - 1) * (128.0 / qk_dim - 1));
  if (qk_dim <= 192) return std::lerp(1.0, constants.wide, (qk_dim - 128) / 64.0);
  return std::lerp(constants.wide, constants.widest, std::min(1.0, (qk_dim - 192) / 64.0));
}

Seconds fused_attention_time(const Gpu& gpu, const Attention& shape, AttentionPass pass) {
  const AttentionConstants& constants = gpu.kernels.attention(shape.kernel, pass);
  const bool backward = pass == AttentionPass::kBackward;
  const double heads = static_cast<double>(shape.batch) * shape.heads;
  const auto queries = static_cast<double>(shape.q_len);
  const auto keys = static_cast<double>(shape.kv_len);
  const double width = shape.qk_dim + shape.v_dim;

  // Backward recomputes the scores, so it has five products where forward has two.
  const Flops pair_flops(2.0 * (backward ? 3 * shape.qk_dim + 2 * shape.v_dim : width));
  const double rate = constants.rate * head_size_factor(constants, shape.qk_dim) * sustained_scale(gpu);
  const Seconds pair = pair_flops / (gpu.peak[attention_format(gpu)] * std::min(1.0, rate));

  // A block that an edge of the mask crosses is computed whole.
  const int edges = (shape.causal ? 1 : 0) + (shape.window > 0 && shape.window < shape.kv_len ? 1 : 0);
  const double pairs = flops_of(shape) / Flops(2 * width) + heads * queries * edges * kAttentionBlock / 2;

  const double others = backward ? queries : keys;
  const double reach = shape.window > 0 ? std::min(others, shape.window + kAttentionBlock) : others;
  const Seconds longest_block = pair * kAttentionBlock * reach * gpu.sms;

  const Bytes moved = element_size(Precision::kBf16) * heads * (queries + keys) * width * (backward ? 2 : 1);
  return constants.fixed + std::max(pair * pairs + longest_block * constants.tail, longest_block) +
         moved / gpu.memory_bandwidth * constants.traffic;
}

// Batched products around a softmax that goes through memory. The mask saves nothing.
Seconds unfused_attention_time(const Gpu& gpu, const Attention& shape, AttentionPass pass) {
  const Precision format = attention_format(gpu);
  const std::int64_t heads = shape.batch * shape.heads;
  const auto product = [&](GemmForm form, std::int64_t m, std::int64_t n, std::int64_t k) {
    return gemm_time(gpu, Gemm{format, form, m, n, k, heads, true});
  };
  const Bytes scores = element_size(format) * static_cast<double>(heads * shape.q_len * shape.kv_len);
  if (pass == AttentionPass::kForward) {
    return product(GemmForm::kNt, shape.q_len, shape.kv_len, shape.qk_dim) + stream_time(gpu, 2 * scores) +
           product(GemmForm::kNn, shape.q_len, shape.v_dim, shape.kv_len);
  }
  return product(GemmForm::kNt, shape.q_len, shape.kv_len, shape.v_dim) +
         product(GemmForm::kTn, shape.kv_len, shape.v_dim, shape.q_len) + stream_time(gpu, 3 * scores) +
         product(GemmForm::kNn, shape.q_len, shape.qk_dim, shape.kv_len) +
         product(GemmForm::kTn, shape.kv_len, shape.qk_dim, shape.q_len);
}

}  // namespace

Seconds attention_time(const Gpu& gpu, const Attention& attention, AttentionPass pass) {
  if (attention.batch <= 0 || attention.heads <= 0 || attention.q_len <= 0 || attention.kv_len <= 0)
    return {};
  if (const Seconds* timed = find_timed(gpu.kernels.timed_attention[pass], attention)) return *timed;
  return attention.kernel == AttentionKernel::kUnfused ? unfused_attention_time(gpu, attention, pass)
                                                       : fused_attention_time(gpu, attention, pass);
}

Seconds attention_forward_time(const Gpu& gpu, const Attention& attention) {
  return attention_time(gpu, attention, AttentionPass::kForward);
}

Seconds attention_backward_time(const Gpu& gpu, const Attention& attention) {
  return attention_time(gpu, attention, AttentionPass::kBackward);
}

}  // namespace meshplan
