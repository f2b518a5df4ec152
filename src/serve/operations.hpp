// The operations of a forward pass, as training lists them, rewritten for inference: weights in their
// checkpoint's format, no loss, no traffic that only training needs, and latent attention absorbed in
// decoding.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "ops/blocks.hpp"
#include "ops/sublayer.hpp"
#include "serve/job.hpp"

namespace meshplan::serve {

// The embedding, the head, or one half of a kind of layer.
struct Block {
  ops::BlockKind kind;
  std::size_t index = 0;  // of the whole layer's kind in the row
  int count = 1;
  ops::CacheSize cache{};

  [[nodiscard]] bool is_mixer() const { return kind.layer.mixer.exists(); }
};

class ForwardPass {
 public:
  // The job must outlive it.
  ForwardPass(const ServingJob& job, const Worker& worker);

  [[nodiscard]] const std::vector<Block>& blocks() const { return blocks_; }
  [[nodiscard]] const ops::BlockRow& row() const { return row_; }
  [[nodiscard]] std::vector<ops::Operation> operations(const Block& block,
                                                       const ops::BatchShape& batch) const;

  [[nodiscard]] cost::StoredWeights weights_of(const Block& block, const ops::Operation& operation) const;

  // Decoding multiplies the queries by the expansion instead, and attends to the latents as to one KV head
  // (DeepSeek-V2, section 2.1.2). Any other shape is returned as it is.
  [[nodiscard]] Attention absorbed(const Block& block, Attention shape) const;

  // The same pass as training would describe it.
  [[nodiscard]] const Job& as_job() const { return plain_; }
  [[nodiscard]] const Layout& as_layout() const { return layout_; }

 private:
  const ServingJob* job_;
  Job plain_;
  Layout layout_;
  ops::BlockRow row_;
  std::vector<Block> blocks_;
};

// The kernel that multiplies such weights on this GPU. Without tensor cores for them, it widens them.
cost::StoredWeights stored_as(Checkpoint precision, const Gpu& gpu, bool expert);

// Whether an operation's cost depends on how the tokens are split into sequences.
inline bool is_per_sequence(const ops::Operation& operation) {
  return operation.role == ops::Role::kAttentionCore;
}

}  // namespace meshplan::serve
