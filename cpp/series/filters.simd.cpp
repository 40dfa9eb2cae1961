// Each lane holds one filter, so pooling needs no sums across lanes and a series' features do not
// depend on its neighbours in a batch. Nor do they depend on the instruction set: a response can
// equal its threshold along a whole flat stretch, where one rounding decides a count, so every
// product that is added to something goes through `fused`.
#include "series/filters.hpp"

#include "simd/vector.hpp"

namespace wm::WM_ISA {
namespace {

using Floats = Vec<float>;
using Counts = Mask<float>;
using Index = std::ptrdiff_t;

constexpr int kLanes = lanes<float>;
constexpr int kChunk = 96;               // windows handled at a time, to stay in the L1 cache
constexpr int kPack = kGroups / kLanes;  // vectors of filters that respond together
constexpr int kSteps = 12 / kPack;       // windows that they respond to together

WM_INLINE Floats to_floats(Counts counts) { return __builtin_convertvector(counts, Floats); }
WM_INLINE Floats where(Counts mask, Floats v) { return (Floats)(mask & (Counts)v); }

// a * b + c, rounded to float once.
WM_INLINE Floats fused(Floats a, Floats b, Floats c) {
#if defined(__AVX512F__)
    return _mm512_fmadd_ps(a, b, c);
#elif defined(__FMA__) && WM_VECTOR_BYTES == 32
    return _mm256_fmadd_ps(a, b, c);
#elif defined(__FMA__) || defined(__ARM_FEATURE_FMA)
    for (int i = 0; i < kLanes; ++i) c[i] = __builtin_fmaf(a[i], b[i], c[i]);
    return c;
#else
    // The product is exact as a double. Rounding the sum twice changes about one result in 2^29.
    using Doubles = Vec<double, kLanes>;
    const auto wide = [](Floats v) { return __builtin_convertvector(v, Doubles); };
    return __builtin_convertvector(wide(a) * wide(b) + wide(c), Floats);
#endif
}

// The windows of one series, a chunk at a time.
class Windows {
  public:
    Windows(const Bank& bank, const SeriesView& series)
        : bank_(bank), series_(series), length_(series.length - bank.lag) {
        const Index span = (bank.taps - 1) * bank.dilation;
        const bool padded = bank.padded || length_ <= span;
        const Index places = padded ? max<Index>(length_, 1) : length_ - span;
        overhang_ = padded ? span / 2 : 0;
        total = (places + bank.stride - 1) / bank.stride;
    }

    bool next_chunk() {
        first += count;
        count = int(min<Index>(kChunk, total - first));
        if (count == 0) return false;
        filled_ = ((count + kSteps - 1) / kSteps * kSteps + kLanes - 1) / kLanes * kLanes;
        for (int c = 0; c < bank_.width; ++c) {
            float (*rows)[kChunk] = values_ + c * bank_.taps;
            const float* channel = series_.values + bank_.channels[c] * series_.pitch;
            for (int tap = 0; tap < bank_.taps; ++tap)
                read(channel, first * bank_.stride - overhang_ + tap * bank_.dilation, rows[tap]);
            if (bank_.kind == FilterKind::shape) standardise(rows, bank_.floors[c]);
        }
        const bool distance = bank_.kind == FilterKind::shape || bank_.kind == FilterKind::shapelet;
        for (int t = 0; t < filled_; t += kLanes) {
            Floats squares{};
            for (int row = 0; distance && row < bank_.width * bank_.taps; ++row)
                squares = fused(load(values_[row] + t), load(values_[row] + t), squares);
            store(offsets_ + t, -0.5f * squares);
        }
        return true;
    }

