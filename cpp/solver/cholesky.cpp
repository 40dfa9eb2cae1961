#include "solver/cholesky.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "kernel/tile.hpp"
#include "simd/buffer.hpp"

namespace wm {

using std::size_t;

Cholesky::Cholesky(size_t size)
    : size_(size), stride_(round_up(size, kPanel<double>) + 8), upper_(size * stride_) {}

void Cholesky::factor(Team& team, std::span<const double> least_pivot) {
    constexpr size_t kWidth = kPanel<double>, kStreams = 16;
    const auto add_rows = tile_loops<double>().add_rows;
    std::vector<const double*> above;
    std::vector<double> weights;
    for (size_t k = 0; k < size_; ++k) {
        if (k % 64 == 63) team.checkpoint();
        double* u = row(k);
        weights.resize(above.size());
        for (size_t j = 0; j < above.size(); ++j) weights[j] = -above[j][k];
        for (size_t j = 0; j < above.size(); j += kStreams)
            for (size_t c = k / kWidth * kWidth; c < size_; c += kWidth)
                add_rows(&above[j], &weights[j], std::min(kStreams, above.size() - j), c, u + c);
        std::fill(u + k / kWidth * kWidth, u + k, 0);
        if (!(u[k] > least_pivot[k])) {
            u[k] = 0;
            continue;
        }
        const double scale = 1 / std::sqrt(u[k]);
        for (size_t c = k; c < size_; ++c) u[c] *= scale;
        above.push_back(u);
    }
}

void Cholesky::solve(std::span<double> x) {
    for (size_t k = 0; k < size_; ++k) {
        const double* u = row(k);
        if (u[k] == 0) continue;
        const double known = x[k] /= u[k];
        for (size_t c = k + 1; c < size_; ++c) x[c] -= known * u[c];
    }
    for (size_t k = size_; k-- > 0;) {
        const double* u = row(k);
        x[k] = u[k] == 0
                   ? 0
                   : (x[k] - std::transform_reduce(u + k + 1, u + size_, x.begin() + k + 1, 0.0)) /
                         u[k];
    }
}

// Row k is rotated into the rows below it, which leaves the factor of the matrix without k.
void Cholesky::strike_out(size_t k) {
    double* spare = row(k);
    spare[k] = 0;
    for (size_t j = k + 1; j < size_; ++j) {
        double* u = row(j);
        if (u[j] == 0) continue;
        const double length = std::sqrt(u[j] * u[j] + spare[j] * spare[j]);
        const double cosine = u[j] / length, sine = spare[j] / length;
        for (size_t c = j; c < size_; ++c) {
            const double kept = u[c];
            u[c] = cosine * kept + sine * spare[c];
            spare[c] = cosine * spare[c] - sine * kept;
        }
    }
}

}  // namespace wm
