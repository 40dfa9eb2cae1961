#include "kernel/points.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace wm {
namespace {

template <class T>
double sparse_norm(SparseRow<T> row, Measure measure) {
    double total = 0;
    for (std::size_t k = 0; k < row.size; ++k) {
        const double x = row.values[k];
        total += measure == Measure::manhattan_distance ? std::abs(x) : x * x;
    }
    return total;
}

}  // namespace

std::vector<std::int32_t> first_indices(std::size_t count) {
    std::vector<std::int32_t> indices(count);
    std::iota(indices.begin(), indices.end(), 0);
    return indices;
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
    // Made from norms, a distance loses too much between close rows for any but a smooth kernel.
    const bool delicate = kernel.measure() != Measure::dot && !kernel.smooth();
    return !(matrix.sparse() && delicate) && kernel.gamma > 1e-20 && kernel.gamma < 1e20;
}

template <class T>
Points<T>::Points(Team& team, const Matrix& matrix, const Kernel& kernel,
                  std::span<const double> centre)
    : matrix_(matrix),
      kernel_(kernel),
      from_norms_(sizeof(T) == 4 && kernel.smooth()),
      dot_error_(1 + 0.25 * std::sqrt(std::min<double>(matrix.entry_cost(), kFeatureRun) +
                                      matrix.entry_cost() / kFeatureRun)),
      norms_(matrix.rows) {
    const double* given = matrix.values + matrix.offset(0);
    if constexpr (sizeof(T) == 8) {
        values_ = given;
        if (!matrix.sparse() && kernel.measure() != Measure::dot) return;
    } else {
        values_ = copy_.reserve(matrix.entries());
    }
    const auto prepare = [&](std::size_t i) {
        const std::size_t begin = matrix.offset(i) - matrix.offset(0);
        const std::size_t size = matrix.offset(i + 1) - matrix.offset(i);
        if (kernel.kind == KernelKind::precomputed) return std::abs(given[begin + i]);
        if constexpr (sizeof(T) == 4) {
            T* out = copy_.data() + begin;
            if (!matrix.sparse())
                return tile_loops<T>().convert(given + begin, centre.data(), size, out);
            std::copy_n(given + begin, size, out);
        }
        if (!matrix.sparse()) return double(tile_loops<T>().sum_of_squares(values_ + begin, size));
        return sparse_norm<T>({nullptr, values_ + begin, size}, kernel.measure());
    };
    team.for_ranges(matrix.rows, 1 + 5e4 / matrix.entry_cost(), [&](auto begin, auto end) {
        for (std::size_t i = begin; i < end; ++i) norms_[i] = prepare(i);
    });
}

template <class T>
double Points<T>::magnitude(std::size_t j) const {
    const double scaled = kernel_.gamma * norms_[j] + std::abs(kernel_.coef0);
    switch (kernel_.kind) {
        case KernelKind::linear:
        case KernelKind::precomputed:
            return std::sqrt(norms_[j]);
        case KernelKind::poly:
            return std::pow(scaled, 0.5 * kernel_.degree);
        case KernelKind::sigmoid:
            // Large arguments saturate, which in float64 leaves no error worth counting.
            return sizeof(T) == 4 ? std::sqrt(1 + scaled) : 1;
        default:
            return 1;
    }
}

template <class T>
double Points<T>::sensitivity(std::size_t i) const {
    if (kernel_.kind == KernelKind::precomputed) return magnitude(i);
    if (kernel_.measure() == Measure::dot)
        return magnitude(i) *
               (dot_error_ + (kernel_.kind == KernelKind::poly ? kernel_.degree : 0));
    if (from_norms_ || matrix_.sparse()) return 2 + kernel_.gamma * norms_[i] * dot_error_ / 2;
    return dot_error_ + kernel_.gamma * std::sqrt(norms_[i]);  // from rounding the rows themselves
}

template <class T>
bool Points<T>::representable(std::size_t i) const {
    if constexpr (sizeof(T) == 8) return std::isfinite(sensitivity(i) * magnitude(i));
    return norms_[i] < 1e30 && sensitivity(i) * magnitude(i) < 1e6;
}

template <class T>
bool Points<T>::all_representable() const {
    return norms_.empty() || (std::isfinite(std::reduce(norms_.begin(), norms_.end())) &&
                              representable(std::ranges::max_element(norms_) - norms_.begin()));
}

template class Points<float>;
template class Points<double>;

}  // namespace wm
