#include "solver/verify.hpp"

#include <limits>

#include "kernel/audit.hpp"

namespace wm {
namespace {

using std::int32_t;
using std::size_t;

// The part of the tolerance left for rounding errors at each end of the gap, at first.
constexpr double kUsualAllowance = 0.04;

// And at most: where kernel values are dear, more iterations cost less than float64 does.
double most_allowance(const Matrix& data) { return data.has_dear_entries() ? 0.4 : 0.12; }

template <class T>
constexpr double kRoundoff = std::numeric_limits<T>::epsilon() / 2;

// Keeps, for each residual, a bound on its rounding error.
template <class T>
class Verifier {
  public:
    Verifier(const Means<T>& means, Gram<double>& exact, const Problem& problem, Variables& v)
        : points_(means.points),
          exact_(exact),
          problem_(problem),
          v_(v),
          sensitivity_(v.size()),
          errors_(v.size()) {
        for (size_t i = 0; i < v.size(); ++i) sensitivity_[i] = points_.sensitivity(v.rows[i]);
    }

    // Counts the errors of the moves made since the last call.
    void account_for(const Travel& travel, double tolerance) {
        const double worst_case = 2 * kRoundoff<T> * (travel.total - counted_.total);
        const double by_chance = std::sqrt(travel.squares - counted_.squares);
        counted_ = travel;
        double growth = worst_case;
        if (worst_case * std::ranges::max(sensitivity_) >
            most_allowance(points_.matrix()) / 2 * tolerance) {
            if (sizeof(T) == 4 && !audited_) {
                error_rate_ = kAuditSafety * audit() / by_chance;
                audited_ = true;
                std::ranges::fill(errors_, 0);
            }
            growth = error_rate_ * by_chance;
        }
        for (size_t i = 0; i < v_.size(); ++i) errors_[i] += growth * sensitivity_[i];
    }

    // The gap, were every error to fall the wrong way.
    double widest_gap() const {
        Ranges ranges;
        for (size_t i = 0; i < v_.size(); ++i) {
            if (!std::isfinite(v_.residual[i] + errors_[i])) return kBarred;
            ranges[v_.group(i)].include(v_.up(i) + errors_[i], v_.down(i) - errors_[i]);
        }
        return gap_of(ranges);
    }

    // The variables with an error above `least` that could lie further than `reach` on the wrong
    // side of their threshold.
    std::vector<int32_t> doubtful(double reach, double least) const {
        const Ranges ranges = v_.ranges();
        std::vector<int32_t> found;
        for (size_t i = 0; i < v_.size(); ++i) {
            const double middle = ranges[v_.group(i)].middle();
            const double violation = std::max(v_.up(i) - middle, middle - v_.down(i));
            if (errors_[i] > least && violation + errors_[i] > reach) found.push_back(i);
        }
        return found;
    }

    std::pair<double, double> typical_and_worst_error(std::vector<int32_t> variables) const {
        if (variables.empty()) return {0, 0};
        std::ranges::sort(variables, {}, [&](int32_t i) { return errors_[i]; });
        return {errors_[variables[variables.size() / 2]], errors_[variables.back()]};
    }

    void recompute(Indices variables) {
        if (variables.empty()) return;
        const std::vector<double> residuals = exact_residuals(variables);
        double squares = 0;
        for (size_t i = 0; i < v_.size(); ++i)
            if (v_.state[i].beta != 0)
                squares += std::pow(v_.state[i].beta * points_.magnitude(v_.rows[i]), 2);
        for (size_t k = 0; k < variables.size(); ++k) {
            v_.residual[variables[k]] = residuals[k];
            errors_[variables[k]] =
                4 * kRoundoff<double> * std::sqrt(squares) * sensitivity_[variables[k]];
        }
    }

  private:
    std::vector<double> exact_residuals(Indices variables) const {
        Moves model;
        for (size_t i = 0; i < v_.size(); ++i) model.add(v_.rows[i], -v_.state[i].beta);
        std::vector<int32_t> rows;
        std::vector<double> residuals;
        for (const int32_t i : variables) {
            rows.push_back(v_.rows[i]);
            residuals.push_back(problem_.target[i] - v_.ridge[i] * v_.state[i].beta);
        }
        exact_.product(model.rows, model.steps, rows, residuals.data());
        return residuals;
    }

    // The worst error, for each unit of sensitivity, among a sample of the support vectors.
    double audit() const {
        std::vector<int32_t> support;
        for (size_t i = 0; i < v_.size(); ++i)
            if (v_.state[i].beta != 0 && sensitivity_[i] > 0) support.push_back(i);
        const std::vector<int32_t> sample = audit_sample(support);
        const std::vector<double> residuals = exact_residuals(sample);
        double worst = 0;
        for (size_t k = 0; k < sample.size(); ++k)
            worst = std::max(
                worst, std::abs(residuals[k] - v_.residual[sample[k]]) / sensitivity_[sample[k]]);
        // So few errors might all be small by luck.
        return sample.size() < kAuditRows
                   ? std::max(worst, kRoundoff<T> * std::sqrt(counted_.squares))
                   : worst;
    }

    const Points<T>& points_;
    Gram<double>& exact_;
    const Problem& problem_;
    Variables& v_;
    std::vector<double> sensitivity_, errors_;
    Travel counted_;
    double error_rate_ = 4 * kRoundoff<T>;
    bool audited_ = false;
};

}  // namespace

template <class T>
Status descend_and_verify(const Means<T>& means, Gram<double>& exact, const Problem& problem,
                          Variables& variables, Solution& solution) {
    Descent<T> descent(means, problem, variables, solution.iterations);
    Verifier<T> verifier(means, exact, problem, variables);
    const double most = most_allowance(means.points.matrix());
    double allowance = kUsualAllowance;
    for (int pass = 0; pass < 8; ++pass) {
        const Status status = descent.run(1 - 2 * allowance);
        const double tolerance = descent.tolerance();
        verifier.account_for(descent.travel(), tolerance);
        solution.gap = verifier.widest_gap();
        if (solution.gap >= kBarred) return Status::overflow;
        if (status != Status::converged || solution.gap <= tolerance) return status;

        // Small errors are made room for by going a little further. Large ones are removed, after
        // which the few moves that remain add almost none.
        const auto [typical, worst] =
            verifier.typical_and_worst_error(verifier.doubtful(tolerance / 2, 0));
        if (typical <= most * tolerance)
            allowance = std::min(most, 1.2 * std::max(allowance, worst / tolerance));
        verifier.recompute(verifier.doubtful(-worst - tolerance, allowance * tolerance));
    }
    return Status::imprecise;
}

template Status descend_and_verify(const Means<float>&, Gram<double>&, const Problem&, Variables&,
                                   Solution&);
template Status descend_and_verify(const Means<double>&, Gram<double>&, const Problem&, Variables&,
                                   Solution&);

}  // namespace wm
