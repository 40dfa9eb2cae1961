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
    if (!(accuracy > 0) || !suits_float32(vectors, kernel) || kernel.kind == KernelKind::linear ||
        vectors.rows <= kPanel<float>)
        return;
    // With many classes the sums cost more than the kernel does, and a copy saves nothing on them.
    if (weights.entries() > vectors.rows * vectors.entry_cost()) return;
    if (!prepare_float32(team)) fast_.reset();
    // On wide rows the copy would take much memory, and the loops wait for it.
    if (!uses_float32() && kernel.factorises() && !vectors.sparse() && !vectors.has_dear_entries())
        close_.emplace(team, terms_, vectors_);
}

// Such a model takes only the sides of its cuts from float32.
bool Expansion::is_small() const { return vectors().rows * vectors().entry_cost() <= 2e4; }

// Returns whether it is of any use.
bool Expansion::prepare_float32(Team& team) {
    if (!fast_.emplace(team, terms_, vectors_).vectors().all_representable()) return false;
    team.for_each(2, [&](size_t tight) {
        (tight ? tight_bound_ : loose_bound_) = typical_bound(team, tight ? 0 : INFINITY);
    });
    return tight_bound_ <= std::max(accuracy_, kCoarsestForSides);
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

// One panel of rows in float64: by factors if that is accurate enough for them.
std::vector<double> Expansion::evaluate_closely(Team& team, const Matrix& rows) const {
    const size_t width = functions();
    std::vector<double> values(rows.rows * width), bounds(values.size(), INFINITY);
    std::vector<std::int32_t> rest = first_indices(rows.rows);
    if (close_) {
        close_->evaluate(team, {close_->prepare(rows), rest}, INFINITY, values.data(),
                         bounds.data());
        std::erase_if(rest, [&](size_t row) {
            return std::ranges::all_of(std::span(bounds).subspan(row * width, width),
                                       [&](double bound) { return bound <= accuracy_; });
        });
    }
    if (rest.empty()) return values;
    std::vector<double> exact(rest.size() * width);
    terms_.evaluate(team, vectors_, {{team, rows, vectors_.kernel()}, rest}, exact.data());
    for (size_t k = 0; k < rest.size(); ++k)
        std::copy_n(exact.data() + k * width, width, values.data() + rest[k] * width);
    return values;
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
    const bool must_agree = !cuts.empty() && uses_float32();
    for_panels(team, vectors_, vectors().rows, rest.size(), [&](size_t begin, size_t end) {
        const Indices panel = Indices(rest).subspan(begin, end - begin);
        const std::vector<double> exact = evaluate_closely(team, Gathered(rows, panel).matrix);
        for (const double* value = exact.data(); const size_t row : panel) {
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
