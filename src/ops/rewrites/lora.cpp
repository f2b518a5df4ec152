#include "lora.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "eager.hpp"
#include "freeze.hpp"
#include "ops/state.hpp"

namespace meshplan::ops {
namespace {

using enum LoraTarget;

// A fused matrix has one adapter if any of its parts is a target.
constexpr auto kTargetsByName = std::to_array<std::pair<std::string_view, LoraTarget>>({
    {"Q projection", kQ},
    {"Q down projection", kQ},
    {"Q up projection", kQ},
    {"K projection", kK},
    {"V projection", kV},
    {"QKV projection", kQ},
    {"QKV projection", kK},
    {"QKV projection", kV},
    {"output projection", kO},
    {"KV down projection", kKvDown},
    {"KV up projection", kKvUp},
    {"gate projection", kGate},
    {"up projection", kUp},
    {"down projection", kDown},
});

class Adapting {
 public:
  Adapting(const Job& job, const Layout& layout, const Lora& lora)
      : job_(job),
        layout_(layout),
        lora_(lora),
        element_(element_size(unquantised(job.precision))),
        peft_(job.stack.runtime.transformers_modules),
        drops_out_(lora.dropout > 0 && !job.forward_only),
        // PEFT's layers for quantised matrices leave the input as it is (tuners/lora/bnb.py).
        widens_(autocasts(job, layout) && !dequantises(job) && !job.options.compile) {}

  std::vector<Operation> rewrite(std::vector<Operation>& base) && {
    // An adapter needs its matrix's input just as the matrix's own gradient would, unless it has a copy.
    freeze(base, [&](const Operation& operation) {
      if (!is_target(operation)) return !is_trained_end(operation);
      return !merges(operation) && (drops_out_ || widens_);
    });
    list_.reserve(3 * base.size());
    for (Operation& operation : base) {
      if (is_trained_end(operation)) {
        add_trained_end(operation);
      } else if (is_target(operation) && merges(operation)) {
        add_merged_adapters(operation);
      } else {
        add_frozen(operation);
        if (is_target(operation)) add_adapter(operation, std::get<Matmul>(operation.work));
      }
    }
    return std::move(list_);
  }

 private:
  [[nodiscard]] bool is_target(const Operation& operation) const {
    if (operation.weights.matrix == 0 || linear_of(operation) == nullptr) return false;
    std::string_view name = operation.name;
    if (name.starts_with("expert ")) name.remove_prefix(std::string_view("expert ").size());
    const bool holds_gate =
        name == "up projection" && job_.model.gated && job_.stack.runtime.fused_projections;
    return lora_.targets.all() || (holds_gate && lora_.adapts(kGate)) ||
           std::ranges::any_of(kTargetsByName, [&](const auto& named) {
             return lora_.adapts(named.second) && named.first == name;
           });
  }

  [[nodiscard]] bool is_trained_end(const Operation& operation) const {
    return (lora_.trains_embedding && operation.name == "embedding") ||
           (lora_.trains_output && operation.name == "output layer");
  }

  // Transformers keeps a layer's experts in one tensor, which PEFT adapts by adding B A to it (ParamWrapper).
  [[nodiscard]] bool merges(const Operation& operation) const { return peft_ && operation.weights.expert; }

  Operation& add(std::string_view name, const Operation& beside) {
    return list_.emplace_back(
        Operation{.name = name, .in_expert_block = beside.in_expert_block, .routed = beside.routed});
  }

  // PEFT trains a copy, which it does not tie, and keeps the original (modules_to_save).
  void add_trained_end(const Operation& end) {
    Operation& trained = list_.emplace_back(end);
    if (!peft_) return;
    trained.weights.tied = false;
    Operation& original = add("frozen original", end);
    original.weights = end.weights;
    original.weights.frozen = true;
    original.launches = {.modules = 0};
  }

  void add_dequantisation(const Operation& base) {
    if (base.weights.matrix == 0 || !dequantises(job_)) return;
    const double moved = (state_sizes(job_, {.matrix = true, .frozen = true}).weight + element_).value();
    EagerKernels kernels;
    if (weight_format(job_) == WeightFormat::kInt4) {
      // GPTQ's trainable layer unpacks with plain operators: a shift, a cast, a mask, the zeros and the
      // scales.
      kernels.add(base.weights.matrix, {4.5, 5, 2, 2, 3}, {4.5, 5, 2, 2, 3});
    } else {
      // The scales are themselves quantised: one kernel expands them, and one adds their offset.
      kernels.add(base.weights.matrix, {0, 0, moved}, {0, 0, moved});
    }
    kernels.replace(add("dequantise", base));
  }

