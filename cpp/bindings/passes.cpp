// Single passes over arrays that NumPy would make slowly, or on one core.
#include <cstring>
#include <numeric>
#include <utility>

#include "bindings/arrays.hpp"
#include "tuning/votes.hpp"

namespace wm {
namespace {

using namespace nb::literals;

// The sum of piece(begin, end) over parts of the range that do not depend on the threads.
template <class Piece>
auto sum_of_pieces(std::size_t size, int threads, const Piece& piece) {
    constexpr std::size_t kPiece = 1 << 16;
    if (size <= kPiece) return piece(0, size);
    std::vector<decltype(piece(0, 0))> sums(size / kPiece + 1);
    without_gil(threads, [&](Team& team) {
        team.for_ranges(size, kPiece,
                        [&](auto begin, auto end) { sums[begin / kPiece] = piece(begin, end); });
    });
    return std::reduce(sums.begin(), sums.end());
}

double sum_of_squares(Input<double> array, int threads) {
    return sum_of_pieces(array.size(), threads, [&](std::size_t begin, std::size_t end) {
        return tile_loops<double>().sum_of_squares(array.data() + begin, end - begin);
    });
}

// Fletcher's two sums, in lanes. Each word's high half is folded down first, or changes of sign
// would cancel in pairs.
std::uint64_t checksum(Input<std::uint8_t> bytes, int threads) {
    using Word = std::uint64_t;
    using Lanes = Word __attribute__((vector_size(16)));
    constexpr std::size_t kVectors = 4, kStep = kVectors * sizeof(Lanes);
    return sum_of_pieces(bytes.size() / 8 + 1, threads, [&](std::size_t begin, std::size_t end) {
        Lanes sums[kVectors] = {}, weighted[kVectors] = {};
        const auto add = [&](const std::uint8_t* step) {
            for (std::size_t k = 0; k < kVectors; ++k) {
                Lanes words;
                std::memcpy(&words, step + k * sizeof(Lanes), sizeof(Lanes));
                weighted[k] += sums[k] += words ^ words >> 32;
            }
        };
        std::size_t at = begin * 8;
        const std::size_t stop = std::min(end * 8, bytes.size());
        for (; at + kStep <= stop; at += kStep) add(bytes.data() + at);
        std::uint8_t last[kStep] = {};
        std::copy(bytes.data() + at, bytes.data() + stop, last);
        add(last);
        Word hash = begin;
        for (std::size_t k = 0; k < kVectors; ++k)
            for (const Word word : {sums[k][0], sums[k][1], weighted[k][0], weighted[k][1]})
                hash = (hash ^ hash >> 29 ^ word) * 0x9e3779b97f4a7c15;
        return hash;
    });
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

void count_votes(Input<double, 2> values, Output<std::int32_t, 2> votes, int threads) {
    const std::size_t pairs = values.shape(1), classes = votes.shape(1);
    require(
        classes > 1 && pairs == classes * (classes - 1) / 2 && values.shape(0) == votes.shape(0),
        "there must be a value for each row and pair");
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
        team.for_ranges(rows.size(), 1 + (1 << 18) / (width + 1), [&](auto begin, auto end) {
            for (auto k = begin; k < end; ++k)
                std::copy_n(from.data() + rows(k) * width, width, out.data() + k * width);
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
    m.def("take_rows", take_rows, "matrix"_a, "rows"_a, "out"_a.noconvert(), "threads"_a,
          "Copy these rows of the matrix.");
    m.def("sum_of_squares", sum_of_squares, "values"_a, "threads"_a,
          "It is finite only if the values are, and are not too large to square.");
    m.def("checksum", checksum, "bytes"_a, "threads"_a, "Tells whether an array has been edited.");
}

}  // namespace wm
