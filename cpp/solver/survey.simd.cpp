#include "solver/survey.hpp"

#include "simd/vector.hpp"

namespace wm::WM_ISA {
namespace {

using std::size_t;

constexpr size_t L = lanes<double>;

void extremes(Scores s, double& highest, double& lowest) {
    Vec<double> up = splat(highest), down = splat(lowest);
    size_t i = 0;
    for (; i + L <= s.size; i += L) {
        up = max(load(s.residual + i) + load(s.rise + i), up);
        down = min(load(s.residual + i) + load(s.fall + i), down);
    }
    highest = greatest<double>(up)[0], lowest = -greatest<double>(-down)[0];
    for (; i < s.size; ++i) {
        highest = max(s.residual[i] + s.rise[i], highest);
        lowest = min(s.residual[i] + s.fall[i], lowest);
    }
}

// test(residual, rise, fall) takes vectors or scalars.
template <class Test>
WM_INLINE size_t count(Scores s, Test test) {
    Mask<double> found = {};
    size_t i = 0, total = 0;
    for (; i + L <= s.size; i += L)
        found -= test(load(s.residual + i), load(s.rise + i), load(s.fall + i));
    for (; i < s.size; ++i) total += test(s.residual[i], s.rise[i], s.fall[i]);
    for (size_t lane = 0; lane < L; ++lane) total += found[lane];
    return total;
}

size_t count_within(Scores s, double lowest, double highest) {
    return count(s, [=](auto residual, auto rise, auto fall) {
        return (residual + rise >= lowest) | (residual + fall <= highest);
    });
}

size_t count_free(Scores s) {
    return count(s, [](auto, auto rise, auto fall) { return rise == fall; });
}

}  // namespace

const SurveyLoops survey_loops{extremes, count_within, count_free};

}  // namespace wm::WM_ISA
