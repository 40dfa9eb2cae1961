// The hot loops of reading. Python hands over a block at a time, so no call runs for long.
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/tuple.h>

#include "bindings/arrays.hpp"
#include "io/cells.hpp"
#include "io/libsvm.hpp"

namespace wm {

using namespace nb::literals;

void bind_io(nb::module_& m) {
    m.def(
        "parse_cells",
        [](std::string_view text, int separator) {
            return to_numpy(parse_cells(text, static_cast<char>(separator)));
        },
        "text"_a, "separator"_a, "The number in each cell.");
    m.def(
        "parse_libsvm",
        [](std::string_view text, std::int64_t first_line, int labels_per_row,
           std::int32_t max_index) {
            SparseLines rows = parse_libsvm(text, first_line, labels_per_row, max_index);
            return std::tuple(to_numpy(std::move(rows.values)), to_numpy(std::move(rows.indices)),
                              to_numpy(std::move(rows.row_starts)), to_numpy(std::move(rows.lines)),
                              to_numpy(std::move(rows.qids)), rows.labels);
        },
        "text"_a, "first_line"_a, "labels_per_row"_a, "max_index"_a,
        "The values, indices, row starts, line numbers, query ids and labels.");
}

}  // namespace wm
