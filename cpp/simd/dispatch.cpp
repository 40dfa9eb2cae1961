#include "simd/dispatch.hpp"

#include <algorithm>
#include <cstdlib>
#include <stdexcept>
#include <string>

namespace wm {
namespace {

Isa widest_supported() {
#if defined(__x86_64__)
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) return Isa::baseline;
    const bool avx512 = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
                        __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl");
    return avx512 ? Isa::avx512 : Isa::avx2;
#else
    return Isa::baseline;
#endif
}

Isa widest_allowed() {
    const char* cap = std::getenv("WIDEMARGIN_SIMD");
    if (!cap || !*cap) return Isa::avx512;
    std::string name = cap;
    for (char& c : name)
        if ('A' <= c && c <= 'Z') c += 'a' - 'A';
    for (Isa isa : {Isa::baseline, Isa::avx2, Isa::avx512})
        if (name == isa_name(isa)) return isa;
    throw std::invalid_argument("WIDEMARGIN_SIMD must be baseline, avx2 or avx512, not '" +
                                std::string(cap) + "'");
}

}  // namespace

Isa active_isa() {
    static const Isa isa = std::min(widest_supported(), widest_allowed());
    return isa;
}

const char* isa_name(Isa isa) {
    constexpr const char* names[] = {"baseline", "avx2", "avx512"};
    return names[static_cast<int>(isa)];
}

}  // namespace wm
