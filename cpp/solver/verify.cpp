#include "solver/verify.hpp"

#include <utility>

namespace wm {
namespace {

using std::int32_t;
using std::size_t;

// The part of the tolerance left for rounding errors at each end of the gap, at first.
constexpr double kUsualAllowance = 0.04;

// And at most: where kernel values are dear, more iterations cost less than float64 does.
double most_allowance(const Matrix& data, const Kernel& kernel) {
    return data.has_dear_entries() && kernel.kind != KernelKind::precomputed ? 0.4 : 0.12;
}

// Each end of the gap is allowed this many standard errors.
constexpr double kDeviations = 3;

constexpr size_t kTriedRows = 16;

// Keeps, for each residual, a bound on its rounding error.
template <class T>
class Verifier {
  public:
    Verifier(const Resources<T>& resources, Gram<double>& exact, const Problem& problem,
             Variables& v)
        : points_(resources.points),
          gram_(resources.gram),
          exact_(exact),
          problem_(problem),
          v_(v),
          errors_(v.size()),
          counted_(v.size()) {}

    // Whether a variable has an error above `least`, and could lie further than `reach` on the
    // wrong side of its threshold.
    auto doubt(double reach, double least) const {
        const Ranges ranges = v_.ranges();
        return [=, this, middles = std::array{ranges[0].middle(), ranges[1].middle()}](size_t i) {
            return (errors_[i] > least) &
                   (v_.violation(i, middles[v_.group(i)]) + errors_[i] > reach);
        };
    }

