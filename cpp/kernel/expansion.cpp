#include "kernel/expansion.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "kernel/audit.hpp"

namespace wm {

using std::size_t;

namespace {

// Vectors come class by class. With one function, taking them from both ends in turn mixes the
// signs, which keeps the partial sums and their rounding errors small.
std::vector<std::int32_t> summing_order(const Matrix& weights) {
    std::vector<std::int32_t> order = first_indices(weights.columns);
    if (weights.rows == 1)
        for (size_t k = 0; k < order.size(); ++k)
            order[k] = k % 2 ? order.size() - 1 - k / 2 : k / 2;
    return order;
}

}  // namespace

Expansion::Expansion(Team& team, const Matrix& vectors, const Kernel& kernel, const Matrix& weights,
                     double accuracy)
    : functions_(weights.rows),
      every_vector_(summing_order(weights)),
      runs_((vectors.rows + kSourceBlock - 1) / kSourceBlock),
      exact_{Points<double>(team, vectors, kernel), {}},
      accuracy_(accuracy) {
    std::vector<size_t> position(vectors.rows);
    for (size_t k = 0; k < vectors.rows; ++k) position[every_vector_[k]] = k;
    std::vector<std::pair<size_t, double>> terms;
    for (size_t function = 0; function < functions_; ++function) {
        terms.clear();
        for (size_t k = weights.offset(function); k < weights.offset(function + 1); ++k)
            terms.emplace_back(position[weights.indices[k]], weights.values[k]);
        if (!std::ranges::is_sorted(terms)) std::ranges::sort(terms);
        for (const auto& [at, weight] : terms) {
            std::vector<Run>& runs = runs_[at / kSourceBlock];
            if (runs.empty() || runs.back().function != function ||
                runs.back().end - runs.back().begin == kSourceBlock)
                runs.push_back({function, places_.size(), places_.size()});
            ++runs.back().end;
            places_.push_back(at % kSourceBlock);
            exact_.weights.push_back(weight);
        }
    }
    constexpr double kTooSmallToGain = 2e4;
    if (accuracy > 0 && suits_float32(vectors, kernel) && kernel.kind != KernelKind::linear &&
        vectors.rows > 2 * kAuditRows && vectors.rows * vectors.entry_cost() > kTooSmallToGain)
        calibrate(team);
}

// Measures float32 against float64 on some of the vectors, to learn which rows it can be trusted
// on.
void Expansion::calibrate(Team& team) {
    const Kernel& kernel = exact_.points.kernel();
    centre_ = centre_for(vectors(), kernel);
    fast_.emplace(Terms<float>{Points<float>(team, vectors(), kernel, centre_),
                               {exact_.weights.begin(), exact_.weights.end()}});
    const Points<float>& points = fast_->points;
    if (!points.all_representable()) return fast_.reset();

    const std::vector<std::int32_t> sample = audit_sample(first_indices(vectors().rows));
    std::vector<double> exact(sample.size() * functions_), fast(exact.size());
    team.for_each(2, [&](size_t which) {
        if (which == 0)
            return evaluate_panel<double>(team, exact_, {exact_.points, sample}, exact.data());
        evaluate_panel<float>(team, *fast_, {points, sample}, fast.data());
    });
    double worst = 0;
    for (size_t k = 0; k < exact.size(); ++k) {
        const double error =
            std::abs(fast[k] - exact[k]) / points.sensitivity(sample[k / functions_]);
        if (!std::isfinite(error)) return fast_.reset();
        worst = std::max(worst, error);
    }
    error_rate_ = kAuditSafety * worst;
    std::vector<double> errors;
    for (const size_t i : sample) errors.push_back(error_rate_ * points.sensitivity(i));
    std::ranges::sort(errors);
    typical_error_ = errors[errors.size() / 2];
    constexpr double kTooCoarseForSigns = 0.05;
    if (typical_error_ > std::max(accuracy_, kTooCoarseForSigns)) fast_.reset();
}

// out[target * functions_ + function], counting the targets from 0
template <class T>
void Expansion::evaluate_panel(Team& team, const Terms<T>& terms, Selection<T> targets,
                               double* out) const {
    std::vector<double> totals(functions_ * kPanel<T>);
    const auto add_rows = tile_loops<T>().add_rows;
    sweep<T>(team, {terms.points, every_vector_}, targets,
             [&](auto first, auto count, const T* tile) {
                 std::array<const T*, kSourceBlock> values;
                 for (size_t s = 0; s < count; s += kSourceBlock)
                     for (const Run& run : runs_[(first + s) / kSourceBlock]) {
                         for (size_t k = run.begin; k < run.end; ++k)
                             values[k - run.begin] = tile + (s + places_[k]) * kPanel<T>;
                         add_rows(values.data(), &terms.weights[run.begin], run.end - run.begin, 0,
                                  &totals[run.function * kPanel<T>]);
                     }
             });
    for (size_t t = 0; t < targets.size(); ++t)
        for (size_t function = 0; function < functions_; ++function)
            out[t * functions_ + function] = totals[function * kPanel<T> + t];
}

void Expansion::evaluate(Team& team, const Matrix& rows, std::span<const double> cuts,
                         double* out) const {
    const Kernel& kernel = exact_.points.kernel();
    std::vector<char> done(rows.rows);
    const auto good_enough = [&](const double* values, double error) {
        if (uses_float32() && error <= accuracy_) return true;
        const auto clear = [&](double cut, double value) { return std::abs(value - cut) > error; };
        return !cuts.empty() && std::equal(cuts.begin(), cuts.end(), values, clear);
    };
    if (cuts.empty() ? uses_float32() : fast_.has_value()) {
        const std::vector<std::int32_t> panel = first_indices(kPanel<float>);
        for_panels(team, fast_->points, vectors().rows, rows.rows, [&](size_t begin, size_t end) {
            Team alone(1);
            const Points<float> targets(alone, rows.slice(begin, end), kernel, centre_);
            evaluate_panel<float>(team, *fast_, {targets, Indices(panel).first(end - begin)},
                                  out + begin * functions_);
            for (size_t t = 0; t < end - begin; ++t)
                done[begin + t] =
                    targets.representable(t) && good_enough(out + (begin + t) * functions_,
                                                            error_rate_ * targets.sensitivity(t));
        });
    }
    std::vector<std::int32_t> rest;
    for (size_t row = 0; row < rows.rows; ++row)
        if (!done[row]) rest.push_back(row);
    if (rest.empty()) return;
    const Points<double> targets(team, rows, kernel);
    for_panels(team, exact_.points, vectors().rows, rest.size(), [&](size_t begin, size_t end) {
        std::vector<double> values((end - begin) * functions_);
        evaluate_panel(team, exact_, Selection<double>{targets, rest}.part(begin, end),
                       values.data());
        for (size_t t = begin; t < end; ++t)
            std::copy_n(&values[(t - begin) * functions_], functions_, out + rest[t] * functions_);
    });
}

}  // namespace wm
