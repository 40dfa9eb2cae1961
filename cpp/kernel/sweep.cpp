#include "kernel/sweep.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <numeric>

namespace wm {
namespace {

using std::size_t;

// Dense features are packed this many at a time, so that a panel stays in the second-level cache.
constexpr size_t kFeatureChunk = 1024;

template <class T>
struct Scratch {
    Scratch() { std::fill_n(tile.reserve(kMostSources * kPanel<T>), kMostSources * kPanel<T>, 0); }

    static Scratch& of_this_thread() {
        thread_local Scratch scratch;
        return scratch;
    }

    Buffer<T> tile, dense_panel;
    Buffer<T> sparse_panel;           // all zero between sweeps
    std::vector<std::int32_t> slots;  // likewise
    std::vector<std::int32_t> written;
};

template <class T>
class DensePanel {
  public:
    DensePanel(Selection<T> targets, Scratch<T>& scratch)
        : points_(targets.points),
          features_(points_.matrix().columns),
          width_(round_up(targets.size(), std::max<size_t>(loops_.lanes, 4))),
          packed_(scratch.dense_panel.reserve(kFeatureChunk * kPanel<T>)) {
        for (size_t t = 0; t < width_; ++t)
            rows_[t] = points_.dense_row(targets.rows[std::min(t, targets.size() - 1)]);
        if (packed_once()) pack(0, features_);
    }

    size_t sources_at_a_time() const { return packed_once() ? kSourceBlock : kMostSources; }

    void measure(Selection<T> sources, T* tile) {
        std::array<const T*, kMostSources> rows;
        const size_t count = round_up(sources.size(), kSourceStep);
        for (size_t s = 0; s < count; ++s)
            rows[s] = sources.points.dense_row(sources.rows[std::min(s, sources.size() - 1)]);
        const Measure measure =
            points_.distances_from_norms() ? Measure::dot : points_.kernel().measure();
        size_t first = 0;
        do {
            const size_t features = std::min(kFeatureChunk, features_ - first);
            if (!packed_once()) pack(first, features);
            loops_.measure_dense(measure, rows.data(), count, first, features, packed_, width_,
                                 tile);
        } while ((first += kFeatureChunk) < features_);
    }

  private:
    bool packed_once() const { return features_ <= kFeatureChunk; }

    void pack(size_t first, size_t features) {
        for (size_t t = 0; t < width_; t += loops_.strip)
            loops_.pack_strip(&rows_[t], std::min(loops_.strip, width_ - t), first, features,
                              packed_ + t * features);
    }

    const TileLoops<T>& loops_ = tile_loops<T>();
    const Points<T>& points_;
    const size_t features_, width_;
    T* const packed_;
    std::array<const T*, kPanel<T>> rows_;
};

// Sparse targets, made dense in the features that they use. Slot 0 stands for all the others, so
// the panel is as small for a vocabulary of millions as for one of thousands.
template <class T>
class SparsePanel {
  public:
    SparsePanel(Selection<T> targets, Scratch<T>& scratch) : targets_(targets), scratch_(scratch) {
        const size_t features = targets.points.matrix().columns;
        size_t entries = 0;
        for (const auto row : targets.rows) entries += targets.points.sparse_row(row).size;
        const size_t room = (1 + std::min(entries, features)) * kPanel<T>;
        if (room > INT32_MAX) throw std::bad_alloc();
        if (Buffer<T>& panel = scratch.sparse_panel; room > panel.capacity()) {
            T* grown = panel.reserve(room + room / 2);
            std::fill_n(grown, panel.capacity(), 0);
        }
        if (scratch.slots.size() < features) scratch.slots.resize(features);
        scratch.written.resize(entries);

        T* const packed = scratch.sparse_panel.data();
        std::int32_t* written = scratch.written.data();
        std::int32_t last_slot = 0;
        for_entries([&](std::int32_t target, std::int32_t& slot, T value) {
            const std::int32_t unused = -(slot == 0);  // a branch here would often be mispredicted
            last_slot += unused & kPanel<T>;
            slot |= unused & last_slot;
            packed[*written++ = slot + target] = value;
        });
    }

    ~SparsePanel() {
        for (const std::int32_t at : scratch_.written) scratch_.sparse_panel.data()[at] = 0;
        for_entries([](std::int32_t, std::int32_t& slot, T) { slot = 0; });
    }

    size_t sources_at_a_time() const { return kSourceBlock; }

