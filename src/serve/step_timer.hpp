// The time of a whole step, quickly enough to simulate thousands. Each piece is priced on a logarithmic grid,
// as points are first needed, and interpolated. Lanes step together, so the slowest sets the pace:
//
//   step = max(slowest lane's dense + attention, + experts + head + drafts; launching) + the host's overhead
//
// Only steps that hold a prompt are launched kernel by kernel. The others replay a CUDA graph.
#pragma once

#include <bit>
#include <cstdint>
#include <span>
#include <vector>

#include "serve/memory.hpp"
#include "serve/step_pricer.hpp"

namespace meshplan::serve {

// One lane's share of a step.
struct Batch {
  int decoding = 0;
  double context = 0;  // of all those sequences together
  int prompts = 0;
  double prompt_tokens = 0;
  Seconds prompt_attention;
};

struct StepTime {
  Seconds dense;
  Seconds experts;
  Seconds attention;
  Seconds head;
  Seconds host;
  double tokens = 0;  // of the slowest lane

  [[nodiscard]] Seconds total() const { return dense + experts + attention + head + host; }
  void add(const StepTime& other, double times) {
    dense += other.dense * times;
    experts += other.experts * times;
    attention += other.attention * times;
    head += other.head * times;
    host += other.host * times;
    tokens += other.tokens * times;
  }
};

// It fills its tables as it goes, so it is for one thread at a time. No result depends on the order of calls.
class StepTimer {
 public:
  // The job must outlive it.
  StepTimer(const ServingJob& job, const Worker& worker);

  [[nodiscard]] const Worker& worker() const { return worker_; }
  [[nodiscard]] const WorkerMemory& memory() const { return memory_; }
  [[nodiscard]] Seconds launching() const { return pricer_.launching(); }

  void add_prompt(Batch& batch, double tokens, double context);
  // Each of `lanes` stands for `copies` of the worker's.
  StepTime time_of(std::span<const Batch> lanes, int copies = 1);

  // The sum of `steps` steps, by what it is spent on.
  [[nodiscard]] StepParts parts_of(const StepTime& sum, double steps) const;

 private:
  // Samples of a function of one or two counts. Each doubling of the first has 2^`bits` of them.
  class Grid {
   public:
    explicit Grid(unsigned bits) : bits_(bits) {}

    template <class Price>
    Seconds at(double x, const Price& price);
    template <class Price>
    Seconds at(double x, double y, const Price& price);

   private:
    template <class Price>
    Seconds along(std::size_t column, double x, const Price& price);

    unsigned bits_;
    std::vector<Seconds> samples_;
  };

  Seconds dense(double tokens);
  Seconds experts(double tokens);
  Seconds head(double tokens);
  Seconds decoding(const Batch& batch);

  const ServingJob* job_;
  Worker worker_;
  StepPricer pricer_;
  WorkerMemory memory_;
  Grid dense_{2};
  Grid experts_{2};
  Grid head_{0};
  Grid decoding_{0};
  Grid prefill_{2};
};

}  // namespace meshplan::serve
