// A few hundred variables with their kernel matrix, optimised while the rest stand still.
#pragma once

#include "kernel/gram.hpp"
#include "solver/smo.hpp"
#include "solver/variables.hpp"

namespace wm {

template <class T>
class WorkingSet {
  public:
    WorkingSet(Team& team, Gram<T>& gram, Buffer<char>& memory)
        : team_(team), gram_(gram), memory_(memory) {}

    // `chosen` is in ascending order. A variable that stays keeps its place in the matrix.
    void load(const Variables& variables, const Ranges& ranges, Indices chosen);

    // Iterates until the gap is `goal`, or `limit` times, and returns the count. Newton steps are
    // taken when pairs have used as much time as one costs; if `ill_conditioned`, over several
    // calls.
    std::int64_t optimise(double goal, std::int64_t limit, bool ill_conditioned);

    // Lands on the exact optimum, if the right variables are free and they are few.
    void polish();

    // All the work of `optimise` so far, in processor cycles, roughly.
    double work() const { return work_; }

    double beta(std::size_t k) const { return state_[places_[k]].beta; }

    // out[k] += the sum over m of steps[m] * K(chosen[moved[m]], chosen[k]), with the ridge
    void product(Indices moved, std::span<const double> steps, double* out);

  private:
    // What a row and column of the matrix were made for.
    struct Seat {
        std::int32_t row;
        double ridge;

        bool operator==(const Seat&) const = default;
    };
    static constexpr std::size_t kSpacing = 64 / sizeof(T);  // spreads the rows over cache sets

    // Gives one group's members their `places` in [begin, end), and lists the places to renew.
    // Those under `known` hold what `seats_` says.
    void seat(const Variables& variables, Indices members, std::size_t begin, std::size_t end,
              std::size_t known, std::int32_t* places, std::vector<std::int32_t>& fresh);
    void renew(std::vector<std::int32_t> fresh, T* matrix);
    double free_count() const;

    Team& team_;
    Gram<T>& gram_;
    Buffer<char>& memory_;
    Subproblem<T> problem_{};
    std::vector<std::int32_t> places_;  // of the chosen, among the padding
    std::vector<Seat> seats_;
    std::size_t stride_ = 0;
    std::vector<Variable> state_;
    Buffer<T> columns_;
    double newton_credit_ = 0, work_ = 0;
    // Set when a Newton step runs many variables into their bounds: the problem has flat
    // directions, along which pairs get nowhere. While few are free, pairs serve only to free some
    // more.
    bool flat_ = false;
};

}  // namespace wm
