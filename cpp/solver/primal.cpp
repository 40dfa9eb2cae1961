#include "solver/primal.hpp"

#include <utility>

#include "solver/cholesky.hpp"

namespace wm {
namespace {

using std::int32_t;
using std::size_t;

constexpr size_t kMostColumns = 1100;  // two square matrices then take no more than a working set
// These affect only the speed.
constexpr double kNarrowing = 0.25;
constexpr double kSettled = 0.5;  // how restless a band may be when it is narrowed
constexpr size_t kFewFree = 300;  // beyond one for each column: the general solver settles those
constexpr int kUsualSteps = 30, kMostSteps = 100;

// The sum of weight * z z' over the variables, where z is the row followed by an indicator of each
// group. Only its upper triangle is kept.
class Moments {
  public:
    explicit Moments(const LinearDual& dual)
        : dual_(dual),
          side_(dual.data.columns + 2),
          stride_(round_up(side_, kPanel<double>)),
          sums_(side_ * stride_),
          weights_(dual.size()) {}

    const double* row(size_t j) const { return &sums_[j * stride_]; }

    // It adds only what has changed, unless starting again is less work.
    void update(std::span<const double> weights) {
        const auto differs = [&](size_t i) { return weights[i] != weights_[i]; };
        std::vector<int32_t> changed = indices_where(weights.size(), differs);
        if (changed.size() + std::ranges::count(weights, 0.0) >= weights.size()) {
            std::ranges::fill(sums_, 0), std::ranges::fill(weights_, 0);
            changed = indices_where(weights.size(), differs);
        }
        for (size_t first = 0; first < changed.size(); first += kBatch) {
            dual_.team.checkpoint();
            const Indices batch =
                Indices(changed).subspan(first, std::min(kBatch, changed.size() - first));
            std::array<double, kBatch> steps;
            for (size_t k = 0; const int32_t i : batch)
                steps[k++] = weights[i] - std::exchange(weights_[i], weights[i]);
            if (dual_.data.sparse())
                add_sparse(batch, steps.data());
            else
                add_dense(batch, steps.data());
        }
    }

  private:
    static constexpr size_t kBatch = 32;

    void add_dense(Indices batch, const double* steps) {
        lines_.assign(kBatch * stride_, 0);
        std::array<const double*, kBatch> lines;
        for (size_t k = 0; k < batch.size(); ++k) {
            const Coordinate& x = dual_.variables[batch[k]];
            std::copy_n(dual_.data.values + x.begin, x.size, &lines_[k * stride_]);
            lines_[k * stride_ + x.size + x.group] = 1;
            lines[k] = &lines_[k * stride_];
        }
        const auto add_rows = tile_loops<double>().add_rows;
        std::array<double, kBatch> factors;
        for (size_t j = 0; j < side_; ++j) {
            for (size_t k = 0; k < batch.size(); ++k) factors[k] = steps[k] * lines[k][j];
            for (size_t c = j - j % kPanel<double>; c < side_; c += kPanel<double>)
                add_rows(lines.data(), factors.data(), batch.size(), c, &sums_[j * stride_ + c]);
        }
    }

    void add_sparse(Indices batch, const double* steps) {
        for (const int32_t i : batch) {
            const Coordinate& x = dual_.variables[i];
            const double step = *steps++, *values = dual_.data.values + x.begin;
            const int32_t* indices = dual_.data.indices + x.begin;
            const size_t last = dual_.data.columns + x.group;
            for (int32_t a = 0; a < x.size; ++a) {
                const double factor = step * values[a];
                for (int32_t b = a; b < x.size; ++b) {
                    const auto [j, c] = std::minmax(indices[a], indices[b]);
                    sums_[j * stride_ + c] += factor * values[b];
                }
                sums_[indices[a] * stride_ + last] += factor;
            }
            sums_[last * stride_ + last] += step;
        }
    }

    const LinearDual& dual_;
    const size_t side_, stride_;
    std::vector<double> sums_, weights_, lines_;
};

// At the optimum this w is the dual's, and there is no surplus. The gradient is their difference.
class PrimalDescent {
  public:
    explicit PrimalDescent(LinearDual& dual)
        : dual_(dual),
          moments_(dual),
          w_(dual.w),
          errors_(dual.products(w_.data())),
          gains_(dual.size()),
          curvatures_(dual.size()) {
        for (size_t i = 0; const Coordinate& x : dual.variables) {
            errors_[i] = x.target - errors_[i] - dual.thresholds[x.group];
            ++i;
        }
    }

    double mean_error() const {
        double total = 0;
        for (const double error : errors_) total += std::abs(error);
        return total / errors_.size();
    }

    size_t free() const { return free_; }

    // Returns whether any variable was lent a ridge.
    bool set_band(double width) {
        bool lent = false;
        for (size_t i = 0; const Coordinate& x : dual_.variables) {
            gains_[i++] = x.ridge > 0 ? 1 / x.ridge : std::max(x.upper, -x.lower) / width;
            lent |= x.ridge == 0 && x.lower < x.upper;
        }
        follow();
        return lent;
    }

