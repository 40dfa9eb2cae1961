// Float32's errors against their bounds, on rows that are all rounded alike.
#include "kernel/approximation.hpp"
#include "table.hpp"

using namespace wm;

namespace {

constexpr size_t kVectors = 600, kRows = 10;

enum class Values { measured, equal, unequal_columns };

// Rows at `spread` from two points that lie close together. Every eighth is somewhere else.
Table two_clumps(size_t rows, size_t columns, Values kind, double spread, unsigned seed) {
    const Table points(kVectors, columns, 0.7, columns);
    const auto noise = random_values<double>(rows * columns, seed);
    std::vector<double> values;
    for (size_t i = 0; i < rows; ++i)
        for (size_t f = 0; f < columns; ++f) {
            double x = points.at(i % 8 == 0 ? i + 1 : 0, f);
            if (kind == Values::equal) x = x != 0 ? 0.6 : 0;
            if (kind == Values::unequal_columns) x *= 4.0 / (1 + f);
            values.push_back(x * (i < rows / 2 ? 1 : 1.003) * (1 + spread * noise[values.size()]));
        }
    return {columns, values};
}

// The two clumps opposed, all of one sign, one heavy pair among light terms, and no pattern.
Table weights_for_clumps() {
    std::vector<double> weights = random_values<double>(4 * kVectors, 3);
    for (size_t v = 0; v < kVectors; ++v) {
        weights[v] = v < kVectors / 2 ? 7.3 : -7.3;
        weights[kVectors + v] = 0.9;
    }
    weights[2 * kVectors + 1] = 1e4, weights[3 * kVectors - 1] = -1e4;
    return {kVectors, weights};
}

void check_bounds(const Kernel& kernel, const Table& vectors, const Table& rows, bool sparse) {
    if (!suits_float32(vectors.matrix(sparse), kernel)) return;
    const Table weights = weights_for_clumps();
    const auto matrix = plain_kernel(kernel, rows, vectors);
    const auto error = [&](size_t row, size_t function, double value) {
        for (size_t v = 0; v < kVectors; ++v)
            value -= weights.at(function, v) * matrix[row * kVectors + v];
        return std::abs(value);
    };
    constexpr double kUnderflow = 1e-15;
    Team team(2);
    const auto sources = first_indices(kVectors), targets = first_indices(kRows);

    const Terms terms(weights.matrix(true), {});
    const Approximation<float> fast(team, terms, {team, vectors.matrix(sparse), kernel});
    const Points<float> points = fast.prepare(rows.matrix(sparse));
    if (!fast.vectors().all_representable()) return;
    for (const double enough : {0.0, double(INFINITY)}) {
        std::vector<double> values(kRows * weights.rows), bounds(values.size());
        fast.evaluate(team, {points, targets}, enough, values.data(), bounds.data());
        for (size_t k = 0; k < values.size(); ++k)
            EXPECT(error(k / weights.rows, k % weights.rows, values[k]) <= bounds[k] + kUnderflow);
    }

    // The solver's sums have no dither.
    const Points<float> plain = fast.prepare(vectors.matrix(sparse));
    for (size_t function = 0; function < weights.rows; ++function) {
        const std::span beta(&weights.values[function * kVectors], kVectors);
        std::vector<double> values(kRows);
        kernel_product<float>(team, {plain, sources}, beta, {points, targets}, values.data());
        for (size_t row = 0; row < kRows; ++row) {
            double weight = 0, size = 0;
            for (size_t v = 0; v < kVectors; ++v) {
                weight += std::abs(beta[v]) * plain.error_scale(v);
                size += std::abs(beta[v]) * plain.error_scale(v) * matrix[row * kVectors + v];
            }
            const double bound = 4 * points.standard_error(row, weight, size);
            EXPECT(error(row, function, values[row]) <= bound + kUnderflow);
        }
    }
}

}  // namespace

CHECK(float32_errors_lie_within_their_bounds) {
    for (const size_t columns : {2, 20, 150})
        for (const Values kind : {Values::measured, Values::equal, Values::unequal_columns})
            for (const double spread : {0.0, 1e-3}) {
                const Table vectors = two_clumps(kVectors, columns, kind, spread, 1);
                const Table rows = two_clumps(kRows, columns, kind, 1e-3, 2);
                for (const double gamma : {1e-4, 3.0, 100.0})
                    for (const Kernel& kernel : every_kernel(gamma / columns))
                        for (const bool sparse : {false, true})
                            check_bounds(kernel, vectors, rows, sparse);
            }
}
