// The vector loops behind the kernel operation. They work on a tile: a few source rows, each
// against kPanel<T> target rows, stored one source after another.
#pragma once

#include <cstddef>
#include <cstdint>

#include "kernel/kernel.hpp"
#include "simd/dispatch.hpp"

namespace wm {

template <class T>
constexpr std::size_t kPanel = 256 / sizeof(T);

// Dense sources are measured this many at a time, so a tile needs room for a multiple of it.
constexpr std::size_t kSourceStep = 6;

// Dense features are summed in runs of this many, to keep the rounding errors of long rows small.
constexpr std::size_t kFeatureRun = 128;

constexpr std::size_t kDitheredRun = 8;

// A sparse row is flat if its entries are all equal, as indicators are. The product of two such
// rows is a count, so a target takes a byte for each feature, and a panel this many words.
constexpr std::size_t kCountingWords = kPanel<float> / 4;

constexpr double kLog2e = 1.4426950408889634;

// The relative error of apply_factors in float64.
constexpr double kShortExp2Error = 5e-11;

// A distance made from norms has lost too many digits if it is under this share of their sum.
constexpr double kCloseRows = 0x1p-14;

template <class T>
struct SparseRow {
    const std::int32_t* indices;
    const T* values;
    std::size_t size;
};

// The rows `chosen` from a matrix in T. It is dense, or else has `starts` and `indices`, and then
// `values` begins at entry starts[0].
template <class T>
struct Sources {
    const T* values;
    std::size_t columns;
    const std::int64_t* starts;
    const std::int32_t *indices, *chosen;
    std::size_t count, known;  // how many to measure now, and how many are chosen
};

// A row's product with itself, and the squares of the partial sums on the way there. Each of those
// sums is rounded, and none is larger in a product with a row of the same size.
struct SelfProduct {
    double total = 0, partial_squares = 0;
    double lost = 0;  // the squared distance between the row and its rounded copy
};

// A row's part in a kernel that factorises.
template <class T>
struct Exponent {
    T offset, slope;
};

// The terms of one function within one block of vectors.
struct Run {
    std::size_t function, begin, end;

    std::size_t size() const { return end - begin; }
};

template <class T>
struct TileLoops {
    std::size_t lanes;
    // A dense panel is stored as strips of this many targets, each strip feature by feature.
    std::size_t strip;

    // out[f * strip + r] = rows[r][first + f]
    void (*pack_strip)(const T* const* rows, std::size_t count, std::size_t first,
                       std::size_t features, T* out);

    // out[c][s] = tile[s][c]
    void (*transpose_tile)(const T* tile, std::size_t count, std::size_t width, T* const* out);

    // Measures features [first, first + features). Unless first is 0, it adds to the tile.
    void (*measure_dense)(Measure, const Sources<T>&, std::size_t first, std::size_t features,
                          const T* panel, std::size_t width, T* tile);

    // Feature f of the targets begins at panel[slots[f]]. With `manhattan` the result is the
    // distance less the target's norm; otherwise it is the dot product.
    void (*measure_sparse)(bool manhattan, const Sources<T>&, const std::int32_t* slots,
                           const T* panel, std::size_t width, T* tile);

    // Turns what measure_sparse gives into distances. One between close rows is left negative, and
    // its source's bit is set in the result.
    std::uint64_t (*finish_distances)(bool manhattan, const T* source_norms, const T* target_norms,
                                      std::size_t count, std::size_t width, T* tile);

    // Turns measures into kernel values.
    void (*apply_kernel)(const Kernel&, std::size_t count, std::size_t width, T* tile);

    // tile[s][c] = 2 to the power of e.offset + offsets[c] + e.slope * tile[s][c], where e is
    // exponents[chosen[s]]
    void (*apply_factors)(const Exponent<T>* exponents, const std::int32_t* chosen,
                          const T* offsets, std::size_t count, std::size_t width, T* tile);

    // out[c] += the sum over k of weights[k] * rows[k][first + c], for each c below kPanel<T>
    void (*add_rows)(const T* const* rows, const T* weights, std::size_t count, std::size_t first,
                     double* out);

    // The same from column 0, with each term squared.
    void (*add_squares)(const T* const* rows, const T* weights, std::size_t count, double* out);

    // The same from column 0, with the sum of each kDitheredRun terms times the factor of its
    // first.
    void (*add_dithered)(const T* const* rows, const T* weights, const T* factors,
                         std::size_t count, double* out);

    // out[s] += the sum over c of weights[c] * tile[s][c]. Weights past `width` are zero.
    void (*dot_rows)(const T* tile, std::size_t count, const T* weights, std::size_t width,
                     double* out);

    // out = scale * (row - centre), in T. Returns the product of row - centre with itself.
    SelfProduct (*convert)(const double* row, const double* centre, double scale, std::size_t size,
                           T* out);

    T (*sum_of_squares)(const T* values, std::size_t size);
};

struct TileBuild {
    TileLoops<float> narrow;
    TileLoops<double> wide;

    // For each run: out[function] += the sum over its terms k of weights[k] * values[places[k]].
    // It is rounded as in add_rows.
    void (*add_runs)(const Run* runs, std::size_t count, const double* weights,
                     const std::uint8_t* places, const double* values, double* out);

    // As measure_sparse, for flat rows. If target t has feature f, there is a 1 in byte
    // t / kCountingWords of panel[slots[f] + t % kCountingWords], and its entry is heights[t].
    void (*measure_flat)(const Sources<float>&, const std::int32_t* slots, const float* panel,
                         const float* heights, float* tile);
};

WM_DISPATCHED(TileBuild, tile_build)

template <class T>
static const TileLoops<T>& tile_loops() {
    if constexpr (sizeof(T) == 4)
        return tile_build().narrow;
    else
        return tile_build().wide;
}

}  // namespace wm