    // Adds the errors of the moves made since the last call. Those of different variables are
    // added in full, since replicates err alike. Errors up to `most` of the tolerance can be made
    // room for.
    void count_moves(double tolerance, double most) {
        // A kernel value errs the same way every time, so its error follows a variable's net
        // change. That of the sums follows each step.
        Moves moves;
        double weight = 0, squares = 0;
        for (size_t i = 0; i < v_.size(); ++i) {
            if (v_.travel[i] == 0) continue;
            const double travel = std::sqrt(std::exchange(v_.travel[i], 0));
            const double change = v_.state[i].beta - std::exchange(counted_[i], v_.state[i].beta);
            const double step = std::max(std::abs(change), travel / 2);
            moves.add(v_.rows[i], step * scale(i));
            weight += step * scale(i);
            squares += std::pow(travel * scale(i), 2);
            errors_[i] += kDeviations * kRoundoff<T> * v_.ridge[i] * travel;
        }
        if constexpr (sizeof(T) == 8) return add_float64_errors(first_indices(v_.size()), squares);

        const std::vector<double> before = errors_;
        for (size_t i = 0; i < v_.size(); ++i)
            errors_[i] += kDeviations * points_.standard_error(v_.rows[i], weight);
        if (points_.kernel().measure() == Measure::dot) return;

        // That took a distance kernel's values to be 1. A pass over them gives tighter bounds.
        const auto tighten = [&](Indices variables) {
            std::vector<double> sizes(variables.size());
            gram_.product(moves.rows, moves.steps, pick(v_.rows, variables), sizes.data());
            for (size_t k = 0; const int32_t i : variables)
                errors_[i] = before[i] +
                             kDeviations * points_.standard_error(v_.rows[i], weight, sizes[k++]);
        };
        if (gram_.remembers()) return tighten(doubtful(-tolerance, kUsualAllowance * tolerance));
        // Without kept rows it costs a third of what float64 does, so a few show if it spares that.
        std::vector<int32_t> close = doubtful(-tolerance, most * tolerance);
        const auto bounded = std::stable_partition(close.begin(), close.end(),
                                                   [&](int32_t i) { return v_.is_free(i); });
        for (const Indices kind :
             {Indices(close.begin(), bounded), Indices(bounded, close.end())}) {
            if (kind.empty()) continue;
            const Indices few = kind.first(std::min(kind.size(), kTriedRows));
            tighten(few);
            const auto is_doubtful = doubt(-tolerance, most * tolerance);
            if (2 * size_t(std::ranges::count_if(few, is_doubtful)) < few.size())
                tighten(kind.subspan(few.size()));
        }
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

    std::vector<int32_t> doubtful(double reach, double least) const {
        return indices_where(v_.size(), doubt(reach, least));
    }

    std::pair<double, double> typical_and_worst_error(std::vector<int32_t> variables) const {
        if (variables.empty()) return {0, 0};
        std::ranges::sort(variables, {}, [&](int32_t i) { return errors_[i]; });
        return {errors_[variables[variables.size() / 2]], errors_[variables.back()]};
    }

    // Makes these residuals afresh in float64. Most are those of support vectors, whose kernel
    // values among themselves serve twice.
    void recompute(std::vector<int32_t> variables) {
        if (variables.empty()) return;
        std::stable_partition(variables.begin(), variables.end(),
                              [&](int32_t i) { return v_.state[i].beta != 0; });
        Moves inside, outside;
        std::vector<double> residuals;
        std::vector<char> chosen(v_.size());
        for (const int32_t i : variables) {
            chosen[i] = true;
            inside.add(v_.rows[i], -v_.state[i].beta);
            residuals.push_back(problem_.target[i] - v_.ridge[i] * v_.state[i].beta);
        }
        double squares = 0;
        for (size_t i = 0; i < v_.size(); ++i) {
            if (!chosen[i]) outside.add(v_.rows[i], -v_.state[i].beta);
            squares += std::pow(v_.state[i].beta * scale(i), 2);
        }
        const std::vector<int32_t> rows = pick(v_.rows, variables);
        exact_.square_product(rows, inside.steps, residuals.data());
        exact_.product(outside.rows, outside.steps, rows, residuals.data());
        for (size_t k = 0; const int32_t i : variables) {
            v_.residual[i] = residuals[k++];
            errors_[i] = 0;
        }
        add_float64_errors(variables, squares);
    }

  private:
    double scale(size_t i) const { return points_.error_scale(v_.rows[i]); }

    // These are counted as independent. They matter only where the float64 formula itself is in
    // doubt.
    void add_float64_errors(Indices variables, double squares) {
        for (const int32_t i : variables)
            errors_[i] += kDeviations * kRoundoff<double> * scale(i) * std::sqrt(squares);
    }

    const Points<T>& points_;
    Gram<T>& gram_;
    Gram<double>& exact_;
    const Problem& problem_;
    Variables& v_;
    std::vector<double> errors_;
    std::vector<double> counted_;  // each variable's value when its moves were last counted
};

}  // namespace

template <class T>
Status descend_and_verify(const Resources<T>& resources, Gram<double>& exact,
                          const Problem& problem, Variables& variables, Solution& solution) {
    Descent<T> descent(resources, problem, variables, solution.iterations);
    Verifier<T> verifier(resources, exact, problem, variables);
    const double most = most_allowance(resources.points.matrix(), resources.points.kernel());
    double allowance = kUsualAllowance;
    for (int pass = 0; pass < 8; ++pass) {
        const Status status = descent.run(1 - 2 * allowance);
        const double tolerance = descent.tolerance();
        verifier.count_moves(tolerance, most);
        solution.gap = verifier.widest_gap();
        if (solution.gap >= kBarred) return Status::overflow;
        if (status == Status::iteration_limit) {
            // Only the gap's size is left to report, and its leading digits will do.
            verifier.recompute(
                verifier.doubtful(gap_of(variables.ranges()) / 2, solution.gap / 100));
            solution.gap = verifier.widest_gap();
        }
        if (status != Status::converged || solution.gap <= tolerance) return status;

        // Small errors are made room for by going a little further. Large ones are removed, after
        // which the few moves that remain add almost none.
        const auto [typical, worst] =
            verifier.typical_and_worst_error(verifier.doubtful(-tolerance, 0));
        if (typical <= most * tolerance)
            allowance = std::min(most, 1.2 * std::max(allowance, worst / tolerance));
        verifier.recompute(verifier.doubtful(-tolerance, allowance * tolerance));
        if ((solution.gap = verifier.widest_gap()) <= tolerance) return status;
    }
    return Status::imprecise;
}

template Status descend_and_verify(const Resources<float>&, Gram<double>&, const Problem&,
                                   Variables&, Solution&);
template Status descend_and_verify(const Resources<double>&, Gram<double>&, const Problem&,
                                   Variables&, Solution&);

}  // namespace wm
