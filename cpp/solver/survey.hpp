// The passes over a group's variables that begin every round.
#pragma once

#include <cstddef>

#include "simd/dispatch.hpp"

namespace wm {

struct Scores {
    const double *residual, *rise, *fall;
    std::size_t size;
};

struct SurveyLoops {
    // Widens the two to take in every residual + rise, and every residual + fall.
    void (*extremes)(Scores, double& highest, double& lowest);

    // How many have residual + rise >= lowest, or residual + fall <= highest.
    std::size_t (*count_within)(Scores, double lowest, double highest);

    // How many have rise == fall.
    std::size_t (*count_free)(Scores);
};

WM_DISPATCHED(SurveyLoops, survey_loops)

}  // namespace wm
