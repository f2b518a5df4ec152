// The shapes that the probe runs unless it is given others.
#pragma once

#include <vector>

#include "probe/host/shape_file.hpp"

namespace meshplan {

// The three passes of a layer's linear maps at 8,192 tokens, each distinct shape once: Llama 3 8B and 70B at
// TP 1, 2, 4 and 8, Qwen3 32B and DeepSeek-V3. FP8 takes every pass in the nt form, from transposed copies,
// and kFp8 has E5M2 gradients in the backward passes.
std::vector<GemmShape> layer_shapes(Dtype dtype);

// 1 to 256 tokens against the weights of Llama 3 8B, of 70B at TP 8, of Qwen3 32B and of DeepSeek-V3.
std::vector<GemmShape> decode_shapes(Dtype dtype);

// Too few tiles to fill the card, and a long k: the weight gradients of small maps.
std::vector<GemmShape> deep_shapes();

// The three passes of the experts of Qwen3 30B-A3B, gpt-oss-120b and DeepSeek-V3, in BF16.
std::vector<GemmShape> expert_shapes(bool uneven);

// A spread of shapes for the fit: from launch-bound to many waves, thin, deep, grouped and decode-size.
// `half` is the card's 16-bit type. `capability`, 90 for Hopper, decides which FP8 types cuBLASLt has.
ShapeList calibration_shapes(bool quick, Dtype half, int capability);

// Small shapes that reach every edge of the kernels: ragged in each dimension, shorter than a stage, longer
// than the ring, and with an odd number of tiles.
std::vector<GemmShape> verification_shapes(Dtype dtype, Form form, bool quick);

}  // namespace meshplan
