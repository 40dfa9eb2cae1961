// The hot loops of reading. Python hands over a block at a time, so no call runs for long.
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>

#include "bindings/python.hpp"
#include "io/cells.hpp"
#include "io/libsvm.hpp"

namespace wm {
namespace {

template <class T>
nb::ndarray<nb::numpy, T, nb::ndim<1>> to_numpy(std::vector<T>&& values) {
    auto* kept = new std::vector<T>(std::move(values));
    nb::capsule owner(kept, [](void* p) noexcept { delete static_cast<std::vector<T>*>(p); });
    return {kept->data(), {kept->size()}, owner};
}

}  // namespace

void bind_io(nb::module_& m) {
    m.def("parse_cells", [](std::string_view text, int separator) {
        return to_numpy(parse_cells(text, static_cast<char>(separator)));
    });
    m.def("select_cells",
          [](std::string_view text, std::int64_t width, Input<std::int64_t> positions) {
              return select_cells(text, width, {positions.data(), positions.size()});
          });
    m.def("parse_libsvm", [](std::string_view text, std::int64_t first_line, int labels_per_row,
                             std::int32_t max_index) {
        SparseLines rows = parse_libsvm(text, first_line, labels_per_row, max_index);
        return nb::make_tuple(to_numpy(std::move(rows.values)), to_numpy(std::move(rows.indices)),
                              to_numpy(std::move(rows.row_starts)), to_numpy(std::move(rows.lines)),
                              to_numpy(std::move(rows.qids)), rows.labels);
    });
}

}  // namespace wm
