// A few hundred variables with their kernel matrix, optimised while the rest stand still.
#pragma once

#include <utility>

#include "kernel/gram.hpp"
#include "solver/smo.hpp"
#include "solver/variables.hpp"

namespace wm {

// A working set's matrix, with what each of its rows and columns was made for. It may outlast a
// problem, and serve the next one on the same kernel.
struct Seating {
    struct Seat {
        std::int32_t row;
        double diagonal;  // without a ridge
    };

    void forget() { seats.clear(), stride = 0; }

    Buffer<char> matrix;
    std::vector<Seat> seats;
    std::size_t stride = 0, value_bytes = 0;
};

template <class T>
class WorkingSet {
  public:
    WorkingSet(Team& team, Gram<T>& gram, Seating& seating)
        : team_(team), gram_(gram), seating_(seating) {
        if (std::exchange(seating.value_bytes, sizeof(T)) != sizeof(T)) seating.forget();
    }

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
    static constexpr std::size_t kSpacing = 64 / sizeof(T);  // spreads the rows over cache sets

    // Gives one group's members their `places` in [begin, end), and lists the places to renew.
    // Those under `known` hold what their seats say.
    void seat(const Variables& variables, Indices members, std::size_t begin, std::size_t end,
              std::size_t known, std::int32_t* places, std::vector<std::int32_t>& fresh);
    void renew(std::vector<std::int32_t> fresh, T* matrix);
    double free_count() const;

    Team& team_;
    Gram<T>& gram_;
    Seating& seating_;
    Subproblem<T> problem_{};
    std::vector<std::int32_t> places_;  // of the chosen, among the padding
    std::vector<Variable> state_;
    Buffer<T> columns_;
    double newton_credit_ = 0, work_ = 0;
    // Set when a Newton step runs many variables into their bounds: the problem has flat
    // directions, along which pairs get nowhere. While few are free, pairs serve only to free some
    // more.
    bool flat_ = false;
};

}  // namespace wm
