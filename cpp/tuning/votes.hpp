// One-vs-one votes. As in LIBSVM, a value of exactly 0 counts for the second class of its pair.
#pragma once

#include <cstddef>

namespace wm {

// Value k gives a vote to first[k * kStep] or to second[k].
template <std::size_t kStep, class Count>
void add_votes(const double* values, std::size_t count, Count* __restrict first,
               Count* __restrict second) {
    for (std::size_t k = 0; k < count; ++k) {
        const bool wins = values[k] > 0;
        first[k * kStep] += wins;
        second[k] += !wins;
    }
}

}  // namespace wm
