#include "attention_core.hpp"

#include <algorithm>
#include <cmath>

#include "core/refusal.hpp"
#include "meshplan/core/arithmetic.hpp"
#include "ops/documents.hpp"

namespace meshplan::ops {
namespace {

// Scores go through memory: two batched GEMMs around a softmax and dropout, with the masked half computed
// too.
void add_unfused_core(BlockBuilder& block, const Attention& shape) {
  const Precision dtype = unquantised(block.job.precision);
  const std::int64_t products = shape.batch * shape.heads;
  const double scores = static_cast<double>(products) * static_cast<double>(shape.q_len * shape.kv_len);
  const Bytes size = block.tensor(scores, 1);
  const auto multiply = [&](std::string_view name, std::int64_t n, std::int64_t k) {
    const Gemm gemm{.dtype = dtype, .m = shape.q_len, .n = n, .k = k, .groups = products, .batched = true};
    block.add(name, Matmul{gemm}).scratch = size;
  };
  const auto score_pass = [&](std::string_view name, const MemoryPass& pass, Bytes kept) {
    Operation& operation = block.add(name, pass);
    operation.kept.for_input = kept;
    operation.scratch = 2 * size;
  };

  const std::size_t first = block.operations.size();
  multiply("attention scores", shape.kv_len, shape.qk_dim);
  const Bytes wide = size * block.widening();
  score_pass("softmax", {2 * wide, 3 * wide, MemoryPass::Class::kScores}, wide);
  if (block.drops_out()) {
    const Bytes mask(scores);
    score_pass("attention dropout", {2 * size + mask, 2 * size + mask}, size + mask);
  }
  multiply("attention context", shape.v_dim, shape.kv_len);
  block.mark(first, Role::kAttentionCore);

  const Bytes out = block.tensor(static_cast<double>(products * shape.q_len), shape.v_dim);
  // The backward pass copies back the gradients of the output, the queries, the keys and the values.
  block.pass("merge heads", 2 * out, 8 * out).kept.for_input = out;
}

void add_core(BlockBuilder& block, const Heads& heads, const FusedAttention& attention) {
  if (block.job.options.attention == AttentionKernel::kUnfused) {
    const BatchShape& batch = block.batch;
    Attention whole = attention.local;
    whole.batch = batch.sequences;
    whole.q_len = ceil_div(batch.new_tokens, block.layout.cp_comm == CpComm::kAllToAll ? 1 : block.layout.cp);
    whole.kv_len = batch.context + batch.new_tokens;
    add_unfused_core(block, whole);
    return;
  }
  Operation& core = block.add("attention", attention);
  const Bytes statistics(4 * block.tokens * heads.query);
  core.kept.for_input = block.tensor(block.tokens, heads.out()) + statistics;
  // The gradients of the inputs and the output, with those of the queries summed in FP32, and a copy of the
  // output.
  core.scratch = block.tensor(block.tokens, 3 * heads.q() + heads.k() + heads.v() + 2 * heads.out());
  // A ring holds the keys and values, and their gradients, once to send and once to receive.
  core.scratch += attention.ring_message * (attention.remote_steps > 0 ? 4 : 0);
  core.launches.modules = 2 + attention.remote_steps;
  core.role = Role::kAttentionCore;
}

// Each rank holds two slices of the sequence, one early and one late, so that all do equal work under the
// causal mask: a whole triangle of their own keys, and half a square of every other rank's (Liu et al. 2023).
void add_ring_attention(BlockBuilder& block, const Heads& heads, Attention shape) {
  const int cp = block.layout.cp;
  shape.q_len = shape.kv_len = ceil_div(shape.q_len, cp);
  Attention remote = shape;
  remote.causal = false;
  remote.window = 0;
  remote.kv_len = ceil_div(shape.kv_len, 2);
  add_core(block, heads, {shape, remote, cp - 1, block.tensor(block.tokens, heads.k() + heads.v())});

  // Each step reads two partial results and writes their merger.
  block.add("merge ring steps",
            MemoryPass{3 * cp * block.tensor(block.tokens, heads.out()),
                       3 * cp * block.tensor(block.tokens, heads.q() + heads.k() + heads.v()),
                       MemoryPass::Class::kRingMerge, cp});
}

// Keys and values are gathered for the forward pass and again for the backward one (Llama 3, arXiv
// 2407.21783).
void add_gathered_attention(BlockBuilder& block, const Heads& heads, Attention shape) {
  const Group group = cp_group(block.layout);
  const Bytes whole = block.tensor(block.tokens * group.size, heads.k() + heads.v());
  block.add("gather KV", Exchange{Collective::kAllGather, group, whole, Part::kCp});
  block.add("gather KV again", Exchange{Collective::kReduceScatter, group, whole, Part::kCp, false});
  // One copy puts them in order; the backward pass repeats it, and makes two more of their gradients.
  block.add("reorder KV", MemoryPass{2 * whole, 6 * whole, MemoryPass::Class::kRingMerge});

  // One call for the early slice and one for the late, each with the keys that give it the mean of their
  // work.
  shape.q_len = ceil_div(shape.q_len, 2 * group.size);
  shape.kv_len = (shape.kv_len + shape.q_len) / 2;
  // The slices are cut from the sequence, not from each document, so some ranks get more of the long ones.
  shape.kv_len = std::llround(static_cast<double>(shape.kv_len) * slowest_slices(block.batch, group.size));
  add_core(block, heads, {shape, shape, 1});
  block.operations.back().scratch += 2 * whole;
  if (block.runtime.keeps_gathered_inputs)
    block.operations.back().kept.for_input += whole * (1 - 1.0 / group.size);
}

// Ranks trade a part of the sequence with all heads for the whole of it with some (Ulysses, arXiv
// 2309.14509).
void add_exchanged_attention(BlockBuilder& block, const Heads& heads, Attention shape) {
  const Group group = cp_group(block.layout);
  const auto exchange = [&](std::string_view name, std::int64_t width) -> Operation& {
    const Bytes size = block.tensor(block.tokens, width);
    block.pass("reorder heads", 4 * size, 4 * size);
    return block.add(name, Exchange{Collective::kAllToAll, group, size, Part::kCp});
  };
  exchange("exchange QKV", heads.q() + heads.k() + heads.v()).launches.modules = 3;
  shape.heads = ceil_div(shape.heads, group.size);
  shape.kv_heads = ceil_div(shape.kv_heads, group.size);
  add_core(block, heads, {shape});
  exchange("exchange output", heads.out()).kept.for_input = block.tensor(block.tokens, heads.out());
}

// Documents of unequal lengths have as many query-key pairs as equal ones of their mean length, where each is
// weighted by its tokens.
Attention attention_shape(const BlockBuilder& block, const Heads& heads) {
  const BatchShape& batch = block.batch;
  Attention shape{.kernel = block.job.options.attention,
                  .batch = batch.sequences,
                  .q_len = batch.new_tokens,
                  .heads = heads.query,
                  .kv_heads = heads.key_value,
                  .qk_dim = heads.qk_dim,
                  .v_dim = heads.v_dim};
  if (batch.squared_lengths > 0) {
    const auto tokens = static_cast<double>(batch.new_tokens);
    shape.batch = std::llround(batch.tokens() * tokens / batch.squared_lengths);
    shape.q_len = std::llround(std::sqrt(batch.squared_lengths * static_cast<double>(batch.sequences) /
                                         static_cast<double>(shape.batch)));
  }
  shape.kv_len = batch.context + shape.q_len;
  if (heads.window < shape.kv_len) shape.window = heads.window;
  return shape;
}

}  // namespace

Heads Heads::of_rank(int tp) const {
  return {ceil_div(query, tp), ceil_div(key_value, tp), qk_dim, v_dim, window, gated};
}

bool heads_divide(const Heads& all, const Layout& layout, std::string* why) {
  const auto shares = [](int heads, int ranks) { return heads % ranks == 0 || ranks % heads == 0; };
  if (all.query % all.key_value != 0)
    return refuse(why, "{} KV heads do not divide the {} attention heads", all.key_value, all.query);
  if (all.query % layout.tp != 0)
    return refuse(why, "tp {} does not divide the {} attention heads", layout.tp, all.query);
  if (!shares(all.key_value, layout.tp))
    return refuse(why, "tp {} neither divides the {} KV heads nor is a multiple of them", layout.tp,
                  all.key_value);
  if (layout.cp == 1 || layout.cp_comm != CpComm::kAllToAll) return true;
  const Heads own = all.of_rank(layout.tp);
  return (own.query % layout.cp == 0 && shares(own.key_value, layout.cp)) ||
         refuse(why, "cp_comm a2a cannot split the {} heads and {} KV heads of a TP rank over cp {}",
                own.query, own.key_value, layout.cp);
}

void add_attention_core(BlockBuilder& block, const Heads& own) {
  const Layout& layout = block.layout;
  const Attention shape = attention_shape(block, own);
  if (layout.cp == 1) {
    add_core(block, own, {shape});
  } else if (layout.cp_comm == CpComm::kAllToAll) {
    add_exchanged_attention(block, own, shape);
  } else if (layout.cp_comm == CpComm::kAllGather) {
    add_gathered_attention(block, own, shape);
  } else {
    add_ring_attention(block, own, shape);
  }

  if (own.gated) {
    const Bytes size = block.tensor(block.tokens, own.out());
    block.pass("output gate", 3 * size, 5 * size).kept.for_weight =
        block.linear_input(block.tokens, own.out());
    add_output_projection(block, own.out());
  } else if (is_quantised(block.job.precision)) {
    // Attention needs its output unquantised, so the projection's cast of it is a second copy.
    add_output_projection(block, own.out()).kept.for_weight = block.linear_input(block.tokens, own.out());
  } else {
    add_output_projection(block, own.out());
  }
}

Operation& add_output_projection(BlockBuilder& block, std::int64_t width) {
  return block.linear({.name = "output projection",
                       .tokens = block.tokens,
                       .in = width,
                       .out = block.model.hidden,
                       .split = Split::kRows,
                       .bias = block.model.output_bias});
}

}  // namespace meshplan::ops
