// A small harness: CHECK(name) { ... } defines a check, and EXPECT ends it if a condition fails.
#pragma once

#include <cmath>
#include <random>
#include <stdexcept>
#include <string>
#include <vector>

using std::int32_t;
using std::size_t;

bool add_check(const char* name, void (*run)());

#define CHECK(name)                                                           \
    static void name();                                                       \
    [[maybe_unused]] static const bool name##_added = add_check(#name, name); \
    static void name()

#define EXPECT(...)     \
    if (!(__VA_ARGS__)) \
    throw std::logic_error(__FILE__ ":" + std::to_string(__LINE__) + ": " #__VA_ARGS__)

inline bool near(double found, double expected, double tolerance) {
    return std::abs(found - expected) <= tolerance * (1 + std::abs(expected));
}

// Uniform in [-1, 1), and the same with every standard library.
template <class T>
std::vector<T> random_values(size_t count, unsigned seed) {
    std::mt19937 generator(seed);
    std::vector<T> values(count);
    for (T& value : values) value = T(generator() / 2147483648.0 - 1);
    return values;
}

template <class Error, class Work>
bool throws(const Work& work) {
    try {
        work();
    } catch (const Error&) {
        return true;
    }
    return false;
}
