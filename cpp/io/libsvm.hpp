// Lines of the form `label qid:N index:value ... # comment`.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace wm {

// Compressed sparse rows, with the indices as they are written.
struct SparseLines {
    std::vector<double> values;
    std::vector<std::int32_t> indices;
    std::vector<std::int64_t> row_starts{0};
    std::vector<std::int64_t> lines;  // of each row
    std::vector<std::int64_t> qids;   // of each row; -1 where it has none
    std::string labels;               // each row's, and then a line end; spaces part several
};

// A row has `labels_per_row` labels or none. A fault is thrown as std::invalid_argument, and names
// its line.
SparseLines parse_libsvm(std::string_view text, std::int64_t first_line, int labels_per_row,
                         std::int32_t max_index);

}  // namespace wm
