// What the recurrent mixers share: a short convolution, then a scan that carries a state for each head along
// the sequence. Training and prefill scan a chunk of tokens at a time, and their states go through memory.
//
// Context parallelism trades a part of the sequence with all heads for the whole of it with some, whatever
// `cp_comm` says of attention (Megatron's mamba_context_parallel.py).
#pragma once

#include "ops/builder.hpp"

namespace meshplan::ops {

inline constexpr int kUsualConvolution = 4;
inline constexpr int kMostConvolution = 64;

// For one token, over one rank's heads.
struct Scan {
  Bytes recurrent;  // its inputs and its output
  Bytes chunked;    // what the forward kernels read and write
  Bytes kept;
  Bytes scratch;
  double backward_passes = 0;  // the backward kernels' traffic over that: measured
  int kernels = 0;             // in a pass, on average
};

// The input projection, with what brings its output into the order and onto the ranks that the scan needs.
void add_scan_input(BlockBuilder& block, std::int64_t width, bool bias);
void add_convolution(BlockBuilder& block, std::int64_t channels, std::int64_t weights);
Operation& add_scan(BlockBuilder& block, std::string_view name, const Scan& scan);

// Undoes what `add_scan_input` did to the order.
void add_scan_output(BlockBuilder& block, std::int64_t width);

}  // namespace meshplan::ops
