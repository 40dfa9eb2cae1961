// A machine's coefficients solve (K + ridges) a = goals. With g the loss's gradient in the other
// rows' values, and u the solution for K(fitted, others) g, the gradient in the kernel matrix is
// -u a' among the fitted rows, and g a' from the others to them.
#include "learning/episode.hpp"

#include "kernel/tile.hpp"
#include "simd/exp2.hpp"
#include "simd/vector.hpp"

namespace wm::WM_ISA {
namespace {

using std::size_t;
using V = Vec<float>;

constexpr int L = lanes<float>, kRows = 4, kVectors = 2, kNewtonSteps = 3;
// The logistic loss is given at least this curvature, since Newton's steps here are not checked.
constexpr float kLeastCurvature = 2e-3f, kFirstMargin = 1.5f;
// Within this distance a kernel's peak is rounded off, so that it has a gradient.
constexpr float kPeak = 1e-4f;

// Matrices with a column for each fitted row, padded to `width`.
struct Work {
    size_t width, stride;
    float* next;

    float* take(size_t rows) {
        float* const taken = next;
        next += rows * stride;
        return taken;
    }
    float* cleared(size_t rows) {
        __builtin_memset(next, 0, rows * stride * sizeof(float));
        return take(rows);
    }
};

float dot(const float* a, const float* b, size_t begin, size_t end) {
    V even = {}, odd = {};
    for (size_t j = begin / (2 * L) * (2 * L); j < end; j += 2 * L)
        even += load(a + j) * load(b + j), odd += load(a + j + L) * load(b + j + L);
    return sum<float>(even + odd);
}

void add_multiple(float* to, float factor, const float* from, size_t begin, size_t end) {
    for (size_t j = begin / L * L; j < end; j += L)
        store(to + j, load(to + j) + factor * load(from + j));
}

// out[r][j] += the sum over k of term(left(r, k), right[k][j]), for kRows rows
template <class Left, class Term>
WM_INLINE void add_terms(const Work& work, Left left, const float* right, size_t count,
                         size_t begin, float* out, Term term) {
    for (size_t j = begin / (kVectors * L) * (kVectors * L); j < work.width; j += kVectors * L) {
        V total[kRows][kVectors] = {};
        for (size_t k = 0; k < count; ++k)
#pragma GCC unroll 8
            for (int r = 0; r < kRows; ++r)
#pragma GCC unroll 8
                for (int v = 0; v < kVectors; ++v)
                    total[r][v] +=
                        term(splat(left(r, k)), load(right + k * work.stride + j + v * L));
#pragma GCC unroll 8
        for (int r = 0; r < kRows; ++r)
#pragma GCC unroll 8
            for (int v = 0; v < kVectors; ++v) {
                float* to = out + r * work.stride + j + v * L;
                store(to, load(to) + total[r][v]);
            }
    }
}

// U'U = K + ridges. U is zero below its diagonal, and past the fitted rows it is not used.
void factor(const Work& work, size_t size, const float* K, const float* ridges, float* U) {
    const size_t stride = work.stride, width = work.width;
    for (size_t first = 0; first < size; first += kRows) {
        float* const block = U + first * stride;
        __builtin_memcpy(block, K + first * stride, kRows * stride * sizeof(float));
        add_terms(
            work, [=](size_t r, size_t k) { return U[k * stride + first + r]; }, U, first, first,
            block, [](V x, V z) { return -x * z; });
        for (size_t i = first; i < min(first + kRows, size); ++i) {
            float* const u = U + i * stride;
            for (size_t k = first; k < i; ++k)
                add_multiple(u, -U[k * stride + i], U + k * stride, i, width);
            const float pivot = __builtin_sqrtf(max(u[i], 0.f) + ridges[i]);
            for (size_t j = i / (2 * L) * (2 * L); j < i; ++j) u[j] = 0;
            for (size_t j = i / L * L; j < width; j += L) store(u + j, load(u + j) * (1 / pivot));
            u[i] = pivot;
        }
    }
}

// In place. The padding of x comes back as zero.
void solve(const Work& work, size_t size, const float* U, float* x) {
    for (size_t i = 0; i < size; ++i) {
        const float* u = U + i * work.stride;
        const float known = x[i] / u[i];
        add_multiple(x, -known, u, i, work.width);
        x[i] = known;
    }
    for (size_t j = size; j < work.width; ++j) x[j] = 0;
    for (size_t i = size; i-- > 0;) {
        const float* u = U + i * work.stride;
        x[i] += (x[i] - dot(u, x, i, work.width)) / u[i];
    }
}

// Writes the distances, and 1 + k of them.
template <bool Manhattan>
void measure(const Episode& e, const Work& work, const float* columns, float* distances, float* K) {
    const float s = Manhattan ? 0 : e.smoothness;
    for (size_t first = 0; first < e.rows; first += kRows) {
        const float* x[kRows];
        for (size_t r = 0; r < kRows; ++r)
            x[r] = e.points + min(first + r, e.rows - 1) * e.features;
        float* const block = distances + first * work.stride;
        __builtin_memset(block, 0, kRows * work.stride * sizeof(float));
        add_terms(
            work, [&](size_t r, size_t k) { return x[r][k]; }, columns, e.features, 0, block,
            [](V a, V b) { return Manhattan ? abs<float>(a - b) : (a - b) * (a - b); });
        for (size_t j = 0; j < work.width; j += L) {
            V r[kRows], decay[kRows];
            for (int i = 0; i < kRows; ++i) {
                r[i] = load(block + i * work.stride + j);
                r[i] = Manhattan ? r[i] : sqrt<float>(r[i]);
                store(block + i * work.stride + j, r[i]);
                decay[i] = r[i] * float(-kLog2e);
            }
            exp2<float>(decay);
            for (int i = 0; i < kRows; ++i)
                store(K + (first + i) * work.stride + j,
                      1 + decay[i] * (1 + s * r[i] * (1 + s / 3 * r[i])));
        }
    }
}

float probability(float value) { return 1 / (1 + __builtin_expf(min(-value, 30.f))); }

// Fits one function. Writes its coefficients, and each row's factor in the kernel's gradient.
void fit(const Episode& e, Work work, const float* K, const float* targets, float* coefficients,
         float* factors, EpisodeLoss& loss) {
    float *U = work.take(work.width), *ridges = work.take(1), *values = work.take(1);
    for (size_t i = 0; i < e.fitted; ++i) values[i] = kFirstMargin * (2 * targets[i] - 1);
    for (int step = 0; step < (e.logistic ? kNewtonSteps : 1); ++step) {
        for (size_t i = 0; step && i < e.fitted; ++i)
            values[i] = dot(K + i * work.stride, coefficients, 0, work.width);
        for (size_t i = 0; i < e.fitted; ++i) {
            const float p = e.logistic ? probability(values[i]) : 0;
            const float curvature = e.logistic ? max(p * (1 - p), kLeastCurvature) : 1;
            ridges[i] = 1 / (e.C * e.costs[i] * curvature);
            coefficients[i] = e.logistic ? values[i] + (targets[i] - p) / curvature : targets[i];
        }
        factor(work, e.fitted, K, ridges, U);
        solve(work, e.fitted, U, coefficients);
    }

    float* const adjoint = work.cleared(1);
    for (size_t i = e.fitted; i < e.rows; ++i) {
        const float value = dot(K + i * work.stride, coefficients, 0, work.width);
        const float error = (e.logistic ? probability(value) : value) - targets[i];
        const float wrongly = targets[i] > 0 ? -value : value;
        const float softplus =
            max(wrongly, 0.f) + __builtin_log1pf(__builtin_expf(-max(value, -value)));
        loss.value += e.costs[i] * (e.logistic ? softplus : error * error / 2);
        factors[i] = e.costs[i] * error;
        add_multiple(adjoint, factors[i], K + i * work.stride, 0, work.width);
    }
    solve(work, e.fitted, U, adjoint);
    for (size_t i = 0; i < e.fitted; ++i) {
        factors[i] = -adjoint[i];
        loss.by_log_C += adjoint[i] * ridges[i] * coefficients[i];
    }
}

// Turns kRows rows of distances into what multiplies each feature's pull between the two rows.
// Returns their part of the derivative in the smoothness.
template <bool Manhattan>
float slopes(const Episode& e, const Work& work, const float* gradient, float* distances) {
    const float s = Manhattan ? 0 : e.smoothness;
    V by_smoothness = {};
    for (size_t j = 0; j < work.width; j += L) {
        V r[kRows], decay[kRows];
        for (int i = 0; i < kRows; ++i) {
            r[i] = load(distances + i * work.stride + j);
            decay[i] = max(r[i] * float(-kLog2e), splat(-40.f));  // clear of subnormal products
        }
        exp2<float>(decay);
        for (int i = 0; i < kRows; ++i) {
            const V g = decay[i] * load(gradient + i * work.stride + j);
            const V slope = g * (s - 1 + s * r[i] * (2 * s / 3 - 1 - s / 3 * r[i]));
            by_smoothness += g * r[i] * (1 + 2 * s / 3 * r[i]);
            store(distances + i * work.stride + j,
                  slope / (Manhattan ? splat(kPeak) : max(r[i], splat(kPeak))));
        }
    }
    return Manhattan ? 0 : sum<float>(by_smoothness);
}

template <bool Manhattan>
void pull(const Episode& e, const Work& work, size_t first, const float* slopes,
          const float* columns, float* by_column, float* by_point) {
    for (size_t f = 0; f < e.features; ++f, columns += work.stride, by_column += work.stride) {
        V x[kRows], total[kRows] = {};
        for (size_t r = 0; r < kRows; ++r)
            x[r] = splat(e.points[min(first + r, e.rows - 1) * e.features + f]);
        for (size_t j = 0; j < work.width; j += L) {
            V other = load(by_column + j);
#pragma GCC unroll 8
            for (int r = 0; r < kRows; ++r) {
                V apart = x[r] - load(columns + j);
                if constexpr (Manhattan) apart = min(max(apart, splat(-kPeak)), splat(kPeak));
                const V slope = load(slopes + r * work.stride + j);
                total[r] += slope * apart, other -= slope * apart;
            }
            store(by_column + j, other);
        }
        for (size_t r = 0; r < kRows && first + r < e.rows; ++r)
            by_point[(first + r) * e.features + f] = sum<float>(total[r]);
    }
}

template <bool Manhattan>
EpisodeLoss differentiate(const Episode& e, Work work, float* by_point) {
    const size_t rows = (e.rows + kRows - 1) / kRows * kRows, stride = work.stride;
    float* const factors = work.next;
    __builtin_memset(factors, 0, e.functions * rows * sizeof(float));
    work.next += (e.functions * rows + 15) / 16 * 16;
    float *columns = work.cleared(e.features), *by_column = work.cleared(e.features);
    float *distances = work.take(rows), *K = work.take(rows), *all = work.cleared(e.functions);
    for (size_t i = 0; i < e.fitted; ++i)
        for (size_t f = 0; f < e.features; ++f)
            columns[f * stride + i] = e.points[i * e.features + f];
    measure<Manhattan>(e, work, columns, distances, K);

    EpisodeLoss loss{0, 0, 0};
    for (size_t k = 0; k < e.functions; ++k)
        fit(e, work, K, e.targets + k * e.rows, all + k * stride, factors + k * rows, loss);

    for (size_t first = 0; first < rows; first += kRows) {
        float* const gradient = Work(work).cleared(kRows);
        add_terms(
            work, [=](size_t r, size_t k) { return factors[k * rows + first + r]; }, all,
            e.functions, 0, gradient, [](V a, V b) { return a * b; });
        loss.by_smoothness += slopes<Manhattan>(e, work, gradient, distances + first * stride);
        pull<Manhattan>(e, work, first, distances + first * stride, columns, by_column, by_point);
    }
    for (size_t i = 0; i < e.fitted; ++i)
        for (size_t f = 0; f < e.features; ++f)
            by_point[i * e.features + f] += by_column[f * stride + i];
    return loss;
}

EpisodeLoss differentiate(const Episode& e, size_t width, size_t stride, float* scratch,
                          float* by_point) {
    const Work work{width, stride, scratch};
    return e.manhattan ? differentiate<true>(e, work, by_point)
                       : differentiate<false>(e, work, by_point);
}

}  // namespace

const EpisodeRoutines episode_routines{differentiate};

}  // namespace wm::WM_ISA
