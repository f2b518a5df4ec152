#include "transformers.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "eager.hpp"
#include "ops/state.hpp"

namespace meshplan::ops {
namespace {

constexpr double kF = kFp32Bytes;

// The host's work beside the kernels, in units of one eager kernel's launch. A linear layer also dispatches
// its transposes and views, and a kernel written in Triton is launched from Python, inside an
// autograd.Function.
constexpr double kLinearLaunches = 2;
constexpr double kAttentionLaunches = 8;
constexpr double kTritonLaunches = 5;
constexpr double kCompiledShare = 0.5;

class Unfusing {
 public:
  Unfusing(const Job& job, const Layout& layout)
      : job_(job),
        model_(job.model),
        e_(element_size(unquantised(job.precision)).value()),
        autocast_(autocasts(job, layout)),
        stream_(autocast_ && weight_format(job) == WeightFormat::kFp32 ? kF : e_),
        fused_(job.options.liger || job.options.compile) {}

  void rewrite(Place place, BlockOperations& block) && {
    block.input *= stream_ / e_;
    list_.reserve(2 * block.operations.size());
    for (Operation& operation : block.operations) {
      const std::size_t first = list_.size();
      if (const Matmul* matmul = linear_of(operation)) {
        linear(operation, matmul->gemm);
      } else if (auto* loss = std::get_if<CrossEntropy>(&operation.work)) {
        cross_entropy(operation, *loss);
      } else if (std::holds_alternative<FusedAttention>(operation.work)) {
        operation.launches.modules = kAttentionLaunches;
      } else if (const auto* pass = std::get_if<MemoryPass>(&operation.work)) {
        module(operation, pass->moved.value() / e_);
      }
      list_.push_back(operation);
      for (std::size_t i = first; job_.options.compile && i < list_.size(); ++i)
        list_[i].launches.modules = std::min(list_[i].launches.modules, kLinearLaunches) * kCompiledShare;
    }
    // Autograd holds the output layer's gradient of a tied table until the lookup's has been added to it.
    for (Operation& operation : list_) {
      if (place != Place::kEmbedding || operation.name != "embedding" || operation.weights.frozen) continue;
      operation.scratch += Bytes(operation.weights.other * (stream_ * (model_.tied_embeddings ? 2 : 1) - e_));
    }
    block.operations = std::move(list_);
  }

 private:
  // `moved` is the elements that a fused kernel would read and write.
  void module(Operation& operation, double moved) const {
    const std::string_view name = operation.name;
    if (operation.role == Role::kNorm) {
      norm(operation, moved / 2, stream_, 1);
    } else if (name == "QK norm") {
      norm(operation, moved / 2, e_, 2);
    } else if (name == "rotary embedding") {
      rotary(operation, moved / 2);
    } else if (name == "activation") {
      activation(operation, moved / (model_.gated ? 3 : 2));
    } else if (name.ends_with(" residual")) {
      residual(operation);
    } else if (name == "softmax") {
      softmax(operation, moved / 2);
    }
  }

  void fuse(Operation& operation, double calls) const {
    operation.launches.modules = kTritonLaunches * calls;
  }

  // The list already keeps each norm's input, in `in` bytes an element. RMSNorm keeps an FP32 copy in its
  // place, and the normalised tensor for its weight's gradient.
  void norm(Operation& operation, double elements, double in, int calls) const {
    const bool trained = !operation.weights.frozen;
    if (fused_ || model_.norm == Norm::kLayer) {
      EagerKernels().add(elements, {in + stream_}, {2 * in + stream_}).replace(operation);
      if (fused_) fuse(operation, calls);
      return;
    }
    EagerKernels kernels;
    for (int call = 0; call < calls; ++call) {
      const double own = elements / calls;
      if (in < kF) kernels.add(own, {in + kF, kF + in}, {in + kF, kF + in});
      // pow, mean, add, rsqrt and the two products; then the gradient of each.
      kernels.add(own, {2 * kF, kF, 0, 0, 2 * kF, in + stream_},
                  {in + stream_, 3 * kF, kF, 2 * kF, 0, 0, 0, kF, 2 * kF, 2 * kF, 3 * kF, 3 * kF});
      if (trained) kernels.add(own, {}, {in + 2 * stream_, stream_});
    }
    kernels.replace(operation);
    operation.kept.for_input += Bytes((kF - in + (trained ? in : 0)) * elements);
    operation.scratch = operation.kept.total() + Bytes(4 * kF * elements);
  }

