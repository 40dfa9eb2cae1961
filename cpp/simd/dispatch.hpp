// Chooses, at run time, among the builds of the *.simd.cpp sources.
#pragma once

namespace wm {

enum class Isa { baseline, avx2, avx512 };

// The widest set that the processor has and WIDEMARGIN_SIMD allows. Throws on an unknown name.
Isa active_isa();
const char* isa_name(Isa isa);

}  // namespace wm

// Declares `const Table& name()`, which returns the active build's table of function pointers.
// The *.simd.cpp source defines `const Table name` in namespace wm::WM_ISA.
#if defined(__x86_64__)
#define WM_DISPATCHED(Table, name)                                             \
    namespace baseline {                                                       \
    extern const Table name;                                                   \
    }                                                                          \
    namespace avx2 {                                                           \
    extern const Table name;                                                   \
    }                                                                          \
    namespace avx512 {                                                         \
    extern const Table name;                                                   \
    }                                                                          \
    static inline const Table& name() {                                        \
        const Table* builds[] = {&baseline::name, &avx2::name, &avx512::name}; \
        return *builds[static_cast<int>(active_isa())];                        \
    }
#else
#define WM_DISPATCHED(Table, name) \
    namespace baseline {           \
    extern const Table name;       \
    }                              \
    static inline const Table& name() { return baseline::name; }
#endif