  void add_frozen(const Operation& base) {
    add_dequantisation(base);
    Operation& frozen = list_.emplace_back(base);
    frozen.weights.frozen = base.weights.count() > 0 || linear_of(base) != nullptr;
    if (const Matmul* matmul = linear_of(base)) {
      // An expanded matrix takes the place of its gradient.
      const bool held_gradient = !job_.stack.runtime.fused_accumulation || base.logits;
      const bool expands = dequantises(job_) && base.weights.matrix > 0;
      frozen.scratch +=
          element_ * LinearSizes(matmul->gemm).weight * ((expands ? 1 : 0) - (held_gradient ? 1 : 0));
    } else if (base.name == "embedding") {
      std::get<MemoryPass>(frozen.work).moved_backward = frozen.scratch = {};
    }
  }

  // The sum is as large as the experts, is kept for the backward pass, and has a whole gradient of its own.
  void add_merged_adapters(const Operation& base) {
    const Gemm& gemm = linear_of(base)->gemm;
    const double weights = LinearSizes(gemm).weight;
    add_dequantisation(base);
    Operation& merge = add("merge adapters", base);
    EagerKernels()
        .add(weights, {0, 0, 2 * element_.value()}, {element_.value(), element_.value(), 0})
        .replace(merge);
    merge.weights = base.weights;
    merge.weights.frozen = true;
    merge.kept.for_input = element_ * weights;
    list_.emplace_back(base).weights = {
        .matrix = static_cast<double>(gemm.groups * lora_.rank * (gemm.k + gemm.n)), .expert = true};
  }

  // Megatron-Bridge gives a rank's experts one adapter between them, and splits both factors over the TP
  // ranks, which then exchange only the narrow tensor between the two (peft/utils.py).
  void add_adapter(const Operation& base, const Matmul& matmul) {
    const LinearSizes sizes(matmul.gemm);
    const std::int64_t rows = matmul.gemm.groups * matmul.gemm.m;
    const Bytes narrow = element_ * static_cast<double>(rows * lora_.rank);
    const auto factor = [&](std::string_view name, std::int64_t in, std::int64_t out,
                            Split halved) -> Operation& {
      Operation& operation = add(name, base);
      operation.work = Matmul{{.dtype = unquantised(job_.precision), .m = rows, .n = out, .k = in}};
      operation.weights = {
          .matrix = static_cast<double>(in * out) / (matmul.split == halved ? layout_.tp : 1),
          .expert = base.weights.expert};
      return operation;
    };

    prepare_input(base, sizes);
    factor("adapter A", matmul.gemm.k, lora_.rank, Split::kColumns).kept.for_input = narrow;
    if (matmul.split != Split::kNone)
      add("sum adapter A", base).work = Exchange{Collective::kAllReduce, tp_group(layout_), narrow};
    factor("adapter B", lora_.rank, matmul.gemm.n, Split::kRows).scratch = 2 * element_ * sizes.out;

    // A compiler, or Transformer Engine, has the GEMM add to the result. The backward pass adds the two input
    // gradients.
    const double e = element_.value();
    EagerKernels sum;
    if (peft_ && !job_.options.compile) {
      sum.add(sizes.out, {2 * e, 3 * e}, {2 * e}).add(sizes.in, {}, {3 * e});
      if (dequantises(job_)) sum.add(sizes.out, {2 * e}, {});
    } else {
      sum.add(sizes.out, {e}, {}).add(sizes.in, {}, {e});
    }
    sum.replace(add("add adapter", base));
  }

  // PEFT casts the input to its FP32 adapter's format, and autocast casts it back.
  void prepare_input(const Operation& base, const LinearSizes& sizes) {
    if (!drops_out_ && !widens_) return;
    const double e = element_.value();
    const double wide = widens_ ? kFp32Bytes : e;
    EagerKernels kernels;
    if (widens_) kernels.add(sizes.in, {e + wide, wide + e}, {e + wide, wide + e});
    if (drops_out_) kernels.add(sizes.in, {2 * wide + 1}, {2 * wide + 1});
    Operation& input = add("adapter input", base);
    kernels.replace(input);
    input.kept.for_input = Bytes((e + (drops_out_ ? 1 : 0)) * sizes.in);
    input.scratch = input.kept.for_input + Bytes((e + wide * (drops_out_ && widens_ ? 2 : 1)) * sizes.in);
  }

  const Job& job_;
  const Layout& layout_;
  const Lora& lora_;
  Bytes element_;
  bool peft_;
  bool drops_out_;
  bool widens_;
  std::vector<Operation> list_;
};

}  // namespace

void add_adapters(const Job& job, const Layout& layout, const Lora& lora,
                  std::vector<Operation>& operations) {
  operations = Adapting(job, layout, lora).rewrite(operations);
}

}  // namespace meshplan::ops
