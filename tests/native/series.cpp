#include <algorithm>
#include <numeric>

#include "check.hpp"
#include "series/codes.hpp"
#include "series/filters.hpp"
#include "series/quantiles.hpp"

using namespace wm;

namespace {

using Index = std::ptrdiff_t;
using Values = std::vector<double>;

double mean_of(const Values& values) {
    return std::accumulate(values.begin(), values.end(), 0.0) / values.size();
}

double variance_of(const Values& values) {
    double squares = 0;
    for (const double value : values) squares += std::pow(value - mean_of(values), 2);
    return squares / values.size();
}

// Each window's taps, channel after channel.
std::vector<Values> plain_windows(const Bank& bank, const SeriesView& series) {
    const Index length = series.length - bank.lag, span = (bank.taps - 1) * bank.dilation;
    const bool padded = bank.padded || length <= span;
    const Index places = padded ? std::max<Index>(length, 1) : length - span;
    std::vector<Values> windows;
    for (Index place = 0; place < places; place += bank.stride) {
        Values& window = windows.emplace_back();
        for (int c = 0; c < bank.width; ++c) {
            const float* x = series.values + bank.channels[c] * series.pitch;
            Values taps;
            for (int tap = 0; tap < bank.taps; ++tap) {
                const Index t = place + tap * bank.dilation - (padded ? span / 2 : 0);
                taps.push_back(t < 0 || t >= length ? 0 : bank.lag ? x[t + bank.lag] - x[t] : x[t]);
            }
            const double deviation = std::sqrt(variance_of(taps) + bank.floors[c]);
            for (const double tap : taps)
                window.push_back(bank.kind == FilterKind::shape ? (tap - mean_of(taps)) / deviation
                                                                : tap);
        }
    }
    return windows;
}

// The first feature of filter f: the highest response, the share of wins, or the least distance.
double plain_feature(const Bank& bank, const std::vector<Values>& windows, int f) {
    const int filters = filters_per_bank(bank.kind);
    const auto response = [&](const Values& window, int filter) {
        double sum = 0;
        for (size_t k = 0; k < window.size(); ++k)
            sum += window[k] * bank.weights[k * filters + filter];
        return sum;
    };
    double highest = -INFINITY, nearest = INFINITY, wins = 0;
    for (const Values& window : windows) {
        double squares = 0, best = -INFINITY;
        for (size_t k = 0; k < window.size(); ++k)
            squares += std::pow(window[k] - bank.weights[k * filters + f], 2);
        for (int rival = f % kGroups; rival < filters; rival += kGroups)
            best = std::max(best, response(window, rival));
        highest = std::max(highest, response(window, f));
        nearest = std::min(nearest, std::sqrt(squares));
        wins += response(window, f) == best;
    }
    if (bank.kind == FilterKind::competing) return std::sqrt(wins / windows.size());
    return bank.kind == FilterKind::convolution ? highest : nearest;
}

}  // namespace

CHECK(filters_match_plain_loops) {
    using enum FilterKind;
    const int32_t channels[] = {2, 0};
    const float floors[] = {0.1f, 0.2f};
    for (const FilterKind kind : {convolution, competing, shapelet, shape}) {
        const int filters = filters_per_bank(kind);
        const auto weights = random_values<float>(2 * 9 * filters, 1);
        const auto thresholds = random_values<float>(filters, 2);
        for (const Index length : {1, 20, 215}) {
            const auto values = random_values<float>(3 * length, 3);
            const SeriesView series{values.data(), length, length};
            for (const Index k : {0, 1, 2}) {
                const Bank bank{kind,   9,        2,      1 + 2 * k,      1 + k / 2,        k % 2,
                                k == 1, channels, floors, weights.data(), thresholds.data()};
                std::vector<float> features(features_per_filter(kind) * filters);
                filter_routines().apply(bank, series, features.data());
                const auto windows = plain_windows(bank, series);
                for (int f = 0; f < filters; ++f)
                    EXPECT(near(features[f], plain_feature(bank, windows, f), 1e-4));
            }
        }
    }
}

