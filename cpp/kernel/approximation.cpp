#include "kernel/approximation.hpp"

#include <array>
#include <cmath>

namespace wm {

using std::size_t;

namespace {

// A bound is this many standard errors.
constexpr double kDeviations = 6;

// Dither cannot part terms whose exponents differ by less than a last digit. Together they err by
// at most this share of their standard errors, added in full.
constexpr double kUndithered = 0.05;

template <class T>
auto copy_of(Team& team, const Points<double>& vectors, std::span<const double> centre) {
    auto copy = std::make_shared<Points<T>>(team, vectors.matrix(), vectors.kernel(), centre,
                                            sizeof(T) == 4 ? Dither::yes : Dither::no);
    copy->make_postings();
    return copy;
}

}  // namespace

template <class T>
Approximation<T>::Approximation(Team& team, const Terms& terms, const Points<double>& vectors)
    : terms_(terms),
      centre_(centre_for(vectors.matrix(), vectors.kernel())),
      vectors_(copy_of<T>(team, vectors, centre_)) {
    round_terms();
    if (dithered()) bound_norms(team, vectors);
}

template <class T>
Approximation<T>::Approximation(const Approximation& whole, const Terms& terms, Indices functions)
    : terms_(terms), centre_(whole.centre_), vectors_(whole.vectors_) {
    round_terms();
    for (size_t f = 0; f < functions.size(); ++f)
        functions_[f].norm = whole.functions_[functions[f]].norm;
}

template <class T>
void Approximation<T>::round_terms() {
    weights_.resize(terms_.weights().size());
    error_weights_.resize(weights_.size());
    factors_.assign(weights_.size(), 1);
    functions_.assign(terms_.functions(), {.deviations = kDeviations});
    std::vector<size_t> counts(terms_.functions());
    for (size_t block = 0; block < terms_.blocks(); ++block) {
        const Indices members = terms_.vectors_of(block);
        std::array<double, kSourceBlock> gains;
        for (size_t place = 0; place < members.size(); ++place)
            gains[place] = dithered() ? vectors_->gain(members[place]) : 1;
        for (const auto [function, begin, end] : terms_.runs_of(block))
            for (size_t k = begin; k < end; ++k) {
                const size_t place = terms_.place(k);
                const double weight = terms_.weights()[k];
                const double size = std::abs(weight) * vectors_->error_scale(members[place]);
                // Equal terms would round each short sum alike, so those are stretched too.
                if (dithered())
                    factors_[k] = 1 + random_fraction(~(k - (k - begin) % kDitheredRun));
                weights_[k] = weight * gains[place] / factors_[k];
                error_weights_[k] = size * gains[place];
                functions_[function].weight += dithered() ? size * size : size;
                ++counts[function];
            }
    }
    if (!dithered()) return;
    for (size_t f = 0; f < counts.size(); ++f) {
        functions_[f].weight = std::sqrt(functions_[f].weight);
        functions_[f].deviations = std::hypot(kDeviations, kUndithered * std::sqrt(counts[f]));
    }
}

// A function's norm is at most the sum of its runs' norms, which take few kernel values.
template <class T>
void Approximation<T>::bound_norms(Team& team, const Points<double>& vectors) {
    const auto weights = terms_.weights();
    std::vector<std::vector<double>> parts(terms_.blocks());
    team.for_each(parts.size(), [&](size_t block) {
        Team alone(1);
        std::array<double, kSourceBlock * kSourceBlock> kernel;
        kernel_square<double>(alone, {vectors, terms_.vectors_of(block)}, kernel.data(),
                              kSourceBlock);
        for (const auto [function, begin, end] : terms_.runs_of(block)) {
            double square = 0;
            for (size_t k = begin; k < end; ++k)
                for (size_t l = begin; l < end; ++l)
                    square += weights[k] * weights[l] *
                              kernel[terms_.place(k) * kSourceBlock + terms_.place(l)];
            parts[block].push_back(std::sqrt(std::abs(square)));
        }
    });
    for (size_t block = 0; block < parts.size(); ++block)
        for (size_t r = 0; const Run& run : terms_.runs_of(block))
            functions_[run.function].norm += parts[block][r++];
}

template <class T>
Points<T> Approximation<T>::prepare(const Matrix& rows) const {
    Team alone(1);
    return {alone, rows, vectors_->kernel(), centre_};
}

template <class T>
void Approximation<T>::evaluate(Team& team, Selection<T> targets, double enough, double* values,
                                double* bounds) const {
    if (!vectors_->all_flat() || targets.flat_rows() == targets.size())
        return evaluate_alike(team, targets, enough, values, bounds);
    // A flat row must be measured in the same way, whatever its company.
    const size_t width = terms_.functions();
    for (const bool flat : {false, true}) {
        std::vector<std::int32_t> rows, places;
        for (size_t t = 0; t < targets.size(); ++t)
            if (targets.points.is_flat(targets.rows[t]) == flat)
                rows.push_back(targets.rows[t]), places.push_back(t);
        if (rows.empty()) continue;
        std::vector<double> their_values(rows.size() * width), their_bounds(their_values.size());
        evaluate_alike(team, {targets.points, rows}, enough, their_values.data(),
                       their_bounds.data());
        for (size_t k = 0; k < rows.size(); ++k) {
            std::copy_n(&their_values[k * width], width, values + places[k] * width);
            std::copy_n(&their_bounds[k * width], width, bounds + places[k] * width);
        }
    }
}

template <class T>
void Approximation<T>::evaluate_alike(Team& team, Selection<T> targets, double enough,
                                      double* values, double* bounds) const {
    const Kernel& kernel = vectors_->kernel();
    const TileLoops<T>& loops = tile_loops<T>();
    const size_t functions = terms_.functions();
    const bool tighten = std::isfinite(enough) && kernel.measure() != Measure::dot;
    std::vector<double> sizes(tighten ? targets.size() * functions : 0);
    const auto add = [&, dither = dithered()](auto kernels, Run run, double* totals) {
        const T *weights = &weights_[run.begin], *errors = &error_weights_[run.begin];
        if (dither) {
            loops.add_dithered(kernels, weights, &factors_[run.begin], run.size(), totals);
            if (tighten) loops.add_squares(kernels, errors, run.size(), totals + kPanel<T>);
        } else {
            loops.add_rows(kernels, weights, run.size(), 0, totals);
            if (tighten) loops.add_rows(kernels, errors, run.size(), 0, totals + kPanel<T>);
        }
    };
    double* const outs[] = {values, sizes.data()};
    terms_.template evaluate<T>(team, *vectors_, targets, {outs, size_t(1 + tighten)}, add);

    const Points<T>& rows = targets.points;
    for (size_t t = 0; t < targets.size(); ++t, values += functions, bounds += functions) {
        const size_t row = targets.rows[t];
        if (!rows.representable(row)) {
            std::fill_n(bounds, functions, INFINITY);
            continue;
        }
        // No dither reaches the rounding of the row itself, which all its terms share. That scales
        // the value, and moves the row in feature space.
        const double scaled =
            dithered() ? kDeviations * kRoundoff<T> * std::pow(rows.error_scale(row), 2) : 0;
        const double moved = std::sqrt(2 * kernel.gamma) * rows.displacement(row);
        const double rate = rows.standard_error(row, 1);
        const auto bound = [&](size_t f, double error) {
            return scaled * std::abs(values[f]) + moved * functions_[f].norm +
                   functions_[f].deviations * error;
        };
        for (size_t f = 0; f < functions; ++f) bounds[f] = bound(f, rate * functions_[f].weight);
        for (size_t f = 0; tighten && f < functions; ++f) {
            if (bounds[f] <= enough) continue;
            const double sum = sizes[t * functions + f], size = dithered() ? std::sqrt(sum) : sum;
            bounds[f] = bound(f, rows.standard_error(row, functions_[f].weight, size));
        }
    }
}

template class Approximation<float>;
template class Approximation<double>;

}  // namespace wm
