// How far float32 is trusted.
//
// A worst-case bound on its error is hundreds of times too large to use. So theory gives only each
// row's share of the error (Points::sensitivity), and the size is measured: some rows are computed
// again in float64, and every row is allowed several times the worst error found.
#pragma once

#include <algorithm>

#include "kernel/points.hpp"

namespace wm {

constexpr std::size_t kAuditRows = 32;
constexpr double kAuditSafety = 5;

inline std::vector<std::int32_t> audit_sample(Indices candidates) {
    std::vector<std::int32_t> sample(std::min(kAuditRows, candidates.size()));
    for (std::size_t k = 0; k < sample.size(); ++k)
        sample[k] = candidates[k * candidates.size() / sample.size()];
    return sample;
}

}  // namespace wm
