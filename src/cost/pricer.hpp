// Work to seconds, as it runs inside a training step. The operations are physical; every fitted factor of a
// stack is applied here, or in footprint.hpp if it concerns memory.
//
// Kernels run at their table rate times the GPU's `training_rate`, on the slowest of the job's GPUs. Traffic
// that nothing overlaps costs `collective_slowdown` times its benchmark time plus `collective_wait`. TP
// overlap is the Distributed GEMM of CUTLASS: with TP slices, time = slice + (TP - 1) * max(slice, transfer).
#pragma once

#include "meshplan/layout/job.hpp"
#include "ops/operation.hpp"

namespace meshplan::cost {

struct WorkCost {
  Part compute_part = Part::kMemoryBound;
  Part traffic_part = Part::kTp;
  Seconds compute;
  Seconds traffic;          // how long its collectives and copies run
  Seconds exposed;          // what they add to the step
  Seconds weight_gradient;  // the share of `compute` that a schedule may put off
};

class Pricer {
 public:
  // Both must outlive the pricer.
  Pricer(const Job& job, const Layout& layout);

  [[nodiscard]] WorkCost of(const ops::Work& work) const;

  // The CPU's time to launch one pass of an operation.
  [[nodiscard]] Seconds launch_time(const ops::Operation& operation) const;

 private:
  [[nodiscard]] WorkCost price(const ops::MemoryPass& pass) const;
  [[nodiscard]] WorkCost price(const ops::Matmul& matmul) const;
  [[nodiscard]] WorkCost price(const ops::MatmulGradients& gradients) const;
  [[nodiscard]] WorkCost price(const ops::FusedAttention& attention) const;
  [[nodiscard]] WorkCost price(const ops::CrossEntropy& loss) const;
  [[nodiscard]] WorkCost price(const ops::Exchange& exchange) const;
  [[nodiscard]] WorkCost price(const ops::ExpertExchange& exchange) const;
  [[nodiscard]] WorkCost price(const ops::StatePass& pass) const;
  [[nodiscard]] WorkCost price(const ops::MatmulSeries& series) const;
  [[nodiscard]] WorkCost price(const ops::HostCopy& copy) const;
  [[nodiscard]] WorkCost price(const ops::HostUpdate& update) const;

  [[nodiscard]] Seconds time_of(const Gemm& gemm) const;
  [[nodiscard]] Seconds over_tp(Collective op, Bytes size) const;
  [[nodiscard]] int node_limit(const Group& group) const;
  [[nodiscard]] bool slices(const ops::Matmul& matmul) const {
    return layout_.tp_overlap && matmul.sliceable;
  }
  void block_on(WorkCost& cost, Seconds traffic) const;
  void chain(WorkCost& cost, const ops::Matmul& matmul, Gemm gemm, Seconds whole, Seconds traffic) const;
  void run_beside(WorkCost& cost, const ops::Matmul& matmul, Seconds gemm, Seconds traffic) const;

  const Job& job_;
  const Layout& layout_;
  const Runtime& runtime_;
  const Gpu& gpu_;
  double slowest_gpu_;
};

// What a stack's kernels really move, and how many plain launches an operation is worth to its host.
double traffic_factor(const Runtime& runtime, ops::MemoryPass::Class kind);
ops::MemoryPass loss_pass(const Job& job, const ops::CrossEntropy& loss);
double launches_of(const Runtime& runtime, const ops::Launches& launches);

// A memory-bound kernel, a collective and a send, inside a step.
Seconds pass_time(const Job& job, Bytes moved);
Seconds traffic_time(const Job& job, const Group& group, Collective op, Bytes size);
Seconds transfer_time(const Job& job, const Group& group, int from, int to, Bytes size);

}  // namespace meshplan::cost
