// The one kernel operation: these rows against those rows. Training and prediction both rest on it.
//
// A value depends on its two rows alone, never on what else is in the call or on the threads. The
// one exception is a flat target among others that are not: its product is then summed, not
// counted.
#pragma once

#include <algorithm>
#include <functional>

#include "kernel/points.hpp"

namespace wm {

template <class T>
struct Selection {
    const Points<T>& points;
    Indices rows;

    std::size_t size() const { return rows.size(); }
    std::size_t flat_rows() const {
        return std::ranges::count_if(rows, [&](std::int32_t row) { return points.is_flat(row); });
    }
    Selection part(std::size_t begin, std::size_t end) const {
        return {points, rows.subspan(begin, end - begin)};
    }
};

// A tile holds at most this many sources, and always starts at a multiple of kSourceBlock.
constexpr std::size_t kSourceBlock = 48;
constexpr std::size_t kMostSources = 8 * kSourceBlock;

// Receives the kernel of sources [first, first + count) against the targets, in rows of kPanel<T>.
template <class T>
using TileReader = std::function<void(std::size_t first, std::size_t count, const T* tile)>;

// Sweeps all the sources past at most kPanel<T> targets, on this thread.
template <class T>
void sweep(Team& team, Selection<T> sources, Selection<T> targets, const TileReader<T>& read);

// Shares `targets` among the team as task(begin, end), no more than kPanel<T> at a time.
template <class T>
void for_panels(Team& team, const Points<T>& points, std::size_t sources, std::size_t targets,
                const std::function<void(std::size_t, std::size_t)>& task);

// out[r][c] = K(rows[r], columns[c])
template <class T>
void kernel_block(Team& team, Selection<T> rows, Selection<T> columns, T* const* out);

// out[s][t] = K(rows[s], rows[t]), at half the work
template <class T>
void kernel_square(Team& team, Selection<T> rows, T* out, std::size_t stride);

// out[t] += the sum over s of weights[s] * K(sources[s], targets[t])
template <class T>
void kernel_product(Team& team, Selection<T> sources, std::span<const double> weights,
                    Selection<T> targets, double* out);

// The same where the sources are the targets, at half the work
template <class T>
void kernel_square_product(Team& team, Selection<T> rows, std::span<const double> weights,
                           double* out);

}  // namespace wm
