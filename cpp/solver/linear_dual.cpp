#include "solver/linear_dual.hpp"

namespace wm {

using std::int32_t;
using std::size_t;

LinearDual::LinearDual(Team& team, const Matrix& data, const Problem& problem)
    : team(team), data(data), problem(problem), variables(problem.rows.size()), w(data.columns) {
    for (size_t i = 0; i < size(); ++i) {
        Coordinate& x = variables[i];
        x.lower = problem.lower[i], x.upper = problem.upper[i], x.target = problem.target[i];
        x.ridge = problem.ridge.empty() ? 0 : problem.ridge[i];
        x.begin = data.offset(problem.rows[i]);
        x.size = data.offset(problem.rows[i] + 1) - x.begin;
        x.group = i >= problem.split;
        const double* values = data.values + x.begin;
        x.square = std::transform_reduce(values, values + x.size, values, 0.0);
        mean_square += x.square / size();
        if (!problem.start.empty() && problem.start[i] != 0) move(x, problem.start[i]);
    }
    surplus = {};
}

std::vector<double> LinearDual::products(const double* weights) const {
    std::vector<double> found(size());
    team.for_ranges(size(), 1 + 2e5 / data.entry_cost(), [&](size_t begin, size_t end) {
        for (size_t i = begin; i < end; ++i) found[i] = dot(variables[i], weights);
    });
    return found;
}

std::vector<double> LinearDual::residuals() const {
    std::vector<double> found = products(w.data());
    for (size_t i = 0; const Coordinate& x : variables) {
        found[i] = x.target - x.ridge * x.beta - found[i];
        ++i;
    }
    return found;
}

Ranges LinearDual::ranges(std::span<const double> residuals) const {
    Ranges found;
    for (size_t i = 0; const Coordinate& x : variables) {
        const double residual = residuals[i++];
        found[x.group].include(residual + x.rise(problem.epsilon),
                               residual + x.fall(problem.epsilon));
    }
    return found;
}

double LinearDual::exact_surplus(int group) const {
    double total = 0, lost = 0;
    for (size_t i = 0; i < size(); ++i) {
        if (variables[i].group != group) continue;
        const double term = variables[i].beta - (problem.start.empty() ? 0 : problem.start[i]);
        const double sum = total + term, taken = sum - total;
        lost += (total - (sum - taken)) + (term - taken);
        total = sum;
    }
    return total + lost;
}

// The free variables share a surplus, which disturbs w least. If they lack the room, the others
// take the rest, those first that lose least by it.
void LinearDual::restore_sums() {
    const double epsilon = problem.epsilon;
    for (int group = 0; group < 2; ++group) {
        surplus[group] = exact_surplus(group);
        const double direction = surplus[group] > 0 ? -1 : 1;
        double left = std::abs(surplus[group]), mass = 0;
        for (const Coordinate& x : variables) mass += std::abs(x.beta);
        const double rounding = 1e-15 * mass;  // which is no reason to leave a bound
        if (!(left > rounding)) continue;

        const auto room = [&](size_t i) {
            return variables[i].group == group ? variables[i].room(direction, epsilon) : 0;
        };
        const auto give = [&](size_t i, double most) {
            Variable moved = variables[i];
            const double step = std::min(most, room(i));
            moved.move(direction * step, epsilon);
            move(variables[i], moved.beta);
            left -= step;
        };
        auto takers = indices_where(
            size(), [&](size_t i) { return variables[i].is_free(epsilon) && room(i) > 0; });
        // Those with the least room go first, so that the others make up for them.
        const double share = left / takers.size();
        std::stable_partition(takers.begin(), takers.end(),
                              [&](size_t i) { return room(i) < 2 * share; });
        for (size_t k = 0; k < takers.size() && left > 0; ++k)
            give(takers[k], left / (takers.size() - k));

        while (left > rounding) {
            takers = indices_where(size(), [&](size_t i) { return room(i) > 0; });
            if (takers.empty()) break;
            const std::vector<double> residual = residuals();
            std::ranges::stable_sort(takers, std::greater{}, [&](size_t i) {
                const Coordinate& x = variables[i];
                return direction *
                       (residual[i] + (direction > 0 ? x.rise(epsilon) : x.fall(epsilon)));
            });
            for (size_t k = 0; k < takers.size() && left > rounding; ++k) give(takers[k], left);
        }
    }
}

double LinearDual::objective() const {
    double total = std::transform_reduce(w.begin(), w.end(), w.begin(), 0.0) / 2;
    for (const Coordinate& x : variables)
        total += (x.ridge * x.beta / 2 - x.target) * x.beta + problem.epsilon * std::abs(x.beta);
    return total;
}

double LinearDual::goal() const {
    const double scale =
        problem.split < size() ? (thresholds[1] - thresholds[0]) / 2 : std::abs(thresholds[0]);
    const double tol = problem.tol * (problem.relative_tol ? std::clamp(scale, 0.0, 1.0) : 1);
    double squares = 0;
    for (const Coordinate& x : variables) squares += x.beta * x.beta;
    const double rounding = 100 * kRoundoff<double> * mean_square * std::sqrt(squares);
    return std::max(0.9 * tol, rounding);
}

}  // namespace wm
