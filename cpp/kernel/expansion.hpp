// A fitted model's functions: each a weighted sum of kernels at the same support vectors.
#pragma once

#include <optional>

#include "kernel/approximation.hpp"

namespace wm {

class Expansion {
  public:
    // `weights` is sparse, with a row for each function and a column for each vector. Values are
    // within `accuracy` of the float64 formula; 0 asks for float64 throughout.
    Expansion(Team& team, const Matrix& vectors, const Kernel& kernel, const Matrix& weights,
              double accuracy);
    Expansion(Expansion&&) = delete;  // the approximation refers to the terms

    std::size_t functions() const { return terms_.functions(); }
    const Matrix& vectors() const { return vectors_.matrix(); }
    bool uses_float32() const { return fast_ && !is_small() && tight_bound_ <= accuracy_; }

    // out[row * functions() + function]. A row's values do not depend on the other rows.
    // Given `cuts`, one for each function, a value need only lie on the right side of its cut.
    void evaluate(Team& team, const Matrix& rows, std::span<const double> cuts, double* out) const;

  private:
    friend class Tournament;

    double typical_bound(Team& team, double enough) const;
    double enough_for(double accuracy, std::size_t functions, bool sides) const;
    bool is_small() const;
    bool prepare_float32(Team& team);
    std::vector<double> evaluate_closely(Team& team, const Matrix& rows) const;
    void try_float32(Team& team, const Matrix& rows, std::span<const double> cuts, double* out,
                     char* done) const;

    Replicates replicates_;
    Terms terms_;
    Points<double> vectors_;
    std::optional<Approximation<float>> fast_;
    std::optional<Approximation<double>> close_;  // where float32 is not accurate enough
    double accuracy_;
    // At a typical vector, from the weights alone and from its kernel values too. They decide what
    // is tried first, and never what is accepted.
    double loose_bound_ = 0, tight_bound_ = 0;
};

}  // namespace wm
