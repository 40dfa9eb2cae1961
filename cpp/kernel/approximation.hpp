// A model's functions in float32, with a bound on the error of every value.
//
// Replicates, and rows on a lattice, are rounded alike, so in general the terms' errors are taken
// to add up in full. Where the kernel factorises, the vectors are dithered. Their errors are then
// independent whatever the data, and add as squares.
#pragma once

#include <memory>

#include "kernel/terms.hpp"

namespace wm {

class Approximation {
  public:
    // The terms must outlive this.
    Approximation(Team& team, const Terms& terms, const Points<double>& vectors);
    // Some of the functions of the whole, whose vectors it shares. `terms` are theirs.
    Approximation(const Approximation& whole, const Terms& terms, Indices functions);

    const Points<float>& vectors() const { return *vectors_; }
    Points<float> prepare(const Matrix& rows) const;

    // Both outputs are [target * functions + function], for at most kPanel<float> targets. A bound
    // at first takes each kernel value to be the most that it could. One that is over `enough` is
    // made again from the row's own kernel values, and any finite `enough` costs a second sum.
    void evaluate(Team& team, Selection<float> targets, double enough, double* values,
                  double* bounds) const;

  private:
    // What the bounds need to know of a function.
    struct Function {
        double weight = 0;  // for Points::standard_error
        double deviations;  // the standard errors in a bound
        double norm = 0;    // with dither, at least its norm in the kernel's feature space
    };

    bool dithered() const { return vectors_->by_factors(); }
    void round_terms();
    void bound_norms(Team& team, const Points<double>& vectors);
    void evaluate_alike(Team& team, Selection<float> targets, double enough, double* values,
                        double* bounds) const;

    const Terms& terms_;
    std::vector<double> centre_;
    std::shared_ptr<const Points<float>> vectors_;
    std::vector<float> weights_, error_weights_, factors_;  // for each term
    std::vector<Function> functions_;
};

}  // namespace wm
