// Kernels on sequences of letters. Each is a dot product of counts of words, which are never
// stored.
#pragma once

#include <cstdint>
#include <span>

#include "threads/team.hpp"

namespace wm {

// Row r is letters[starts[r]] ... letters[starts[r + 1] - 1]. A letter that is not below
// `alphabet` is unknown, and is in no word.
struct Strings {
    const std::uint8_t* letters;
    std::span<const std::int64_t> starts;
    std::uint32_t alphabet;

    std::size_t size() const { return starts.size() - 1; }
    std::span<const std::uint8_t> operator[](std::size_t row) const {
        return {letters + starts[row], letters + starts[row + 1]};
    }
};

// A word is the letters at these offsets from some place. They rise from 0.
using Pattern = std::span<const std::int32_t>;

// The alphabet's size to the power of a pattern's length may be at most this.
constexpr std::uint32_t kMostWords = 1 << 16;
constexpr std::size_t kMostLetters = (1 << 16) - 1;

// out[r][c] += weight * the sum over words of (count in rows[r]) * (count in columns[c]).
// No column may have more than kMostLetters.
void add_shared_words(Team& team, Strings rows, Strings columns, Pattern pattern, double weight,
                      double* out);

// out[r] += the same, for first[r] and second[r]
void add_shared_words_in_pairs(Strings first, Strings second, Pattern pattern, double weight,
                               double* out);

// The weighted degree kernel (Ratsch and Sonnenburg 2004): a word of d letters that two sequences
// have at the same place counts degree + 1 - d.
double weighted_degree(Strings a, std::size_t row_of_a, Strings b, std::size_t row_of_b,
                       std::uint32_t degree);

}  // namespace wm
