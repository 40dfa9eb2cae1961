#include "tuning/path.hpp"

namespace wm {
namespace {

using std::size_t;

constexpr double kBoundedShare = 0.2;

// A bound of zero stays zero, even for an infinite C.
std::vector<double> scaled(std::span<const double> values, double factor) {
    std::vector<double> result(values.size());
    std::ranges::transform(values, result.begin(), [&](double x) { return x ? x * factor : 0; });
    return result;
}

bool feels_C(const Problem& problem, std::span<const double> beta) {
    if (!problem.ridge.empty()) return true;
    for (size_t i = 0; i < beta.size(); ++i)
        if (beta[i] != 0 && (beta[i] <= problem.lower[i] || beta[i] >= problem.upper[i]))
            return true;
    return false;
}

// Coefficients at a bound tend to stay there, and so grow with C; free ones tend to stay as they
// are. The start follows C if enough of them are at a bound.
std::vector<double> next_start(const Problem& unit, std::span<const double> beta, double C,
                               double next_C) {
    size_t support = 0, bounded = 0;
    for (size_t i = 0; i < beta.size(); ++i) {
        if (beta[i] == 0) continue;
        ++support;
        bounded += beta[i] <= C * unit.lower[i] || beta[i] >= C * unit.upper[i];
    }
    std::vector<double> start(beta.begin(), beta.end());
    if (std::isinf(next_C) || bounded <= kBoundedShare * support) return start;
    for (size_t i = 0; i < beta.size(); ++i) {
        const double lower = unit.lower[i], upper = unit.upper[i];
        start[i] = beta[i] <= C * lower ? next_C * lower
                   : beta[i] >= C * upper
                       ? next_C * upper
                       : std::clamp(beta[i] * (next_C / C), next_C * lower, next_C * upper);
    }
    return start;
}

}  // namespace

Path walk(const Solve& solve, const Problem& unit, std::span<const double> Cs) {
    Path path;
    for (size_t k = 0; k < Cs.size() && !path.settled; ++k) {
        const double C = Cs[k];
        const auto lower = scaled(unit.lower, C), upper = scaled(unit.upper, C);
        const auto ridge = scaled(unit.ridge, 1 / C);
        std::vector<double> start;
        if (k > 0) start = next_start(unit, path.steps.back().beta, Cs[k - 1], C);

        Problem problem = unit;
        problem.lower = lower, problem.upper = upper, problem.ridge = ridge, problem.start = start;
        // With a tiny C the whole range of f is under tol, and any start would pass for a solution.
        problem.tol *= std::min(1.0, C * unit.rows.size());
        Solution solution = solve(problem);
        // Short of the last digits of tol, a solution still predicts as the exact one does.
        const bool near = solution.status != Status::unbounded && solution.gap < 10 * problem.tol;
        if (solution.status == Status::overflow || !(solution.status == Status::converged || near))
            break;
        path.settled = !feels_C(problem, solution.beta);
        path.steps.push_back(
            {std::move(solution.beta), solution.thresholds[0], solution.iterations});
    }
    return path;
}

}  // namespace wm
