#include "meshplan/calibrate/least_squares.hpp"

#include <Eigen/Cholesky>
#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <cstddef>

namespace meshplan {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

// The problem in the logarithms of the unknowns, with residuals in units of the noise.
class LogProblem {
 public:
  LogProblem(const std::vector<Unknown>& unknowns, const Residuals& residuals, double noise)
      : residuals_(residuals),
        noise_(noise),
        prior_(static_cast<Index>(unknowns.size())),
        start_(prior_.size()),
        stiffness_(prior_.size()),
        lower_(prior_.size()),
        upper_(prior_.size()) {
    for (Index i = 0; i < prior_.size(); ++i) {
      const Unknown& unknown = unknowns[static_cast<std::size_t>(i)];
      prior_[i] = std::log(unknown.prior);
      start_[i] = unknown.start > 0 ? std::log(unknown.start) : prior_[i];
      stiffness_[i] = 1 / (unknown.spread * unknown.spread);
      lower_[i] = std::log(unknown.min);
      upper_[i] = std::log(unknown.max);
    }
  }

  [[nodiscard]] VectorXd start() const { return bounded(start_); }
  [[nodiscard]] VectorXd bounded(const VectorXd& x) const { return x.cwiseMax(lower_).cwiseMin(upper_); }

  static std::vector<double> values(const VectorXd& x) {
    std::vector<double> result;
    for (const double logarithm : x) result.push_back(std::exp(logarithm));
    return result;
  }

  [[nodiscard]] VectorXd residuals(const VectorXd& x) const {
    const std::vector<double> rows = residuals_(values(x));
    return Eigen::Map<const VectorXd>(rows.data(), static_cast<Index>(rows.size())) / noise_;
  }

  [[nodiscard]] double cost(const VectorXd& x, const VectorXd& rows) const {
    double sum = 0;
    for (const double row : rows) sum += 2 * (std::hypot(1.0, row) - 1);
    for (Index i = 0; i < x.size(); ++i) sum += stiffness_[i] * (x[i] - prior_[i]) * (x[i] - prior_[i]);
    return sum;
  }

  // The Gauss-Newton system at x, each row weighted as its loss has it there.
  void linearise(const VectorXd& x, const VectorXd& rows, MatrixXd& curvature, VectorXd& gradient) const {
    constexpr double kStep = 1e-4;
    const VectorXd weight = rows.unaryExpr([](double row) { return 1 / std::sqrt(std::hypot(1.0, row)); });
    MatrixXd jacobian(rows.size(), x.size());
    for (Index i = 0; i < x.size(); ++i) {
      const double step = x[i] + kStep > upper_[i] ? -kStep : kStep;
      VectorXd moved = x;
      moved[i] += step;
      jacobian.col(i) = (residuals(moved) - rows).cwiseProduct(weight) / step;
    }
    curvature = jacobian.transpose().lazyProduct(jacobian);
    curvature.diagonal() += stiffness_;
    gradient =
        jacobian.transpose().lazyProduct(rows.cwiseProduct(weight)) + stiffness_.cwiseProduct(x - prior_);

    // An unknown that presses on its bound stays out of the step, or clipping it would spoil the others'.
    for (Index i = 0; i < x.size(); ++i) {
      if ((x[i] <= lower_[i] && gradient[i] > 0) || (x[i] >= upper_[i] && gradient[i] < 0)) {
        curvature.row(i).setZero();
        curvature.col(i).setZero();
        curvature(i, i) = 1;
        gradient[i] = 0;
      }
    }
  }

 private:
  const Residuals& residuals_;
  double noise_;
  VectorXd prior_, start_, stiffness_, lower_, upper_;
};

}  // namespace

std::vector<double> fit_least_squares(const std::vector<Unknown>& unknowns, const Residuals& residuals,
                                      double noise) {
  constexpr int kMostSteps = 100;
  constexpr double kMostDamping = 1e6;
  constexpr double kLeastGain = 1e-5;

  const LogProblem problem(unknowns, residuals, noise);
  VectorXd x = problem.start();
  VectorXd rows = problem.residuals(x);
  double cost = problem.cost(x, rows);
  double damping = 1e-2;
  MatrixXd curvature;
  VectorXd gradient;
  for (int step = 0; step < kMostSteps && !unknowns.empty(); ++step) {
    problem.linearise(x, rows, curvature, gradient);
    const double before = cost;
    while (damping < kMostDamping && !(cost < before)) {
      MatrixXd damped = curvature;
      damped.diagonal() *= 1 + damping;
      const VectorXd trial = problem.bounded(x - damped.ldlt().solve(gradient));
      const VectorXd trial_rows = problem.residuals(trial);
      const double trial_cost = problem.cost(trial, trial_rows);
      damping *= trial_cost < cost ? 0.2 : 5;
      if (trial_cost < cost) {
        x = trial;
        rows = trial_rows;
        cost = trial_cost;
      }
    }
    if (!(before - cost > kLeastGain * before)) break;
  }

  // A logarithm and back can land one bit outside a bound.
  std::vector<double> values = LogProblem::values(x);
  for (std::size_t i = 0; i < values.size(); ++i)
    values[i] = std::clamp(values[i], unknowns[i].min, unknowns[i].max);
  return values;
}

double quantile(std::vector<double> values, double fraction) {
  if (values.empty()) return 0;
  std::sort(values.begin(), values.end());
  const double position = fraction * static_cast<double>(values.size() - 1);
  const auto below = static_cast<std::size_t>(position);
  return std::lerp(values[below], values[std::min(below + 1, values.size() - 1)],
                   position - std::floor(position));
}

}  // namespace meshplan
