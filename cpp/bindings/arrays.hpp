// NumPy arrays as the core's matrices and problems, checked so that no input can crash the core.
#pragma once

#include <nanobind/stl/optional.h>

#include <algorithm>
#include <stdexcept>

#include "bindings/python.hpp"
#include "kernel/points.hpp"
#include "solver/problem.hpp"

namespace wm {

inline void require(bool condition, const char* message) {
    if (!condition) throw std::invalid_argument(message);
}

template <class T, class... Options>
std::span<T> view(const nb::ndarray<T, Options...>& array) {
    return {array.data(), array.size()};
}

inline bool all_below(Indices indices, std::size_t limit) {
    std::uint32_t highest = 0;  // a negative index counts as huge
    for (const std::uint32_t index : indices) highest = std::max(highest, index);
    return indices.empty() || highest < std::min<std::size_t>(limit, INT32_MAX);
}

// A Matrix together with the arrays that it points into.
struct HeldMatrix {
    explicit HeldMatrix(const Input<double, 2>& dense)
        : matrix{dense.shape(0), dense.shape(1), dense.data()}, dense_(dense) {
        require(matrix.rows < INT32_MAX, "the matrix has too many rows");
    }

    HeldMatrix(const Input<double>& values, const Input<std::int32_t>& indices,
               const Input<std::int64_t>& starts, std::size_t columns)
        : matrix{starts.size() - 1, columns, values.data(), starts.data(), indices.data()},
          values_(values),
          indices_(indices),
          starts_(starts) {
        require(starts.size() > 0 && matrix.rows < INT32_MAX && starts(0) == 0 &&
                    std::ranges::is_sorted(view(starts)) &&
                    std::size_t(starts(matrix.rows)) <= std::min(values.size(), indices.size()),
                "the sparse matrix is inconsistent: its indptr does not fit its data");
        require(all_below(view(indices).first(matrix.entries()), columns),
                "the sparse matrix is inconsistent: a column index is out of range");
    }

    Matrix matrix;

  private:
    Input<double, 2> dense_;
    Input<double> values_;
    Input<std::int32_t> indices_;
    Input<std::int64_t> starts_;
};

// Hands a vector's memory to NumPy.
template <class T>
auto to_numpy(std::vector<T>&& values) {
    auto* kept = new std::vector<T>(std::move(values));
    nb::capsule owner(kept, [](void* p) noexcept { delete static_cast<std::vector<T>*>(p); });
    return nb::ndarray<nb::numpy, T, nb::ndim<1>>(kept->data(), {kept->size()}, owner).cast();
}

}  // namespace wm
