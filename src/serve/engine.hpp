// A serving engine, as data: how it schedules and budgets memory, which is read from its source, and the few
// constants that are fitted to whole runs. docs/serving.md says how a step is timed.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "meshplan/core/names.hpp"
#include "meshplan/core/units.hpp"

namespace meshplan::serve {

// Prompts share steps with decoding, cut to the tokens that remain or whole; or they have steps of their own.
enum class Prefill : std::uint8_t { kChunked, kWhole, kAlone };
constexpr auto names_of(Prefill /*tag*/) { return Names<3>{"chunked", "whole", "alone"}; }

// What `memory_fraction` is a share of: the GPU, for all that the engine holds; the GPU, for weights and
// cache alone; or what is left free, for the cache.
enum class Budget : std::uint8_t { kTotal, kStatic, kFree };
constexpr auto names_of(Budget /*tag*/) { return Names<3>{"total", "static", "free"}; }

// Each of its times is also a field of `kEngineConstants`.
struct EngineConstants {
  Seconds kernel_time;            // of a small kernel, beside its bytes
  double pass_traffic = 1;        // what memory-bound kernels move, over the least
  double gemm_slowdown = 1;       // of the arithmetic in dense GEMMs and in prefill's attention
  double expert_slowdown = 1;     // of the experts' kernels
  double attention_slowdown = 1;  // of decoding's attention
  double all_reduce_latency = 1;  // as a share of NCCL's start-up
  Seconds launch_time;            // of one operation, in a step that no CUDA graph holds
  Seconds step_overhead;          // the host's time that no step hides
  Seconds sequence_overhead;      // and more of it for each sequence in the step
  Seconds request_latency;        // from the client to the scheduler and back, tokenising aside
};

struct EngineConstant {
  std::string_view key;
  std::variant<double EngineConstants::*, Seconds EngineConstants::*> member;

  [[nodiscard]] bool is_time() const { return member.index() == 1; }
  [[nodiscard]] double get(const EngineConstants& constants) const {
    return is_time() ? (constants.*std::get<1>(member)).value() : constants.*std::get<0>(member);
  }
  void set(EngineConstants& constants, double value) const {
    if (is_time()) {
      constants.*std::get<1>(member) = Seconds(value);
    } else {
      constants.*std::get<0>(member) = value;
    }
  }
};

inline constexpr std::array<EngineConstant, 10> kEngineConstants{{
    {"kernel_time", &EngineConstants::kernel_time},
    {"pass_traffic", &EngineConstants::pass_traffic},
    {"gemm_slowdown", &EngineConstants::gemm_slowdown},
    {"expert_slowdown", &EngineConstants::expert_slowdown},
    {"attention_slowdown", &EngineConstants::attention_slowdown},
    {"all_reduce_latency", &EngineConstants::all_reduce_latency},
    {"launch_time", &EngineConstants::launch_time},
    {"step_overhead", &EngineConstants::step_overhead},
    {"sequence_overhead", &EngineConstants::sequence_overhead},
    {"request_latency", &EngineConstants::request_latency},
}};

// Relative errors that 4 in 5 measured runs stay within, with their pair of model and GPU left out of the
// fit.
struct Errors {
  double tpot = 0;
  double ttft = 0;
  double throughput = 0;
};

// Its defaults are those of one release on one GPU.
struct Engine {
  std::string name;
  std::string title;
  std::string reference;  // what loads it again: a catalog name or a path
  std::string source;
  std::string framework;  // what `plan export` writes it for; empty if there is no exporter
  std::string version;

  Prefill prefill = Prefill::kChunked;
  double output_reserve = 0;  // the share of a request's output for which admission sets cache aside
  int max_batch = 1;
  int max_tokens = 1;

  bool slices_spread_experts = true;   // ep may lie between 1 and all of a stage's GPUs
  bool slices_attention_ranks = true;  // tp and attention_dp may both be above 1

  Budget budget = Budget::kTotal;
  double memory_fraction = 0;  // 0: whatever leaves room for a step, and at least `least_reserve`
  Bytes least_reserve;
  Bytes runtime_memory;       // outside PyTorch
  Bytes communicator_memory;  // more of it, once a stage has several GPUs
  Bytes graph_memory;
  bool budgets_graphs = false;  // otherwise they must fit into what the fraction leaves
  Bytes logit_size;             // what the sampler holds for each logit of its trial step

  EngineConstants constants;

  Errors errors;                      // all 0: no measured run has checked it
  Errors disaggregated_errors;        // likewise
  std::vector<std::string> measured;  // the traits (band.hpp) that measured runs had
};

}  // namespace meshplan::serve