    // Returns how restless the band is: the share of its variables that came or went, or more if
    // the step was cut short. That is 0 at the minimum.
    double step() {
        dual_.team.checkpoint();
        const size_t columns = w_.size();
        std::vector<double> downhill(columns);
        std::ranges::transform(dual_.w, w_, downhill.begin(), std::minus{});
        downhill.insert(downhill.end(), dual_.surplus.begin(), dual_.surplus.end());
        const std::vector<double> direction = solve(downhill);
        std::vector<double> changes = dual_.products(direction.data());
        for (size_t i = 0; i < changes.size(); ++i)
            changes[i] += direction[columns + (i >= dual_.problem.split)];

        const double fall =
            std::inner_product(downhill.begin(), downhill.end(), direction.begin(), 0.0);
        const double square =
            std::inner_product(&direction[0], &direction[columns], &direction[0], 0.0);
        if (!(fall > 0)) return 0;
        const double length = search(changes, fall, square);
        if (length == 0) return 0;
        for (size_t f = 0; f < columns; ++f) w_[f] += length * direction[f];
        for (int g = 0; g < 2; ++g) dual_.thresholds[g] += length * direction[columns + g];
        for (size_t i = 0; i < changes.size(); ++i) errors_[i] -= length * changes[i];
        ++dual_.iterations;
        const size_t crossed = follow() + (length != 1);
        return crossed / (free_ + 1.0) / std::pow(std::min(length, 1.0), 2);
    }

  private:
    Variable at(size_t i, double error) const {
        const Coordinate& x = dual_.variables[i];
        return {x.nearest(gains_[i] * error, gains_[i] * dual_.problem.epsilon), x.lower, x.upper};
    }

    bool is_free(const Variable& x) const {
        return (x.lower < x.beta) & (x.beta < x.upper) &
               ((x.beta != 0) | (dual_.problem.epsilon == 0));
    }

    // Sets the variables from their errors. Returns how many came to another piece of the primal.
    size_t follow() {
        size_t crossed = 0;
        free_ = 0;
        for (size_t i = 0; i < errors_.size(); ++i) {
            Coordinate& x = dual_.variables[i];
            const Variable next = at(i, errors_[i]);
            curvatures_[i] = gains_[i] * is_free(next);
            free_ += is_free(next);
            if (next.beta == x.beta) continue;
            crossed +=
                !is_free(next) | !is_free(x) | (next.beta * x.beta * dual_.problem.epsilon < 0);
            dual_.move(x, next.beta);
        }
        return crossed;
    }

    std::vector<double> solve(std::vector<double> downhill) {
        moments_.update(curvatures_);
        const size_t side = downhill.size();
        Cholesky hessian(side);
        std::vector<double> least_pivot(side);
        for (size_t j = 0; j < side; ++j) {
            std::copy(moments_.row(j) + j, moments_.row(j) + side, hessian.row(j) + j);
            // A group without free variables leaves its threshold no curvature of its own.
            hessian.row(j)[j] += j < w_.size() ? 1 : 1e-9 / dual_.mean_square;
            least_pivot[j] = 1e-14 * hessian.row(j)[j];
        }
        hessian.factor(dual_.team, least_pivot);
        hessian.solve(downhill);
        return downhill;
    }

    // Where the slope along the direction, which starts as -fall and only rises, is near enough to
    // zero. `square` is the curvature that it has from w alone.
    double search(std::span<const double> changes, double fall, double square) const {
        double low = 0, high = INFINITY, length = 1;
        for (int trial = 0; trial < 60; ++trial) {
            double slope = length * square - fall, curvature = square;
            for (size_t i = 0; i < changes.size(); ++i) {
                const Variable next = at(i, errors_[i] - length * changes[i]);
                slope -= (next.beta - dual_.variables[i].beta) * changes[i];
                curvature += is_free(next) * gains_[i] * changes[i] * changes[i];
            }
            if (std::abs(slope) <= 0.1 * fall) return length;
            (slope < 0 ? low : high) = length;
            length -= slope / curvature;
            if (!(low < length && length < high))
                length = std::isinf(high) ? 4 * low : low > 0 ? std::sqrt(low * high) : high / 8;
        }
        return low;
    }

    LinearDual& dual_;
    Moments moments_;
    std::vector<double> w_;
    std::vector<double> errors_;      // each target less its row's value and the threshold
    std::vector<double> gains_;       // how a free variable grows with its error
    std::vector<double> curvatures_;  // the same, or zero if it is not free
    size_t free_ = 0;
};

}  // namespace

bool suits_primal(const LinearDual& dual) {
    const auto is_hard = [](const Coordinate& x) {
        return x.ridge == 0 && std::isinf(x.upper - x.lower);
    };
    return dual.data.columns <= kMostColumns && std::ranges::none_of(dual.variables, is_hard);
}

double primal_cost(const LinearDual& dual, size_t active) {
    const double columns = dual.data.columns, cost = dual.data.entry_cost();
    // A pass over the rows, then a line search and a factorisation.
    const double step = dual.size() + (50.0 * dual.size() + std::pow(columns, 3) / 20) / cost;
    const double moments = active * cost * (dual.data.sparse() ? 0.5 : 0.2);
    return kUsualSteps * step + moments;
}

void descend_in_primal(LinearDual& dual, const Settings& settings) {
    PrimalDescent descent(dual);
    const auto limit = std::min(settings.max_iterations, dual.iterations + kMostSteps);
    const auto settle = [&](double restless) {
        while (dual.iterations < limit && descent.step() > restless) continue;
    };
    double width = descent.mean_error();
    if (!(width > 0)) return;
    while (descent.set_band(width) && dual.iterations < limit) {
        settle(kSettled);
        if (descent.free() <= kFewFree + dual.data.columns || width <= dual.goal() / 2) break;
        width *= kNarrowing;
    }
    settle(0);
}

}  // namespace wm
