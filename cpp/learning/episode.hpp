// One step in learning a kernel: fit machines to some rows, and find how their loss on other rows
// changes with the rows' places, C and the kernel's shape. It is all in float32.
#pragma once

#include <cstddef>

#include "simd/buffer.hpp"
#include "simd/dispatch.hpp"

namespace wm {

// The machines minimise |w|^2 / 2 + C * sum of costs * loss, with the kernel 1 + k. That k is the
// Laplacian kernel if `manhattan`, and otherwise the Matern one; gamma is 1.
struct Episode {
    std::size_t rows, fitted, features, functions;  // the first `fitted` rows are learnt from
    const float* points;                            // by row and feature
    const float* targets;                           // by function and row; 0 or 1 if `logistic`
    const float* costs;                             // by row, and positive
    bool logistic, manhattan;
    float C, smoothness;

    std::size_t width() const { return round_up(fitted, 32); }
    // The padding spreads the rows over cache sets.
    std::size_t stride() const { return width() + 16; }
    std::size_t scratch_size() const {
        return (2 * round_up(rows, 4) + width() + 2 * features + functions + 6) * stride() +
               functions * round_up(rows, 4);
    }
};

// The other rows' loss, summed with their costs over the functions, and its derivatives.
struct EpisodeLoss {
    double value, by_log_C, by_smoothness;
};

struct EpisodeRoutines {
    // `scratch` has the episode's scratch_size, and `by_point` is laid out like its points.
    EpisodeLoss (*differentiate)(const Episode&, std::size_t width, std::size_t stride,
                                 float* scratch, float* by_point);
};

WM_DISPATCHED(EpisodeRoutines, episode_routines)

// `scratch` is kept between episodes, since fresh memory costs more than the work in it.
static inline EpisodeLoss differentiate(const Episode& episode, Buffer<float>& scratch,
                                        float* by_point) {
    return episode_routines().differentiate(episode, episode.width(), episode.stride(),
                                            scratch.reserve(episode.scratch_size()), by_point);
}

}  // namespace wm
