// A model's functions from a copy of its vectors, with a bound on the error of every value. The
// copy is in float32, or in float64 for a kernel that factorises, which saves a third of the work.
//
// Replicates, and rows on a lattice, are rounded alike, so in general the terms' errors are taken
// to add up in full. Where the kernel factorises, float32 is dithered. Their errors are then
// independent whatever the data, and add as squares.
#pragma once

#include <memory>

#include "kernel/terms.hpp"

namespace wm {

template <class T>
class Approximation {
  public:
    // The terms must outlive this.
    Approximation(Team& team, const Terms& terms, const Points<double>& vectors);
    // Some of the functions of the whole, whose vectors it shares. `terms` are theirs.
    Approximation(const Approximation& whole, const Terms& terms, Indices functions);

    const Points<T>& vectors() const { return *vectors_; }
    Points<T> prepare(const Matrix& rows) const;

    // Both outputs are [target * functions + function], for at most kPanel<T> targets. A bound
    // at first takes each kernel value to be the most that it could. One that is over `enough` is
    // made again from the row's own kernel values, and any finite `enough` costs a second sum.
    void evaluate(Team& team, Selection<T> targets, double enough, double* values,
                  double* bounds) const;

  private:
    // What the bounds need to know of a function.
    struct Function {
        double weight = 0;  // for Points::standard_error
        double deviations;  // the standard errors in a bound
        double norm = 0;    // with dither, at least its norm in the kernel's feature space
    };

    bool dithered() const { return sizeof(T) == 4 && vectors_->by_factors(); }
    void round_terms();
    void bound_norms(Team& team, const Points<double>& vectors);
    void evaluate_alike(Team& team, Selection<T> targets, double enough, double* values,
                        double* bounds) const;

    const Terms& terms_;
    std::vector<double> centre_;
    std::shared_ptr<const Points<T>> vectors_;
    std::vector<T> weights_, error_weights_, factors_;  // for each term
    std::vector<Function> functions_;
};

}  // namespace wm
