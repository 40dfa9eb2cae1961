#include "kernel/expansion.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "kernel/audit.hpp"

namespace wm {

using std::size_t;

Expansion::Expansion(Team& team, const Matrix& vectors, const Kernel& kernel, const Matrix& weights,
                     double accuracy)
    : functions_(weights.rows),
      every_vector_(first_indices(vectors.rows)),
      runs_((vectors.rows + kSourceBlock - 1) / kSourceBlock),
      exact_{Points<double>(team, vectors, kernel), {}} {
    for (size_t function = 0; function < functions_; ++function)
        for (size_t k = weights.offset(function); k < weights.offset(function + 1); ++k) {
            std::vector<Run>& runs = runs_[weights.indices[k] / kSourceBlock];
            if (runs.empty() || runs.back().function != function ||
                runs.back().end != places_.size() ||
                runs.back().end - runs.back().begin == kSourceBlock)
                runs.push_back({function, places_.size(), places_.size()});
            ++runs.back().end;
            places_.push_back(weights.indices[k] % kSourceBlock);
            exact_.weights.push_back(weights.values[k]);
        }
    constexpr double kTooSmallToGain = 2e4;
    if (accuracy > 0 && suits_float32(vectors, kernel) && kernel.kind != KernelKind::linear &&
        vectors.rows > 2 * kAuditRows && vectors.rows * vectors.entry_cost() > kTooSmallToGain)
        calibrate(team, accuracy);
}

// Measures float32 against float64 on some of the vectors, to learn which rows it can be trusted
// on.
void Expansion::calibrate(Team& team, double accuracy) {
    const Kernel& kernel = exact_.points.kernel();
    centre_ = centre_for(vectors(), kernel);
    fast_.emplace(Terms<float>{Points<float>(team, vectors(), kernel, centre_),
                               {exact_.weights.begin(), exact_.weights.end()}});
    const Points<float>& points = fast_->points;
    if (!points.all_representable()) return fast_.reset();

    const std::vector<std::int32_t> sample = audit_sample(every_vector_);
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
    highest_sensitivity_ = accuracy / (kAuditSafety * worst);
    const auto trusted = [&](size_t i) { return points.sensitivity(i) <= highest_sensitivity_; };
    if (2 * size_t(std::ranges::count_if(sample, trusted)) < sample.size()) fast_.reset();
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

void Expansion::evaluate(Team& team, const Matrix& rows, double* out) const {
    const Kernel& kernel = exact_.points.kernel();
    std::vector<char> done(rows.rows);
    if (fast_) {
        const std::vector<std::int32_t> panel = first_indices(kPanel<float>);
        for_panels(team, fast_->points, vectors().rows, rows.rows, [&](size_t begin, size_t end) {
            Team alone(1);
            const Points<float> targets(alone, rows.slice(begin, end), kernel, centre_);
            evaluate_panel<float>(team, *fast_, {targets, Indices(panel).first(end - begin)},
                                  out + begin * functions_);
            for (size_t t = 0; t < end - begin; ++t)
                done[begin + t] =
                    targets.representable(t) && targets.sensitivity(t) <= highest_sensitivity_;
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
