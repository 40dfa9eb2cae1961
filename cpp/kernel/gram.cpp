#include "kernel/gram.hpp"

#include <algorithm>
#include <array>

namespace wm {

using std::size_t;

template <class T>
void gather_stored(Team& team, std::span<const T* const> rows, Indices columns, T* const* out) {
    // The cache lines that hold the columns are fetched in order, and a row ahead.
    constexpr size_t kLine = 64 / sizeof(T), kRun = 16;
    const size_t count = columns.size();
    std::vector<std::int32_t> lines;
    if (count > 128) {
        std::vector<char> used(std::ranges::max(columns) / kLine + 1);
        for (const size_t column : columns) used[column / kLine] = true;
        for (size_t k = 0; k < used.size(); ++k)
            if (used[k]) lines.push_back(k * kLine);
    }
    const size_t ahead = lines.size() * kRun / (count + 1) + 1;
    team.for_ranges(rows.size(), 1 + 40000 / (count + 1), [&](size_t begin, size_t end) {
        for (size_t i = begin; i < end; ++i) {
            const T *from = rows[i], *next = rows[std::min(i + 1, end - 1)];
            T* to = out[i];
            size_t j = 0;
            for (size_t k = 0; j + kRun <= count; j += kRun) {
                for (const size_t stop = std::min(k + ahead, lines.size()); k < stop; ++k)
                    __builtin_prefetch(next + lines[k], 0, 2);
#pragma GCC unroll 16
                for (size_t c = j; c < j + kRun; ++c) to[c] = from[columns[c]];
            }
            for (; j < count; ++j) to[j] = from[columns[j]];
        }
    });
}

template <class T>
void stored_product(Team& team, std::span<const T* const> rows, size_t length,
                    std::span<const double> weights, Indices columns, double* out) {
    constexpr size_t kStreams = 12;  // rows read side by side; more defeat the prefetcher
    const std::vector<T> narrowed(weights.begin(), weights.end());
    const size_t grain = round_up(std::max<size_t>(512, 200000 / (rows.size() + 1)), kPanel<T>);

    // Reading whole rows is several times faster, for each value, than picking from them.
    const size_t whole = columns.size() * 6 > length ? length / kPanel<T> * kPanel<T> : 0;
    std::vector<double> totals(whole);
    team.for_ranges(whole, grain, [&](size_t begin, size_t end) {
        const auto add_rows = tile_loops<T>().add_rows;
        for (size_t s = 0; s < rows.size(); s += kStreams)
            for (size_t c = begin; c < end; c += kPanel<T>)
                add_rows(&rows[s], &narrowed[s], std::min(kStreams, rows.size() - s), c,
                         &totals[c]);
    });

    std::vector<size_t> picked;
    for (size_t t = 0; t < columns.size(); ++t) {
        if (size_t(columns[t]) < whole)
            out[t] += totals[columns[t]];
        else
            picked.push_back(t);
    }
    team.for_ranges(picked.size(), grain / 4, [&](size_t begin, size_t end) {
        for (size_t s = 0; s < rows.size(); ++s)
            for (size_t k = begin; k < end; ++k)
                out[picked[k]] += weights[s] * rows[s][columns[picked[k]]];
    });
}

template void gather_stored(Team&, std::span<const float* const>, Indices, float* const*);
template void gather_stored(Team&, std::span<const double* const>, Indices, double* const*);
template void stored_product(Team&, std::span<const float* const>, size_t, std::span<const double>,
                             Indices, double*);
template void stored_product(Team&, std::span<const double* const>, size_t, std::span<const double>,
                             Indices, double*);

}  // namespace wm