    void measure(Selection<T> sources, T* tile) {
        std::array<SparseRow<T>, kSourceBlock> rows;
        for (size_t s = 0; s < sources.size(); ++s)
            rows[s] = sources.points.sparse_row(sources.rows[s]);
        const bool manhattan = sources.points.kernel().measure() == Measure::manhattan_distance;
        tile_loops<T>().measure_sparse(manhattan, rows.data(), sources.size(),
                                       scratch_.slots.data(), scratch_.sparse_panel.data(),
                                       targets_.size(), tile);
    }

  private:
    template <class Visit>
    void for_entries(Visit visit) {
        std::int32_t* const slots = scratch_.slots.data();
        for (size_t t = 0; t < targets_.size(); ++t) {
            const SparseRow<T> row = targets_.points.sparse_row(targets_.rows[t]);
            for (size_t k = 0; k < row.size; ++k) visit(t, slots[row.indices[k]], row.values[k]);
        }
    }

    const Selection<T> targets_;
    Scratch<T>& scratch_;
};

template <class T, class Panel>
void sweep_past(Team& team, Selection<T> sources, Selection<T> targets, const TileReader<T>& read) {
    Scratch<T>& scratch = Scratch<T>::of_this_thread();
    Panel panel(targets, scratch);
    T* const tile = scratch.tile.data();
    const bool with_norms = targets.points.distances_from_norms();
    std::array<T, kPanel<T>> target_norms{};
    std::array<T, kMostSources> source_norms;
    for (size_t t = 0; t < targets.size(); ++t)
        target_norms[t] = targets.points.norm(targets.rows[t]);

    for (size_t first = 0; first < sources.size(); first += panel.sources_at_a_time()) {
        const auto block =
            sources.part(first, std::min(first + panel.sources_at_a_time(), sources.size()));
        for (size_t s = 0; s < block.size(); ++s)
            source_norms[s] = block.points.norm(block.rows[s]);
        panel.measure(block, tile);
        tile_loops<T>().apply_kernel(targets.points.kernel(), source_norms.data(),
                                     with_norms ? target_norms.data() : nullptr, block.size(),
                                     targets.size(), tile);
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

constexpr double kWorthATask = 5e5;  // about ten microseconds, in the units of entry_cost

// Runs task(first, panel, first, stream) on pieces of `few` and of `many`, the latter in parallel.
// The few are the ones to pack, since packing a row costs as much as a dozen kernel values or more.
template <class T, class Task>
void for_streams(Team& team, Selection<T> few, Selection<T> many, const Task& task) {
    const double row_cost = few.size() * many.points.matrix().entry_cost() * sizeof(T) / 4;
    const size_t pieces = team.threads() == 1 ? 1 : 4 * team.threads();
    // Each piece packs the few again, which must stay a small part of its work.
    const size_t least = std::max<size_t>(480, kWorthATask / row_cost);
    size_t count = std::clamp<size_t>(many.size() / least, 1, pieces);
    if (count > size_t(team.threads())) count -= count % team.threads();
    const size_t grain =
        std::min<size_t>(round_up((many.size() + count - 1) / count, kSourceStep), 8160);
    team.for_ranges(many.size(), grain, [&](size_t begin, size_t end) {
        for (size_t first = 0; first < few.size(); first += kPanel<T>)
            task(first, few.part(first, std::min(first + kPanel<T>, few.size())), begin,
                 many.part(begin, end));
    });
}

}  // namespace

template <class T>
void sweep(Team& team, Selection<T> sources, Selection<T> targets, const TileReader<T>& read) {
    if (targets.points.matrix().sparse())
        sweep_past<T, SparsePanel<T>>(team, sources, targets, read);
    else
        sweep_past<T, DensePanel<T>>(team, sources, targets, read);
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
                     std::array<const T*, kMostSources> values;
                     for (size_t s = 0; s < count; ++s) values[s] = tile + s * kPanel<T>;
                     loops.add_rows(values.data(), &narrowed[first], count, 0, totals.data());
                 });
        for (size_t t = begin; t < end; ++t) out[t] += totals[t - begin];
    });
}

#define WM_INSTANTIATE(T)                                                                    \
    template void sweep(Team&, Selection<T>, Selection<T>, const TileReader<T>&);            \
    template void for_panels(Team&, const Points<T>&, size_t, size_t,                        \
                             const std::function<void(size_t, size_t)>&);                    \
    template void kernel_block(Team&, Selection<T>, Selection<T>, T* const*);                \
    template void kernel_square(Team&, Selection<T>, T*, size_t);                            \
    template void kernel_product(Team&, Selection<T>, std::span<const double>, Selection<T>, \
                                 double*);
WM_INSTANTIATE(float)
WM_INSTANTIATE(double)

}  // namespace wm
