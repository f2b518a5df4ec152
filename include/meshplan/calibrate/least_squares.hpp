// Robust nonlinear least squares over a few positive constants, by Levenberg-Marquardt. It minimises
//
//   sum over rows of  2 (sqrt(1 + (residual / noise)^2) - 1)  +  sum over constants of  (ln(x / prior) /
//   spread)^2
//
// The first term (pseudo-Huber) grows only linearly for a row far off, so an outlier pulls no harder than any
// other row. The second keeps a constant on which the rows are silent at its prior.
#pragma once

#include <functional>
#include <limits>
#include <vector>

namespace meshplan {

struct Unknown {
  double prior = 1;   // above zero; the search starts here
  double spread = 1;  // how far the truth may lie from the prior, as a logarithm: 0.1 is about 10%
  double min = 0;
  double max = std::numeric_limits<double>::infinity();
  double start = 0;  // where the search starts instead, if above zero
};

// One residual a row for these values of the unknowns; as a rule, ln(predicted / measured).
using Residuals = std::function<std::vector<double>(const std::vector<double>& values)>;

// `noise` is the size of an ordinary residual. The result is deterministic and within the bounds.
std::vector<double> fit_least_squares(const std::vector<Unknown>& unknowns, const Residuals& residuals,
                                      double noise = 0.03);

// Interpolated between neighbours; 0 of no values.
double quantile(std::vector<double> values, double fraction);

}  // namespace meshplan