    // The responses of kGroups filters to the chunk.
    void respond(int first_filter, Floats* responses) const {
        const int rows = bank_.width * bank_.taps, filters = filters_per_bank(bank_.kind);
        for (int t = 0; t < count; t += kSteps) {
            Floats sums[kSteps][kPack];
            for (int s = 0; s < kSteps; ++s)
                for (int v = 0; v < kPack; ++v) sums[s][v] = splat(offsets_[t + s]);
            const float* weights = bank_.weights + first_filter;
            int row = 0;
            do {
#pragma GCC unroll 12
                for (int s = 0; s < kSteps; ++s)
#pragma GCC unroll 4
                    for (int v = 0; v < kPack; ++v)
                        sums[s][v] = fused(load(weights + v * kLanes), splat(values_[row][t + s]),
                                           sums[s][v]);
                weights += filters;
            } while (++row < rows);
#pragma GCC unroll 12
            for (int s = 0; s < kSteps; ++s)
#pragma GCC unroll 4
                for (int v = 0; v < kPack; ++v) responses[(t + s) * kPack + v] = sums[s][v];
        }
    }

    Index total, first = 0;  // windows in the series, and before this chunk
    int count = 0;           // windows in this chunk

  private:
    void read(const float* x, Index start, float* __restrict row) const {
        const Index stride = bank_.stride, lag = bank_.lag;
        if (stride == 1 && start >= 0 && start + filled_ <= length_) {
            for (int t = 0; t < filled_; t += kLanes) {
                const Floats here = load(x + start + t);
                store(row + t, lag ? load(x + start + t + lag) - here : here);
            }
            return;
        }
        const auto windows_before = [&](Index place) {
            const Index distance = max<Index>(place - start, 0);
            return min<Index>(stride == 1 ? distance : (distance + stride - 1) / stride, filled_);
        };
        for (int t = 0; t < filled_; t += kLanes) store(row + t, Floats{});
        for (Index t = windows_before(0), end = windows_before(length_); t < end; ++t) {
            const float here = x[start + t * stride];
            row[t] = lag ? x[start + t * stride + lag] - here : here;
        }
    }

    void standardise(float (*rows)[kChunk], float floor) const {
        const int taps = bank_.taps;
        const Floats share = splat(1.0f / float(taps));
        for (int t = 0; t < filled_; t += kLanes) {
            Floats mean{}, squares{};
            for (int tap = 0; tap < taps; ++tap) mean += load(rows[tap] + t);
            mean = fused(mean, share, Floats{});
            for (int tap = 0; tap < taps; ++tap)
                squares = fused(load(rows[tap] + t) - mean, load(rows[tap] + t) - mean, squares);
            const Floats scale = 1.0f / sqrt<float>(fused(squares, share, splat(floor)));
            for (int tap = 0; tap < taps; ++tap)
                store(rows[tap] + t, (load(rows[tap] + t) - mean) * scale);
        }
    }

    const Bank& bank_;
    const SeriesView& series_;
    const Index length_;  // of the series that the filters read
    Index overhang_;
    int filled_ = 0;  // `count`, rounded up to whole steps and vectors
    alignas(64) float values_[kMaxBankChannels * kMaxTaps][kChunk];
    alignas(64) float offsets_[kChunk];
};

// What is kept of a vector of filters' responses. `Ordered` adds the statistics that depend on
// where the responses over the threshold lie.
template <bool Ordered>
struct Pool {
    Floats highest = splat(-__builtin_inff()), lowest = splat(__builtin_inff());
    Floats excess{}, places{};
    Counts above{}, run{}, longest{};

    // Works on local copies, which stay in registers.
    void add(const Floats* responses, const Windows& windows, Floats threshold) {
        Floats high = highest, low = lowest, sum = excess, place_sum = places;
        Counts hits = above, now = run, most = longest;
        Floats place = splat(float(windows.first) + 0.5f);
#pragma GCC unroll 4
        for (int t = 0; t < windows.count; ++t, place += 1.0f) {
            const Floats response = responses[t * kPack];
            const Counts over = response > threshold;  // -1 where true
            high = max(high, response);
            low = min(low, response);
            hits -= over;
            sum += where(over, response - threshold);
            if constexpr (Ordered) {
                place_sum += where(over, place);
                now = (now - over) & over;
                most = max(most, now);
            }
        }
        highest = high, lowest = low, excess = sum, places = place_sum;
        above = hits, run = now, longest = most;
    }

