// The kernel matrix of the training rows, as the solver sees it. Values are computed afresh when
// that is cheap, and kept when it is not. It is held whole if the caller gave it so, or in a
// search.
#pragma once

#include "kernel/sweep.hpp"

namespace wm {

template <class T>
class Gram {
  public:
    virtual ~Gram() = default;

    // out[i][j] = K(rows[i], columns[j])
    virtual void block(Indices rows, Indices columns, T* const* out) = 0;

    // out[i * stride + j] = K(rows[i], rows[j])
    virtual void square(Indices rows, T* out, std::size_t stride) {
        std::vector<T*> lines(rows.size());
        for (std::size_t i = 0; i < rows.size(); ++i) lines[i] = out + i * stride;
        block(rows, rows, lines.data());
    }

    // A square is best made afresh if over this share of its rows are new.
    virtual double most_renewed() const { return 0.75; }

    // out[t] += the sum over s of weights[s] * K(sources[s], targets[t])
    virtual void product(Indices sources, std::span<const double> weights, Indices targets,
                         double* out) = 0;

    // The same where the sources are the first of the targets.
    virtual void square_product(Indices rows, std::span<const double> weights, double* out) {
        product(rows.first(weights.size()), weights, rows, out);
    }

    // Whether a row costs much on first use and little afterwards.
    virtual bool remembers() const { return false; }
};

template <class T>
class ComputedGram : public Gram<T> {
  public:
    ComputedGram(Team& team, const Points<T>& points) : team_(team), points_(points) {}

    void block(Indices rows, Indices columns, T* const* out) override {
        kernel_block<T>(team_, {points_, rows}, {points_, columns}, out);
    }

    void square(Indices rows, T* out, std::size_t stride) override {
        kernel_square<T>(team_, {points_, rows}, out, stride);
    }

    double most_renewed() const override { return 0.3; }

    void product(Indices sources, std::span<const double> weights, Indices targets,
                 double* out) override {
        kernel_product<T>(team_, {points_, sources}, weights, {points_, targets}, out);
    }

    void square_product(Indices rows, std::span<const double> weights, double* out) override {
        const Indices sources = rows.first(weights.size());
        kernel_square_product<T>(team_, {points_, sources}, weights, out);
        product(sources, weights, rows.subspan(sources.size()), out + sources.size());
    }

  protected:
    Team& team_;
    const Points<T>& points_;
};

// out[i][j] = rows[i][columns[j]]
template <class T>
void gather_stored(Team& team, std::span<const T* const> rows, Indices columns, T* const* out);

// out[t] += the sum over s of weights[s] * rows[s][columns[t]], for rows `length` long
template <class T>
void stored_product(Team& team, std::span<const T* const> rows, std::size_t length,
                    std::span<const double> weights, Indices columns, double* out);

// A square matrix in memory.
template <class T>
class StoredGram final : public Gram<T> {
  public:
    StoredGram(Team& team, const T* values, std::size_t size, std::size_t stride)
        : team_(team), values_(values), size_(size), stride_(stride) {}

    void block(Indices rows, Indices columns, T* const* out) override {
        gather_stored<T>(team_, find(rows), columns, out);
    }

    void product(Indices sources, std::span<const double> weights, Indices targets,
                 double* out) override {
        stored_product<T>(team_, find(sources), size_, weights, targets, out);
    }

  private:
    std::vector<const T*> find(Indices rows) const {
        std::vector<const T*> found(rows.size());
        for (std::size_t i = 0; i < rows.size(); ++i) found[i] = values_ + rows[i] * stride_;
        return found;
    }

    Team& team_;
    const T* values_;
    std::size_t size_, stride_;
};

}  // namespace wm
