// The dual problem of a linear kernel, with w = sum_i beta_i x_i kept beside its variables.
#pragma once

#include <numeric>

#include "solver/variables.hpp"

namespace wm {

// A variable with all that a visit to it needs, in one cache line.
struct alignas(64) Coordinate : Variable {
    double target, ridge, square;  // the last is its row's squared length
    std::size_t begin;             // of its row's entries
    std::int32_t size, group;

    // The nearest value in its bounds to `wanted`, once that is drawn towards zero by `kink`.
    double nearest(double wanted, double kink) const {
        const double drawn = wanted - std::min(std::max(wanted, -kink), kink);
        return std::min(std::max(drawn, lower), upper);
    }
};

class LinearDual {
  public:
    LinearDual(Team& team, const Matrix& data, const Problem& problem);

    std::size_t size() const { return variables.size(); }

    double dot(const Coordinate& x, const double* weights) const {
        const double* values = data.values + x.begin;
        if (!data.sparse()) return std::transform_reduce(values, values + x.size, weights, 0.0);
        const auto term = [&](double value, std::int32_t f) { return value * weights[f]; };
        return std::transform_reduce(values, values + x.size, data.indices + x.begin, 0.0,
                                     std::plus{}, term);
    }

    // out += factor * the variable's row
    void add(const Coordinate& x, double factor, double* __restrict out) const {
        const double* values = data.values + x.begin;
        if (data.sparse()) {
            const std::int32_t* indices = data.indices + x.begin;
#pragma GCC unroll 4
            for (std::int32_t k = 0; k < x.size; ++k) out[indices[k]] += factor * values[k];
        } else {
            for (std::int32_t k = 0; k < x.size; ++k) out[k] += factor * values[k];
        }
    }

    // A move need not keep its group's sum, until `restore_sums`.
    void move(Coordinate& x, double beta) {
        add(x, beta - x.beta, w.data());
        surplus[x.group] += beta - x.beta;
        x.beta = beta;
    }

    // Each variable's row times the weights.
    std::vector<double> products(const double* weights) const;
    std::vector<double> residuals() const;
    Ranges ranges(std::span<const double> residuals) const;

    void restore_sums();

    double objective() const;

    // The gap that leaves the general solver nothing to do, if the thresholds stay as they are. It
    // is never so small that rounding would hide it.
    double goal() const;

    Team& team;
    const Matrix data;
    const Problem& problem;
    std::vector<Coordinate> variables;
    std::vector<double> w;
    std::array<double, 2> surplus{};     // of each group's sum, over that at the start
    std::array<double, 2> thresholds{};  // the multipliers of those sums
    double mean_square = 0;
    std::int64_t iterations = 0;  // passes over the variables

  private:
    // Afresh, and with the rounding of each addition made up for.
    double exact_surplus(int group) const;
};

}  // namespace wm
