#include "check.hpp"
#include "io/cells.hpp"
#include "io/libsvm.hpp"

using namespace wm;

CHECK(cells_give_the_numbers_that_they_spell) {
    const auto values = parse_cells("0.1, -2e3,?,x,+7", ',');
    EXPECT(values.size() == 5 && values[0] == 0.1 && values[1] == -2000 && values[4] == 7);
    EXPECT(std::isnan(values[2]) && std::isinf(values[3]));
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
