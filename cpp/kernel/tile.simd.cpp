#include "kernel/tile.hpp"

#include "simd/exp2.hpp"
#include "simd/vector.hpp"

namespace wm::WM_ISA {
namespace {

using std::size_t;

// Vectors across a strip. With kSourceStep sources, their sums take three quarters of the
// registers.
constexpr int kStripVectors = WM_VECTOR_BYTES == 64 ? 4 : 2;
// Vectors that one pass along a row of the tile keeps in registers.
constexpr int kRowVectors = WM_VECTOR_BYTES == 64 ? 4 : 8;

// to(c)[r] = from(r)[c], in blocks of four by four
template <class T, class From, class To>
WM_INLINE void transpose(size_t rows, size_t columns, From from, To to) {
    const size_t whole_rows = rows / 4 * 4, whole_columns = columns / 4 * 4;
    for (size_t k = 0; k < whole_columns; k += 4) {
        T* const out[] = {to(k), to(k + 1), to(k + 2), to(k + 3)};
        for (size_t r = 0; r < whole_rows; r += 4) {
            const auto a = load<T, 4>(from(r) + k), b = load<T, 4>(from(r + 1) + k);
            const auto c = load<T, 4>(from(r + 2) + k), d = load<T, 4>(from(r + 3) + k);
            // Two ways to the same result, each by the shuffles that are cheap at its width.
            constexpr bool F = sizeof(T) == 4;
            const auto ab0 = __builtin_shufflevector(a, b, 0, 4, F ? 1 : 2, F ? 5 : 6);
            const auto ab1 = __builtin_shufflevector(a, b, F ? 2 : 1, F ? 6 : 5, 3, 7);
            const auto cd0 = __builtin_shufflevector(c, d, 0, 4, F ? 1 : 2, F ? 5 : 6);
            const auto cd1 = __builtin_shufflevector(c, d, F ? 2 : 1, F ? 6 : 5, 3, 7);
            store(out[0] + r, __builtin_shufflevector(ab0, cd0, 0, 1, 4, 5));
            store(out[F ? 1 : 2] + r, __builtin_shufflevector(ab0, cd0, 2, 3, 6, 7));
            store(out[F ? 2 : 1] + r, __builtin_shufflevector(ab1, cd1, 0, 1, 4, 5));
            store(out[3] + r, __builtin_shufflevector(ab1, cd1, 2, 3, 6, 7));
        }
    }
    for (size_t r = 0; r < rows; ++r)
        for (size_t k = r < whole_rows ? whole_columns : 0; k < columns; ++k) to(k)[r] = from(r)[k];
}

template <class T>
void pack_strip(const T* const* rows, size_t count, size_t first, size_t features, T* out) {
    transpose<T>(
        count, features, [=](size_t r) { return rows[r] + first; },
        [=](size_t f) { return out + f * kStripVectors * lanes<T>; });
}

template <class T>
void transpose_tile(const T* tile, size_t count, size_t width, T* const* out) {
    transpose<T>(
        count, width, [=](size_t s) { return tile + s * kPanel<T>; },
        [=](size_t c) { return out[c]; });
}

template <class T, Measure M>
WM_INLINE Vec<T> add_term(Vec<T> total, Vec<T> x, Vec<T> z) {
    if constexpr (M == Measure::dot) return total + x * z;
    const Vec<T> difference = x - z;
    if constexpr (M == Measure::squared_distance) return total + difference * difference;
    return total + abs<T>(difference);
}

// Calls loop<V>() with the fewest vectors V, up to Most, that cover `width`.
template <class T, int Most, class Loop>
WM_INLINE void with_vectors(size_t width, Loop loop) {
    constexpr int Fewer = Most > 4 ? Most - 2 : Most - 1;
    if constexpr (Fewer > 0)
        if (width <= Fewer * lanes<T>) return with_vectors<T, Fewer>(width, loop);
    loop.template operator()<Most>();
}

// kSourceStep sources against the first V vectors of a strip.
template <class T, Measure M, int V>
WM_INLINE void measure_strip(const T* const* x, size_t begin, size_t end, const T* z, T* tile) {
    constexpr int R = kSourceStep, L = lanes<T>;
    Vec<T> total[R][V] = {};
    for (size_t f = begin; f < end; ++f, z += kStripVectors * L) {
#pragma GCC unroll 8
        for (int r = 0; r < R; ++r)
#pragma GCC unroll 8
            for (int v = 0; v < V; ++v)
                total[r][v] = add_term<T, M>(total[r][v], splat(x[r][f]), load(z + v * L));
    }
#pragma GCC unroll 8
    for (int r = 0; r < R; ++r)
#pragma GCC unroll 8
        for (int v = 0; v < V; ++v) {
            T* to = tile + r * kPanel<T> + v * L;
            store(to, begin ? total[r][v] + load(to) : total[r][v]);
        }
}

template <class T, Measure M>
void measure_strips(const Sources<T> sources, size_t first, size_t features, const T* panel,
                    size_t width, T* tile) {
    constexpr size_t kStrip = kStripVectors * lanes<T>;
    for (size_t s = 0; s < sources.count; s += kSourceStep, tile += kSourceStep * kPanel<T>) {
        const T* x[kSourceStep];
        for (size_t r = 0; r < kSourceStep; ++r)
            x[r] = sources.values + sources.chosen[min(s + r, sources.count - 1)] * sources.columns;
        for (size_t f = 0; f < features; f += kFeatureRun) {
            const size_t end = first + min(f + kFeatureRun, features);
            for (size_t c = 0; c < width; c += kStrip)
                with_vectors<T, kStripVectors>(
                    width - c, [&]<int V>() __attribute__((always_inline)) {
                        measure_strip<T, M, V>(x, first + f, end, panel + c * features + f * kStrip,
                                               tile + c);
                    });
        }
    }
}

template <class T>
void measure_dense(Measure measure, const Sources<T>& sources, size_t first, size_t features,
                   const T* panel, size_t width, T* tile) {
    const auto loop = measure == Measure::dot ? measure_strips<T, Measure::dot>
                      : measure == Measure::squared_distance
                          ? measure_strips<T, Measure::squared_distance>
                          : measure_strips<T, Measure::manhattan_distance>;
    loop(sources, first, features, panel, width, tile);
}

// Chosen rows lie scattered, so this also asks for those that come next.
template <class T>
WM_INLINE SparseRow<T> row_of(const Sources<T>& sources, size_t s) {
    constexpr size_t kAhead = 4;
    __builtin_prefetch(sources.starts + sources.chosen[min(s + 2 * kAhead, sources.known - 1)]);
    const std::int64_t* next = sources.starts + sources.chosen[min(s + kAhead, sources.known - 1)];
    __builtin_prefetch(sources.indices + next[0]);
    __builtin_prefetch(sources.indices + next[1]);
    __builtin_prefetch(sources.values + (next[0] - sources.starts[0]));
    const std::int64_t* start = sources.starts + sources.chosen[s];
    return {sources.indices + start[0], sources.values + (start[0] - sources.starts[0]),
            size_t(start[1] - start[0])};
}

template <class T, bool Manhattan, int V>
void measure_rows(const Sources<T> sources, const std::int32_t* slots, const T* panel, T* tile) {
    for (size_t s = 0; s < sources.count; ++s, tile += kPanel<T>) {
        const SparseRow<T> x = row_of(sources, s);
        Vec<T> total[V] = {};
        for (size_t k = 0; k < x.size; ++k) {
            const T* targets = panel + slots[x.indices[k]];
            const Vec<T> value = splat(x.values[k]);
#pragma GCC unroll 8
            for (int v = 0; v < V; ++v) {
                const Vec<T> z = load(targets + v * lanes<T>);
                if constexpr (Manhattan)
                    total[v] += abs<T>(value - z) - abs<T>(z);
                else
                    total[v] += value * z;
            }
        }
#pragma GCC unroll 8
        for (int v = 0; v < V; ++v) store(tile + v * lanes<T>, total[v]);
    }
}

template <class T>
void measure_sparse(bool manhattan, const Sources<T>& sources, const std::int32_t* slots,
                    const T* panel, size_t width, T* tile) {
    for (size_t c = 0; c < width; c += kRowVectors * lanes<T>)
        with_vectors<T, kRowVectors>(width - c, [&]<int V>() {
            const auto loop = manhattan ? measure_rows<T, true, V> : measure_rows<T, false, V>;
            loop(sources, slots, panel + c, tile + c);
        });
}

// Byte `Which` of each lane, as a number.
template <int Which>
WM_INLINE Vec<float> byte_of(Bits<float> lanes) {
    return __builtin_convertvector((Mask<float>)(lanes >> 8 * Which & 0xff), Vec<float>);
}

// Each lane counts for four targets, one in each of its bytes.
void measure_flat(const Sources<float>& given, const std::int32_t* slots, const float* panel,
                  const float* heights, float* tile) {
    constexpr int L = lanes<float>, V = kCountingWords / L;
    constexpr size_t kMostCounted = 255;
    const Sources<float> sources = given;
    for (size_t s = 0; s < sources.count; ++s, tile += kPanel<float>) {
        const SparseRow<float> x = row_of(sources, s);
        const float height = x.size ? x.values[0] : 0;
        size_t k = 0;
        do {
            const bool again = k > 0;
            Bits<float> counts[V] = {};
            for (const size_t end = min(k + kMostCounted, x.size); k < end; ++k)
                for (int v = 0; v < V; ++v)
                    counts[v] += (Bits<float>)load(panel + slots[x.indices[k]] + v * L);
            const auto keep = [&](int c, Vec<float> count) __attribute__((always_inline)) {
                if (again) count += load(tile + c);
                store(tile + c, k < x.size ? count : count * (height * load(heights + c)));
            };
            for (int v = 0; v < V; ++v) {
                keep(v * L, byte_of<0>(counts[v]));
                keep(v * L + kCountingWords, byte_of<1>(counts[v]));
                keep(v * L + 2 * kCountingWords, byte_of<2>(counts[v]));
                keep(v * L + 3 * kCountingWords, byte_of<3>(counts[v]));
            }
        } while (k < x.size);
    }
}

template <class T>
std::uint64_t finish_distances(bool manhattan, const T* source_norms, const T* target_norms,
                               size_t count, size_t width, T* tile) {
    const T factor = manhattan ? 1 : -2;
    std::uint64_t marked = 0;
    for (size_t s = 0; s < count; ++s, tile += kPanel<T>) {
        const T rest = manhattan ? 0 : source_norms[s];
        Vec<T> any = {};
        for (size_t c = 0; c < width; c += lanes<T>) {
            const Vec<T> norms = load(target_norms + c);
            const Vec<T> distance = (norms + rest) + factor * load(tile + c);
            const Vec<T> shortfall = (norms + source_norms[s]) * T(kCloseRows) - distance;
            any = max(shortfall, any);
            store(tile + c, shortfall > T(0) ? splat(T(-1)) : distance);
        }
        marked |= std::uint64_t(greatest<T>(any)[0] > 0) << s;
    }
    return marked;
}

constexpr int kBatch = 4;

// Calls change(vectors, source, column) on the whole tile, kBatch vectors at a time.
template <class T, class Change>
WM_INLINE void change_tile(size_t count, size_t width, T* tile, Change change) {
    for (size_t s = 0; s < count; ++s, tile += kPanel<T>)
        for (size_t c = 0; c < width; c += kBatch * lanes<T>) {
            Vec<T> x[kBatch];
            for (int i = 0; i < kBatch; ++i) x[i] = load(tile + c + i * lanes<T>);
            change(x, s, c);
            for (int i = 0; i < kBatch; ++i) store(tile + c + i * lanes<T>, x[i]);
        }
}

template <class T>
void apply_factors(const Exponent<T>* exponents, const std::int32_t* chosen, const T* offsets,
                   size_t count, size_t width, T* tile) {
    change_tile<T>(count, width, tile, [=](Vec<T>(&x)[kBatch], size_t s, size_t c) {
        const auto [offset, slope] = exponents[chosen[s]];
        for (int i = 0; i < kBatch; ++i)
            x[i] = (load(offsets + c + i * lanes<T>) + offset) + slope * x[i];
        exp2<T, std::conditional_t<sizeof(T) == 4, Exp2<float>, ShortExp2>>(x);
    });
}

template <class T>
void apply_kernel(const Kernel& kernel, size_t count, size_t width, T* tile) {
    using Batch = Vec<T>[kBatch];
    const T gamma = kernel.gamma, coef0 = kernel.coef0, rate = -kernel.gamma * kLog2e;
    const int degree = kernel.degree;
    const auto formula = [&](auto how) {
        change_tile<T>(count, width, tile, [=](Batch& x, size_t, size_t) { how(x); });
    };
    const auto decay = [=](Batch& x) {  // exp(-gamma * x)
        for (auto& v : x) v *= rate;
        exp2<T>(x);
    };

    switch (kernel.kind) {
        case KernelKind::rbf:
        case KernelKind::laplacian:
            return formula(decay);
        case KernelKind::exponential:
            return formula([=](Batch& x) {
                for (auto& v : x) v = sqrt<T>(v);
                decay(x);
            });
        case KernelKind::matern:  // a mixture of orders 1/2, 3/2 and 5/2, as coef0 goes from 0 to 1
            return formula([=](Batch& x) {
                Batch t;
                for (int i = 0; i < kBatch; ++i) {
                    x[i] = sqrt<T>(x[i]);
                    t[i] = min(x[i] * gamma, splat(T(1000))) * coef0;
                }
                decay(x);
                for (int i = 0; i < kBatch; ++i) x[i] *= 1 + t[i] * (1 + t[i] * (T(1) / 3));
            });
        case KernelKind::poly:
            return formula([=](Batch& x) {
                Batch base;
                for (int i = 0; i < kBatch; ++i) base[i] = x[i] * gamma + coef0, x[i] = splat(T(1));
                for (int rest = degree; rest; rest >>= 1)
                    for (int i = 0; i < kBatch; ++i) {
                        if (rest & 1) x[i] *= base[i];
                        base[i] *= base[i];
                    }
            });
        case KernelKind::sigmoid:
            return formula([=](Batch& x) {
                Batch e;
                for (int i = 0; i < kBatch; ++i) {
                    x[i] = x[i] * gamma + coef0;
                    e[i] = abs<T>(x[i]) * T(-2 * kLog2e);
                }
                exp2<T>(e);
                for (int i = 0; i < kBatch; ++i) {
                    const Vec<T> size = (T(1) - e[i]) / (T(1) + e[i]);
                    x[i] = x[i] < T(0) ? -size : size;
                }
            });
        case KernelKind::linear:
        case KernelKind::precomputed:
        case KernelKind::squared_distance:
        case KernelKind::manhattan_distance:
            return;
    }
}

// out[c] += factor times the sum of the terms, or of their squares, which is made in T
template <class T, bool Squared = false>
WM_INLINE void add_run(const T* const* rows, const T* weights, size_t count, size_t first,
                       double factor, double* out) {
    constexpr int V = kRowVectors, L = lanes<T>;
    for (size_t c = 0; c < kPanel<T>; c += V * L) {
        Vec<T> total[V] = {};
        if constexpr (Squared)  // this keeps them clear of subnormal numbers
            for (auto& v : total) v += T(1e-36);
        for (size_t k = 0; k < count; ++k)
#pragma GCC unroll 8
            for (int v = 0; v < V; ++v) {
                const Vec<T> value = load(rows[k] + first + c + v * L), term = weights[k] * value;
                if constexpr (sizeof(T) == 8 && !Squared)
                    total[v] = multiply_add(splat(weights[k]), value, total[v]);
                else
                    total[v] += Squared ? term * term : term;
            }
#pragma GCC unroll 8
        for (int v = 0; v < V; ++v) add_to_doubles(out + c + v * L, total[v], factor);
    }
}

template <class T>
void add_rows(const T* const* rows, const T* weights, size_t count, size_t first, double* out) {
    // A sum in float32 is kept short, since its rounding errors grow with it.
    const size_t run = sizeof(T) == 4 ? 12 : count;
    for (size_t k = 0; k < count; k += run)
        add_run<T>(rows + k, weights + k, min(run, count - k), first, 1, out);
}

void add_runs(const Run* runs, size_t count, const double* weights, const std::uint8_t* places,
              const double* values, double* out) {
    for (size_t r = 0; r < count; ++r) {
        double total = 0;
        for (size_t k = runs[r].begin; k < runs[r].end; ++k)
            total = multiply_add(weights[k], values[places[k]], total);
        out[runs[r].function] += total;
    }
}

template <class T>
void add_squares(const T* const* rows, const T* weights, size_t count, double* out) {
    add_run<T, true>(rows, weights, count, 0, 1, out);
}

template <class T>
void add_dithered(const T* const* rows, const T* weights, const T* factors, size_t count,
                  double* out) {
    for (size_t k = 0; k < count; k += kDitheredRun)
        add_run<T>(rows + k, weights + k, min(kDitheredRun, count - k), 0, factors[k], out);
}

template <class T>
void dot_rows(const T* tile, size_t count, const T* weights, size_t width, double* out) {
    const auto over = [=](size_t columns) __attribute__((always_inline)) {
        for (size_t s = 0; s < count; s += 4) {
            Vec<T> totals[4] = {};
            for (size_t c = 0; c < columns; c += lanes<T>)
                for (int r = 0; r < 4; ++r)
                    totals[r] +=
                        load(weights + c) * load(tile + min(s + r, count - 1) * kPanel<T> + c);
            const Vec<T, 4> sums = sum_each<T>(totals);
            if (s + 4 <= count)
                store(out + s,
                      load<double, 4>(out + s) + __builtin_convertvector(sums, Vec<double, 4>));
            else
                for (size_t r = 0; s + r < count; ++r) out[s + r] += sums[r];
        }
    };
    width == kPanel<T> ? over(kPanel<T>) : over(width);  // the usual case is unrolled
}

template <class T>
SelfProduct convert(const double* row, const double* centre, double scale, size_t size, T* out) {
    constexpr int L = lanes<double>, kStep = 16;
    double total = 0, partial_squares = 0, lost = 0;
    Vec<double> lost_lanes = {};
    for (size_t f = 0; f < size;) {
        const size_t end = min(f + kFeatureRun, size);
        double partial = 0;
        for (; f + kStep <= end; f += kStep) {
            Vec<double> squares = {};
            for (int i = 0; i < kStep; i += L) {
                const Vec<double> x = load(row + f + i) - load(centre + f + i);
                const auto rounded = __builtin_convertvector(scale * x, Vec<T, L>);
                const Vec<double> error = scale * x - __builtin_convertvector(rounded, Vec<double>);
                store(out + f + i, rounded);
                lost_lanes += error * error;
                squares += x * x;
            }
            partial += sum<double>(squares);
            partial_squares += kStep * partial * partial;
        }
        for (; f < end; ++f) {
            const double x = row[f] - centre[f];
            out[f] = T(scale * x);
            lost += (scale * x - out[f]) * (scale * x - out[f]);
            partial += x * x;
            partial_squares += partial * partial;
        }
        total += partial;
        partial_squares += total * total;
    }
    return {total, partial_squares, lost + sum<double>(lost_lanes)};
}

template <class T>
T sum_of_squares(const T* values, size_t size) {
    Vec<T> squares[kBatch] = {};
    size_t k = 0;
    for (; k + kBatch * lanes<T> <= size; k += kBatch * lanes<T>)
        for (int i = 0; i < kBatch; ++i) {
            const Vec<T> x = load(values + k + i * lanes<T>);
            squares[i] += x * x;
        }
    T total = sum<T>((squares[0] + squares[1]) + (squares[2] + squares[3]));
    for (; k < size; ++k) total += values[k] * values[k];
    return total;
}

template <class T>
constexpr TileLoops<T> loops{lanes<T>,
                             kStripVectors * lanes<T>,
                             pack_strip<T>,
                             transpose_tile<T>,
                             measure_dense<T>,
                             measure_sparse<T>,
                             finish_distances<T>,
                             apply_kernel<T>,
                             apply_factors<T>,
                             add_rows<T>,
                             add_squares<T>,
                             add_dithered<T>,
                             dot_rows<T>,
                             convert<T>,
                             sum_of_squares<T>};

}  // namespace

const TileBuild tile_build{loops<float>, loops<double>, add_runs, measure_flat};

}  // namespace wm::WM_ISA
