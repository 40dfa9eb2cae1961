#include <cmath>

#include "bindings/arrays.hpp"
#include "sequences/strings.hpp"

namespace wm {
namespace {

using namespace nb::literals;
using std::size_t;

// Strings together with the arrays that they point into.
struct HeldStrings {
    HeldStrings(const Input<std::uint8_t>& letters, const Input<std::int64_t>& starts,
                std::uint8_t alphabet)
        : strings{letters.data(), view(starts), alphabet}, letters_(letters), starts_(starts) {
        require(starts.size() > 0 && starts.size() < INT32_MAX && starts(0) == 0 &&
                    std::ranges::is_sorted(view(starts)) &&
                    size_t(starts(starts.size() - 1)) <= letters.size(),
                "the starts do not fit the letters");
        require(alphabet > 0, "the alphabet is empty");
        for (size_t row = 0; row < strings.size(); ++row)
            require(strings[row].size() <= kMostLetters, "a sequence is too long");
    }

    Strings strings;

  private:
    Input<std::uint8_t> letters_;
    Input<std::int64_t> starts_;
};

Pattern checked(const Input<std::int32_t>& offsets, Strings a, Strings b) {
    const Pattern pattern = view(offsets);
    require(!pattern.empty() && pattern[0] == 0 && std::ranges::is_sorted(pattern),
            "a pattern's offsets must rise from 0");
    require(a.alphabet == b.alphabet, "the alphabets differ");
    require(std::pow(a.alphabet, pattern.size()) <= kMostWords, "the pattern has too many words");
    return pattern;
}

void require_a_matrix(const Output<double, 2>& out, Strings a, Strings b) {
    require(out.shape(0) == a.size() && out.shape(1) == b.size(), "out has the wrong shape");
}

void require_pairs(const Output<double>& out, Strings a, Strings b) {
    require(out.size() == a.size() && out.size() == b.size(), "out has the wrong shape");
}

}  // namespace

void bind_sequences(nb::module_& m) {
    nb::class_<HeldStrings>(m, "Strings",
                            "Sequences, in which a letter past the alphabet is unknown.")
        .def(nb::init<const Input<std::uint8_t>&, const Input<std::int64_t>&, std::uint8_t>(),
             "letters"_a, "starts"_a, "alphabet"_a,
             "View the letters of all the rows, end to end.");

    m.def(
        "add_shared_words",
        [](const HeldStrings& a, const HeldStrings& b, const Input<std::int32_t>& offsets,
           double weight, Output<double, 2> out, int threads) {
            const Pattern pattern = checked(offsets, a.strings, b.strings);
            require_a_matrix(out, a.strings, b.strings);
            without_gil(threads, [&](Team& team) {
                add_shared_words(team, a.strings, b.strings, pattern, weight, out.data());
            });
        },
        "a"_a, "b"_a, "pattern"_a, "weight"_a, "out"_a.noconvert(), "threads"_a,
        "Add the dot products of a's rows with b's, as counts of the words at these offsets.");

    m.def(
        "add_shared_words_in_pairs",
        [](const HeldStrings& a, const HeldStrings& b, const Input<std::int32_t>& offsets,
           double weight, Output<double> out) {
            const Pattern pattern = checked(offsets, a.strings, b.strings);
            require_pairs(out, a.strings, b.strings);
            add_shared_words_in_pairs(a.strings, b.strings, pattern, weight, out.data());
        },
        "a"_a, "b"_a, "pattern"_a, "weight"_a, "out"_a.noconvert(),
        "Add the diagonal of what add_shared_words would.");

    m.def(
        "weighted_degree",
        [](const HeldStrings& a, const HeldStrings& b, std::uint8_t degree, Output<double, 2> out,
           int threads) {
            require_a_matrix(out, a.strings, b.strings);
            without_gil(threads, [&](Team& team) {
                team.for_ranges(out.shape(0), 16, [&](size_t begin, size_t end) {
                    for (size_t r = begin; r < end; ++r)
                        for (size_t c = 0; c < out.shape(1); ++c)
                            out(r, c) = weighted_degree(a.strings, r, b.strings, c, degree);
                    team.checkpoint();
                });
            });
        },
        "a"_a, "b"_a, "degree"_a, "out"_a.noconvert(), "threads"_a,
        "Write the weighted degree kernel of a's rows against b's.");

    m.def(
        "weighted_degree_with_itself",
        [](const HeldStrings& a, std::uint8_t degree, Output<double> out) {
            require_pairs(out, a.strings, a.strings);
            for (size_t r = 0; r < out.size(); ++r)
                out(r) = weighted_degree(a.strings, r, a.strings, r, degree);
        },
        "a"_a, "degree"_a, "out"_a.noconvert(),
        "Write the weighted degree kernel of each row with itself.");
}

}  // namespace wm
