// The targets of a sweep, packed so that a vector holds one feature of several rows.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#include "kernel/sweep.hpp"

namespace wm {

// Dense features are packed this many at a time, so that a panel stays in the second-level cache.
constexpr std::size_t kFeatureChunk = 1024;

// Each thread's memory for sweeps.
template <class T>
struct Scratch {
    Scratch() { std::fill_n(tile.reserve(kMostSources * kPanel<T>), kMostSources * kPanel<T>, 0); }

    static Scratch& of_this_thread() {
        thread_local Scratch scratch;
        return scratch;
    }

    Buffer<T> tile, dense_panel, rare_products;
    Buffer<T> sparse_panel;           // all zero between sweeps
    std::vector<std::int32_t> slots;  // likewise
    std::vector<char> in_source;      // likewise
    std::vector<std::int32_t> written;
};

// Dense targets, feature by feature.
template <class T>
class DensePanel {
  public:
    DensePanel(Selection<T> targets, Scratch<T>& scratch)
        : points_(targets.points),
          features_(points_.matrix().columns),
          width_(round_up(targets.size(), std::max<std::size_t>(loops_.lanes, 4))),
          packed_(scratch.dense_panel.reserve(kFeatureChunk * kPanel<T>)) {
        for (std::size_t t = 0; t < width_; ++t)
            rows_[t] = points_.dense_row(targets.rows[std::min(t, targets.size() - 1)]);
        if (packed_once()) pack(0, features_);
    }

    std::size_t sources_at_a_time() const { return packed_once() ? kSourceBlock : kMostSources; }

    void measure(Selection<T> sources, std::size_t count, T* tile) {
        const Measure measure = points_.by_factors() ? Measure::dot : points_.kernel().measure();
        std::size_t first = 0;
        do {
            const std::size_t features = std::min(kFeatureChunk, features_ - first);
            if (!packed_once()) pack(first, features);
            loops_.measure_dense(measure, sources.points.sources(sources.rows, count), first,
                                 features, packed_, width_, tile);
        } while ((first += kFeatureChunk) < features_);
    }

  private:
    bool packed_once() const { return features_ <= kFeatureChunk; }

    void pack(std::size_t first, std::size_t features) {
        for (std::size_t t = 0; t < width_; t += loops_.strip)
            loops_.pack_strip(&rows_[t], std::min(loops_.strip, width_ - t), first, features,
                              packed_ + t * features);
    }

    const TileLoops<T>& loops_ = tile_loops<T>();
    const Points<T>& points_;
    const std::size_t features_, width_;
    T* const packed_;
    std::array<const T*, kPanel<T>> rows_;
};

// Sparse targets, made dense in the features that they use. Slot 0 stands for all the others, so
// the panel is as small for a vocabulary of millions as for one of thousands. If it is `Counting`,
// both the targets and the sources must be flat.
template <class T, bool Counting = false>
class SparsePanel {
  public:
    SparsePanel(Selection<T> targets, Scratch<T>& scratch) : targets_(targets), scratch_(scratch) {
        constexpr std::int32_t kSlot = Counting ? kCountingWords : kPanel<T>;
        const std::size_t features = targets.points.matrix().columns;
        std::size_t entries = 0;
        for (const auto row : targets.rows) entries += targets.points.sparse_row(row).size;
        const std::size_t room = (1 + std::min(entries, features)) * kSlot;
        if (room > INT32_MAX) throw std::bad_alloc();
        if (Buffer<T>& panel = scratch.sparse_panel; room > panel.capacity()) {
            T* grown = panel.reserve(room + room / 2);
            std::fill_n(grown, panel.capacity(), 0);
        }
        if (scratch.slots.size() < features)
            scratch.in_source.resize(features), scratch.slots.resize(features);
        scratch.written.resize(entries);
        for (std::size_t t = 0; t < targets.size(); ++t) {
            const SparseRow<T> row = targets.points.sparse_row(targets.rows[t]);
            sizes_[t] = !Counting  ? targets.points.norm(targets.rows[t])
                        : row.size ? *row.values
                                   : 0;
        }

        T* const packed = scratch.sparse_panel.data();
        std::int32_t* written = scratch.written.data();
        std::int32_t last_slot = 0;
        for_entries([&](std::uint32_t target, std::int32_t& slot, T value) {
            const std::int32_t unused = -(slot == 0);  // a branch here would often be mispredicted
            last_slot += unused & kSlot;
            slot |= unused & last_slot;
            T* const cell = packed + (*written++ = slot + target % kSlot);
            if constexpr (Counting)
                reinterpret_cast<unsigned char*>(cell)[target / kSlot] = 1;
            else
                *cell = value;
        });
    }