  // For the queries and again for the keys: two products, a negated half, a concatenation and a sum. The
  // gradient of each half is a tensor of zeros with that half filled in.
  void rotary(Operation& operation, double elements) const {
    if (fused_) return fuse(operation, 1);
    const double s = stream_;
    EagerKernels kernels;
    for (int call = 0; call < 2; ++call) {
      kernels.add(elements / 2, {e_ + s, e_, 2 * e_, e_ + s, 3 * s},
                  {2 * s, 2 * s, e_, e_, e_, e_, e_, 3 * e_, 3 * e_});
      if (s > e_) kernels.add(elements / 2, {s + e_}, {s + e_, s + e_, s + e_});
    }
    kernels.replace(operation);
  }

  void activation(Operation& operation, double elements) const {
    if (model_.gated && fused_) {
      operation.kept.for_input -= Bytes(e_ * elements);
      operation.scratch -= Bytes(2 * e_ * elements);  // the gradients overwrite the inputs
      fuse(operation, 1);
    } else if (model_.gated) {
      EagerKernels().add(elements, {2 * e_, 3 * e_}, {3 * e_, 3 * e_, 3 * e_}).replace(operation);
    } else if (model_.position == Position::kLearned && !fused_) {
      // GPT-2's GELU is a formula in eight operators, and autocast takes its cube in FP32.
      const double w = autocast_ ? kF : e_;
      EagerKernels()
          .add(elements, {2 * e_, e_ + w, 2 * w, e_ + 2 * w, 2 * w, 2 * w, 2 * w, e_ + 2 * w, w + e_},
               {w + e_, 3 * w, 3 * w, 3 * w, 2 * w, 2 * w, 2 * w, 2 * w, 3 * w, 2 * e_, 3 * e_, 3 * e_})
          .replace(operation);
      operation.kept.for_input += Bytes(3 * w * elements);
    }
  }

  void residual(Operation& operation) const {
    auto& pass = std::get<MemoryPass>(operation.work);
    pass.moved *= stream_ / e_;
    pass.moved_backward *= stream_ / e_;
    if (operation.kept.unsharded > 0 && operation.kept.for_input.value() >= e_ * operation.kept.unsharded)
      operation.kept.for_input += Bytes((stream_ - e_) * operation.kept.unsharded);
  }

  // The scores are scaled and masked, and their softmax is taken in FP32 and cast back.
  void softmax(Operation& operation, double scores) const {
    EagerKernels kernels;
    kernels.add(scores, {2 * e_, 2 * e_, 2 * e_, 2 * kF}, {3 * kF, 2 * e_, 2 * e_});
    if (e_ < kF) kernels.add(scores, {e_ + kF, kF + e_}, {e_ + kF, kF + e_});
    kernels.replace(operation, MemoryPass::Class::kScores);
    const bool keeps_cast = e_ < kF && job_.options.dropout == 0;
    operation.kept.for_input = Bytes((kF + (keeps_cast ? e_ : 0)) * scores);
    operation.scratch = Bytes(3 * kF * scores);
  }

