// A fitted model's functions: each a weighted sum of kernels at the same support vectors.
#pragma once

#include <optional>

#include "kernel/sweep.hpp"

namespace wm {

class Expansion {
  public:
    // `weights` is sparse, with a row for each function and a column for each vector. Values are
    // within `accuracy` of the float64 formula; 0 asks for float64 throughout.
    Expansion(Team& team, const Matrix& vectors, const Kernel& kernel, const Matrix& weights,
              double accuracy);

    std::size_t functions() const { return functions_; }
    const Matrix& vectors() const { return exact_.points.matrix(); }
    bool uses_float32() const { return fast_ && typical_error_ <= accuracy_; }

    // out[row * functions() + function]. A row's values do not depend on the other rows.
    // Given `cuts`, one for each function, a value need only lie on the right side of its cut.
    void evaluate(Team& team, const Matrix& rows, std::span<const double> cuts, double* out) const;

  private:
    // The terms of one function within one block of vectors.
    struct Run {
        std::size_t function, begin, end;
    };

    template <class T>
    struct Terms {
        Points<T> points;
        std::vector<T> weights;
    };

    template <class T>
    void evaluate_panel(Team& team, const Terms<T>& terms, Selection<T> targets, double* out) const;
    void calibrate(Team& team);

    std::size_t functions_;
    std::vector<std::int32_t> every_vector_;
    std::vector<std::vector<Run>> runs_;  // for each block of vectors
    std::vector<std::uint8_t> places_;    // each term's vector, within its block
    Terms<double> exact_;
    std::optional<Terms<float>> fast_;
    std::vector<double> centre_;
    double accuracy_;
    double error_rate_ = 0;  // in float32, for each unit of a row's sensitivity
    double typical_error_ = 0;
};

}  // namespace wm
