#define DOCTEST_CONFIG_IMPLEMENT_WITH_MAIN
#include <doctest/doctest.h>

#include <atomic>
#include <cstddef>

namespace testing {
std::atomic<long> allocations{0};
}

#ifdef POSSIBILITY_COUNTS_ALLOCATIONS
// The linker's --wrap sends calls of NAME to __wrap_NAME, and __real_NAME to the original.
#define COUNTED(name, parameters, arguments)  \
  extern "C" void* __real_##name parameters;  \
  extern "C" void* __wrap_##name parameters { \
    ++testing::allocations;                   \
    return __real_##name arguments;           \
  }
COUNTED(malloc, (std::size_t size), (size))
COUNTED(calloc, (std::size_t count, std::size_t size), (count, size))
COUNTED(realloc, (void* block, std::size_t size), (block, size))
COUNTED(_Znwm, (std::size_t size), (size))
COUNTED(_ZnwmSt11align_val_t, (std::size_t size, std::size_t alignment), (size, alignment))
#endif
