// From P(i | i or j) for each pair of classes to P(i): Wu, Lin and Weng's (2004) second method.
#pragma once

#include <span>

namespace wm {

// The pairs are (0, 1), (0, 2) ... It stops where LIBSVM does, so that a model gives the same
// probabilities in both.
void couple(const double* pairwise, std::span<double> p);

}  // namespace wm
