#include "solver/coordinates.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>
#include <vector>

namespace wm {

constexpr int kMostPasses = 200;

void descend_by_coordinates(Team& team, const Matrix& rows, const LinearProblem& problem,
                            double* coef) {
    std::vector<double> w(rows.columns);
    std::vector<std::size_t> order(rows.rows);
    std::iota(order.begin(), order.end(), 0);
    std::fill_n(coef, rows.rows, 0.0);
    std::mt19937 random;  // std::shuffle would differ between standard libraries
    double intercept = 0;
    for (int pass = 0; pass < kMostPasses; ++pass) {
        for (std::size_t k = order.size(); k > 1; --k) std::swap(order[k - 1], order[random() % k]);
        double worst = 0;
        for (const std::size_t row : order) {
            const std::size_t begin = rows.offset(row), end = rows.offset(row + 1);
            double value = intercept, square = 1;
            for (std::size_t k = begin; k < end; ++k) {
                value += w[rows.indices[k]] * rows.values[k];
                square += rows.values[k] * rows.values[k];
            }
            // The slack that the row would have without its own term.
            const double target = problem.targets[row], error = target - value + square * coef[row];
            const double slack =
                problem.has_classes
                    ? (target * error > 0 ? error : 0)
                    : std::copysign(std::max(std::abs(error) - problem.epsilon, 0.0), error);
            const double curvature = square + 0.5 / problem.costs[row];
            const double step = slack / curvature - coef[row];
            if (step == 0) continue;
            worst = std::max(worst, std::abs(step) * curvature);
            coef[row] += step;
            intercept += step;
            for (std::size_t k = begin; k < end; ++k) w[rows.indices[k]] += step * rows.values[k];
        }
        if (worst <= problem.tol) return;
        team.checkpoint();
    }
}

}  // namespace wm
