// Python's dual problems as the core's.
#pragma once

#include "bindings/arrays.hpp"

namespace wm {

using OptionalIndices = std::optional<Input<std::int32_t>>;

// Checks that the kernel and the segments fit the training data, and returns the segments.
inline Indices checked_segments(const Matrix& data, const Kernel& kernel,
                                const OptionalIndices& segments) {
    require(kernel.kind != KernelKind::precomputed || (!data.sparse() && data.rows == data.columns),
            "a precomputed kernel must be a dense square matrix");
    if (!segments) return {};
    require(segments->size() == data.rows && all_below(view(*segments), data.rows),
            "the segments do not fit the rows");
    return view(*segments);
}

// Reads widemargin.svm.dual.Problem objects, and keeps their arrays alive.
class ProblemReader {
  public:
    Problem read(nb::handle given, std::size_t data_rows) {
        Problem p;
        p.rows = view(rows_.emplace_back(nb::cast<Input<std::int32_t>>(given.attr("rows"))));
        const auto column = [&](const char* name, bool optional) -> std::span<const double> {
            const nb::object array = given.attr(name);
            if (optional && array.is_none()) return {};
            const auto values = view(columns_.emplace_back(nb::cast<Input<double>>(array)));
            require(values.size() == p.rows.size(), "a problem's arrays differ in length");
            return values;
        };
        p.target = column("target", false);
        p.lower = column("lower", false);
        p.upper = column("upper", false);
        p.start = column("start", true);
        p.ridge = column("ridge", true);
        p.epsilon = nb::cast<double>(given.attr("epsilon"));
        p.split = nb::cast<std::optional<std::size_t>>(given.attr("split")).value_or(p.rows.size());
        p.tol = nb::cast<double>(given.attr("tol"));
        p.relative_tol = nb::cast<bool>(given.attr("relative_tol"));
        require(!p.rows.empty() && p.split <= p.rows.size() && all_below(p.rows, data_rows),
                "a problem's rows are out of range");
        return p;
    }

  private:
    std::vector<Input<std::int32_t>> rows_;
    std::vector<Input<double>> columns_;
};

}  // namespace wm
