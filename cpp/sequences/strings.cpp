#include "sequences/strings.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <limits>
#include <vector>

#include "simd/buffer.hpp"

namespace wm {
namespace {

using std::size_t;
using std::uint32_t;

// So many columns' counts of one word fill a cache line, and are added by a few instructions.
constexpr size_t kPanel = 32;
using Count = std::uint16_t;
using Counts = std::array<Count, kPanel>;

// The word of one pattern at each place of each row, as a number below `none`.
class Words {
  public:
    Words(Strings strings, Pattern pattern) : strings_(strings), reach_(pattern.back()) {
        for (size_t k = 0; k < pattern.size(); ++k) none *= strings.alphabet;
        const size_t letters = strings.starts.back();
        words_.resize(letters > reach_ ? letters - reach_ : 0);
        const uint32_t alphabet = strings.alphabet, unknown = none;
        uint32_t* const words = words_.data();
        for (const size_t offset : pattern)
            for (size_t at = 0, end = words_.size(); at < end; ++at) {
                const uint32_t letter = strings.letters[at + offset];
                const uint32_t digit = letter < alphabet ? letter : unknown;
                words[at] = std::min(words[at] * alphabet + digit, unknown);
            }
    }

    std::span<const uint32_t> operator[](size_t row) const {
        const size_t length = strings_[row].size();
        if (length <= reach_) return {};
        return {words_.data() + strings_.starts[row], length - reach_};
    }

    uint32_t none = 1;  // stands for any word with an unknown letter

  private:
    const Strings strings_;
    const size_t reach_;
    std::vector<uint32_t> words_;
};

// Adds up the panel's counts of these words, which must be too few to overflow.
Counts sum_of(std::span<const uint32_t> words, const Counts* panel) {
    typedef Count Vector __attribute__((vector_size(16), aligned(2), may_alias));
    constexpr size_t kVectors = sizeof(Counts) / sizeof(Vector);
    Vector sums[kVectors] = {};
    for (const uint32_t word : words) {
        const Vector* const counts = reinterpret_cast<const Vector*>(panel[word].data());
        for (size_t v = 0; v < kVectors; ++v) sums[v] += counts[v];
    }
    Counts result;
    std::memcpy(result.data(), sums, sizeof result);
    return result;
}

}  // namespace

void add_shared_words(Team& team, Strings rows, Strings columns, Pattern pattern, double weight,
                      double* out) {
    const Words of_rows(rows, pattern), of_columns(columns, pattern);
    const uint32_t none = of_rows.none;
    team.for_ranges(columns.size(), kPanel, [&](size_t begin, size_t end) {
        Buffer<Counts> memory;
        Counts* const panel = memory.reserve(none + 1);
        std::fill_n(panel, none + 1, Counts{});
        Count highest = 1;
        for (size_t column = begin; column < end; ++column)
            for (const uint32_t word : of_columns[column])
                if (word != none) highest = std::max(highest, ++panel[word][column - begin]);

        const size_t at_once = std::numeric_limits<Count>::max() / highest;
        for (size_t row = 0; row < rows.size(); ++row) {
            double* const line = out + row * columns.size() + begin;
            for (auto words = of_rows[row]; !words.empty();) {
                const size_t taken = std::min(at_once, words.size());
                const Counts sums = sum_of(words.first(taken), panel);
                for (size_t c = 0; c < end - begin; ++c) line[c] += weight * sums[c];
                words = words.subspan(taken);
            }
        }
        team.checkpoint();
    });
}

void add_shared_words_in_pairs(Strings first, Strings second, Pattern pattern, double weight,
                               double* out) {
    const Words of_first(first, pattern), of_second(second, pattern);
    std::vector<uint32_t> counts(of_first.none + 1);
    for (size_t row = 0; row < first.size(); ++row) {
        for (const uint32_t word : of_second[row]) ++counts[word];
        counts.back() = 0;
        std::uint64_t sum = 0;
        for (const uint32_t word : of_first[row]) sum += counts[word];
        for (const uint32_t word : of_second[row]) counts[word] = 0;
        out[row] += weight * double(sum);
    }
}

double weighted_degree(Strings a, size_t row_of_a, Strings b, size_t row_of_b, uint32_t degree) {
    const auto x = a[row_of_a], z = b[row_of_b];
    const size_t length = std::min(x.size(), z.size());
    // At the end of a run of matches, one word of each length up to the run's ends.
    std::uint64_t twice = 0, run = 0;
    for (size_t at = 0; at < length; ++at) {
        const bool matches = (x[at] == z[at]) & (x[at] < a.alphabet);
        run = matches * (run + (run < degree));
        twice += run * (2 * degree + 1 - run);
    }
    return double(twice / 2);
}

}  // namespace wm
