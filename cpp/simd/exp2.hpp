// 2 to the power x, for x <= 0, to within a rounding error or two.
#pragma once

#include "simd/vector.hpp"

namespace wm::WM_ISA {

// 2^f is about 1 + f * (the polynomial `terms` in f) for |f| <= 1/2. In float64, 2^lowest comes out
// as exactly 0. In float32 it stays clear of subnormal numbers, which some processors crawl
// through.
template <class T>
struct Exp2;

template <>
struct Exp2<float> {
    static constexpr int mantissa = 23;
    static constexpr float lowest = -80;
    static constexpr float terms[] = {0.00132647291f, 0.00967151264f, 0.0555073374f, 0.240222421f,
                                      0.693146978f};
};

template <>
struct Exp2<double> {
    static constexpr int mantissa = 52;
    static constexpr double lowest = -1023;
    static constexpr double terms[] = {7.070977866508138e-09,  1.0205905413765595e-07,
                                       1.3215451633221434e-06, 1.5252672924850737e-05,
                                       0.00015403530424776529, 0.0013333558200794592,
                                       0.009618129107618665,   0.05550410866465167,
                                       0.24022650695910075,    0.6931471805599462};
};

// Float64 to within kShortExp2Error, which is enough where a bound is checked afterwards.
struct ShortExp2 : Exp2<double> {
    static constexpr double terms[] = {
        1.5196156764080605e-05, 0.00015466756330007048, 0.0013333935055242045, 0.009618038132015345,
        0.05550410365991028,    0.24022651066561446,    0.6931471807045329};
};

// Works on N vectors in step, because one alone would wait for each multiplication in turn.
template <class T, class E = Exp2<T>, int N>
WM_INLINE void exp2(Vec<T> (&x)[N]) {
    constexpr T rounder = T(3) * T(1ull << (E::mantissa - 1));  // adding it leaves an integer
    Bits<T> exponent[N];
    Vec<T> p[N];
    for (int i = 0; i < N; ++i) {
        x[i] = max(x[i], splat(E::lowest));
        const Vec<T> rounded = x[i] + rounder;
        exponent[i] = (Bits<T>)rounded << E::mantissa;
        x[i] -= rounded - rounder;
        p[i] = splat(E::terms[0]);
    }
    for (std::size_t k = 1; k < sizeof E::terms / sizeof(T); ++k)
        for (int i = 0; i < N; ++i) p[i] = p[i] * x[i] + E::terms[k];
    for (int i = 0; i < N; ++i) x[i] = (Vec<T>)((Bits<T>)(p[i] * x[i] + T(1)) + exponent[i]);
}

}  // namespace wm::WM_ISA
