// Sequential minimal optimisation with second-order selection (Fan, Chen and Lin 2005), on a
// subproblem whose whole matrix is at hand.
#pragma once

#include <cstddef>
#include <cstdint>

#include "simd/dispatch.hpp"
#include "solver/variable.hpp"

namespace wm {

// A variable's position travels in the low bits of its score, which limits their number.
constexpr std::size_t kMostSubproblemVariables = 4096;

template <class T>
struct Subproblem {
    std::size_t size, split;  // both multiples of SmoLoops::step
    const T* matrix;
    std::size_t stride;
    const T* diagonal;
    Variable* variables;
    T* residual;  // less a constant for each group, which keeps it small
    T *rise, *fall;
    double epsilon;

    WM_SHARED void move(std::size_t i, double step) const {
        variables[i].move(step, epsilon);
        rise[i] = T(variables[i].rise(epsilon));
        fall[i] = T(variables[i].fall(epsilon));
    }
};

template <class T>
struct SmoLoops {
    std::size_t step;
    // Stops when the gap is at most `goal`, or after `limit` iterations. Returns how many it made.
    std::int64_t (*iterate)(const Subproblem<T>&, double goal, std::int64_t limit);
};

struct SmoBuild {
    SmoLoops<float> narrow;
    SmoLoops<double> wide;
};

WM_DISPATCHED(SmoBuild, smo_build)

template <class T>
static const SmoLoops<T>& smo_loops() {
    if constexpr (sizeof(T) == 4)
        return smo_build().narrow;
    else
        return smo_build().wide;
}

}  // namespace wm
