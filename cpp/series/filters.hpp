// Dilated filters slid along a series, and the statistics pooled from their responses.
#pragma once

#include <cstddef>
#include <cstdint>

#include "simd/dispatch.hpp"

namespace wm {

// Channel c of the series is values[c * pitch], ... for `length` values.
struct SeriesView {
    const float* values;
    std::ptrdiff_t pitch, length;
};

enum class FilterKind {
    convolution,  // responds with weights . window
    competing,    // convolutions in groups, which count how often each is highest and lowest
    shapelet,     // responds with weights . window - |window|^2 / 2, highest where nearest
    shape,        // a shapelet that sees each window standardised
};

constexpr int kMaxTaps = 11, kMaxBankChannels = 8;
constexpr int kPooledFilters = 32;
constexpr int kGroups = 16, kGroupSize = 8;  // competing filter f is in group f % kGroups

constexpr int filters_per_bank(FilterKind kind) {
    return kind == FilterKind::competing ? kGroups * kGroupSize : kPooledFilters;
}

// A convolution gives its highest and lowest response and, of those over its threshold, the share,
// mean excess, mean place and longest run. A shapelet gives the first four, but the distance to the
// nearest window for the highest. A competitor gives the roots of its shares of wins and losses.
constexpr int features_per_filter(FilterKind kind) {
    return kind == FilterKind::convolution ? 6 : kind == FilterKind::competing ? 2 : 4;
}

// Filters that read the same windows, and so fill the lanes of a vector.
struct Bank {
    FilterKind kind;
    int taps, width;               // a window is `taps` values from each of `width` channels
    std::ptrdiff_t dilation;       // between the values of a window
    std::ptrdiff_t stride;         // between windows
    std::ptrdiff_t lag;            // if not 0, the filters read x[t + lag] - x[t] for x[t]
    bool padded;                   // windows overhang the ends, where they read zeros
    const std::int32_t* channels;  // [width]
    const float* floors;           // [width]; added to a window's variance when standardising it
    const float* weights;          // [width][taps][filters]
    const float* thresholds;       // [filters]
};

struct FilterRoutines {
    // Writes features[features_per_filter][filters_per_bank].
    void (*apply)(const Bank& bank, const SeriesView& series, float* features);
};

WM_DISPATCHED(FilterRoutines, filter_routines)

}  // namespace wm
