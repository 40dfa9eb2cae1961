// Which variables to work on next.
#pragma once

#include <functional>

#include "solver/variables.hpp"

namespace wm {

// The variables that belong to some violating pair, or are within `margin` of doing so, in
// ascending order. The rest can be set aside.
std::vector<std::int32_t> active_set(const Variables& variables, const Ranges& ranges,
                                     double margin);

// The free variables of the `previous` set, newest first, and then the worst violators from both
// ends of each group. At most `most_uncached` of them are new to the cache.
std::vector<std::int32_t> choose_working_set(Team& team, const Variables& variables,
                                             const Ranges& ranges, Indices candidates,
                                             Indices previous, std::size_t capacity,
                                             std::size_t most_uncached);

// A few of the worst violators, and then the candidates that are closest to the very worst, in
// ascending order. closeness(i) gives each variable's kernel with variable i.
std::vector<std::int32_t> choose_neighbourhood(
    Team& team, const Variables& variables, const Ranges& ranges, Indices candidates,
    std::size_t capacity, const std::function<std::vector<double>(std::int32_t)>& closeness);

// The free variables and this many of the worst violators, in ascending order.
std::vector<std::int32_t> choose_band(Team& team, const Variables& variables, const Ranges& ranges,
                                      Indices candidates, std::size_t violators);

}  // namespace wm
