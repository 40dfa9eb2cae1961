// Single passes over arrays that NumPy would make slowly, or on one core.
#include <nanobind/stl/tuple.h>

#include <numeric>
#include <utility>

#include "bindings/arrays.hpp"
#include "tuning/coupling.hpp"
#include "tuning/votes.hpp"

namespace wm {
namespace {

using namespace nb::literals;

double sum_of_squares(Input<double> array, int threads) {
    constexpr std::size_t kPiece = 1 << 16;
    const auto piece = [&](std::size_t begin, std::size_t end) {
        return tile_loops<double>().sum_of_squares(array.data() + begin, end - begin);
    };
    if (array.size() <= kPiece) return piece(0, array.size());
    std::vector<double> sums(array.size() / kPiece + 1);
    without_gil(threads, [&](Team& team) {
        team.for_ranges(array.size(), kPiece,
                        [&](auto begin, auto end) { sums[begin / kPiece] = piece(begin, end); });
    });
    return std::reduce(sums.begin(), sums.end());
}

template <class Index>
bool is_canonical(Input<Index> indices, Input<Index> starts, std::size_t rows, Index columns,
                  std::size_t entries) {
    if (starts.size() != rows + 1 || indices.size() != entries || starts(0) != 0 ||
        std::size_t(starts(rows)) != entries || !std::ranges::is_sorted(view(starts)))
        return false;
    bool rising = true;
    for (std::size_t row = 0; row < rows; ++row) {
        Index last = -1;
        for (Index k = starts(row); k < starts(row + 1); ++k)
            rising &= std::exchange(last, indices.data()[k]) < indices.data()[k];
        rising &= last < columns;
    }
    return rising;
}

void require_pairs(const Input<double, 2>& values, std::size_t rows, std::size_t classes) {
    require(
        classes > 1 && values.shape(1) == classes * (classes - 1) / 2 && values.shape(0) == rows,
        "there must be a value for each row and pair");
}

void count_votes(Input<double, 2> values, Output<std::int32_t, 2> votes, int threads) {
    const std::size_t pairs = values.shape(1), classes = votes.shape(1);
    require_pairs(values, votes.shape(0), classes);
    without_gil(threads, [&](Team& team) {
        team.for_ranges(votes.shape(0), 1 + 50000 / pairs, [&](auto begin, auto end) {
            const double* value = values.data() + begin * pairs;
            std::int32_t* count = votes.data() + begin * classes;
            for (auto row = begin; row < end; ++row)
                for (std::size_t later = classes; later-- > 0; value += later, ++count)
                    add_votes<0>(value, later, count, count + 1);
        });
    });
}

void take_rows(Input<double, 2> from, Input<std::int32_t> rows, Output<double, 2> out,
               int threads) {
    const std::size_t width = from.shape(1);
    require(all_below(view(rows), from.shape(0)), "a row is out of range");
    require(out.shape(0) == rows.size() && out.shape(1) == width, "out has the wrong shape");
    without_gil(threads, [&](Team& team) {
        team.for_ranges(rows.size(), 1 + (1 << 16) / (width + 1), [&](auto begin, auto end) {
            for (auto k = begin; k < end; ++k)
                std::copy_n(from.data() + rows(k) * width, width, out.data() + k * width);
        });
    });
}

auto sparse_rows(Input<double, 2> from, Input<double> origin, int threads) {
    const std::size_t rows = from.shape(0), width = from.shape(1);
    require(origin.size() == width && width < INT32_MAX, "the origin must be as wide as a row");
    std::vector<double> values;
    std::vector<std::int32_t> indices;
    std::vector<std::int64_t> starts(rows + 1);
    without_gil(threads, [&, usual = origin.data()](Team& team) {
        const auto for_rows = [&](auto visit) {
            team.for_ranges(rows, 1 + (1 << 16) / (width + 1), [&](auto begin, auto end) {
                for (auto i = begin; i < end; ++i) visit(i, from.data() + i * width);
            });
        };
        for_rows([&](std::size_t i, const double* row) {
            starts[i + 1] = std::transform_reduce(row, row + width, usual, std::int64_t(0),
                                                  std::plus{}, std::not_equal_to{});
        });
        std::partial_sum(starts.begin(), starts.end(), starts.begin());
        values.resize(starts.back()), indices.resize(starts.back());
        for_rows([&](std::size_t i, const double* row) {
            // Every entry is written, and most are written over: a branch would be mispredicted.
            std::int32_t* columns = indices.data() + starts[i];
            double* entries = values.data() + starts[i];
            for (std::size_t first = 0; first < width;) {
                std::array<std::int32_t, 256> found;
                std::size_t count = 0;
                for (const std::size_t end = std::min(first + found.size(), width); first < end;
                     ++first) {
                    found[count] = first;
                    count += row[first] != usual[first];
                }
                // Another thread may have changed the row since it was counted.
                count = std::min<std::size_t>(count, indices.data() + starts[i + 1] - columns);
                for (const std::int32_t f : Indices(found).first(count))
                    *columns++ = f, *entries++ = row[f] - usual[f];
            }
        });
    });
    return std::tuple(to_numpy(std::move(values)), to_numpy(std::move(indices)),
                      to_numpy(std::move(starts)));
}

void couple_rows(Input<double, 2> pairwise, Output<double, 2> out, int threads) {
    const std::size_t pairs = pairwise.shape(1), classes = out.shape(1);
    require_pairs(pairwise, out.shape(0), classes);
    without_gil(threads, [&](Team& team) {
        team.for_ranges(out.shape(0), 1 + 5000 / pairs, [&](auto begin, auto end) {
            for (auto row = begin; row < end; ++row)
                couple(pairwise.data() + row * pairs, {out.data() + row * classes, classes});
        });
    });
}

}  // namespace

void bind_passes(nb::module_& m) {
    m.def("is_canonical", is_canonical<std::int32_t>, "indices"_a.noconvert(),
          "indptr"_a.noconvert(), "rows"_a, "columns"_a, "entries"_a,
          "Whether these arrays are a sound CSR matrix, with each row's indices rising.");
    m.def("is_canonical", is_canonical<std::int64_t>, "indices"_a, "indptr"_a, "rows"_a,
          "columns"_a, "entries"_a);
    m.def("count_votes", count_votes, "values"_a, "votes"_a.noconvert(), "threads"_a,
          "Add each row's one-vs-one votes, from a value for each pair, to its count for each "
          "class.");
    m.def("couple", couple_rows, "pairwise"_a, "out"_a.noconvert(), "threads"_a,
          "Write each row's probability of each class, from that of each pair's first.");
    m.def("sparse_rows", sparse_rows, "matrix"_a, "origin"_a, "threads"_a,
          "The data, indices and indptr of the matrix less the origin, as CSR.");
    m.def("take_rows", take_rows, "matrix"_a, "rows"_a, "out"_a.noconvert(), "threads"_a,
          "Copy these rows of the matrix.");
    m.def("sum_of_squares", sum_of_squares, "values"_a, "threads"_a,
          "It is finite only if the values are, and are not too large to square.");
}

}  // namespace wm