CHECK(quantiles_match_sorting) {
    for (const size_t length : {1, 2, 37, 64}) {
        const size_t runs = length % kSortedTogether + 1, count = 5;
        auto values = random_values<float>(runs * length, 4);
        std::vector<float> scratch(length * kSortedTogether), found(runs * count);
        quantile_routines().quantiles(values.data(), length, runs, length, count, scratch.data(),
                                      found.data(), count);
        for (size_t run = 0; run < runs; ++run) {
            Values sorted(values.begin() + run * length, values.begin() + (run + 1) * length);
            std::ranges::sort(sorted);
            for (size_t k = 0; k < count; ++k) {
                const double quantile = sorted[k * (length - 1) / (count - 1)];
                EXPECT(near(found[run * count + k], quantile - k % 2 * mean_of(sorted), 1e-6));
            }
        }
    }
}

CHECK(features_are_measured_as_by_plain_loops) {
    const size_t rows = 10, columns = 37;
    const auto features = random_values<float>(rows * columns, 5);
    std::vector<CaseRole> roles;
    for (size_t i = 0; i < rows; ++i) roles.push_back({0.1f, 0.1f, i >= 4});
    std::vector<float> mean(columns), deviation(columns), relevance(columns);
    code_routines().measure({features.data(), rows, columns, columns}, roles.data(), 100,
                            mean.data(), deviation.data(), relevance.data());
    for (size_t f = 0; f < columns; ++f) {
        Values column;
        for (size_t i = 0; i < rows; ++i) column.push_back(features[i * columns + f]);
        EXPECT(near(mean[f], mean_of(column), 1e-5));
        EXPECT(near(deviation[f], std::sqrt(variance_of(column)), 1e-5));
    }
}

CHECK(codes_and_their_products_match_plain_loops) {
    const size_t rows = 7, columns = kGramDepth + 37, size = rows * columns;
    const auto features = random_values<float>(size, 6), weights = random_values<float>(columns, 7);
    const std::vector<float> centre(size, 0.25f), scale(size, 128), limit(size, 100);
    std::vector<Code> codes(size);
    code_routines().encode(features.data(), size, centre.data(), scale.data(), limit.data(),
                           codes.data());
    for (size_t k = 0; k < size; ++k)
        EXPECT(std::abs(codes[k] - std::clamp((features[k] - 0.25) * 128, -100.0, 100.0)) < 0.501);

    std::vector<std::int16_t> scratch(2 * kGramTile * kGramDepth);
    Values gram(rows * rows), sums(columns);
    const Block<const Code> block{codes.data(), rows, columns, columns};
    code_routines().add_gram(block, block, 2, scratch.data(), {gram.data(), rows, rows, rows});
    for (size_t k = 0; k < gram.size(); ++k) {
        const Code *a = &codes[k / rows * columns], *b = &codes[k % rows * columns];
        EXPECT(gram[k] == 2 * std::inner_product(a, a + columns, b, 0));
    }
    code_routines().add_scaled(codes.data(), columns, 0.5, sums.data());
    for (size_t f = 0; f < columns; ++f) EXPECT(sums[f] == 0.5 * codes[f]);
    std::vector<float> floats(columns);
    code_routines().add_scaled_float(codes.data(), columns, 0.5f, floats.data());
    for (size_t f = 0; f < columns; ++f) EXPECT(floats[f] == 0.5f * codes[f]);
    EXPECT(code_routines().dot_double(codes.data(), sums.data(), columns, codes.data()) ==
           std::inner_product(sums.begin(), sums.end(), codes.begin(), 0.0));
    const double dot = std::inner_product(weights.begin(), weights.end(), codes.begin(), 0.0);
    EXPECT(
        near(code_routines().dot(codes.data(), weights.data(), columns, codes.data()), dot, 1e-4));
}
