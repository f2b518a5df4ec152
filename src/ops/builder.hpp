// The vocabulary in which blocks are described: norms, linear layers and passes, sized for one rank.
#pragma once

#include <cstdint>
#include <string_view>

#include "batch.hpp"
#include "operation.hpp"

namespace meshplan::ops {

struct Linear {
  std::string_view name;
  double tokens = 0;  // for each group
  std::int64_t in = 0;
  std::int64_t out = 0;
  Split split = Split::kNone;
  std::int64_t experts = 0;  // one GEMM for each, if any
  bool bias = false;
  bool shares_input = false;  // with the linear before it, which has gathered and cast it
  bool matrix = true;         // false for routers and the output layer, which no recipe quantises
};

class BlockBuilder {
 public:
  BlockBuilder(const Job& for_job, const Layout& for_layout, const BatchShape& for_batch);

  // Each appends operations and returns the main one, valid until the next is appended.
  Operation& add(std::string_view name, const Work& work);
  Operation& linear(const Linear& spec);

  // `forward` and `backward` are the least bytes that a fused kernel would move.
  Operation& pass(std::string_view name, Bytes forward, Bytes backward);
  Operation& norm(std::string_view name,
                  std::int64_t width);  // keeps its output for the linear layer after it
  Operation& residual(std::string_view name);

  // Each of its sublayers, between a norm and a residual addition.
  void layer(const LayerKind& kind);

  // Gives `role` to every operation from `first` on.
  void mark(std::size_t first, Role role);

  [[nodiscard]] Bytes tensor(double rows, std::int64_t width) const;        // of activations
  [[nodiscard]] Bytes linear_input(double rows, std::int64_t width) const;  // as a linear layer keeps it
  [[nodiscard]] double widening() const;  // of a tensor that a memory-bound kernel works on
  [[nodiscard]] Bytes hidden_states() const { return tensor(own_tokens, model.hidden); }
  [[nodiscard]] Bytes residual_states() const { return hidden_states() * model.residual_streams; }
  [[nodiscard]] bool drops_out() const { return job.options.dropout > 0 && !job.forward_only; }

  const Job& job;
  const Layout& layout;
  const BatchShape batch;
  const Model& model;
  const Runtime& runtime;
  double tokens;      // of the batch on this CP rank
  double own_tokens;  // outside the TP regions, where sequence parallelism splits them
  std::vector<Operation> operations;

 private:
  void quantise(const Linear& spec);
};

}  // namespace meshplan::ops
