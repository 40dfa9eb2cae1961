// The caller's rows, and the same rows made ready for one kernel in one precision.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "kernel/kernel.hpp"
#include "kernel/tile.hpp"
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

// The origin for a dense matrix's float32 copy: amid the rows if the kernel allows, since distances
// made from dot products lose digits far from it.
std::vector<double> centre_for(const Matrix& matrix, const Kernel& kernel);

// In float64 the rows are used where they lie, and dense distances come from differences, which is
// exact whatever the offsets. In float32 they are copied, and a smooth kernel uses dot products.
template <class T>
class Points {
  public:
    Points(Team& team, const Matrix& matrix, const Kernel& kernel,
           std::span<const double> centre = {});

    const Matrix& matrix() const { return matrix_; }
    const Kernel& kernel() const { return kernel_; }

    const T* dense_row(std::size_t i) const { return values_ + i * matrix_.columns; }
    SparseRow<T> sparse_row(std::size_t i) const {
        const std::size_t begin = matrix_.starts[i];
        return {matrix_.indices + begin, values_ + (begin - matrix_.starts[0]),
                matrix_.starts[i + 1] - begin};
    }

    // Whether the kernel's formula is given dot products and norms, in place of distances.
    bool kernel_from_norms() const { return from_norms_; }
    // The squared length, or for the Manhattan distance the sum of magnitudes.
    double norm(std::size_t i) const { return norms_[i]; }

    // The rounding error in the kernel of rows i and j is about unit roundoff times
    // sensitivity(i) * magnitude(j).
    double sensitivity(std::size_t i) const;
    double magnitude(std::size_t j) const;

    // Whether T has the range for this row, and digits to spare.
    bool representable(std::size_t i) const;
    bool all_representable() const;

  private:
    Matrix matrix_;
    Kernel kernel_;
    bool from_norms_;
    double dot_error_;
    Buffer<T> copy_;
    const T* values_ = nullptr;
    std::vector<double> norms_;
};

// Whether float32 is worth trying at all.
bool suits_float32(const Matrix& matrix, const Kernel& kernel);

}  // namespace wm
