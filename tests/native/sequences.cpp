#include "check.hpp"
#include "sequences/strings.hpp"

using namespace wm;

namespace {

// Rows of 0 to 39 letters, of which 3 is unknown.
struct Rows {
    explicit Rows(size_t count, unsigned seed) {
        for (size_t row = 0; row < count; ++row) starts.push_back(starts.back() + row * 7 % 40);
        for (const double value : random_values<double>(starts.back(), seed))
            letters.push_back(std::uint8_t(1.6 * (value + 1)));
        letters.shrink_to_fit();
    }

    Strings strings() const { return {letters.data(), starts, 3}; }

    std::vector<std::uint8_t> letters;
    std::vector<std::int64_t> starts{0};
};

using Row = std::span<const std::uint8_t>;

bool share_a_word(Row x, size_t i, Row z, size_t j, const std::vector<int32_t>& pattern) {
    if (i + pattern.back() >= x.size() || j + pattern.back() >= z.size()) return false;
    for (const int32_t at : pattern)
        if (x[i + at] != z[j + at] || x[i + at] == 3) return false;
    return true;
}

}  // namespace

CHECK(shared_words_are_those_of_every_pair_of_places) {
    const Rows first(45, 1), second(45, 2);
    const Strings a = first.strings(), b = second.strings();
    const std::vector<int32_t> pattern{0, 1, 4};
    std::vector<double> matrix(45 * 45), pairs(45);
    Team team(3);
    add_shared_words(team, a, b, pattern, 2, matrix.data());
    add_shared_words_in_pairs(a, b, pattern, 2, pairs.data());
    for (size_t r = 0; r < 45; ++r)
        for (size_t c = 0; c < 45; ++c) {
            double expected = 0;
            for (size_t i = 0; i < a[r].size(); ++i)
                for (size_t j = 0; j < b[c].size(); ++j)
                    expected += 2 * share_a_word(a[r], i, b[c], j, pattern);
            EXPECT(matrix[r * 45 + c] == expected && (r != c || pairs[r] == expected));
        }
}

CHECK(the_weighted_degree_counts_words_in_their_places) {
    const Rows rows(20, 3);
    const Strings a = rows.strings();
    for (size_t r = 0; r < 20; ++r)
        for (size_t c = 0; c < 20; ++c) {
            double expected = 0;
            for (size_t i = 0; i < a[r].size(); ++i)
                expected += 2 * share_a_word(a[r], i, a[c], i, {0}) +
                            share_a_word(a[r], i, a[c], i, {0, 1});
            EXPECT(weighted_degree(a, r, a, c, 2) == expected);
        }
}
