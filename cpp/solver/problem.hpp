// The one dual problem. Every formulation is a case of it.
//
//     minimise    1/2 sum_ij beta_i beta_j K(row_i, row_j) + 1/2 sum_i ridge_i beta_i^2
//                 + epsilon sum_i |beta_i| - sum_i target_i beta_i
//     subject to  lower_i <= beta_i <= upper_i,
//                 and the sum of beta over each group stays as it is at the start.
//
// In classification beta_i = y_i alpha_i, and the target is y_i. A variable's residual is
// target_i - sum_j beta_j K_ij - ridge_i beta_i. Moving weight from one variable to another of the
// same group gains the difference of their residuals (less any epsilon), and the KKT gap is the
// largest such gain on offer.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

namespace wm {

struct Problem {
    std::span<const std::int32_t> rows;  // two variables may share a row
    std::span<const double> target, lower, upper;
    std::span<const double> start;  // within the bounds; empty for zero
    std::span<const double> ridge;  // empty for zero
    double epsilon = 0;
    // The groups are the variables before `split`, and those from it on (often none).
    std::size_t split = 0;
    double tol = 1e-3;
    // Where the target is zero, the solution sets its own scale: the threshold, or half the
    // distance between two. If that is under 1, `tol` shrinks with it.
    bool relative_tol = false;
    // Whether the start is arbitrary, apart from each group's sum, and the groups share no row.
    bool cold = false;
};

enum class Status {
    converged,
    iteration_limit,  // the caller's
    stalled,          // too badly conditioned to finish in any reasonable time
    imprecise,        // rounding errors exceed tol
    unbounded,
    overflow,
};

struct Solution {
    std::vector<double> beta, residual;
    std::array<double, 2> thresholds{};  // each group's residual at free variables: the intercept
    double gap = 0;                      // an upper estimate, with rounding errors counted
    std::int64_t iterations = 0;
    Status status = Status::converged;
};

using Solve = std::function<Solution(const Problem&)>;

struct Settings {
    std::int64_t max_iterations = INT64_MAX;  // for each problem
    std::size_t cache_bytes = 200 << 20;      // for all together
    bool shrinking = true;
    bool allow_float32 = true;
};

}  // namespace wm
