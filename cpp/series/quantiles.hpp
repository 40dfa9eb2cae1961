// Order statistics of intervals of equally long series.
#pragma once

#include <cstddef>

#include "simd/dispatch.hpp"

namespace wm {

constexpr int kSortedTogether = 16;

struct QuantileRoutines {
    // For each of up to kSortedTogether runs of `length` values, `pitch` apart, writes `count`
    // evenly spaced order statistics, every second one less the mean; or the median if count is 1.
    // `scratch` holds length * kSortedTogether values.
    void (*quantiles)(const float* values, std::size_t pitch, std::size_t runs, std::size_t length,
                      std::size_t count, float* scratch, float* out, std::size_t out_pitch);
};

WM_DISPATCHED(QuantileRoutines, quantile_routines)

}  // namespace wm