    void write(float windows, float* features) const {
        const Floats hits = max(to_floats(above), splat(1.0f));
        store(features, highest);
        store(features + kPooledFilters, lowest);
        store(features + 2 * kPooledFilters, to_floats(above) / windows);
        store(features + 3 * kPooledFilters, excess / hits);
        if constexpr (Ordered) {
            store(features + 4 * kPooledFilters, where(above > 0, places / hits / windows - 0.5f));
            store(features + 5 * kPooledFilters, to_floats(longest) / windows);
        }
    }
};

template <bool Ordered>
void apply_pooled(const Bank& bank, const SeriesView& series, float* features) {
    Windows windows(bank, series);
    Pool<Ordered> pools[kPooledFilters / kLanes];
    Floats responses[kChunk * kPack];
    while (windows.next_chunk()) {
        for (int f = 0; f < kPooledFilters; f += kGroups) {
            windows.respond(f, responses);
            for (int v = 0; v < kPack; ++v)
                pools[f / kLanes + v].add(responses + v, windows,
                                          load(bank.thresholds + f + v * kLanes));
        }
    }
    for (int f = 0; f < kPooledFilters; f += kLanes)
        pools[f / kLanes].write(float(windows.total), features + f);
}

void apply_shapelets(const Bank& bank, const SeriesView& series, float* features) {
    apply_pooled<false>(bank, series, features);
    for (int f = 0; f < kPooledFilters; f += kLanes) {
        Floats squares = -2.0f * load(features + f);
        for (int row = 0; row < bank.width * bank.taps; ++row) {
            const Floats weight = load(bank.weights + row * kPooledFilters + f);
            squares = fused(weight, weight, squares);
        }
        store(features + f, sqrt<float>(max(squares, Floats{})));
    }
}

void apply_competing(const Bank& bank, const SeriesView& series, float* features) {
    Windows windows(bank, series);
    Counts wins[kGroupSize][kPack] = {}, losses[kGroupSize][kPack] = {};
    Floats responses[kGroupSize][kChunk * kPack];
    while (windows.next_chunk()) {
        for (int r = 0; r < kGroupSize; ++r) windows.respond(r * kGroups, responses[r]);
        for (int v = 0; v < kPack; ++v) {
            for (int t = 0; t < windows.count; ++t) {
                Floats highest = responses[0][t * kPack + v], lowest = highest;
                for (int r = 1; r < kGroupSize; ++r) {
                    highest = max(highest, responses[r][t * kPack + v]);
                    lowest = min(lowest, responses[r][t * kPack + v]);
                }
                for (int r = 0; r < kGroupSize; ++r) {
                    wins[r][v] -= responses[r][t * kPack + v] == highest;
                    losses[r][v] -= responses[r][t * kPack + v] == lowest;
                }
            }
        }
    }
    const float share = 1.0f / float(windows.total);
    for (int r = 0; r < kGroupSize; ++r) {
        for (int v = 0; v < kPack; ++v) {
            float* to = features + r * kGroups + v * kLanes;
            store(to, sqrt<float>(to_floats(wins[r][v]) * share));
            store(to + kGroupSize * kGroups, sqrt<float>(to_floats(losses[r][v]) * share));
        }
    }
}

void apply(const Bank& bank, const SeriesView& series, float* features) {
    if (bank.kind == FilterKind::convolution) return apply_pooled<true>(bank, series, features);
    if (bank.kind == FilterKind::competing) return apply_competing(bank, series, features);
    apply_shapelets(bank, series, features);
}

}  // namespace

const FilterRoutines filter_routines{apply};

}  // namespace wm::WM_ISA
