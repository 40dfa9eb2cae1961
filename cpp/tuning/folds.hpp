// Cross-validation of one kernel: every fold's problems walked along C, and evaluated at the rows
// that the fold holds out.
#pragma once

#include "solver/solver.hpp"

namespace wm {

struct Fold {
    std::vector<Problem> problems;  // for C = 1
    Indices held_out;
    // If not 0, the problems are the pairs (0, 1), (0, 2) ... of this many classes, and they vote.
    std::size_t voted_classes = 0;

    std::size_t outputs() const { return voted_classes ? voted_classes : problems.size(); }
};

// Each member has an entry for each C. Once a C is given up in one problem, the others skip it.
struct Outcome {
    std::vector<double> values;   // or votes: [C][output][held-out row], with NaN if given up
    std::vector<double> support;  // rows that support any of the problems
    std::vector<double> effort;   // kernel values that the solver needed, roughly
};

// `done` counts the problems that have been walked. See Segments for `segment_of_row`.
std::vector<Outcome> cross_validate(Team& team, const Matrix& data, const Kernel& kernel,
                                    const Settings& settings, Indices segment_of_row,
                                    std::span<const Fold> folds, std::span<const double> Cs,
                                    std::atomic<std::size_t>& done);

// Turns dot products or distances, whichever the kernel measures, into its values.
void kernel_from_measures(Team& team, const Kernel& kernel, std::span<const double> measures,
                          double* out);

}  // namespace wm
