// Features as one-byte codes, whose dot products are whole numbers and so exact in any order.
#pragma once

#include <cstddef>
#include <cstdint>

#include "simd/dispatch.hpp"

namespace wm {

// Part of a row-major matrix.
template <class T>
struct Block {
    T* data;
    std::size_t rows, columns, pitch;
};

using Code = std::int8_t;
constexpr float kLargestCode = 127;

// What a case counts for when features are measured.
struct CaseRole {
    float weight;        // these sum to 1
    float target;        // its entry in its group's target vector
    std::int32_t group;  // its class; 0 in regression
};

constexpr std::size_t kMeasuredTogether = 128;
constexpr std::size_t kGramTile = 48, kGramDepth = 1024;

struct CodeRoutines {
    // For up to kMeasuredTogether columns: the mean, the standard deviation, and the share of the
    // clipped column's variance that lies along the target vectors. The cases come sorted by group.
    void (*measure)(Block<const float> features, const CaseRole* roles, float clip, float* mean,
                    float* deviation, float* relevance);

    // code = (feature - centre) * scale, clipped to [-limit, limit] and rounded.
    void (*encode)(const float* features, std::size_t count, const float* centre,
                   const float* scale, const float* limit, Code* codes);

    // gram += factor * a b', for up to kGramTile rows of each. `scratch` holds
    // 2 * kGramTile * kGramDepth values.
    void (*add_gram)(Block<const Code> a, Block<const Code> b, double factor, std::int16_t* scratch,
                     Block<double> gram);

    // sums += factor * codes.
    void (*add_scaled)(const Code* codes, std::size_t count, double factor, double* sums);
    void (*add_scaled_float)(const Code* codes, std::size_t count, float factor, float* sums);

    // Meanwhile `count` codes at `next` are fetched from memory, or a sweep would mostly wait.
    double (*dot)(const Code* codes, const float* weights, std::size_t count, const Code* next);
    double (*dot_double)(const Code* codes, const double* weights, std::size_t count,
                         const Code* next);
};

WM_DISPATCHED(CodeRoutines, code_routines)

}  // namespace wm