    ~SparsePanel() {
        for (const std::int32_t at : scratch_.written) scratch_.sparse_panel.data()[at] = 0;
        for_entries([](std::uint32_t, std::int32_t& slot, T) { slot = 0; });
    }

    std::size_t sources_at_a_time() const { return kSourceBlock; }

    void measure(Selection<T> sources, std::size_t count, T* tile) {
        Sources<T> rows = sources.points.sources(sources.rows, count);
        if constexpr (sizeof(T) == 4)
            if (const Postings* postings = sources.points.postings()) rows = postings->common(rows);
        const std::int32_t* const slots = scratch_.slots.data();
        const T* const packed = scratch_.sparse_panel.data();
        if constexpr (Counting)
            return tile_build().measure_flat(rows, slots, packed, sizes_.data(), tile);
        const Measure measure = sources.points.kernel().measure();
        const bool manhattan = measure == Measure::manhattan_distance;
        const TileLoops<T>& loops = tile_loops<T>();
        loops.measure_sparse(manhattan, rows, slots, packed, targets_.size(), tile);
        if (measure == Measure::dot || sources.points.by_factors()) return;

        std::array<T, kSourceBlock> norms;
        for (std::size_t s = 0; s < count; ++s) norms[s] = sources.points.norm(sources.rows[s]);
        std::uint64_t marked = loops.finish_distances(manhattan, norms.data(), sizes_.data(), count,
                                                      targets_.size(), tile);
        for (; marked; marked &= marked - 1) {
            const int s = std::countr_zero(marked);
            measure_close_rows(manhattan, sources.points.sparse_row(sources.rows[s]),
                               tile + s * kPanel<T>);
        }
    }

  private:
    // Replaces each negative distance by one made from differences. The entries may be in any
    // order.
    void measure_close_rows(bool manhattan, SparseRow<T> x, T* distances) {
        const auto term = [=](T d) { return manhattan ? std::abs(d) : d * d; };
        char* const in_source = scratch_.in_source.data();
        for (std::size_t k = 0; k < x.size; ++k) in_source[x.indices[k]] = true;
        for (std::size_t t = 0; t < targets_.size(); ++t) {
            if (!(distances[t] < 0)) continue;
            const T* const packed = scratch_.sparse_panel.data() + t;
            const SparseRow<T> z = targets_.points.sparse_row(targets_.rows[t]);
            T shared = 0, only_x = 0, only_z = 0;  // apart, so that the two rows may swap
            for (std::size_t k = 0; k < x.size; ++k) {
                const T other = packed[scratch_.slots[x.indices[k]]];
                (other != 0 ? shared : only_x) += term(x.values[k] - other);
            }
            for (std::size_t k = 0; k < z.size; ++k)
                if (!in_source[z.indices[k]]) only_z += term(z.values[k]);
            distances[t] = shared + (only_x + only_z);
        }
        for (std::size_t k = 0; k < x.size; ++k) in_source[x.indices[k]] = false;
    }

    template <class Visit>
    void for_entries(Visit visit) {
        std::int32_t* const slots = scratch_.slots.data();
        for (std::size_t t = 0; t < targets_.size(); ++t) {
            const SparseRow<T> row = targets_.points.sparse_row(targets_.rows[t]);
            for (std::size_t k = 0; k < row.size; ++k)
                visit(t, slots[row.indices[k]], row.values[k]);
        }
    }

    const Selection<T> targets_;
    Scratch<T>& scratch_;
    std::array<T, kPanel<T>> sizes_{};  // each target's norm or, for counting, its entry
};

// The same for sources with postings. Their products over the rare features are made at once.
class PostedPanel {
  public:
    PostedPanel(const Points<float>& sources, Selection<float> targets, Scratch<float>& scratch)
        : common_(targets, scratch),
          width_(targets.size()),
          rare_(scratch.rare_products.reserve(sources.matrix().rows * width_)) {
        std::fill_n(rare_, sources.matrix().rows * width_, 0);
        for (std::size_t t = 0; t < width_; ++t)
            sources.postings()->add_rare(targets.points.sparse_row(targets.rows[t]), rare_ + t,
                                         width_);
    }

    std::size_t sources_at_a_time() const { return common_.sources_at_a_time(); }

    void measure(Selection<float> sources, std::size_t count, float* tile) {
        common_.measure(sources, count, tile);
        for (std::size_t s = 0; s < count; ++s, tile += kPanel<float>)
            std::transform(tile, tile + width_, rare_ + sources.rows[s] * width_, tile,
                           std::plus{});
    }

  private:
    SparsePanel<float> common_;
    const std::size_t width_;
    float* const rare_;
};

}  // namespace wm
