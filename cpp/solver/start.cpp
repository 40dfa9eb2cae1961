#include "solver/start.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "kernel/points.hpp"
#include "solver/variable.hpp"

namespace wm {
namespace {

using std::size_t;

// These affect only the speed.
constexpr double kSampled = 1.0 / 16, kRoughness = 100, kFullest = 0.9;
constexpr size_t kFewestVariables = 2000;

double sum(std::span<const double> values, Indices members) {
    double total = 0;
    for (const size_t i : members) total += values[i];
    return total;
}

// Fills the members to their bounds, in order, until they sum to `total`.
void fill(const Problem& problem, Indices members, double total, std::vector<double>& start) {
    double left = total;
    for (const size_t i : members)
        left -= start[i] = portion(left, total, problem.lower[i], problem.upper[i]);
}

}  // namespace

std::vector<double> start_from_sample(const Problem& problem, const Solve& solve) {
    const size_t size = problem.rows.size();
    if (!problem.cold || problem.start.empty() || size < kFewestVariables) return {};
    std::vector<std::int32_t> all = first_indices(size);
    const std::span<std::int32_t> groups[] = {std::span(all).first(problem.split),
                                              std::span(all).subspan(problem.split)};

    // The other variables are held at zero, so that the solver gives their residuals too.
    std::vector<double> lower(size), upper(size), start(size);
    Problem sample = problem;
    sample.lower = lower, sample.upper = upper, sample.start = start;
    sample.tol *= kRoughness;
    for (size_t i = 0; i < size; ++i)
        if (random_fraction(i) < kSampled)
            lower[i] = problem.lower[i] / kSampled, upper[i] = problem.upper[i] / kSampled;
    for (const Indices members : groups) {
        const double total = sum(problem.start, members);
        const auto room = [&](const Problem& p) {
            return sum(total > 0 ? p.upper : p.lower, members);
        };
        if (total != 0 && !(total / room(sample) < kFullest && total / room(problem) < kFullest))
            return {};
        fill(sample, members, total, start);
    }
    const Solution rough = solve(sample);
    if (rough.status != Status::converged) return {};

    for (const auto members : groups) {
        const double total = sum(problem.start, members);
        std::stable_sort(members.begin(), members.end(), [&](size_t i, size_t j) {
            return total > 0 ? rough.residual[i] > rough.residual[j]
                             : rough.residual[i] < rough.residual[j];
        });
        fill(problem, members, total, start);
    }
    return start;
}

}  // namespace wm
