#include "kernel/expansion.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>

namespace wm {

using std::size_t;

namespace {

// With a larger bound than this, so many sides are in doubt that float32 gains too little.
constexpr double kCoarsestForSides = 0.1;

}  // namespace

Expansion::Expansion(Team& team, const Matrix& vectors, const Kernel& kernel, const Matrix& weights,
                     double accuracy)
    : replicates_(team, vectors, kernel),
      terms_(weights, replicates_),
      vectors_(team, vectors, kernel),
      accuracy_(accuracy) {
    constexpr double kTooSmallToGain = 2e4;
    if (!(accuracy > 0) || !suits_float32(vectors, kernel) || kernel.kind == KernelKind::linear ||
        vectors.rows <= kPanel<float> || vectors.rows * vectors.entry_cost() <= kTooSmallToGain)
        return;
    // With many classes the sums cost more than the kernel does, and float32 saves nothing on them.
    if (weights.entries() > vectors.rows * vectors.entry_cost()) return;
    if (fast_.emplace(team, terms_, vectors_).vectors().all_representable()) {
        team.for_each(2, [&](size_t tight) {
            (tight ? tight_bound_ : loose_bound_) = typical_bound(team, tight ? 0 : INFINITY);
        });
        if (tight_bound_ <= std::max(accuracy, kCoarsestForSides)) return;
    }
    fast_.reset();
}

// The median, over a few of the vectors, of the worst function's bound.
double Expansion::typical_bound(Team& team, double enough) const {
    constexpr size_t kSample = 15;
    const size_t first = (vectors().rows - kSample) / 2;
    const Points<float> sample = fast_->prepare(vectors().slice(first, first + kSample));
    std::vector<double> values(kSample * functions()), bounds(values.size());
    fast_->evaluate(team, {sample, first_indices(kSample)}, enough, values.data(), bounds.data());
    std::array<double, kSample> worst{};
    for (size_t k = 0; k < bounds.size(); ++k)
        worst[k / functions()] = std::max(worst[k / functions()], bounds[k]);
    std::ranges::sort(worst);
    return worst[kSample / 2];
}

// For Approximation::evaluate: infinite, unless tighter bounds are worth their cost.
double Expansion::enough_for(double accuracy, size_t functions, bool sides) const {
    const bool tighten =
        loose_bound_ > accuracy / 2 && (!sides || loose_bound_ * functions > 2 * kCoarsestForSides);
    return tighten ? accuracy : INFINITY;
}

// Evaluates one panel of rows in float32, and marks the values that serve as `done`.
void Expansion::try_float32(Team& team, const Matrix& rows, std::span<const double> cuts,
                            double* out, char* done) const {
    const size_t width = functions();
    const double accuracy = uses_float32() ? accuracy_ : -1;
    std::vector<double> bounds(rows.rows * width);
    fast_->evaluate(team, {fast_->prepare(rows), first_indices(rows.rows)},
                    enough_for(accuracy, width, !cuts.empty()), out, bounds.data());
    const double* bound = bounds.data();
    for (size_t row = 0; row < rows.rows; ++row)
        for (size_t f = 0; f < width; ++f, ++bound, ++out)
            *done++ = *bound <= accuracy || (!cuts.empty() && *bound < std::abs(*out - cuts[f]));
}

void Expansion::evaluate(Team& team, const Matrix& rows, std::span<const double> cuts,
                         double* out) const {
    const size_t width = functions();
    std::vector<char> done(rows.rows * width);
    if (cuts.empty() ? uses_float32() : fast_.has_value())
        for_panels(team, fast_->vectors(), vectors().rows, rows.rows,
                   [&](size_t begin, size_t end) {
                       try_float32(team, rows.slice(begin, end), cuts, out + begin * width,
                                   &done[begin * width]);
                   });
    std::vector<std::int32_t> rest;
    for (size_t row = 0; row < rows.rows; ++row)
        if (width && std::memchr(&done[row * width], false, width)) rest.push_back(row);
    if (rest.empty()) return;
    const Points<double> targets(team, rows, vectors_.kernel());
    const bool must_agree = !cuts.empty() && uses_float32();
    for_panels(team, vectors_, vectors().rows, rest.size(), [&](size_t begin, size_t end) {
        std::vector<double> exact((end - begin) * width);
        terms_.evaluate(team, vectors_, Selection<double>{targets, rest}.part(begin, end),
                        exact.data());
        for (const double* value = exact.data();
             const size_t row : Indices(rest).subspan(begin, end - begin)) {
            bool crossed = false;
            for (size_t f = 0, k = row * width; f < width; ++f, ++k, ++value) {
                if (done[k]) continue;
                crossed |= must_agree && (*value <=> cuts[f]) != (out[k] <=> cuts[f]);
                out[k] = *value;
            }
            // Without cuts the row might keep a float32 value, and the two answers must agree.
            if (crossed) evaluate(team, rows.slice(row, row + 1), {}, out + row * width);
        }
    });
}

}  // namespace wm
