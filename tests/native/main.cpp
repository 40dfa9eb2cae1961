// Holds the core to plain loops, without Python. tests/native/run builds it in several ways.
#include <cstdio>

#include "check.hpp"
#include "simd/dispatch.hpp"

namespace {

std::vector<std::pair<const char*, void (*)()>>& checks() {
    static std::vector<std::pair<const char*, void (*)()>> all;
    return all;
}

}  // namespace

bool add_check(const char* name, void (*run)()) {
    checks().emplace_back(name, run);
    return true;
}

int main() {
    size_t passed = 0;
    for (const auto& [name, run] : checks()) {
        try {
            run();
            ++passed;
        } catch (const std::exception& error) {
            std::printf("FAILED %s: %s\n", name, error.what());
        }
    }
    std::printf("%s: %zu of %zu checks passed\n", wm::isa_name(wm::active_isa()), passed,
                checks().size());
    return passed != checks().size();
}
