// Parameters by group. All those of a group are stored, sharded and updated alike (state.hpp).
#pragma once

#include <array>
#include <cstddef>

namespace meshplan::ops {

struct ParameterGroup {
  bool expert = false;  // repeated over the experts' data parallel ranks, not over dp * cp
  bool matrix = false;  // of a linear layer inside a layer: what a recipe quantises
  bool frozen = false;  // with no gradient and no optimizer state
};

// One rank's, before any sharding over data parallelism.
class Parameters {
 public:
  void add(ParameterGroup group, double count) { counts_[index_of(group)] += count; }
  void add(const Parameters& other, double times = 1) {
    for (std::size_t i = 0; i < counts_.size(); ++i) counts_[i] += other.counts_[i] * times;
    for (const bool expert : {false, true})
      add_orthogonalising(expert, other.orthogonalising(expert) * times);
  }

  // The FLOPs of one Newton-Schulz iteration on each trained matrix (optimizers/muon.cpp).
  void add_orthogonalising(bool expert, double flops) { orthogonalising_[expert ? 1 : 0] += flops; }
  [[nodiscard]] double orthogonalising(bool expert) const { return orthogonalising_[expert ? 1 : 0]; }

  // Calls `visit(group, count)` for each group that has any.
  template <class Visit>
  void for_each(const Visit& visit) const {
    for (std::size_t i = 0; i < counts_.size(); ++i) {
      if (counts_[i] > 0) visit(ParameterGroup{(i & 1U) != 0, (i & 2U) != 0, (i & 4U) != 0}, counts_[i]);
    }
  }

  [[nodiscard]] double of(ParameterGroup group) const { return counts_[index_of(group)]; }
  [[nodiscard]] double total() const { return dense() + expert(); }
  [[nodiscard]] double dense() const { return counts_[0] + counts_[2] + counts_[4] + counts_[6]; }
  [[nodiscard]] double expert() const { return counts_[1] + counts_[3] + counts_[5] + counts_[7]; }
  [[nodiscard]] double matrices() const { return counts_[2] + counts_[3] + counts_[6] + counts_[7]; }
  [[nodiscard]] Parameters trained() const {
    Parameters some = *this;
    some.counts_[4] = some.counts_[5] = some.counts_[6] = some.counts_[7] = 0;
    return some;
  }

  auto operator<=>(const Parameters&) const = default;

 private:
  static std::size_t index_of(ParameterGroup group) {
    return (group.expert ? 1U : 0U) + (group.matrix ? 2U : 0U) + (group.frozen ? 4U : 0U);
  }

  std::array<double, 8> counts_{};
  std::array<double, 2> orthogonalising_{};
};

}  // namespace meshplan::ops
