#include "tuning/coupling.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

namespace wm {

// Minimises p'Qp over the p that sum to 1, a coordinate at a time.
void couple(const double* pairwise, std::span<double> p) {
    const std::size_t n = p.size();
    std::vector<double> Q(n * n), Qp(n);
    for (std::size_t i = 0; i < n; ++i)
        for (std::size_t j = i + 1; j < n; ++j) {
            const double first = *pairwise++, second = 1 - first;
            Q[i * n + j] = Q[j * n + i] = -first * second;
            Q[i * n + i] += second * second;
            Q[j * n + j] += first * first;
        }

    std::ranges::fill(p, 1.0 / n);
    const auto times_p = [&](const double* row) {
        return std::transform_reduce(p.begin(), p.end(), row, 0.0);
    };
    for (std::size_t sweep = 0; sweep < std::max<std::size_t>(100, n); ++sweep) {
        for (std::size_t i = 0; i < n; ++i) Qp[i] = times_p(&Q[i * n]);
        double pQp = times_p(Qp.data());
        if (std::ranges::none_of(Qp, [&](double x) { return std::abs(x - pQp) >= 0.005 / n; }))
            return;
        // Within a sweep, p is left to sum to `total`.
        double total = 1;
        for (std::size_t i = 0; i < n; ++i) {
            const double* row = &Q[i * n];
            const double change = (pQp / total - Qp[i]) / row[i];
            pQp += change * (change * row[i] + 2 * Qp[i]);
            p[i] += change;
            total += change;
            for (std::size_t j = i + 1; j < n; ++j) Qp[j] += change * row[j];
        }
        for (double& x : p) x /= total;
    }
}

}  // namespace wm
