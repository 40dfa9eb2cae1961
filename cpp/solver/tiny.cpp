#include "solver/tiny.hpp"

#include "simd/buffer.hpp"

namespace wm {

using std::size_t;

std::array<double*, TinyProblem::kMost> TinyProblem::lines() {
    matrix_.fill(0);  // the padding too is read
    std::array<double*, kMost> found;
    for (size_t i = 0; i < kMost; ++i) found[i] = &matrix_[i * kMost];
    return found;
}

std::optional<Solution> TinyProblem::solve(const Problem& problem,
                                           std::int64_t max_iterations) const {
    const size_t n = problem.rows.size(), size = round_up(n, smo_loops<double>().step);
    std::array<Variable, kMost> state;
    std::array<double, kMost> diagonal, residual{}, rise, fall;
    double largest = 0;  // of the terms in a residual
    const auto make_residuals = [&] {
        std::ranges::copy(problem.target, residual.begin());
        for (size_t i = 0; i < n; ++i)
            for (size_t j = 0; j < n; ++j) {
                const double term = state[i].beta * matrix_[i * kMost + j];
                residual[j] -= term;
                largest = std::max(largest, std::abs(term));
            }
    };
    for (size_t i = 0; i < size; ++i) {
        state[i] = i < n ? Variable{0, problem.lower[i], problem.upper[i]} : Variable{0, 0, 0};
        if (i < problem.start.size()) state[i].beta = problem.start[i];
        diagonal[i] = matrix_[i * kMost + i];
        rise[i] = state[i].rise(problem.epsilon), fall[i] = state[i].fall(problem.epsilon);
    }
    make_residuals();

    Solution solution;
    solution.iterations = smo_loops<double>().iterate(
        {size, size, matrix_.data(), kMost, diagonal.data(), state.data(), residual.data(),
         rise.data(), fall.data(), problem.epsilon},
        problem.tol / 2, std::min<std::int64_t>(max_iterations, 20 * n));
    if (solution.iterations) make_residuals();

    Range range;
    double total = 0, free = 0, any = 0;
    solution.beta.resize(n);
    solution.residual.assign(residual.begin(), residual.begin() + n);
    for (size_t i = 0; i < n; ++i) {
        solution.beta[i] = state[i].beta;
        range.include(residual[i] + rise[i], residual[i] + fall[i]);
        if (rise[i] == fall[i]) total += residual[i] + rise[i], ++free;
        any += residual[i];
    }
    solution.gap = std::max(range.gap(), 0.0) + 1e-13 * largest;
    solution.thresholds[0] = free ? total / free : range.middle();
    if (!std::isfinite(any) || solution.gap > problem.tol) return {};
    return solution;
}

}  // namespace wm
