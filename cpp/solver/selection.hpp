// Which variables to work on next. Every list is in ascending order, unless it says otherwise.
#pragma once

#include <functional>

#include "solver/variables.hpp"

namespace wm {

// The variables that belong to some violating pair, or are within `margin` of doing so. The rest
// can be set aside.
std::size_t count_active(const Variables& variables, const Ranges& ranges, double margin);
std::vector<std::int32_t> active_set(const Variables& variables, const Ranges& ranges,
                                     double margin);

// The free variables of the last set, newest first, and then the worst violators from both ends of
// each group. At most `most_uncached` of them are new to the cache. `by_age` holds the last set,
// oldest first, and is given this one.
std::vector<std::int32_t> choose_working_set(Team& team, const Variables& variables,
                                             const Ranges& ranges,
                                             std::vector<std::int32_t>& by_age,
                                             std::size_t capacity, std::size_t most_uncached);

// The worst pair of each group, and the variables that are closest to the very worst.
// closeness(i, others) gives the kernel of variable i with those others.
using Closeness = std::function<std::vector<double>(std::int32_t, Indices)>;
std::vector<std::int32_t> choose_neighbourhood(const Variables& variables, const Ranges& ranges,
                                               std::size_t capacity, const Closeness& closeness);

// The free variables and this many of the worst violators.
std::vector<std::int32_t> choose_band(Team& team, const Variables& variables, const Ranges& ranges,
                                      std::size_t violators);

}  // namespace wm
