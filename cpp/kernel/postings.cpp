#include "kernel/postings.hpp"

#include <numeric>

namespace wm {

using std::size_t;

namespace {

// These affect only the speed. A feature is rare if under this share of the rows have it.
constexpr double kRare = 0.05;
constexpr double kLeastSaved = 0.4;    // of the entries
constexpr size_t kMostRows = 1 << 16;  // each takes 256 bytes in every thread

}  // namespace

std::unique_ptr<Postings> Postings::of(const Sources<float>& rows) {
    if (!rows.starts || rows.count > kMostRows) return nullptr;
    const std::int32_t* const features = rows.indices + rows.starts[0];
    const size_t entries = rows.starts[rows.count] - rows.starts[0];
    std::vector<std::int64_t> counts(rows.columns + 1);
    for (size_t k = 0; k < entries; ++k) ++counts[features[k]];
    for (std::int64_t& count : counts) count *= count < kRare * rows.count;
    const size_t rare = std::reduce(counts.begin(), counts.end());
    if (rare <= kLeastSaved * entries) return nullptr;

    auto postings = std::make_unique<Postings>();
    Postings& p = *postings;
    p.rare_starts_.resize(counts.size()), p.rare_rows_.resize(rare), p.rare_values_.resize(rare);
    std::exclusive_scan(counts.begin(), counts.end(), p.rare_starts_.begin(), std::int64_t(0));
    std::vector<std::int64_t> next = p.rare_starts_;
    for (size_t row = 0, k = 0; row < rows.count; ++row) {
        for (; k < size_t(rows.starts[row + 1] - rows.starts[0]); ++k) {
            if (counts[features[k]] == 0) {
                p.common_features_.push_back(features[k]);
                p.common_values_.push_back(rows.values[k]);
            } else {
                const size_t at = next[features[k]]++;
                p.rare_rows_[at] = row, p.rare_values_[at] = rows.values[k];
            }
        }
        p.common_starts_.push_back(p.common_values_.size());
    }
    return postings;
}

Sources<float> Postings::common(Sources<float> rows) const {
    rows.values = common_values_.data();
    rows.starts = common_starts_.data();
    rows.indices = common_features_.data();
    return rows;
}

void Postings::add_rare(SparseRow<float> target, float* out, size_t stride) const {
    const std::int32_t* const rows = rare_rows_.data();
    const float* const values = rare_values_.data();
    for (size_t k = 0; k < target.size; ++k) {
        const std::int64_t* const start = &rare_starts_[target.indices[k]];
        const float value = target.values[k];
        for (std::int64_t at = start[0], end = start[1]; at < end; ++at)
            out[rows[at] * stride] += value * values[at];
    }
}

}  // namespace wm
