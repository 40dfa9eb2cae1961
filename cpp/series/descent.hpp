// Dual coordinate descent (Hsieh et al. 2008) on the kernel Σ factor * codes codes'. A step reads
// one case's codes, whatever the number of cases.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <span>

#include "series/codes.hpp"

namespace wm {

struct CodedPart {
    Block<const Code> codes;
    double factor;
};

// A single variable cannot keep Σβ at zero, so the objective has the terms of an augmented
// Lagrangian, multiplier * Σβ + stiffness / 2 * (Σβ)², whose slope is `bias`.
struct CoordinateDescent {
    std::span<const CodedPart> parts;
    const double *residual, *lower, *upper, *diagonal;  // the residuals are those at w = 0
    double epsilon, stiffness, bias;
    double* beta;
    float* w;  // Σ step * factor * codes, part after part

    // Moves β[i] to its best value, with case `next` to come. Returns what its residual was, less
    // the bias.
    double step(std::size_t i, std::size_t next) {
        const CodeRoutines& routines = code_routines();
        double slope = residual[i] - bias;
        float* at = w;
        for (const auto& [codes, factor] : parts) {
            slope -= routines.dot(codes.data + i * codes.pitch, at, codes.columns,
                                  codes.data + next * codes.pitch);
            at += codes.columns;
        }
        const double curvature = diagonal[i] + stiffness, smooth = beta[i] + slope / curvature;
        const double size = std::max(std::abs(smooth) - epsilon / curvature, 0.0);
        const double best = std::min(std::max(std::copysign(size, smooth), lower[i]), upper[i]);
        const double change = best - beta[i];
        if (change == 0) return slope;
        beta[i] = best;
        bias += stiffness * change;
        at = w;
        for (const auto& [codes, factor] : parts) {
            routines.add_scaled_float(codes.data + i * codes.pitch, codes.columns,
                                      float(change * factor), at);
            at += codes.columns;
        }
        return slope;
    }
};

}  // namespace wm
