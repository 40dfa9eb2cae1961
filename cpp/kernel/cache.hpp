// Kernel rows kept in memory, for data with many features.
#pragma once

#include <atomic>
#include <mutex>

#include "kernel/gram.hpp"
#include "kernel/replicates.hpp"

namespace wm {

// Memory taken piece by piece and given back all at once, to be used again.
class Arena {
  public:
    void* take(std::size_t bytes);
    void clear() { slab_ = used_ = 0; }

  private:
    std::vector<Buffer<char>> slabs_;
    std::size_t slab_ = 0, used_ = 0;
};

// The training rows, divided so that a problem covers whole segments: the classes for one-vs-one,
// and otherwise all the rows as one.
struct Segments {
    // `segment_of_row` may be empty, for one segment. Of replicates, only the first is a member.
    Segments(std::size_t rows, Indices segment_of_row, const Replicates& replicates);

    std::vector<std::vector<std::int32_t>> members;
    std::vector<std::int32_t> of_row, rank_of_row;
};

// Each row's kernel against its own segment, which every problem with that row needs. What it holds
// depends on timing, so it only ever supplies values that would otherwise be computed the same.
template <class T>
class SharedRows {
  public:
    SharedRows(std::size_t rows, std::size_t bytes) : rows_(rows), bytes_left_(bytes) {}

    const T* find(std::size_t row) const { return rows_[row].load(std::memory_order_acquire); }
    void offer(std::size_t row, std::span<const T> values);

  private:
    std::vector<std::atomic<const T*>> rows_;
    std::mutex mutex_;
    Arena arena_;
    std::size_t bytes_left_;
};

// For small problems, each on a few whole segments. Only the values between segments are a
// problem's own, and those within one are computed once for all.
template <class T>
class SharingGram final : public ComputedGram<T> {
  public:
    SharingGram(Team& team, const Points<T>& points, const Segments& segments,
                SharedRows<T>& shared)
        : ComputedGram<T>(team, points), segments_(segments), shared_(shared) {}

    void square(Indices rows, T* out, std::size_t stride) override;

  private:
    void within_segment(Indices rows, T* out, std::size_t stride);

    const Segments& segments_;
    SharedRows<T>& shared_;
};

// Keeps each row from its first use until `bytes` are full, and computes later ones every time.
// Evicting would gain nothing: the solver goes round its rows in cycles.
template <class T>
class CachedGram final : public Gram<T> {
  public:
    CachedGram(Team& team, const Points<T>& points, Indices rows, const Segments& segments,
               SharedRows<T>& shared, Arena& arena, std::size_t bytes);

    void block(Indices rows, Indices columns, T* const* out) override;
    void product(Indices sources, std::span<const double> weights, Indices targets,
                 double* out) override;
    bool remembers() const override { return room_ > 0; }

  private:
    std::int32_t column_of(std::int32_t row) const {
        return first_column_[segments_.of_row[row]] + segments_.rank_of_row[row];
    }
    std::vector<std::int32_t> columns_of(Indices rows) const;
    void fetch(Indices rows);
    void compute(Indices rows, Indices members, T* const* out);
    void fill_segment(std::int32_t segment, Indices rows);

    Team& team_;
    const Points<T>& points_;
    const Segments& segments_;
    SharedRows<T>& shared_;
    Arena& arena_;
    std::vector<std::int32_t> covered_;       // the segments of this problem
    std::vector<std::int32_t> first_column_;  // of each segment
    std::vector<T*> kept_;                    // for each column, its row or null
    std::vector<char> complete_;              // whether that row has been filled
    std::size_t length_, room_;
};

}  // namespace wm
