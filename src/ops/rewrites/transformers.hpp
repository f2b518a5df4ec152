// A block as Hugging Face Transformers runs it. Its norms, RoPE and activations are written in Python, so
// each is several kernels, and autograd keeps what each of those needs (models/llama/modeling_llama.py,
// models/gpt2/, loss/loss_utils.py). Liger and torch.compile fuse them again. Under autocast with FP32
// weights the residual stream is FP32, and every linear layer casts its weight and its input.
#pragma once

#include "ops/blocks.hpp"

namespace meshplan::ops {

void run_as_transformers(const Job& job, const Layout& layout, Place place, BlockOperations& block);

}  // namespace meshplan::ops
