// The kernel functions. Each is a function of one measure of a pair of rows.
#pragma once

namespace wm {

enum class KernelKind { linear, poly, rbf, sigmoid, laplacian, exponential, precomputed };

// A sum over the features: of x * z, of (x - z)^2, or of |x - z|.
enum class Measure { dot, squared_distance, manhattan_distance };

struct Kernel {
    KernelKind kind;
    double gamma;
    double coef0;
    int degree;

    Measure measure() const {
        if (kind == KernelKind::laplacian) return Measure::manhattan_distance;
        if (kind == KernelKind::rbf || kind == KernelKind::exponential)
            return Measure::squared_distance;
        return Measure::dot;
    }
};

}  // namespace wm
