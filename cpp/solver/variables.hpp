// A problem's variables with their residuals, or those of them that are still active.
#pragma once

#include <algorithm>
#include <cmath>

#include "kernel/points.hpp"
#include "solver/problem.hpp"
#include "solver/survey.hpp"
#include "solver/variable.hpp"

namespace wm {

template <class T>
std::vector<T> pick(const std::vector<T>& all, Indices chosen) {
    std::vector<T> picked(chosen.size());
    for (std::size_t k = 0; k < chosen.size(); ++k) picked[k] = all[chosen[k]];
    return picked;
}

// It takes no branch, which would often be mispredicted.
template <class Test>
std::vector<std::int32_t> indices_where(std::size_t size, Test test) {
    std::vector<std::int32_t> found(size);
    std::size_t count = 0;
    for (std::size_t i = 0; i < size; ++i) {
        found[count] = i;
        count += test(i);
    }
    found.resize(count);
    return found;
}

// In one group: the most that a variable gains by rising, and the least that one loses by falling.
struct Range {
    double highest = -kBarred, lowest = kBarred;

    double gap() const { return highest - lowest; }
    bool can_rise() const { return highest > -kBarred / 2; }
    bool can_fall() const { return lowest < kBarred / 2; }
    double middle() const {
        if (can_rise() && can_fall()) return (highest + lowest) / 2;
        return can_rise() ? highest : can_fall() ? lowest : 0;
    }
    void include(double up, double down) {
        highest = std::max(highest, up);
        lowest = std::min(lowest, down);
    }
};

using Ranges = std::array<Range, 2>;

inline double gap_of(const Ranges& ranges) {
    return std::max({ranges[0].gap(), ranges[1].gap(), 0.0});
}

struct Variables {
    // The residuals start as the targets.
    explicit Variables(const Problem& problem);
    // `chosen` is in ascending order.
    Variables(const Variables& all, Indices chosen);

    std::size_t size() const { return rows.size(); }
    int group(std::size_t i) const { return i >= split; }
    std::array<std::size_t, 2> members(int group) const {
        return {group ? split : 0, group ? size() : split};
    }
    Scores scores(int group) const;
    double up(std::size_t i) const { return residual[i] + rise[i]; }
    double down(std::size_t i) const { return residual[i] + fall[i]; }
    bool is_free(std::size_t i) const { return rise[i] == fall[i]; }

    // How far a variable lies on the wrong side of the middle of its group's range.
    double violation(std::size_t i, double middle) const {
        return std::max(up(i) - middle, middle - down(i));
    }

    void set_beta(std::size_t i, double beta) {
        state[i].beta = beta;
        rise[i] = state[i].rise(epsilon);
        fall[i] = state[i].fall(epsilon);
    }

    std::size_t free_count() const;
    Ranges ranges() const;
    std::array<double, 2> thresholds() const;

    std::vector<std::int32_t> rows;
    std::vector<Variable> state;
    std::vector<double> residual, rise, fall, ridge;
    // The sum of the squares of each variable's steps. Every step is rounded on its way into the
    // residuals, even one that is later undone.
    std::vector<double> travel;
    std::vector<char> cached;  // whether the variable's kernel row has been asked for
    std::size_t split;
    double epsilon;
};

// A change to some variables, to be passed on to the residuals.
struct Moves {
    std::vector<std::int32_t> rows;
    std::vector<double> steps;

    void add(std::int32_t row, double step) {
        if (step == 0) return;
        rows.push_back(row);
        steps.push_back(step);
    }
};

}  // namespace wm
