// Manifold-constrained hyper-connections (DeepSeek, arXiv 2512.24880): the residual is n streams. A branch
// reads a weighted sum of them, and its output joins a mixture of them. The 2 n + n^2 weights are computed
// for each token, and Sinkhorn's iterations make the mixture doubly stochastic. The kernels are taken to be
// fused.
#pragma once

#include "ops/builder.hpp"

namespace meshplan::ops {

// Each is 0 with one stream.
std::int64_t branch_stream_weights(const Model& model);
std::int64_t final_stream_weights(const Model& model);

void collapse_streams(BlockBuilder& block);   // before a branch
Operation& mix_streams(BlockBuilder& block);  // after it, in place of the residual addition
void merge_streams(BlockBuilder& block);      // before the final norm

}  // namespace meshplan::ops
