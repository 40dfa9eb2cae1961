// Random rows, held both dense and sparse, and their kernels by the textbook formulas.
#pragma once

#include "check.hpp"
#include "kernel/points.hpp"

struct Table {
    Table(size_t rows, size_t columns, double filled, unsigned seed)
        : Table(columns, thinned(random_values<double>(rows * columns, seed), filled, seed)) {}

    Table(size_t columns, std::vector<double> all)
        : rows(all.size() / columns), columns(columns), values(std::move(all)) {
        for (size_t k = 0; k < values.size(); ++k) {
            if (values[k] != 0) stored.push_back(values[k]), indices.push_back(k % columns);
            if ((k + 1) % columns == 0) starts.push_back(stored.size());
        }
    }

    static std::vector<double> thinned(std::vector<double> values, double filled, unsigned seed) {
        const auto luck = random_values<double>(values.size(), seed + 1000);
        for (size_t k = 0; k < values.size(); ++k)
            if (std::abs(luck[k]) > filled) values[k] = 0;
        return values;
    }

    double at(size_t row, size_t column) const { return values[row * columns + column]; }

    wm::Matrix matrix(bool sparse) const {
        if (sparse) return {rows, columns, stored.data(), starts.data(), indices.data()};
        return {rows, columns, values.data()};
    }

    size_t rows, columns;
    std::vector<double> values, stored;
    std::vector<int32_t> indices;
    std::vector<std::int64_t> starts{0};
};

inline std::vector<wm::Kernel> every_kernel(double gamma) {
    std::vector<wm::Kernel> kernels;
    for (const wm::KernelEntry& entry : wm::kKernels)
        if (entry.name && entry.kind != wm::KernelKind::precomputed)
            kernels.push_back({entry.kind, gamma, 0.5, 3});
    return kernels;
}

// Row by row, the kernel of a's rows against b's.
inline std::vector<double> plain_kernel(const wm::Kernel& kernel, const Table& a, const Table& b) {
    using enum wm::KernelKind;
    std::vector<double> matrix;
    for (size_t i = 0; i < a.rows; ++i) {
        for (size_t j = 0; j < b.rows; ++j) {
            double dot = 0, squares = 0, magnitudes = 0;
            for (size_t f = 0; f < a.columns; ++f) {
                const double x = a.at(i, f), z = b.at(j, f);
                dot += x * z, squares += (x - z) * (x - z), magnitudes += std::abs(x - z);
            }
            const double gamma = kernel.gamma, affine = gamma * dot + kernel.coef0;
            const double r = gamma * std::sqrt(squares), t = kernel.coef0 * r;
            matrix.push_back(kernel.kind == linear      ? dot
                             : kernel.kind == poly      ? std::pow(affine, kernel.degree)
                             : kernel.kind == sigmoid   ? std::tanh(affine)
                             : kernel.kind == rbf       ? std::exp(-gamma * squares)
                             : kernel.kind == laplacian ? std::exp(-gamma * magnitudes)
                             : kernel.kind == matern    ? (1 + t + t * t / 3) * std::exp(-r)
                                                        : std::exp(-r));
        }
    }
    return matrix;
}
