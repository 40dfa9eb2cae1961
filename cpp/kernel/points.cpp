#include "kernel/points.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <utility>

namespace wm {
namespace {

// Standard errors, in units of roundoff and relative to the number concerned. One rounding has the
// first. A kernel's formula, its weight and the short sum that it joins together have the second.
constexpr double kRounding = 0.42, kTermError = 2.5;

double root_sum_square(double a, double b) { return std::sqrt(a * a + b * b); }

double sparse_norm(std::span<const double> row, Measure measure) {
    double total = 0;
    for (const double x : row)
        total += measure == Measure::manhattan_distance ? std::abs(x) : x * x;
    return total;
}

// As TileLoops::convert, for the entries of a sparse row.
template <class T>
SelfProduct convert_sparse(std::span<const double> row, double scale, T* out) {
    SelfProduct product;
    double repeats = 0, last = 0;
    for (const double x : row) {
        product.lost += std::pow(scale * x - (*out++ = scale * x), 2);
        product.total += x * x;
        product.partial_squares += product.total * product.total;
        repeats += std::abs(x) == std::exchange(last, std::abs(x));
    }
    // Equal terms, as in normalised counts, are rounded the same way time after time.
    product.partial_squares += std::pow(0.3 * repeats * product.total, 2);
    return product;
}

// Rounds a row of a given kernel, and returns a size that none of its values exceeds. The tiniest
// become zero, since some processors crawl through subnormal numbers.
template <class T>
double convert_kernel_row(std::span<const double> row, T* out) {
    constexpr float kTiniest = 1e-24f;
    auto largest = std::bit_cast<std::int32_t>(float(kTiniest / kRoundoff<float>));
    for (std::size_t j = 0; j < row.size(); ++j) {
        // Sizes are ordered as their bits are, and a loop over those is vectorised.
        const auto bits = std::bit_cast<std::int32_t>(float(row[j])), size = bits & INT32_MAX;
        out[j] = std::bit_cast<float>(size < std::bit_cast<std::int32_t>(kTiniest) ? 0 : bits);
        largest = std::max(largest, size);
    }
    return std::bit_cast<float>(largest);
}

}  // namespace

// The mixing steps of SplitMix64.
double random_fraction(std::uint64_t seed) {
    std::uint64_t bits = (seed + 1) * 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return (bits >> 11) * 0x1p-53;
}

std::vector<std::int32_t> first_indices(std::size_t count) {
    std::vector<std::int32_t> indices(count);
    std::iota(indices.begin(), indices.end(), 0);
    return indices;
}

Gathered::Gathered(const Matrix& from, Indices rows) {
    if (std::size_t(rows.back() - rows.front()) + 1 == rows.size()) {
        matrix = from.slice(rows.front(), rows.back() + 1);
        return;
    }
    if (from.sparse()) starts_.push_back(0);
    values_.reserve(rows.size() * (from.entries() / from.rows));
    for (const std::size_t row : rows) {
        const std::size_t begin = from.offset(row), end = from.offset(row + 1);
        values_.insert(values_.end(), from.values + begin, from.values + end);
        if (!from.sparse()) continue;
        indices_.insert(indices_.end(), from.indices + begin, from.indices + end);
        starts_.push_back(values_.size());
    }
    matrix = {rows.size(), from.columns, values_.data(), from.sparse() ? starts_.data() : nullptr,
              indices_.data()};
}

std::vector<double> centre_for(const Matrix& matrix, const Kernel& kernel) {
    if (matrix.sparse()) return {};
    std::vector<double> centre(matrix.columns);
    if (kernel.measure() == Measure::dot) return centre;
    const std::size_t sample = std::min(matrix.rows, 8 + matrix.rows / 64);
    for (std::size_t k = 0; k < sample; ++k) {
        const double* row = matrix.values + matrix.offset(k * matrix.rows / sample);
        for (std::size_t f = 0; f < matrix.columns; ++f) centre[f] += row[f] * (1.0 / sample);
    }
    return centre;
}

bool suits_float32(const Matrix& matrix, const Kernel& kernel) {
    if (kernel.kind == KernelKind::precomputed) return false;
    if (kernel.kind == KernelKind::linear) return true;
    // Made from norms, a distance loses too much between close rows for other kernels.
    const bool delicate = kernel.measure() != Measure::dot && !kernel.factorises();
    return !(matrix.sparse() && delicate) && kernel.gamma > 1e-20 && kernel.gamma < 1e20;
}

template <class T>
Points<T>::Points(Team& team, const Matrix& matrix, const Kernel& kernel,
                  std::span<const double> centre, Dither dither)
    : matrix_(matrix),
      kernel_(kernel),
      is_copy_(sizeof(T) == 4 || !centre.empty()),
      norms_(matrix.rows),
      error_scales_(matrix.rows, std::sqrt(kTermError)),
      displacements_(is_copy_ ? matrix.rows : 0),
      exponents_(by_factors() ? matrix.rows : 0),
      flat_(sizeof(T) == 4 && matrix.sparse() ? matrix.rows : 0) {
    const double terms = matrix.entries() / (matrix.rows + 1e-9);
    sum_error_ = kRounding * std::sqrt(std::min<double>(terms, kFeatureRun) + terms / kFeatureRun);
    if (is_copy_) {
        values_ = copy_.reserve(matrix.entries());
    } else if constexpr (sizeof(T) == 8) {
        values_ = matrix.values + matrix.offset(0);
        if (!matrix.sparse() && kernel.measure() != Measure::dot) return;
    }
    team.for_ranges(matrix.rows, 1 + 5e4 / matrix.entry_cost(), [&](auto begin, auto end) {
        for (std::size_t i = begin; i < end; ++i) prepare(i, centre, dither);
    });
    all_flat_ = !flat_.empty() && std::ranges::all_of(flat_, std::identity{});
}

template <class T>
void Points<T>::prepare(std::size_t i, std::span<const double> centre, Dither dither) {
    const std::span row(matrix_.values + matrix_.offset(i), matrix_.values + matrix_.offset(i + 1));
    if (!is_copy_) {
        norms_[i] = kernel_.kind == KernelKind::precomputed ? std::abs(row[i])
                    : matrix_.sparse()
                        ? sparse_norm(row, kernel_.measure())
                        : tile_loops<double>().sum_of_squares(row.data(), row.size());
        error_scales_[i] = error_scale_for(norms_[i], sum_error_);
    } else if (kernel_.kind == KernelKind::precomputed) {
        norms_[i] = convert_kernel_row(row, copy_.data() + i * row.size());
        error_scales_[i] = error_scale_for(norms_[i], kRounding);
    } else {
        const bool dithered = dither == Dither::yes && by_factors();
        const double stretch = dithered ? 1 + random_fraction(2 * i) : 1;
        const double shift = dithered ? random_fraction(2 * i + 1) - 0.5 : 0;
        const double rate = kernel_.gamma * kLog2e;
        const T slope = by_factors() ? 2 * rate * stretch : 0;
        const double scale = dithered ? 2 * rate / slope : 1;

        T* const out = copy_.data() + (matrix_.offset(i) - matrix_.offset(0));
        const auto [norm, partial_squares, lost] =
            matrix_.sparse()
                ? convert_sparse(row, scale, out)
                : tile_loops<T>().convert(row.data(), centre.data(), scale, row.size(), out);
        // Both rows of a product are rounded, and so is each partial sum.
        const double roundings = 2 + (norm > 0 ? partial_squares / norm / norm : 0);
        norms_[i] = norm;
        error_scales_[i] = error_scale_for(norm, kRounding * std::sqrt(roundings));
        displacements_[i] = std::sqrt(lost);
        if (!flat_.empty())
            flat_[i] = std::ranges::adjacent_find(row, std::not_equal_to{}) == row.end();
        if (by_factors()) exponents_[i] = {T(shift - rate * norm), slope};
    }
}

template <class T>
void Points<T>::make_postings() {
    if constexpr (sizeof(T) == 4)
        if (!all_flat_) postings_ = Postings::of(sources({}, matrix_.rows));
}

template <class T>
double Points<T>::gain(std::size_t i) const {
    return std::exp2(-kernel_.gamma * kLog2e * norms_[i] - exponents_[i].offset);
}

// The root of the error between this row and one like it, given the relative error in their
// product. By the Cauchy-Schwarz inequality, two such roots multiplied serve for unlike rows.
template <class T>
double Points<T>::error_scale_for(double norm, double error) const {
    const double gamma = kernel_.gamma, base = gamma * norm + std::abs(kernel_.coef0);
    const double base_error =
        base > 0 ? root_sum_square(error * (gamma * norm / base), 2 * kRounding) : 0;
    switch (kernel_.kind) {
        case KernelKind::linear:
        case KernelKind::precomputed:
            return std::sqrt(norm) * std::sqrt(root_sum_square(kTermError, error));
        case KernelKind::poly:
            return std::pow(base, 0.5 * kernel_.degree) *
                   std::sqrt(root_sum_square(kTermError, kernel_.degree * base_error));
        case KernelKind::sigmoid:
            // Large arguments saturate, which in float64 leaves no error worth counting.
            return std::sqrt(root_sum_square(kTermError, sizeof(T) == 4 ? base * base_error : 0));
        default:
            break;
    }
    // What is left is the error in s, gamma times the distance, between close rows.
    double in_s = gamma * norm * root_sum_square(2 * error, 3 * kRounding);
    if (sizeof(T) == 8 && by_factors()) {
        in_s += kShortExp2Error / kRoundoff<double>;
    } else if (sizeof(T) == 4 && !by_factors()) {
        in_s = 2 * kRounding * gamma * std::sqrt(norm);  // from rounding the rows themselves
    } else if (sizeof(T) == 8 && norm > 0) {
        // Sparse rows, of which the closest have their distance from differences.
        const bool root = kernel_.measure() == Measure::squared_distance && !kernel_.smooth();
        if (root) in_s /= std::sqrt(8 * kCloseRows * norm);
        in_s = std::min(in_s, error / kCloseRows);
    }
    return std::sqrt(root_sum_square(kTermError, in_s));
}

template <class T>
double Points<T>::standard_error(std::size_t i, double weight, double size) const {
    if (kernel_.measure() == Measure::dot) return kRoundoff<T> * error_scale(i) * weight;
    if (size == 0) return 0;
    // Between distant rows the error in s grows with s. By Jensen's inequality, the logarithm is
    // at least the mean of s over the terms, each counted by its size.
    const double mean_s = size == weight ? 0.4 : std::max(std::log(weight / size), 0.4);
    const double growth = root_sum_square(2 * kRounding, by_factors() ? 0 : sum_error_);
    return kRoundoff<T> * size *
           root_sum_square(error_scale(i), growth * mean_s / std::sqrt(kTermError));
}

template <class T>
bool Points<T>::representable(std::size_t i) const {
    const double error = error_scale(i) * error_scale(i);
    return sizeof(T) == 8 ? std::isfinite(error) : norms_[i] < 1e30 && error < 1e6;
}

template <class T>
bool Points<T>::all_representable() const {
    for (std::size_t i = 0; i < norms_.size(); ++i)
        if (!representable(i)) return false;
    return true;
}

template class Points<float>;
template class Points<double>;

}  // namespace wm
