// One dual variable, and the moves open to it.
#pragma once

namespace wm {

// Added to a residual to bar a move. It is finite so that float32 sums and tagged bits stay
// numbers.
constexpr double kBarred = 1e30;

// The functions are always inlined because builds for several instruction sets share them.
#define WM_SHARED inline __attribute__((always_inline))

struct Variable {
    double beta, lower, upper;

    // Where a move stops. With epsilon the objective has a kink at zero, which counts as a bound.
    WM_SHARED double ceiling(double epsilon) const {
        return epsilon > 0 && beta < 0 && upper > 0 ? 0 : upper;
    }
    WM_SHARED double floor(double epsilon) const {
        return epsilon > 0 && beta > 0 && lower < 0 ? 0 : lower;
    }

    // residual + rise is the gain for each unit of rise; residual + fall is the loss on falling.
    WM_SHARED double rise(double epsilon) const {
        return beta >= upper ? -kBarred : beta < 0 ? epsilon : -epsilon;
    }
    WM_SHARED double fall(double epsilon) const {
        return beta <= lower ? kBarred : beta > 0 ? -epsilon : epsilon;
    }

    WM_SHARED bool is_free(double epsilon) const { return rise(epsilon) == fall(epsilon); }

    WM_SHARED double room(double direction, double epsilon) const {
        return direction > 0 ? ceiling(epsilon) - beta : beta - floor(epsilon);
    }

    // A step that ends within rounding of where it must stop lands there exactly.
    WM_SHARED void move(double step, double epsilon) {
        const double size = __builtin_fabs(step);
        if (room(step, epsilon) - size <= 1e-13 * (__builtin_fabs(beta) + size))
            beta = step > 0 ? ceiling(epsilon) : floor(epsilon);
        else
            beta += step;
    }
};

// What a variable takes of the `left` that remains of a `total`: all that its bounds allow. What
// rounding leaves over is no reason to stop short of a bound, or to leave zero.
WM_SHARED double portion(double left, double total, double lower, double upper) {
    const double rounding = 1e-13 * __builtin_fabs(total);
    if (__builtin_fabs(left) <= rounding) return 0;
    if (left > 0) return left >= upper - rounding ? upper : left;
    return left <= lower + rounding ? lower : left;
}

}  // namespace wm
