#include <clocale>
#include <cstdio>

#include "check.hpp"
#include "io/cells.hpp"
#include "io/libsvm.hpp"

using namespace wm;

CHECK(cells_give_the_numbers_that_they_spell) {
    const auto values = parse_cells("0.1, -2e3,?,x,+7", ',');
    EXPECT(values.size() == 5 && values[0] == 0.1 && values[1] == -2000 && values[4] == 7);
    EXPECT(std::isnan(values[2]) && std::isinf(values[3]));
}

CHECK(numbers_are_rounded_correctly_in_a_locale_with_a_decimal_comma) {
    std::vector<std::pair<std::string, double>> numbers = {
        {"0.1", 0.1},
        {"-.5E+1", -5},
        {"+7.", 7},
        {"1.5e-400", 0},
        {"1.5e-99999999999999999999", 0},
        {"4.9406564584124654e-324", 0x1p-1074},
        {"1.7976931348623157e308", 0x1.fffffffffffffp1023},
        {"9007199254740993.0", 0x1p53},  // a tie, which goes to the even neighbour
        {"9007199254740993.00000000000000000000001", 0x1p53 + 2},
        {"0." + std::string(400, '0') + "25e401", 2.5}};
    int exponent = -1000;
    for (const double fraction : random_values<double>(2000, 1)) {
        const double value = std::ldexp(fraction / 3, exponent++);
        char text[40];
        std::snprintf(text, sizeof text, "%.17g", value);
        numbers.emplace_back(text, value);
    }
    struct Restore {
        ~Restore() { std::setlocale(LC_NUMERIC, "C"); }
    } restore;
    if (!std::setlocale(LC_NUMERIC, "de_DE") && !std::setlocale(LC_NUMERIC, "German"))
        std::fputs("There is no German locale, so numbers are checked in C's.\n", stderr);
    for (const auto parse : {finite_number, finite_number_by_strtod}) {
        for (const auto& [text, value] : numbers) EXPECT(parse(text) == value);
        for (const char* text : {"", ".", "-", "1,5", "1.2.3", "1e", "1e+", "e5", "1e2.5", "+-1",
                                 " 1", "0x10", "inf", "nan", "1.5e400", "1e99999999999999999999"})
            EXPECT(!parse(text));
    }
}

// Each prefix lies in memory of its own, so that AddressSanitizer sees any read past its end.
CHECK(text_that_is_cut_anywhere_is_read_or_refused) {
    const std::string whole = "+1 qid:3 1:0.5 7:-1e-3 # note\r\n\n-1\t2:4\n";
    const SparseLines lines = parse_libsvm(whole, 1, 1, 100);
    EXPECT(lines.values == std::vector{0.5, -1e-3, 4.0} && lines.indices == std::vector{1, 7, 2});
    size_t refused = 0;
    for (size_t size = 1; size < whole.size(); ++size) {
        const std::vector<char> memory(whole.begin(), whole.begin() + size);
        const std::string_view text(memory.data(), size);
        EXPECT(!parse_cells(text, ':').empty());
        refused += throws<std::invalid_argument>([&] { parse_libsvm(text, 1, 1, 100); });
    }
    EXPECT(0 < refused && refused < whole.size() / 2);
}
