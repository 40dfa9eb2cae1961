// Dual coordinate descent for a linear SVM with squared slack on sparse rows (Hsieh et al. 2008).
// The intercept is one more weight, on a feature that is always 1, so no constraint joins the rows.
#pragma once

#include <span>

#include "kernel/points.hpp"
#include "threads/team.hpp"

namespace wm {

struct LinearProblem {
    std::span<const double> targets;  // signs for classes
    std::span<const double> costs;    // positive: each multiplies its row's squared slack
    bool has_classes;
    double epsilon;  // for a quantity
    double tol;
};

// Writes each row's coefficient: f(z) = the sum of coef * (x.z + 1).
void descend_by_coordinates(Team& team, const Matrix& rows, const LinearProblem& problem,
                            double* coef);

}  // namespace wm
