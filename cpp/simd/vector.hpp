// Vectors as wide as the instruction set being compiled. Only *.simd.cpp sources include this.
//
// Those sources work on raw pointers and instantiate no standard container or algorithm: the
// linker keeps one copy of such shared code, and might keep the one that needs AVX-512.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#if defined(__x86_64__)
#include <immintrin.h>
#endif

namespace wm::WM_ISA {

#define WM_INLINE inline __attribute__((always_inline))

template <class T, int Lanes>
struct VectorOf {
    typedef T type __attribute__((vector_size(Lanes * sizeof(T))));
};

template <class T>
constexpr int lanes = WM_VECTOR_BYTES / sizeof(T);

template <class T, int Lanes = lanes<T>>
using Vec = typename VectorOf<T, Lanes>::type;

// What a comparison of two Vec<T> gives: integers as wide as T.
template <class T>
using Mask = decltype(Vec<T>{} < Vec<T>{});

template <class T>
using Bits = Vec<std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>>;

template <class T, int Lanes = lanes<T>>
WM_INLINE Vec<T, Lanes> load(const T* from) {
    Vec<T, Lanes> v;
    __builtin_memcpy(&v, from, sizeof v);
    return v;
}

template <class T, class V>
WM_INLINE void store(T* to, V v) {
    __builtin_memcpy(to, &v, sizeof v);
}

template <class T>
WM_INLINE Vec<T> splat(T x) {
    return x - Vec<T>{};
}

template <int First, int... Lane>
WM_INLINE Vec<double> widen(Vec<float> v, std::integer_sequence<int, Lane...>) {
    const auto half = __builtin_shufflevector(v, v, (First + Lane)...);
    // GCC 12 would convert in two pieces.
#if defined(__AVX512F__)
    return _mm512_maskz_cvtps_pd(0xff, half);
#elif defined(__AVX2__) && WM_VECTOR_BYTES == 32
    return _mm256_cvtps_pd(half);
#else
    return __builtin_convertvector(half, Vec<double>);
#endif
}

WM_INLINE void add_to_doubles(double* to, Vec<double> v, double factor) {
    store(to, load(to) + factor * v);
}

WM_INLINE void add_to_doubles(double* to, Vec<float> v, double factor) {
    constexpr std::make_integer_sequence<int, lanes<double>> half;
    add_to_doubles(to, widen<0>(v, half), factor);
    add_to_doubles(to + lanes<double>, widen<lanes<double>>(v, half), factor);
}

// a * b + c, rounded alike in a scalar and in a vector. A compiler might fuse only one of them.
WM_INLINE double multiply_add(double a, double b, double c) {
#if defined(__FMA__) || defined(__ARM_FEATURE_FMA)
    return __builtin_fma(a, b, c);
#else
    return a * b + c;
#endif
}

WM_INLINE Vec<double> multiply_add(Vec<double> a, Vec<double> b, Vec<double> c) {
#if defined(__AVX512F__)
    return _mm512_fmadd_pd(a, b, c);
#elif defined(__AVX2__) && WM_VECTOR_BYTES == 32
    return _mm256_fmadd_pd(a, b, c);
#else
    for (int i = 0; i < lanes<double>; ++i) c[i] = multiply_add(a[i], b[i], c[i]);
    return c;
#endif
}

// Both work on scalars too.
template <class V>
WM_INLINE V min(V a, V b) {
    return a < b ? a : b;
}

template <class V>
WM_INLINE V max(V a, V b) {
    return a > b ? a : b;
}

// Against a constant, GCC turns the forms above into a comparison and a blend.
#if defined(__AVX512F__)
WM_INLINE Vec<float> max(Vec<float> a, Vec<float> b) { return _mm512_maskz_max_ps(0xffff, a, b); }
WM_INLINE Vec<double> max(Vec<double> a, Vec<double> b) { return _mm512_maskz_max_pd(0xff, a, b); }
#elif defined(__AVX2__) && WM_VECTOR_BYTES == 32
WM_INLINE Vec<float> max(Vec<float> a, Vec<float> b) { return _mm256_max_ps(a, b); }
WM_INLINE Vec<double> max(Vec<double> a, Vec<double> b) { return _mm256_max_pd(a, b); }
#endif

template <int Distance, class V, int... Lane>
WM_INLINE V swap_lanes(V v, std::integer_sequence<int, Lane...>) {
    return __builtin_shufflevector(v, v, (Lane ^ Distance)...);
}

// The greatest lane, in every lane.
template <class T, int Distance = lanes<T> / 2>
WM_INLINE Vec<T> greatest(Vec<T> v) {
    v = max(v, swap_lanes<Distance>(v, std::make_integer_sequence<int, lanes<T>>{}));
    if constexpr (Distance > 1) return greatest<T, Distance / 2>(v);
    return v;
}

template <class T>
WM_INLINE Vec<T> abs(Vec<T> v) {
    return (Vec<T>)((Mask<T>)v & ~(Mask<T>)(-Vec<T>{}));
}

template <class T>
WM_INLINE Vec<T> sqrt(Vec<T> v) {
    for (int i = 0; i < lanes<T>; ++i) {
        if constexpr (sizeof(T) == 4)
            v[i] = __builtin_sqrtf(v[i]);
        else
            v[i] = __builtin_sqrt(v[i]);
    }
    return v;
}

template <class T, int Distance = lanes<T> / 2>
WM_INLINE T sum(Vec<T> v) {
    v += swap_lanes<Distance>(v, std::make_integer_sequence<int, lanes<T>>{});
    if constexpr (Distance > 1) return sum<T, Distance / 2>(v);
    return v[0];
}

// Adds neighbouring lanes: those of a, and then those of b, within each four.
template <class V, int... Lane>
WM_INLINE V add_neighbours(V a, V b, std::integer_sequence<int, Lane...>) {
    constexpr int N = sizeof...(Lane);
    return __builtin_shufflevector(a, b, (Lane / 4 * 4 + Lane % 2 * 2 + Lane % 4 / 2 * N)...) +
           __builtin_shufflevector(a, b, (Lane / 4 * 4 + Lane % 2 * 2 + Lane % 4 / 2 * N + 1)...);
}

// The sums of four vectors, which share their shuffles.
template <class T>
WM_INLINE Vec<T, 4> sum_each(const Vec<T> (&v)[4]) {
    if constexpr (lanes<T> < 4) {
        return Vec<T, 4>{sum<T>(v[0]), sum<T>(v[1]), sum<T>(v[2]), sum<T>(v[3])};
    } else {
        constexpr std::make_integer_sequence<int, lanes<T>> all;
        Vec<T> x =
            add_neighbours(add_neighbours(v[0], v[1], all), add_neighbours(v[2], v[3], all), all);
        if constexpr (lanes<T> > 8) x += swap_lanes<8>(x, all);
        if constexpr (lanes<T> > 4) x += swap_lanes<4>(x, all);
        return __builtin_shufflevector(x, x, 0, 1, 2, 3);
    }
}

}  // namespace wm::WM_ISA
