#include "solver/smo.hpp"

#include "simd/vector.hpp"

namespace wm::WM_ISA {
namespace {

using std::size_t;

template <class T>
constexpr size_t kStep = 2 * lanes<T>;

template <class T>
constexpr T kRoundoff = sizeof(T) == 4 ? 2e-7 : 4e-16;

template <class T>
constexpr T kTiny = sizeof(T) == 4 ? 1e-18 : 1e-100;

// Finds where a sequence is greatest, to about four digits in float32, by writing each position
// into the low bits of its value. Among equal positive values the last wins.
template <class T>
class ArgMax {
  public:
    WM_INLINE explicit ArgMax(size_t first)
        : position_(count_from(first, std::make_integer_sequence<int, lanes<T>>{})) {}

    WM_INLINE void add(Vec<T> a, Vec<T> b) {
        const Vec<T> tagged_a = tag(a), tagged_b = tag(b);
        best_ = max(best_, max(tagged_a, tagged_b));
    }

    WM_INLINE size_t position() const { return ((Bits<T>)greatest<T>(best_))[0] & kLowBits; }

  private:
    static constexpr int kLowBits = kMostSubproblemVariables - 1;

    template <int... Lane>
    static WM_INLINE Mask<T> count_from(int first, std::integer_sequence<int, Lane...>) {
        return Mask<T>{Lane...} + first;
    }

    WM_INLINE Vec<T> tag(Vec<T> v) {
        const Mask<T> tagged = ((Mask<T>)v & ~kLowBits) | position_;
        position_ += lanes<T>;
        return (Vec<T>)tagged;
    }

    Vec<T> best_ = splat(T(-10 * kBarred));
    Mask<T> position_;
};

template <class T>
struct Group {
    size_t begin, end;
    size_t riser = 0;  // the variable that gains most by rising
    T highest = 0, lowest = 0;

    T gap() const { return highest - lowest; }
};

// Applies the last step, which moved weight from j to i, and finds the group's extremes.
template <class T>
WM_INLINE void update(const Subproblem<T>& p, Group<T>& group, size_t i, size_t j, T step) {
    const T *row_i = p.matrix + i * p.stride, *row_j = p.matrix + j * p.stride;
    const T *rise = p.rise, *fall = p.fall;
    T* residual = p.residual;
    // Scores are compared as heights above the last lowest, so that their leading digits differ.
    const T origin = group.gap() > 0 ? group.lowest : 0;
    ArgMax<T> riser(group.begin);
    Vec<T> lowest = splat(T(kBarred));
    for (size_t k = group.begin; k < group.end; k += kStep<T>) {
        Vec<T> up[2], down[2];
        for (int v = 0; v < 2; ++v) {
            const size_t at = k + v * lanes<T>;
            const Vec<T> r = load(residual + at) - step * (load(row_i + at) - load(row_j + at));
            store(residual + at, r);
            up[v] = (r - origin) + load(rise + at);
            down[v] = r + load(fall + at);
        }
        riser.add(up[0], up[1]);
        lowest = min(lowest, min(down[0], down[1]));
    }
    group.riser = min(riser.position(), group.end - 1);
    group.highest = residual[group.riser] + rise[group.riser];
    group.lowest = -greatest<T>(-lowest)[0];
}

// To within 5%, for positive x, since its bits are nearly its logarithm. A division would be the
// slowest step.
template <class T>
WM_INLINE Vec<T> rough_inverse(Vec<T> x) {
    if constexpr (sizeof(T) == 4)
        return (Vec<T>)(0x7ef311c7 - (Bits<T>)x);
    else
        return (Vec<T>)(0x7fde623822fc16e6 - (Bits<T>)x);
}

// The variable whose fall, against the riser's rise, lowers the objective most.
template <class T>
WM_INLINE size_t best_partner(const Subproblem<T>& p, const Group<T>& group) {
    const T* row = p.matrix + group.riser * p.stride;
    const T own = p.diagonal[group.riser];
    const Vec<T> flattest = splat(max(own, -own) * kRoundoff<T> + kTiny<T>);
    const T per_gap = 1 / group.gap();
    ArgMax<T> partner(group.begin);
    for (size_t k = group.begin; k < group.end; k += kStep<T>) {
        Vec<T> gain[2];
        for (int v = 0; v < 2; ++v) {
            const size_t at = k + v * lanes<T>;
            const Vec<T> down = load(p.residual + at) + load(p.fall + at);
            const Vec<T> slope = max(group.highest - down, Vec<T>{}) * per_gap;
            const Vec<T> curvature = (own + load(p.diagonal + at)) - T(2) * load(row + at);
            gain[v] = slope * slope * rough_inverse<T>(max(curvature, flattest));
        }
        partner.add(gain[0], gain[1]);
    }
    return min(partner.position(), group.end - 1);
}

template <class T>
WM_INLINE double curvature_of(const Subproblem<T>& p, size_t i, size_t j) {
    const double both = double(p.diagonal[i]) + p.diagonal[j];
    return max(both - 2.0 * p.matrix[i * p.stride + j], max(both, -both) * kRoundoff<T> + kTiny<T>);
}

// Over-relaxation: a pair that is flatter than most lies in a long valley, and gets along it sooner
// by overshooting its own minimum, up to this many times. A few variables are better off without.
constexpr double kMostOvershoot = 1.4;
constexpr size_t kSampledPairs = 32;

template <class T>
double typical_curvature(const Subproblem<T>& p) {
    double total = 0;
    for (size_t k = 0; k < kSampledPairs; ++k) {
        const size_t i = k * p.size / (2 * kSampledPairs);
        total += curvature_of(p, i, i + p.size / 2 - 1);
    }
    return total / kSampledPairs;
}

template <class T>
std::int64_t iterate(const Subproblem<T>& p, double goal, std::int64_t limit) {
    Group<T> groups[] = {{0, p.split}, {p.split, p.size}};
    size_t i = 0, j = 0;
    double step = 0;
    const double per_typical = 1 / typical_curvature(p);
    const double most_overshoot = p.size > 2 * kSampledPairs ? kMostOvershoot : 1;
    for (std::int64_t done = 0;; ++done) {
        for (Group<T>& group : groups)
            if (group.begin < group.end) update(p, group, i, j, T(step));
        const Group<T>& worst = groups[groups[1].gap() > groups[0].gap()];
        if (!(worst.gap() > goal) || done == limit) return done;

        i = worst.riser;
        j = best_partner(p, worst);
        const double slope = worst.highest - (p.residual[j] + p.fall[j]);
        if (!(slope > 0)) return done;
        const double curvature = curvature_of(p, i, j);
        const double overshoot = max(1.0, min(2 - curvature * per_typical, most_overshoot));
        step = min(overshoot * slope / curvature,
                   min(p.variables[i].room(+1, p.epsilon), p.variables[j].room(-1, p.epsilon)));
        p.move(i, step);
        p.move(j, -step);
    }
}

}  // namespace

const SmoBuild smo_build{{kStep<float>, iterate<float>}, {kStep<double>, iterate<double>}};

}  // namespace wm::WM_ISA
