// A start for a large problem with the linear kernel, found with w and without kernel values. It
// is usually the solution, which the general solver then only checks.
#pragma once

#include <atomic>

#include "kernel/points.hpp"
#include "solver/problem.hpp"

namespace wm {

struct LinearStart {
    std::vector<double> beta;  // empty where the problem's own start must do
    std::int64_t iterations = 0;
};

// Whether a problem on all these rows leaves so few kernel values to make that a float32 copy of
// them would be wasted.
bool needs_only_weights(const Matrix& data);

// Coordinate descent runs for as long as it promises to be the least work. Newton's method follows
// if it is less work than the general solver. Work is counted, and the threads change no result.
LinearStart start_from_weights(Team& team, const Matrix& data, const Problem& problem,
                               const Settings& settings, std::atomic<float>& progress);

}  // namespace wm
