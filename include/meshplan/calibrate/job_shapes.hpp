// The GEMM and attention shapes that a job runs, in the form in which plan-probe can time them.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "meshplan/layout/job.hpp"

namespace meshplan {

struct JobShapes {
  std::set<Gemm> gemms;
  std::set<Attention> attention;
  int beyond_probe = 0;  // shapes that it cannot time: MXFP8, NVFP4, windows, a CP ring's steps
  int layouts = 0;       // how many of those given are covered

  [[nodiscard]] std::size_t size() const { return gemms.size() + attention.size(); }
};

// Those of the first layout, and of as many of the next as keep the count within `most`.
JobShapes shapes_of(const Job& job, const std::vector<Layout>& layouts, std::size_t most);

// The text of the file for `plan-probe measure --shapes`.
std::string shapes_csv(const JobShapes& shapes);

}  // namespace meshplan
