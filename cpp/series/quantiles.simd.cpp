// Each lane holds one series. A sorting network has no branches, so it sorts all lanes at once.
#include "series/quantiles.hpp"

#include "simd/vector.hpp"

namespace wm::WM_ISA {
namespace {

using std::size_t;

WM_INLINE void order(float* low, float* high) {
    for (int lane = 0; lane < kSortedTogether; lane += lanes<float>) {
        const Vec<float> a = load(low + lane), b = load(high + lane);
        store(low + lane, min(a, b));
        store(high + lane, max(a, b));
    }
}

// Batcher's merge exchange (Knuth, The Art of Computer Programming, algorithm 5.2.2M).
void sort_columns(float* rows, size_t n) {
    size_t top = 1;
    while (2 * top < n) top *= 2;
    for (size_t p = top; p > 0; p /= 2) {
        for (size_t q = top, r = 0, d = p;; d = q - p, q /= 2, r = p) {
            for (size_t i = r; i + d < n; i = ((i + 1) & p) == r ? i + 1 : i + 1 + p)
                order(rows + i * kSortedTogether, rows + (i + d) * kSortedTogether);
            if (q == p) break;
        }
    }
}

void quantiles(const float* values, size_t pitch, size_t runs, size_t length, size_t count,
               float* scratch, float* out, size_t out_pitch) {
    for (size_t run = 0; run < kSortedTogether; ++run) {
        const float* from = values + min(run, runs - 1) * pitch;
        for (size_t t = 0; t < length; ++t) scratch[t * kSortedTogether + run] = from[t];
    }
    double sums[kSortedTogether] = {};
    for (size_t t = 0; t < length; ++t)
        for (int run = 0; run < kSortedTogether; ++run)
            sums[run] += scratch[t * kSortedTogether + run];
    float means[kSortedTogether];
    for (int run = 0; run < kSortedTogether; ++run) means[run] = float(sums[run] / double(length));
    sort_columns(scratch, length);
    for (size_t k = 0; k < count; ++k) {
        const size_t rank = count == 1 ? length / 2 : k * (length - 1) / (count - 1);
        const float* row = scratch + rank * kSortedTogether;
        for (size_t run = 0; run < runs; ++run)
            out[run * out_pitch + k] = k % 2 ? row[run] - means[run] : row[run];
    }
}

}  // namespace

const QuantileRoutines quantile_routines{quantiles};

}  // namespace wm::WM_ISA
