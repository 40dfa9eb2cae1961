// Mostly plain loops, shaped so that the compiler vectorises them with each processor's own
// widening and narrowing instructions.
#include "series/codes.hpp"

#include "simd/vector.hpp"

namespace wm::WM_ISA {
namespace {

using std::int16_t;
using std::size_t;

// A NaN becomes -limit.
template <class V>
WM_INLINE V clipped(V x, V limit) {
    return min(max(x, -limit), limit);
}

void measure(Block<const float> features, const CaseRole* roles, float clip, float* __restrict mean,
             float* __restrict deviation, float* __restrict relevance) {
    const size_t n = features.columns;
    const auto for_each_value = [&](size_t i, const auto& use) {
        const float* row = features.data + i * features.pitch;
        for (size_t f = 0; f < n; ++f) use(f, row[f], roles[i].weight, roles[i].target);
    };

    // Sums are taken about the first case, so that a constant feature's deviation is exactly 0.
    double sums[kMeasuredTogether] = {}, squares[kMeasuredTogether] = {};
    for (size_t i = 0; i < features.rows; ++i) {
        for_each_value(i, [&](size_t f, float x, float weight, float) {
            const double step = x - features.data[f];
            sums[f] += weight * step;
            squares[f] += weight * step * step;
        });
    }
    float scale[kMeasuredTogether];
    for (size_t f = 0; f < n; ++f) {
        mean[f] = float(features.data[f] + sums[f]);
        deviation[f] = float(__builtin_sqrt(max(squares[f] - sums[f] * sums[f], 0.0)));
        scale[f] = 1.0f / max(deviation[f], 1e-30f);
    }

    float centre[kMeasuredTogether] = {}, power[kMeasuredTogether] = {};
    for (size_t i = 0; i < features.rows; ++i) {
        for_each_value(i, [&](size_t f, float x, float weight, float) {
            const float z = clipped((x - mean[f]) * scale[f], clip);
            centre[f] += weight * z;
            power[f] += weight * z * z;
        });
    }
    float along[kMeasuredTogether] = {}, explained[kMeasuredTogether] = {};
    for (size_t i = 0; i < features.rows; ++i) {
        for_each_value(i, [&](size_t f, float x, float, float target) {
            along[f] += target * (clipped((x - mean[f]) * scale[f], clip) - centre[f]);
        });
        if (i + 1 < features.rows && roles[i + 1].group == roles[i].group) continue;
        for (size_t f = 0; f < n; ++f) {
            explained[f] += along[f] * along[f];
            along[f] = 0;
        }
    }
    for (size_t f = 0; f < n; ++f)
        relevance[f] = min(explained[f] / max(power[f] - centre[f] * centre[f], 1e-12f), 1.0f);
}

void encode(const float* features, size_t count, const float* centre, const float* scale,
            const float* limit, Code* __restrict codes) {
    constexpr size_t kRun = 256, kLanes = lanes<float>;
    float values[kRun];
    for (size_t first = 0; first < count; first += kRun) {
        const size_t n = min(kRun, count - first);
        size_t k = 0;
        for (size_t f = first; k + kLanes <= n; k += kLanes, f += kLanes) {
            const Vec<float> x = (load(features + f) - load(centre + f)) * load(scale + f);
            store(values + k, clipped(clipped(x, load(limit + f)), splat(kLargestCode)));
        }
        for (size_t f = first + k; k < n; ++k, ++f)
            values[k] =
                clipped(clipped((features[f] - centre[f]) * scale[f], limit[f]), kLargestCode);
        for (k = 0; k < n; ++k) codes[first + k] = Code(int(values[k] + 128.5f) - 128);
    }
}

// Copies kGramDepth columns into whole groups of rows, filling out with zeros.
void widen(Block<const Code> codes, size_t first, size_t group, int16_t* __restrict to) {
    for (size_t i = 0; i < (codes.rows + group - 1) / group * group; ++i, to += kGramDepth) {
        const size_t count = i < codes.rows ? min(kGramDepth, codes.columns - first) : 0;
        for (size_t f = 0; f < count; ++f) to[f] = codes.data[i * codes.pitch + first + f];
        for (size_t f = count; f < kGramDepth; ++f) to[f] = 0;
    }
}

void add_gram(Block<const Code> a, Block<const Code> b, double factor, int16_t* scratch,
              Block<double> gram) {
    constexpr size_t kRows = 3, kColumns = 3;
    int16_t *left = scratch, *right = scratch + kGramTile * kGramDepth;
    std::int64_t totals[kGramTile][kGramTile] = {};
    for (size_t first = 0; first < a.columns; first += kGramDepth) {
        widen(a, first, kRows, left);
        widen(b, first, kColumns, right);
        for (size_t i = 0; i < a.rows; i += kRows) {
            for (size_t j = 0; j < b.rows; j += kColumns) {
                std::int32_t sums[kRows][kColumns] = {};
                for (size_t f = 0; f < kGramDepth; ++f)
#pragma GCC unroll 4
                    for (size_t r = 0; r < kRows; ++r)
#pragma GCC unroll 4
                        for (size_t c = 0; c < kColumns; ++c)
                            sums[r][c] +=
                                left[(i + r) * kGramDepth + f] * right[(j + c) * kGramDepth + f];
                for (size_t r = 0; r < kRows; ++r)
                    for (size_t c = 0; c < kColumns; ++c) totals[i + r][j + c] += sums[r][c];
            }
        }
    }
    for (size_t i = 0; i < a.rows; ++i)
        for (size_t j = 0; j < b.rows; ++j)
            gram.data[i * gram.pitch + j] += factor * double(totals[i][j]);
}

template <class T>
void add_scaled(const Code* codes, size_t count, T factor, T* __restrict sums) {
    for (size_t f = 0; f < count; ++f) sums[f] += factor * codes[f];
}

template <class T>
double dot(const Code* codes, const T* weights, size_t count, const Code* next) {
    constexpr size_t kWidth = 64;
    T sums[kWidth] = {};
    size_t f = 0;
    for (; f + kWidth <= count; f += kWidth) {
        __builtin_prefetch(next + f, 0, 2);
        for (size_t k = 0; k < kWidth; ++k) sums[k] += weights[f + k] * codes[f + k];
    }
    double total = 0;
    for (; f < count; ++f) total += double(weights[f]) * codes[f];
    for (T part : sums) total += part;
    return total;
}

}  // namespace

const CodeRoutines code_routines{measure,           encode,     add_gram,   add_scaled<double>,
                                 add_scaled<float>, dot<float>, dot<double>};

}  // namespace wm::WM_ISA
