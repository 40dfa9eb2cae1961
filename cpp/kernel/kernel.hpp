// The kernel functions. Each is a function of one measure of a pair of rows.
//
// A new distance kernel is a kind and a row of the table here, and its formula in tile.simd.cpp.
// The error bounds take it to be k(s), for s = gamma times the distance, with |k'| <= k <= 1.
#pragma once

namespace wm {

// A sum over the features: of x * z, of (x - z)^2, or of |x - z|.
enum class Measure { dot, squared_distance, manhattan_distance };

enum class KernelKind {
    linear,
    poly,
    rbf,
    sigmoid,
    laplacian,
    exponential,
    precomputed,
    matern,
    squared_distance,
    manhattan_distance,
};

struct KernelEntry {
    KernelKind kind;
    const char* name;  // null for a bare distance, which is no kernel to train with
    Measure measure;
    bool smooth = false;  // whether s is gamma times the squared distance itself, and not its root
    // Whether it is a factor for each row times exp(2 gamma x.z). Only such a kernel is made in
    // float32 from dot products, which leave few digits in the distance between close rows.
    bool factorises = false;
};

inline constexpr KernelEntry kKernels[] = {
    {KernelKind::linear, "linear", Measure::dot},
    {KernelKind::poly, "poly", Measure::dot},
    {KernelKind::rbf, "rbf", Measure::squared_distance, true, true},
    {KernelKind::sigmoid, "sigmoid", Measure::dot},
    {KernelKind::laplacian, "laplacian", Measure::manhattan_distance},
    {KernelKind::exponential, "exponential", Measure::squared_distance},
    {KernelKind::precomputed, "precomputed", Measure::dot},
    {KernelKind::matern, "matern", Measure::squared_distance},
    {KernelKind::squared_distance, nullptr, Measure::squared_distance},
    {KernelKind::manhattan_distance, nullptr, Measure::manhattan_distance},
};

static_assert(
    [] {
        for (const KernelEntry& entry : kKernels)
            if (&entry != &kKernels[int(entry.kind)]) return false;
        return true;
    }(),
    "the table must be in the order of the kinds");

struct Kernel {
    KernelKind kind;
    double gamma;
    double coef0;
    int degree;

    Measure measure() const { return kKernels[int(kind)].measure; }
    bool smooth() const { return kKernels[int(kind)].smooth; }
    bool factorises() const { return kKernels[int(kind)].factorises; }
};

// The function whose values are the measure itself.
inline Kernel bare(Measure measure) {
    const KernelKind kind = measure == Measure::dot                ? KernelKind::linear
                            : measure == Measure::squared_distance ? KernelKind::squared_distance
                                                                   : KernelKind::manhattan_distance;
    return {kind, 1, 0, 1};
}

}  // namespace wm
