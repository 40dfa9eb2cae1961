// The series kernel's routines, shared out among threads. The arrays may come from an edited model
// file, so every shape and index is checked here.
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <vector>

#include "bindings/python.hpp"
#include "series/codes.hpp"
#include "series/descent.hpp"
#include "series/filters.hpp"
#include "series/quantiles.hpp"

namespace wm {
namespace {

using std::int32_t;
using std::int64_t;
using std::size_t;

void require(bool holds, const char* what) {
    if (!holds) throw std::invalid_argument(std::string("the series model is damaged: ") + what);
}

template <class Array>
bool has_shape(const Array& array, size_t rows, size_t columns) {
    return array.shape(0) == rows && array.shape(1) == columns;
}

template <class T, class Array>
Block<T> rows_of(const Array& array, size_t begin, size_t most) {
    const size_t columns = array.shape(1);
    return {array.data() + begin * columns, std::min(most, array.shape(0) - begin), columns,
            columns};
}

FilterKind filter_kind(const std::string& name) {
    if (name == "convolution") return FilterKind::convolution;
    if (name == "competing") return FilterKind::competing;
    if (name == "shapelet") return FilterKind::shapelet;
    require(name == "shape", "an unknown kind of filter");
    return FilterKind::shape;
}

std::vector<Bank> read_banks(FilterKind kind, Input<int32_t, 2> layout, Input<int32_t> channels,
                             Input<float> floors, Input<float, 3> weights,
                             Input<float, 2> thresholds, size_t n_channels) {
    const size_t rows = channels.size(), taps = weights.shape(1), filters = filters_per_bank(kind);
    require(layout.shape(1) == 5 && floors.size() == rows && weights.shape(0) == rows &&
                taps >= 1 && taps <= kMaxTaps && weights.shape(2) == filters &&
                has_shape(thresholds, layout.shape(0), filters),
            "the filters' arrays do not match");
    for (size_t row = 0; row < rows; ++row)
        require(size_t(channels(row)) < n_channels, "a filter reads a channel that is not there");
    std::vector<Bank> banks;
    size_t row = 0;
    for (size_t b = 0; b < layout.shape(0); ++b) {
        const int32_t width = layout(b, 0), dilation = layout(b, 1), stride = layout(b, 2),
                      lag = layout(b, 3);
        require(width >= 1 && width <= kMaxBankChannels && row + width <= rows && dilation >= 1 &&
                    stride >= 1 && lag >= 0,
                "a filter's layout is out of range");
        banks.push_back({kind, int(taps), width, dilation, stride, lag, layout(b, 4) != 0,
                         &channels(row), &floors(row), &weights(row, 0, 0), &thresholds(b, 0)});
        row += width;
    }
    return banks;
}

void apply_filters(Input<float, 2> values, Input<int64_t> bounds, const std::string& kind_name,
                   int group_size, Input<int32_t, 2> layout, Input<int32_t> channels,
                   Input<float> floors, Input<float, 3> weights, Input<float, 2> thresholds,
                   Output<float, 2> features, int threads) {
    const FilterKind kind = filter_kind(kind_name);
    require(group_size == (kind == FilterKind::competing ? kGroupSize : 1),
            "the filters are in groups of another size");
    const auto banks =
        read_banks(kind, layout, channels, floors, weights, thresholds, values.shape(0));
    const size_t cases = features.shape(0);
    const size_t per_bank = filters_per_bank(kind) * features_per_filter(kind);
    const auto points = std::ptrdiff_t(values.shape(1));
    require(bounds.size() == cases + 1 && features.shape(1) == banks.size() * per_bank,
            "the number of features does not match the filters");
    for (size_t i = 0; i < cases; ++i)
        require(0 <= bounds(i) && bounds(i) < bounds(i + 1) && bounds(i + 1) <= points,
                "a series is empty");
    const auto apply = filter_routines().apply;
    const size_t grain = 1 + 4096 * cases / (points + 1);  // some 4,096 points to a task
    without_gil(threads, [&](Team& team) {
        team.for_ranges(cases * banks.size(), grain, [&](size_t begin, size_t end) {
            for (size_t k = begin; k < end; ++k) {
                const size_t i = k / banks.size(), b = k % banks.size();
                apply(banks[b], {values.data() + bounds(i), points, bounds(i + 1) - bounds(i)},
                      features.data() + k * per_bank);
            }
        });
    });
}

void interval_quantiles(Input<float, 3> values, Input<int32_t, 2> intervals,
                        Output<float, 2> features, int threads) {
    const size_t channels = values.shape(0), cases = values.shape(1), length = values.shape(2);
    require(intervals.shape(1) == 4, "an interval is not four numbers");
    size_t total = 0;
    for (size_t k = 0; k < intervals.shape(0); ++k) {
        require(size_t(intervals(k, 0)) < channels && 0 <= intervals(k, 1) &&
                    intervals(k, 1) < intervals(k, 2) && size_t(intervals(k, 2)) <= length &&
                    intervals(k, 3) >= 1 && intervals(k, 3) <= intervals(k, 2) - intervals(k, 1),
                "an interval is out of range");
        total += intervals(k, 3);
    }
    require(has_shape(features, cases, total),
            "the number of features does not match the intervals");
    const auto quantiles = quantile_routines().quantiles;
    without_gil(threads, [&](Team& team) {
        team.for_ranges(cases, kSortedTogether, [&](size_t begin, size_t end) {
            std::vector<float> scratch(length * kSortedTogether);
            float* out = features.data() + begin * total;
            for (size_t k = 0; k < intervals.shape(0); out += intervals(k++, 3)) {
                const size_t points = intervals(k, 2) - intervals(k, 1);
                if (points > 1000) team.checkpoint();
                quantiles(&values(intervals(k, 0), begin, intervals(k, 1)), length, end - begin,
                          points, intervals(k, 3), scratch.data(), out, total);
            }
        });
    });
}

void measure_features(Input<float, 2> features, Input<float> weights, Input<float> targets,
                      Input<int32_t> groups, float clip, Output<float, 2> measures, int threads) {
    const size_t cases = features.shape(0), count = features.shape(1);
    require(cases >= 1 && weights.size() == cases && targets.size() == cases &&
                groups.size() == cases && has_shape(measures, 3, count),
            "the targets do not match the features");
    std::vector<CaseRole> roles;
    for (size_t i = 0; i < cases; ++i) roles.push_back({weights(i), targets(i), groups(i)});
    const auto measure = code_routines().measure;
    without_gil(threads, [&](Team& team) {
        team.for_ranges(count, kMeasuredTogether, [&](size_t begin, size_t end) {
            measure({features.data() + begin, cases, end - begin, count}, roles.data(), clip,
                    &measures(0, begin), &measures(1, begin), &measures(2, begin));
        });
    });
}

void encode_features(Input<float, 2> features, Input<float, 2> coding, Output<Code, 2> codes,
                     int threads) {
    const size_t cases = features.shape(0), count = features.shape(1);
    require(has_shape(coding, 3, count) && has_shape(codes, cases, count),
            "the coding does not match the features");
    const auto encode = code_routines().encode;
    const float* centre = coding.data();
    without_gil(threads, [&](Team& team) {
        team.for_ranges(cases, 32, [&](size_t begin, size_t end) {
            for (size_t i = begin; i < end; ++i)
                encode(features.data() + i * count, count, centre, centre + count,
                       centre + 2 * count, codes.data() + i * count);
        });
    });
}

void add_gram(Input<Code, 2> codes, double factor, Output<double, 2> gram, int threads) {
    const size_t cases = codes.shape(0), tiles = (cases + kGramTile - 1) / kGramTile;
    require(has_shape(gram, cases, cases), "the kernel matrix does not match the codes");
    const auto add = code_routines().add_gram;
    without_gil(threads, [&](Team& team) {
        team.for_each(tiles, [&](size_t task) {
            const size_t i = (tiles - 1 - task) * kGramTile;  // the longest rows first
            const auto a = rows_of<const Code>(codes, i, kGramTile);
            std::vector<std::int16_t> scratch(2 * kGramTile * kGramDepth);
            for (size_t j = 0; j <= i; j += kGramTile) {
                team.checkpoint();
                const auto b = rows_of<const Code>(codes, j, kGramTile);
                add(a, b, factor, scratch.data(), {&gram(i, j), a.rows, b.rows, cases});
                for (size_t c = j; j < i && c < j + b.rows; ++c)
                    for (size_t r = i; r < i + a.rows; ++r) gram(c, r) = gram(r, c);
            }
        });
    });
}

void combine_codes(Input<double, 2> factors, Input<Code, 2> codes, Output<double, 2> sums,
                   int threads) {
    const size_t cases = codes.shape(0), count = codes.shape(1);
    require(factors.shape(1) == cases && has_shape(sums, factors.shape(0), count),
            "the coefficients do not match the codes");
    const auto add_scaled = code_routines().add_scaled;
    without_gil(threads, [&](Team& team) {
        team.for_ranges(count, 512 * (count / 512 / team.threads() + 1),
                        [&](size_t begin, size_t end) {
                            for (size_t k = 0; k < factors.shape(0); ++k)
                                for (size_t i = 0; i < cases; ++i)
                                    if (factors(k, i) != 0)
                                        add_scaled(&codes(i, begin), end - begin, factors(k, i),
                                                   &sums(k, begin));
                        });
    });
}

void add_scores(Input<Code, 2> codes, Input<float, 2> weights, size_t first,
                Output<double, 2> scores, int threads) {
    const size_t cases = codes.shape(0), count = codes.shape(1), pitch = weights.shape(1);
    require(first <= pitch && count <= pitch - first && has_shape(scores, cases, weights.shape(0)),
            "the coefficients do not match the features");
    const auto dot = code_routines().dot;
    without_gil(threads, [&](Team& team) {
        team.for_ranges(cases, 16, [&](size_t begin, size_t end) {
            for (size_t k = 0; k < weights.shape(0); ++k)
                for (size_t i = begin; i < end; ++i)
                    scores(i, k) +=
                        dot(codes.data() + i * count, weights.data() + k * pitch + first, count,
                            codes.data() + i * count);
        });
    });
}

void project_codes(Input<Code, 2> codes, Input<double> weights, Output<double> sums, int threads) {
    const size_t cases = codes.shape(0), count = codes.shape(1);
    require(weights.size() == count && sums.size() == cases, "the weights do not match the codes");
    const auto dot = code_routines().dot_double;
    without_gil(threads, [&](Team& team) {
        team.for_ranges(cases, 64, [&](size_t begin, size_t end) {
            for (size_t i = begin; i < end; ++i)
                sums(i) += dot(codes.data() + i * count, weights.data(), count,
                               codes.data() + std::min(i + 2, cases - 1) * count);
        });
    });
}

double sweep_codes(const std::vector<Input<Code, 2>>& codes, Input<double> factors,
                   Input<int64_t> order, Input<double, 2> terms, double epsilon, double stiffness,
                   double bias, Output<double> beta, Output<double> seen, Output<float> w) {
    const size_t cases = beta.size();
    require(factors.size() == codes.size() && has_shape(terms, 4, cases) && seen.size() == cases,
            "the variables' arrays do not match");
    std::vector<CodedPart> parts;
    size_t width = 0;
    for (const auto& part : codes) {
        require(part.shape(0) == cases, "the variables do not match the codes");
        parts.push_back({rows_of<const Code>(part, 0, cases), factors(parts.size())});
        width += part.shape(1);
    }
    require(w.size() == width, "the weights do not match the codes");
    for (size_t k = 0; k < order.size(); ++k)
        require(size_t(order(k)) < cases, "a case is not there");
    const double* term = terms.data();
    CoordinateDescent descent{parts,   term,      term + cases, term + 2 * cases, term + 3 * cases,
                              epsilon, stiffness, bias,         beta.data(),      w.data()};
    without_gil(1, [&](Team& team) {
        for (size_t k = 0; k < order.size(); ++k) {
            if (k % 256 == 0) team.checkpoint();
            seen(order(k)) = descent.step(order(k), order(std::min(k + 1, order.size() - 1)));
        }
    });
    return descent.bias;
}

}  // namespace

void bind_series(nb::module_& m) {
    using namespace nb::literals;
    m.def("apply_filters", apply_filters, "values"_a, "bounds"_a, "kind"_a, "group_size"_a,
          "layout"_a, "channels"_a, "floors"_a, "weights"_a, "thresholds"_a,
          "features"_a.noconvert(), "threads"_a,
          "Pool the responses of banks of filters. Series i is values[:, bounds[i]:bounds[i + 1]]. "
          "A row of layout is a bank's width, dilation, stride, lag and whether it is padded.");
    m.def("interval_quantiles", interval_quantiles, "values"_a, "intervals"_a,
          "features"_a.noconvert(), "threads"_a,
          "Take quantiles of values[channel, case, start:stop] for each row (channel, start, stop, "
          "count) of intervals.");
    m.def("measure_features", measure_features, "features"_a, "weights"_a, "targets"_a, "groups"_a,
          "clip"_a, "measures"_a.noconvert(), "threads"_a,
          "Fill the rows of measures with each feature's mean, deviation and relevance.");
    m.def("encode_features", encode_features, "features"_a, "coding"_a, "codes"_a.noconvert(),
          "threads"_a, "Round features to bytes. The rows of coding are centre, scale and limit.");
    m.def("add_gram", add_gram, "codes"_a, "factor"_a, "gram"_a.noconvert(), "threads"_a,
          "gram += factor * codes @ codes.T, where gram is symmetric.");
    m.def("combine_codes", combine_codes, "factors"_a, "codes"_a, "sums"_a.noconvert(), "threads"_a,
          "sums += factors @ codes");
    m.def("add_scores", add_scores, "codes"_a, "weights"_a, "first"_a, "scores"_a.noconvert(),
          "threads"_a, "scores += codes @ weights[:, first:first + codes.shape[1]].T");
    m.def("project_codes", project_codes, "codes"_a, "weights"_a, "sums"_a.noconvert(), "threads"_a,
          "sums += codes @ weights, in float64");
    m.def("sweep_codes", sweep_codes, "codes"_a, "factors"_a, "order"_a, "terms"_a, "epsilon"_a,
          "stiffness"_a, "bias"_a, "beta"_a.noconvert(), "seen"_a.noconvert(), "w"_a.noconvert(),
          "Take a step of coordinate descent for each case in order, and return the new bias. The "
          "rows of terms are residual, lower, upper and diagonal. Each case's residual less the "
          "bias, before its step, goes in seen.");
}

}  // namespace wm