  void linear(Operation& operation, const Gemm& gemm) {
    const LinearSizes sizes(gemm);
    const bool trained = !operation.weights.frozen;
    operation.launches = {.modules = kLinearLaunches + (trained ? 1 : 0)};
    const bool adapter = operation.name.starts_with("adapter");
    if (operation.logits && job_.options.loss == Loss::kChunked) add_chunks(operation, sizes);

    EagerKernels kernels;
    Kept kept;
    if (autocast_ && (adapter || stream_ > e_)) {
      kernels.add(sizes.weight, {kF + e_}, {});
      if (trained) kernels.add(sizes.weight, {}, {e_ + kF});
      (trained ? kept.cast : kept.for_input) = Bytes(e_ * sizes.weight);
    }
    // A norm feeds each linear layer in FP32, and each keeps a cast of its own.
    const bool after_norm = operation.shares_input || (!list_.empty() && list_.back().role == Role::kNorm);
    if (stream_ > e_ && after_norm && !fused_) {
      kernels.add(sizes.in, {kF + e_}, {e_ + kF});
      if (trained && operation.shares_input) kept.for_input += Bytes(e_ * sizes.in);
    }
    if (operation.shares_input) kernels.add(sizes.in, {}, {3 * stream_});  // their input gradients are summed
    if (!operation.shares_input && kept.total() == Bytes{}) return;

    Operation& casts = list_.emplace_back(Operation{.name = "casts and sums",
                                                    .kept = kept,
                                                    .in_expert_block = operation.in_expert_block,
                                                    .routed = operation.routed});
    kernels.replace(casts);
    if (trained && stream_ > e_) casts.scratch = Bytes((e_ + kF) * sizes.weight);
  }

  // Liger makes a chunk's logits as large as the hidden states (ops/fused_linear_cross_entropy.py). TRL makes
  // tiles of 4,096 tokens by 32,768 words, and computes them again for the backward pass
  // (kernels/chunked_logprob.py).
  [[nodiscard]] double chunks_of(double logits) const {
    constexpr double kTile = 4096.0 * 32768;
    return job_.options.liger ? std::ceil(static_cast<double>(model_.vocab) / model_.hidden)
                              : std::ceil(logits / kTile);
  }

  void add_chunks(Operation& output, const LinearSizes& sizes) {
    const double chunks = chunks_of(sizes.out);
    output.scratch += Bytes(e_ * sizes.out * (1 / chunks - 1 / kLossChunks));
    output.launches.modules *= chunks;
    Operation extra{.name = "chunks of the output layer", .launches = {.modules = 0}, .logits = true};
    if (job_.options.liger) {
      // Every chunk reads the whole matrix twice, which its GEMMs hide, and adds to the whole gradient.
      extra.work = MemoryPass{{}, Bytes(output.weights.frozen ? 0 : stream_ * sizes.weight * (chunks - 1))};
    } else if (!job_.forward_only) {
      // A frozen layer has one GEMM in each pass, so half of one stands for the forward GEMM's repeat.
      Gemm repeat = std::get<Matmul>(output.work).gemm;
      repeat.m = (repeat.m + 1) / 2;
      extra.work = Matmul{repeat};
      extra.weights.frozen = true;
      if (!output.weights.frozen)
        output.scratch += Bytes(kF * sizes.weight);  // its gradient is summed in FP32
    }
    list_.push_back(extra);
  }

  // The plain loss copies the logits to FP32, which the stack's constants describe. A compiler fuses that
  // away.
  void cross_entropy(Operation& operation, CrossEntropy& loss) const {
    if (job_.options.compile && loss.kind == Loss::kPlain) loss.kind = Loss::kFused;
    loss.chunks = chunks_of(loss.logits);
    operation.launches.modules = kTritonLaunches * (loss.kind == Loss::kChunked ? loss.chunks : 1);
  }

  const Job& job_;
  const Model& model_;
  double e_;  // bytes an element: of the GEMMs' tensors, and of the residual stream
  bool autocast_;
  double stream_;
  bool fused_;
  std::vector<Operation> list_;
};

}  // namespace

void run_as_transformers(const Job& job, const Layout& layout, Place place, BlockOperations& block) {
  Unfusing(job, layout).rewrite(place, block);
}

}  // namespace meshplan::ops
