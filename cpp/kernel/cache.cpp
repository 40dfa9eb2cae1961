#include "kernel/cache.hpp"

#include <algorithm>

namespace wm {

using std::int32_t;
using std::size_t;

void* Arena::take(size_t bytes) {
    constexpr size_t kSlab = 4 << 20;
    bytes = round_up(bytes, 64);
    for (;; ++slab_, used_ = 0) {
        if (slab_ == slabs_.size()) slabs_.emplace_back().reserve(std::max(kSlab, 8 * bytes));
        if (used_ + bytes > slabs_[slab_].capacity()) continue;
        used_ += bytes;
        return slabs_[slab_].data() + used_ - bytes;
    }
}

Segments::Segments(size_t rows, Indices segment_of_row, const Replicates& replicates)
    : of_row(segment_of_row.begin(), segment_of_row.end()), rank_of_row(rows) {
    of_row.resize(rows);
    for (size_t row = 0; row < rows; ++row) {
        if (size_t(of_row[row]) >= members.size()) members.resize(of_row[row] + 1);
        if (size_t(replicates.first(row)) != row) continue;
        rank_of_row[row] = members[of_row[row]].size();
        members[of_row[row]].push_back(row);
    }
}

template <class T>
void SharedRows<T>::offer(size_t row, std::span<const T> values) {
    std::unique_lock lock(mutex_);
    if (values.size_bytes() > bytes_left_ || find(row)) return;
    bytes_left_ -= values.size_bytes();
    T* copy = static_cast<T*>(arena_.take(values.size_bytes()));
    lock.unlock();
    std::ranges::copy(values, copy);
    rows_[row].store(copy, std::memory_order_release);
}

template <class T>
void SharingGram<T>::square(Indices rows, T* out, size_t stride) {
    // Two runs of one segment each. A working set's padding repeats its last row.
    const auto changes = [&](int32_t a, int32_t b) {
        return segments_.of_row[a] != segments_.of_row[b];
    };
    const size_t cut = std::ranges::adjacent_find(rows, changes) - rows.begin() + 1;
    const Indices first = rows.first(std::min(cut, rows.size())),
                  second = rows.subspan(first.size());
    if (second.empty() || std::ranges::adjacent_find(second, changes) != second.end())
        return ComputedGram<T>::square(rows, out, stride);

    within_segment(first, out, stride);
    within_segment(second, out + cut * stride + cut, stride);
    std::vector<T*> lines(cut);
    for (size_t i = 0; i < cut; ++i) lines[i] = out + i * stride + cut;
    this->block(first, second, lines.data());
    for (size_t j = 0; j < second.size(); ++j)
        for (size_t i = 0; i < cut; ++i) out[(cut + j) * stride + i] = lines[i][j];
}

template <class T>
void SharingGram<T>::within_segment(Indices rows, T* out, size_t stride) {
    const Indices members = segments_.members[segments_.of_row[rows[0]]];
    std::vector<const T*> known(rows.size());
    std::vector<int32_t> missing, ranks;
    for (size_t i = 0; i < rows.size(); ++i) {
        ranks.push_back(segments_.rank_of_row[rows[i]]);
        if (!(known[i] = shared_.find(rows[i]))) missing.push_back(rows[i]);
    }
    std::vector<T> computed(missing.size() * members.size());
    std::vector<T*> lines(rows.size());
    for (size_t k = 0; k < missing.size(); ++k) lines[k] = &computed[k * members.size()];
    this->block(missing, members, lines.data());
    for (size_t i = 0, k = 0; i < rows.size(); ++i)
        if (!known[i]) shared_.offer(rows[i], {known[i] = lines[k++], members.size()});
    for (size_t i = 0; i < rows.size(); ++i) lines[i] = out + i * stride;
    gather_stored<T>(this->team_, known, ranks, lines.data());
}

template <class T>
CachedGram<T>::CachedGram(Team& team, const Points<T>& points, Indices rows,
                          const Segments& segments, SharedRows<T>& shared, Arena& arena,
                          size_t bytes)
    : team_(team),
      points_(points),
      segments_(segments),
      shared_(shared),
      arena_(arena),
      first_column_(segments.members.size(), -1) {
    for (const int32_t row : rows) {
        const int32_t segment = segments.of_row[row];
        if (first_column_[segment] >= 0) continue;
        covered_.push_back(segment);
        first_column_[segment] = kept_.size();
        kept_.resize(kept_.size() + segments.members[segment].size());
    }
    complete_.resize(kept_.size());
    length_ = round_up(kept_.size(), kPanel<T>);
    room_ = bytes / (length_ * sizeof(T));
    arena_.clear();
}

template <class T>
std::vector<int32_t> CachedGram<T>::columns_of(Indices rows) const {
    std::vector<int32_t> columns(rows.size());
    std::ranges::transform(rows, columns.begin(), [&](int32_t row) { return column_of(row); });
    return columns;
}

template <class T>
void CachedGram<T>::fetch(Indices rows) {
    std::vector<int32_t> fresh;
    for (const int32_t row : rows) {
        T*& kept = kept_[column_of(row)];
        if (kept || room_ == 0) continue;
        --room_;
        kept = static_cast<T*>(arena_.take(length_ * sizeof(T)));
        fresh.push_back(row);
    }
    if (fresh.empty()) return;
    for (const int32_t segment : covered_) fill_segment(segment, fresh);
    for (const int32_t row : fresh) {
        std::fill(kept_[column_of(row)] + kept_.size(), kept_[column_of(row)] + length_, 0);
        complete_[column_of(row)] = true;
    }
}

// With many dense features, a value is cheaper to fetch from its mirror image in a complete row,
// where it is the same to the last bit.
template <class T>
void CachedGram<T>::compute(Indices rows, Indices members, T* const* out) {
    const bool dear = !points_.matrix().sparse() && points_.matrix().entry_cost() > 200;
    std::vector<int32_t> open, mirrored;
    for (const int32_t member : members)
        (dear && complete_[column_of(member)] ? mirrored : open).push_back(member);
    if (mirrored.size() * 16 < members.size())
        return kernel_block<T>(team_, {points_, rows}, {points_, members}, out);

    kernel_block<T>(team_, {points_, rows}, {points_, open}, out);
    for (int32_t& member : open) member = segments_.rank_of_row[member];
    team_.for_ranges(rows.size(), 8, [&](size_t begin, size_t end) {
        for (size_t r = begin; r < end; ++r)
            for (size_t k = open.size(); k-- > 0;) out[r][open[k]] = out[r][k];
    });
    const std::vector<int32_t> columns = columns_of(rows);
    team_.for_ranges(mirrored.size(), 128, [&](size_t begin, size_t end) {
        for (size_t k = begin; k < end; ++k) {
            const T* image = kept_[column_of(mirrored[k])];
            const size_t rank = segments_.rank_of_row[mirrored[k]];
            for (size_t r = 0; r < rows.size(); ++r) out[r][rank] = image[columns[r]];
        }
    });
}

template <class T>
void CachedGram<T>::fill_segment(int32_t segment, Indices rows) {
    const Indices members = segments_.members[segment];
    std::vector<int32_t> missing;
    std::vector<T*> out;
    for (const int32_t row : rows) {
        T* values = kept_[column_of(row)] + first_column_[segment];
        if (const T* known = segments_.of_row[row] == segment ? shared_.find(row) : nullptr) {
            std::copy_n(known, members.size(), values);
        } else {
            missing.push_back(row);
            out.push_back(values);
        }
    }
    if (!missing.empty()) compute(missing, members, out.data());
    for (size_t k = 0; k < missing.size(); ++k)
        if (segments_.of_row[missing[k]] == segment)
            shared_.offer(missing[k], {out[k], members.size()});
}

template <class T>
void CachedGram<T>::block(Indices rows, Indices columns, T* const* out) {
    fetch(rows);
    std::vector<const T*> kept;
    std::vector<int32_t> missing;
    std::vector<T*> kept_out, missing_out;
    for (size_t i = 0; i < rows.size(); ++i) {
        if (const T* values = kept_[column_of(rows[i])]) {
            kept.push_back(values);
            kept_out.push_back(out[i]);
        } else {
            missing.push_back(rows[i]);
            missing_out.push_back(out[i]);
        }
    }
    gather_stored<T>(team_, kept, columns_of(columns), kept_out.data());
    kernel_block<T>(team_, {points_, missing}, {points_, columns}, missing_out.data());
}

template <class T>
void CachedGram<T>::product(Indices sources, std::span<const double> weights, Indices targets,
                            double* out) {
    fetch(sources);
    std::vector<const T*> kept;
    std::vector<int32_t> missing;
    std::vector<double> kept_weights, missing_weights;
    for (size_t s = 0; s < sources.size(); ++s) {
        if (const T* values = kept_[column_of(sources[s])]) {
            kept.push_back(values);
            kept_weights.push_back(weights[s]);
        } else {
            missing.push_back(sources[s]);
            missing_weights.push_back(weights[s]);
        }
    }
    stored_product<T>(team_, kept, length_, kept_weights, columns_of(targets), out);
    kernel_product<T>(team_, {points_, missing}, missing_weights, {points_, targets}, out);
}

template class SharedRows<float>;
template class SharedRows<double>;
template class SharingGram<float>;
template class SharingGram<double>;
template class CachedGram<float>;
template class CachedGram<double>;

}  // namespace wm
