// The things that one can change about a running job, each in steps, such as halving the micro-batch.
#pragma once

#include <optional>
#include <vector>

#include "meshplan/layout/job.hpp"

namespace meshplan {

struct Setup {
  Layout layout;
  TrainingOptions options;

  bool operator==(const Setup&) const = default;
};

// Takes one step, leaving what follows from it to `adjusted`. False if there is no step left.
using Adjustment = bool (*)(const Job&, Setup&);

const std::vector<Adjustment>& memory_adjustments();
const std::vector<Adjustment>& speed_adjustments();

// The setup at the adjustment's next step that the job's stack can run.
std::optional<Setup> adjusted(const Job& job, const Setup& setup, Adjustment adjustment);

}  // namespace meshplan
