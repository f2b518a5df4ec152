// Muon (Jordan et al. 2024): a layer's matrices keep one momentum, which Newton-Schulz iterations make
// orthogonal; all other parameters use Adam. An iteration on an m x n matrix, m <= n, is three GEMMs, of
// 4 m^2 n + 2 m^3 FLOPs in all.
//
// It needs whole matrices. Under ZeRO 1 each has one owner among the data parallel ranks. Under FSDP its
// shards go to an owner and come back. TP ranks gather it and each repeats the work, as in Megatron's default
// `muon_tp_mode`.
#include <algorithm>
#include <cmath>

#include "ops/state.hpp"
#include "optimizer.hpp"

namespace meshplan::ops {
namespace {

constexpr double kNewtonSchulzSteps = 5;

// Its momentum, normalisation, casts and scaling are separate kernels, which pass over a matrix so many
// times.
constexpr double kMuonPasses = 12;

Bytes muon_state(const Job& job, ParameterGroup group) {
  return group.matrix ? element_size(Precision::kFp32) : kAdam.state(job, group);
}

void add_orthogonalisation(StateOperations& list, const Job& job, const Layout& layout,
                           const Parameters& trained) {
  trained.for_each([&](ParameterGroup group, double count) {
    if (!group.matrix) return;
    const int shards = shards_of(layout, group);
    const Bytes own = element_size(Precision::kFp32) * count / shards;
    const Group slices = group.expert ? etp_group(layout) : tp_group(layout);
    if (slices.size > 1) {
      list.push_back(
          {"gather Muon's matrices", Exchange{Collective::kAllGather, slices, own * slices.size, Part::kDp}});
    }
    if (layout.sharding >= Sharding::kZero2 && shards > 1) {
      const Group all = group.expert ? expert_dp_group(layout) : dp_group(layout);
      const Exchange exchange{Collective::kAllToAll, {shards, all.stride, all.gpus}, own, Part::kDp};
      list.push_back({"send Muon's shards to their owners", exchange});
      list.push_back({"return Muon's updates", exchange});
    }
  });

  // The GEMMs run at the rate of square ones with the matrices' usual shorter side.
  for (const bool expert : {false, true}) {
    const double flops = trained.orthogonalising(expert);
    if (flops == 0) continue;
    const Model& model = job.model;
    const std::int64_t side = expert ? std::min(model.hidden, model.expert_ffn) : model.hidden;
    const Gemm gemm{.dtype = unquantised(job.precision), .m = side, .n = side, .k = side};
    const double own = kNewtonSchulzSteps * flops / shards_of(layout, {.expert = expert});
    list.push_back({"Newton-Schulz iterations", MatmulSeries{gemm, Flops(own) / flops_of(gemm)}});
  }
}

}  // namespace

const OptimizerKind kMuon{.state = muon_state,
                          .host_state = muon_state,
                          .step_traffic =
                              [](const Job& job, ParameterGroup group) {
                                return fused_step_traffic(job, group) +
                                       (group.matrix ? kMuonPasses : 0) * element_size(Precision::kFp32);
                              },
                          .add_operations = add_orthogonalisation};

}  // namespace meshplan::ops
