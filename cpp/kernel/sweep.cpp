#include "kernel/sweep.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <numeric>

#include "kernel/panel.hpp"

namespace wm {
namespace {

using std::size_t;

// The formula takes many columns at once, so those of a few targets are laid end to end for it.
constexpr size_t kFewColumns = 3;

template <class T>
void apply_kernel(const Kernel& kernel, size_t count, size_t width, T* tile) {
    if (width > kFewColumns) return tile_loops<T>().apply_kernel(kernel, count, width, tile);
    std::array<T, kFewColumns * kMostSources> line;
    const size_t size = round_up(count * width, kPanel<T>);
    std::fill(line.begin() + count * width, line.begin() + size, 0);
    for (size_t t = 0; t < width; ++t)
        for (size_t s = 0; s < count; ++s) line[t * count + s] = tile[s * kPanel<T> + t];
    tile_loops<T>().apply_kernel(kernel, size / kPanel<T>, kPanel<T>, line.data());
    for (size_t t = 0; t < width; ++t)
        for (size_t s = 0; s < count; ++s) tile[s * kPanel<T> + t] = line[t * count + s];
}

template <class T, class Panel>
void sweep_past(Team& team, Panel panel, Selection<T> sources, Selection<T> targets,
                const TileReader<T>& read) {
    T* const tile = Scratch<T>::of_this_thread().tile.data();
    const bool by_factors = targets.points.by_factors();
    std::array<T, kPanel<T>> offsets;
    offsets.fill(-1e35);  // the padding must stay finite, since a product weights it by zero
    for (size_t t = 0; by_factors && t < targets.size(); ++t)
        offsets[t] = targets.points.exponents()[targets.rows[t]].offset;

    for (size_t first = 0; first < sources.size(); first += panel.sources_at_a_time()) {
        const auto block =
            sources.part(first, std::min(first + panel.sources_at_a_time(), sources.size()));
        panel.measure(sources.part(first, sources.size()), block.size(), tile);
        if (by_factors) {
            tile_loops<T>().apply_factors(block.points.exponents(), block.rows.data(),
                                          offsets.data(), block.size(), targets.size(), tile);
        } else {
            apply_kernel(targets.points.kernel(), block.size(), targets.size(), tile);
        }
        read(first, block.size(), tile);
        if (first % kMostSources == 0) team.checkpoint();
    }
}

// With the linear kernel, the weighted sources collapse into one vector.
void linear_product(Team& team, const Matrix& from, Indices sources,
                    std::span<const double> weights, const Matrix& to, Indices targets,
                    double* out) {
    std::vector<double> w(from.columns);
    for (size_t s = 0; s < sources.size(); ++s) {
        const size_t begin = from.offset(sources[s]), end = from.offset(sources[s] + 1);
        const double weight = weights[s];
        if (from.sparse())
            for (size_t k = begin; k < end; ++k) w[from.indices[k]] += weight * from.values[k];
        else
            for (size_t k = begin; k < end; ++k) w[k - begin] += weight * from.values[k];
    }
    team.for_ranges(targets.size(), 1 + 5e4 / to.entry_cost(), [&](size_t first, size_t last) {
        for (size_t t = first; t < last; ++t) {
            const size_t begin = to.offset(targets[t]), end = to.offset(targets[t] + 1);
            const double *values = to.values + begin, *stop = to.values + end;
            const auto term = [&](double x, std::int32_t f) { return x * w[f]; };
            out[t] += to.sparse() ? std::transform_reduce(values, stop, to.indices + begin, 0.0,
                                                          std::plus{}, term)
                                  : std::transform_reduce(values, stop, w.begin(), 0.0);
        }
    });
}

// out[c] += the sum over s of weights[s] * tile[s][c]
template <class T>
void add_tile(const T* tile, size_t count, const T* weights, double* out) {
    std::array<const T*, kMostSources> values;
    for (size_t s = 0; s < count; ++s) values[s] = tile + s * kPanel<T>;
    tile_loops<T>().add_rows(values.data(), weights, count, 0, out);
}

constexpr double kWorthATask = 5e5;  // about ten microseconds, in the units of entry_cost

// Runs task(first, panel, first, stream) on pieces of `few` and of `many`, the latter in parallel.
// The few are the ones to pack, since packing a row costs as much as a dozen kernel values or more.
template <class T, class Task>
void for_streams(Team& team, Selection<T> few, Selection<T> many, const Task& task) {
    const double row_cost = few.size() * many.points.matrix().entry_cost() * sizeof(T) / 4;
    // Each piece packs the few again, which must stay a small part of its work. The pieces taper,
    // so that the threads end together.
    const size_t least = std::max<size_t>(many.points.all_flat()          ? 768
                                          : many.points.matrix().sparse() ? 288
                                                                          : 96,
                                          kWorthATask / row_cost);
    const size_t share = team.threads() == 1 ? 1 : 2 * team.threads();
    // A piece passes every panel in turn, so it should stay in the cache meanwhile.
    const size_t most = std::clamp<size_t>(4e5 / many.points.matrix().entry_cost(), 480, 8000);
    std::vector<size_t> cuts{0};
    while (const size_t left = many.size() - cuts.back()) {
        const size_t size = round_up(std::max(least, std::min(left / share, most)), kSourceBlock);
        cuts.push_back(cuts.back() + (left < size + least / 2 ? left : size));
    }
    team.for_each(cuts.size() - 1, [&](size_t piece) {
        const size_t begin = cuts[piece], end = cuts[piece + 1];
        for (size_t first = 0; first < few.size(); first += kPanel<T>)
            task(first, few.part(first, std::min(first + kPanel<T>, few.size())), begin,
                 many.part(begin, end));
    });
}

}  // namespace

template <class T>
void sweep(Team& team, Selection<T> sources, Selection<T> targets, const TileReader<T>& read) {
    Scratch<T>& scratch = Scratch<T>::of_this_thread();
    if (!targets.points.matrix().sparse())
        return sweep_past(team, DensePanel<T>(targets, scratch), sources, targets, read);
    if constexpr (sizeof(T) == 4) {
        if (sources.points.postings())
            return sweep_past(team, PostedPanel(sources.points, targets, scratch), sources, targets,
                              read);
        if (sources.points.all_flat() && targets.flat_rows() == targets.size())
            return sweep_past(team, SparsePanel<T, true>(targets, scratch), sources, targets, read);
    }
    sweep_past(team, SparsePanel<T>(targets, scratch), sources, targets, read);
}

template <class T>
void for_panels(Team& team, const Points<T>& points, size_t sources, size_t targets,
                const std::function<void(size_t, size_t)>& task) {
    const double target_cost = (sources + 8) * points.matrix().entry_cost() * sizeof(T) / 4;
    // A few dense targets are spread over the threads in narrower panels.
    size_t width = kPanel<T>;
    while (!points.matrix().sparse() && width > 2 * tile_loops<T>().lanes &&
           targets < 2 * width * team.threads() && team.threads() > 1 &&
           width * target_cost > 8 * kWorthATask)
        width /= 2;
    const size_t grain = round_up(1 + kWorthATask / target_cost, width);
    team.for_ranges(targets, grain, [&](size_t begin, size_t end) {
        for (; begin < end; begin += width) task(begin, std::min(begin + width, end));
    });
}

template <class T>
void kernel_block(Team& team, Selection<T> rows, Selection<T> columns, T* const* out) {
    if (rows.size() == 0 || columns.size() == 0) return;
    for_streams(team, rows, columns,
                [&](size_t top, Selection<T> panel, size_t left, Selection<T> stream) {
                    sweep<T>(team, stream, panel, [&](auto first, auto count, const T* tile) {
                        std::array<T*, kPanel<T>> lines;
                        for (size_t r = 0; r < panel.size(); ++r)
                            lines[r] = out[top + r] + left + first;
                        tile_loops<T>().transpose_tile(tile, count, panel.size(), lines.data());
                    });
                });
}

template <class T>
void kernel_square(Team& team, Selection<T> rows, T* out, size_t stride) {
    const size_t n = rows.size();
    // Each panel meets the rows from its own onwards, and mirrors what lies past itself.
    for_panels(team, rows.points, n / 2, n, [&](size_t begin, size_t end) {
        const auto keep = [&](size_t first, size_t count, const T* tile) {
            const size_t top = begin + first, width = end - begin;
            for (size_t s = 0; s < count; ++s) {
                T* line = out + (top + s) * stride + begin;
                if (width == kPanel<T>)  // a size known here is copied without a call
                    std::memcpy(line, tile + s * kPanel<T>, kPanel<T> * sizeof(T));
                else
                    std::memcpy(line, tile + s * kPanel<T>, width * sizeof(T));
            }
            const size_t inside = std::min(count, end - std::min(end, top));
            std::array<T*, kPanel<T>> lines;
            for (size_t r = 0; r < width; ++r) lines[r] = out + (begin + r) * stride + top + inside;
            tile_loops<T>().transpose_tile(tile + inside * kPanel<T>, count - inside, width,
                                           lines.data());
        };
        sweep<T>(team, rows.part(begin, n), rows.part(begin, end), keep);
    });
}

template <class T>
void kernel_product(Team& team, Selection<T> sources, std::span<const double> weights,
                    Selection<T> targets, double* out) {
    if (sources.size() == 0 || targets.size() == 0) return;
    if (sources.points.kernel().kind == KernelKind::linear)
        return linear_product(team, sources.points.matrix(), sources.rows, weights,
                              targets.points.matrix(), targets.rows, out);
    std::vector<T> narrowed(weights.begin(), weights.end());
    narrowed.resize(round_up(weights.size(), kPanel<T>));
    const TileLoops<T>& loops = tile_loops<T>();

    if (sources.size() < targets.size() && targets.size() >= 960)
        return for_streams(
            team, sources, targets,
            [&](size_t top, Selection<T> panel, size_t left, Selection<T> stream) {
                sweep<T>(team, stream, panel, [&](auto first, auto count, const T* tile) {
                    loops.dot_rows(tile, count, &narrowed[top], panel.size(), out + left + first);
                });
            });
    for_panels(team, targets.points, sources.size(), targets.size(), [&](size_t begin, size_t end) {
        std::array<double, kPanel<T>> totals{};
        sweep<T>(team, sources, targets.part(begin, end),
                 [&](auto first, auto count, const T* tile) {
                     add_tile(tile, count, &narrowed[first], totals.data());
                 });
        for (size_t t = begin; t < end; ++t) out[t] += totals[t - begin];
    });
}

template <class T>
void kernel_square_product(Team& team, Selection<T> rows, std::span<const double> weights,
                           double* out) {
    const size_t n = rows.size();
    if (n <= kPanel<T> || rows.points.kernel().kind == KernelKind::linear)
        return kernel_product(team, rows, weights, rows, out);
    std::vector<T> narrowed(weights.begin(), weights.end());
    narrowed.resize(round_up(n, kPanel<T>));
    // Each panel meets the rows from its own onwards, and adds to those past itself as well. Each
    // piece has its own totals, so that the threads change no sum.
    const size_t grain = round_up(n / 48 + 1, kPanel<T>);
    std::vector<double> totals(round_up(n, grain) / grain * narrowed.size());
    team.for_ranges(n, grain, [&](size_t begin, size_t stop) {
        double* const sums = &totals[begin / grain * narrowed.size()];
        for (size_t end; begin < stop; begin = end) {
            end = std::min(begin + kPanel<T>, n);
            sweep<T>(team, rows.part(begin, n), rows.part(begin, end),
                     [&](size_t first, size_t count, const T* tile) {
                         const size_t top = begin + first,
                                      inside = std::min(count, end - std::min(end, top));
                         add_tile(tile, count, &narrowed[top], sums + begin);
                         tile_loops<T>().dot_rows(tile + inside * kPanel<T>, count - inside,
                                                  &narrowed[begin], end - begin,
                                                  sums + top + inside);
                     });
        }
    });
    for (size_t piece = 0; piece < totals.size(); piece += narrowed.size())
        for (size_t t = 0; t < n; ++t) out[t] += totals[piece + t];
}

#define WM_INSTANTIATE(T)                                                                       \
    template void sweep(Team&, Selection<T>, Selection<T>, const TileReader<T>&);               \
    template void for_panels(Team&, const Points<T>&, size_t, size_t,                           \
                             const std::function<void(size_t, size_t)>&);                       \
    template void kernel_block(Team&, Selection<T>, Selection<T>, T* const*);                   \
    template void kernel_square(Team&, Selection<T>, T*, size_t);                               \
    template void kernel_square_product(Team&, Selection<T>, std::span<const double>, double*); \
    template void kernel_product(Team&, Selection<T>, std::span<const double>, Selection<T>,    \
                                 double*);
WM_INSTANTIATE(float)
WM_INSTANTIATE(double)

}  // namespace wm
