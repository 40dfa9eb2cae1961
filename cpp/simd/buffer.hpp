// Uninitialised, aligned memory for the hot loops.
#pragma once

#ifdef _WIN32
#include <malloc.h>
#else
#include <sys/mman.h>
#endif

#include <cstddef>
#include <cstdlib>
#include <memory>
#include <new>

namespace wm {

constexpr std::size_t round_up(std::size_t n, std::size_t step) {
    return (n + step - 1) / step * step;
}

template <class T>
class Buffer {
  public:
    // Room for `count` elements. The contents are lost if it has to grow.
    T* reserve(std::size_t count) {
        if (count <= capacity_) return data();
        memory_.reset();
        capacity_ = 0;
        // The first touch of a small page costs more than the kernel values that fill it.
        constexpr std::size_t kHugePage = 2 << 20;
        const bool huge = count * sizeof(T) >= kHugePage / 2;
        const std::size_t bytes = round_up(count * sizeof(T), huge ? kHugePage : 64);
        memory_.reset(static_cast<T*>(allocate(huge ? kHugePage : 64, bytes)));
        if (!memory_) throw std::bad_alloc();
#ifdef MADV_HUGEPAGE
        if (huge) madvise(data(), bytes, MADV_HUGEPAGE);
#endif
        capacity_ = bytes / sizeof(T);
        return data();
    }

    T* data() const { return memory_.get(); }
    std::size_t capacity() const { return capacity_; }

  private:
#ifdef _WIN32
    static void* allocate(std::size_t alignment, std::size_t bytes) {
        return _aligned_malloc(bytes, alignment);
    }
    static void release(void* memory) { _aligned_free(memory); }
#else
    static void* allocate(std::size_t alignment, std::size_t bytes) {
        return std::aligned_alloc(alignment, bytes);
    }
    static void release(void* memory) { std::free(memory); }
#endif

    struct Free {
        void operator()(T* memory) const { release(memory); }
    };
    std::unique_ptr<T, Free> memory_;
    std::size_t capacity_ = 0;
};

}  // namespace wm
