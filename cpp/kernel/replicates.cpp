#include "kernel/replicates.hpp"

#include <bit>
#include <string_view>

namespace wm {
namespace {

using std::size_t;

constexpr size_t kFewRows = 512;

struct RowBytes {
    std::string_view values, indices;
    std::int32_t segment;

    bool operator==(const RowBytes&) const = default;
    size_t hash() const {
        const std::hash<std::string_view> of;
        return of(values) + 3 * of(indices) + segment * 0x9e3779b9u;
    }
};

template <class T>
std::string_view bytes_of(const Matrix& matrix, const T* entries, size_t row) {
    if (!entries) return {};
    return {reinterpret_cast<const char*>(entries + matrix.offset(row)),
            (matrix.offset(row + 1) - matrix.offset(row)) * sizeof(T)};
}

}  // namespace

Replicates::Replicates(Team& team, const Matrix& matrix, const Kernel& kernel,
                       Indices segment_of_row) {
    if (matrix.rows <= kFewRows || kernel.kind == KernelKind::precomputed) return;
    const auto bytes = [&](size_t row) {
        return RowBytes{bytes_of(matrix, matrix.values, row), bytes_of(matrix, matrix.indices, row),
                        segment_of_row.empty() ? 0 : segment_of_row[row]};
    };
    std::vector<size_t> hashes(matrix.rows);
    team.for_ranges(matrix.rows, 1 + 5e4 / matrix.entry_cost(), [&](size_t begin, size_t end) {
        for (size_t row = begin; row < end; ++row) hashes[row] = bytes(row).hash();
    });

    // The first rows by their hashes, in open addressing.
    const size_t mask = std::bit_ceil(3 * matrix.rows) - 1;
    std::vector<std::int32_t> table(mask + 1, -1);
    for (size_t row = 0; row < matrix.rows; ++row) {
        size_t at = hashes[row] & mask;
        while (table[at] >= 0 &&
               (hashes[table[at]] != hashes[row] || bytes(table[at]) != bytes(row)))
            at = (at + 1) & mask;
        if (table[at] < 0) {
            table[at] = row;
            continue;
        }
        if (!any()) first_ = first_indices(matrix.rows), copied_.resize(matrix.rows);
        copied_[first_[row] = table[at]] = true;
    }
}

}  // namespace wm
