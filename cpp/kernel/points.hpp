// The caller's rows, and the same rows made ready for one kernel in one precision.
#pragma once

#include <cstdint>
#include <limits>
#include <span>
#include <vector>

#include "kernel/kernel.hpp"
#include "kernel/postings.hpp"
#include "simd/buffer.hpp"
#include "threads/team.hpp"

namespace wm {

using Indices = std::span<const std::int32_t>;

std::vector<std::int32_t> first_indices(std::size_t count);

// A view of a dense matrix in row order, or of a CSR matrix without duplicate entries.
struct Matrix {
    std::size_t rows = 0;
    std::size_t columns = 0;
    const double* values = nullptr;
    const std::int64_t* starts = nullptr;
    const std::int32_t* indices = nullptr;

    bool sparse() const { return starts != nullptr; }
    std::size_t offset(std::size_t row) const { return sparse() ? starts[row] : row * columns; }
    std::size_t entries() const { return offset(rows) - offset(0); }

    Matrix slice(std::size_t begin, std::size_t end) const {
        if (sparse()) return {end - begin, columns, values, starts + begin, indices};
        return {end - begin, columns, values + offset(begin)};
    }

    // The work in one kernel value, in multiplications of a dense dot product.
    double entry_cost() const {
        return 10 + (sparse() ? 1.5 * entries() / (rows + 1e-9) : columns);
    }

    // Whether a kernel value costs more to compute than to keep and fetch.
    bool has_dear_entries() const { return entry_cost() > 60; }
};

// Some rows of a matrix, copied side by side unless they are so already. They are in ascending
// order.
class Gathered {
  public:
    Gathered(const Matrix& from, Indices rows);
    Gathered(Gathered&&) = delete;

    Matrix matrix;

  private:
    std::vector<double> values_;
    std::vector<std::int32_t> indices_;
    std::vector<std::int64_t> starts_;
};

// The origin for a dense matrix's copy: amid the rows if the kernel allows, since distances
// made from dot products lose digits far from it.
std::vector<double> centre_for(const Matrix& matrix, const Kernel& kernel);

template <class T>
constexpr double kRoundoff = std::numeric_limits<T>::epsilon() / 2;

// Where a kernel is made by its factors, each row may be stretched and have its exponent shifted at
// random, so that even equal rows are rounded differently. Such rows can only be a sweep's sources.
enum class Dither { no, yes };

// A number in [0, 1) that follows from the seed, and seems random.
double random_fraction(std::uint64_t seed);

// In float64 the rows are used where they lie, and dense distances come from differences, which is
// exact whatever the offsets. In float32, or given a centre, they are copied.
template <class T>
class Points {
  public:
    Points(Team& team, const Matrix& matrix, const Kernel& kernel,
           std::span<const double> centre = {}, Dither dither = Dither::no);

    const Matrix& matrix() const { return matrix_; }
    const Kernel& kernel() const { return kernel_; }

    const T* dense_row(std::size_t i) const { return values_ + i * matrix_.columns; }
    SparseRow<T> sparse_row(std::size_t i) const {
        const std::size_t begin = matrix_.starts[i];
        return {matrix_.indices + begin, values_ + (begin - matrix_.starts[0]),
                matrix_.starts[i + 1] - begin};
    }

    // The first `count` of these rows.
    Sources<T> sources(Indices rows, std::size_t count) const {
        return {values_,     matrix_.columns, matrix_.starts, matrix_.indices,
                rows.data(), count,           rows.size()};
    }

    // For float32 rows that will be the sources of every sweep, all or most of them together.
    void make_postings();
    const Postings* postings() const { return postings_.get(); }

    // Whether this row, or every row, is sparse, flat and in float32.
    bool is_flat(std::size_t i) const { return !flat_.empty() && flat_[i]; }
    bool all_flat() const { return all_flat_; }

    // Whether the kernel is made from the rows' exponents and dot products, and not from distances.
    bool by_factors() const { return is_copy_ && kernel_.factorises(); }
    const Exponent<T>* exponents() const { return exponents_.data(); }
    // What that kernel must be multiplied by, to undo the dither and rounding of this row's
    // exponent.
    double gain(std::size_t i) const;
    // In float32, how far rounding has moved the row.
    double displacement(std::size_t i) const { return displacements_[i]; }

    // The squared length, or for the Manhattan distance the sum of magnitudes.
    double norm(std::size_t i) const { return norms_[i]; }

    // Rounding gives the kernel of rows i and j a standard error of at most kRoundoff<T> times
    // error_scale(i) * error_scale(j). For a distance kernel that is relative to its value.
    double error_scale(std::size_t i) const { return error_scales_[i]; }

    // The standard error in a weighted sum of kernels at row i, where `weight` adds up
    // |weight_j| * error_scale(j): in full, or as squares if the errors are independent. For a
    // distance kernel, `size` may do the same with each term times its kernel value, which is
    // tighter.
    double standard_error(std::size_t i, double weight, double size) const;
    double standard_error(std::size_t i, double weight) const {
        return standard_error(i, weight, weight);
    }

    // Whether T has the range for this row, and digits to spare.
    bool representable(std::size_t i) const;
    bool all_representable() const;

  private:
    void prepare(std::size_t i, std::span<const double> centre, Dither dither);
    double error_scale_for(double norm, double error) const;

    Matrix matrix_;
    Kernel kernel_;
    bool is_copy_;
    double sum_error_;  // in a sum over the features, relative to its size
    Buffer<T> copy_;
    const T* values_ = nullptr;
    std::vector<double> norms_, error_scales_;
    std::vector<float> displacements_;
    std::vector<Exponent<T>> exponents_;
    std::vector<char> flat_;
    bool all_flat_ = false;
    std::unique_ptr<Postings> postings_;
};

// Whether float32 is worth trying at all.
bool suits_float32(const Matrix& matrix, const Kernel& kernel);

}  // namespace wm
