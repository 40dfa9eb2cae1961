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

// Reads widemargin.engine.dual.Problems records, and keeps their arrays alive.
class ProblemReader {
  public:
    std::vector<Problem> read(nb::handle given, std::size_t data_rows) {
        const auto ends = array<std::int64_t>(given.attr("runs").attr("ends"));
        const auto rows = array<std::int32_t>(given.attr("rows"));
        require(all_below(rows, data_rows), "a problem's rows are out of range");
        const auto tol = array<double>(given.attr("tol"), ends.size());
        const auto split = optional<std::int64_t>(given.attr("split"), ends.size());
        const Problem all{
            .rows = rows,
            .target = array<double>(given.attr("target"), rows.size()),
            .lower = array<double>(given.attr("lower"), rows.size()),
            .upper = array<double>(given.attr("upper"), rows.size()),
            .start = optional<double>(given.attr("start"), rows.size()),
            .ridge = optional<double>(given.attr("ridge"), rows.size()),
            .epsilon = nb::cast<double>(given.attr("epsilon")),
            .relative_tol = nb::cast<bool>(given.attr("relative_tol")),
            .cold = nb::cast<bool>(given.attr("cold")),
        };
        std::vector<Problem> problems(ends.size(), all);
        for (std::size_t k = 0, begin = 0; k < ends.size(); begin = ends[k++]) {
            const std::size_t end = ends[k];
            require(begin < end && end <= rows.size(), "the runs do not fit the variables");
            Problem& p = problems[k];
            p.rows = p.rows.subspan(begin, end - begin);
            for (auto* column : {&p.target, &p.lower, &p.upper, &p.start, &p.ridge})
                if (!column->empty()) *column = column->subspan(begin, end - begin);
            p.tol = tol[k];
            p.split = split.empty() ? p.rows.size() : split[k];
            require(p.split <= p.rows.size(), "a problem's split is out of range");
        }
        return problems;
    }

  private:
    template <class T>
    std::span<const T> array(nb::handle given, std::optional<std::size_t> size = {}) {
        const auto values = nb::cast<Input<T>>(given);
        require(!size || values.size() == *size, "the problems' arrays differ in length");
        kept_.emplace_back(values);
        return view(values);
    }

    template <class T>
    std::span<const T> optional(nb::handle given, std::size_t size) {
        return given.is_none() ? std::span<const T>{} : array<T>(given, size);
    }

    std::vector<nb::ndarray<nb::ro>> kept_;
};

}  // namespace wm
