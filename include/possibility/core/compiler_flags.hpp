#pragma once

// Refuses the compiler flags under which the library would give wrong answers or crash.

#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>

#define POSSIBILITY_NEEDS_IEEE_ARITHMETIC                                                    \
  "possibility relies on infinities, NaN, signed zeros and exact rounding: compile without " \
  "-ffast-math, -Ofast, -funsafe-math-optimizations and the flags that they stand for"

#if defined(__FAST_MATH__) || (defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__) || \
    defined(__ASSOCIATIVE_MATH__) || defined(__RECIPROCAL_MATH__) || defined(__NO_SIGNED_ZEROS__)
static_assert(false, POSSIBILITY_NEEDS_IEEE_ARITHMETIC);
#endif

// What decides the width of vectors, how they round, and how Eigen allocates.
#if defined(__AVX512F__)
#define POSSIBILITY_INSTRUCTION_SET "AVX-512"
#elif defined(__AVX2__) && defined(__FMA__)
#define POSSIBILITY_INSTRUCTION_SET "AVX2 with FMA"
#elif defined(__AVX2__)
#define POSSIBILITY_INSTRUCTION_SET "AVX2"
#elif defined(__AVX__)
#define POSSIBILITY_INSTRUCTION_SET "AVX"
#else
#define POSSIBILITY_INSTRUCTION_SET "128-bit vectors"
#endif

namespace possibility::detail {

/// Never defined: a call that survives optimisation is a compile error.
[[gnu::error(POSSIBILITY_NEEDS_IEEE_ARITHMETIC)]] void arithmetic_is_not_ieee();

/// Clang has no macro for most of those flags, and a pragma sets none. But each lets the optimiser
/// work out, without knowing x, a condition that in IEEE arithmetic depends on x.
[[gnu::used]] static void check_arithmetic(double x) {
  using Bits = std::uint64_t;
  const Bits bits = __builtin_bit_cast(Bits, x);
  const bool reassociates = __builtin_bit_cast(Bits, (x + 0x1p60) - 0x1p60) == bits;
  const bool ignores_signed_zeros = __builtin_bit_cast(Bits, x + 0.0) == bits;
  const bool uses_reciprocals =
      __builtin_bit_cast(Bits, x / 3) == __builtin_bit_cast(Bits, x * (1.0 / 3));
  const bool is_nan = __builtin_isnan(x * 3), is_infinite = __builtin_isinf(x * 3);
  if (__builtin_constant_p(reassociates) || __builtin_constant_p(ignores_signed_zeros) ||
      __builtin_constant_p(uses_reciprocals) || __builtin_constant_p(is_nan) ||
      __builtin_constant_p(is_infinite)) {
    arithmetic_is_not_ieee();
  }
}

/// The linker keeps one file's copy of each inline function, ours and Eigen's, for all the files.
inline const char* linked_instruction_set() { return POSSIBILITY_INSTRUCTION_SET; }

/// Each file runs its own copy as the program starts, before any global is constructed. Libraries
/// that hide their symbols share no functions with other files, and so may differ from them.
[[gnu::constructor(101)]] static void check_instruction_set() {
  const char* (*const volatile linked)() = linked_instruction_set;  // So that it is not inlined.
  if (linked() == std::string_view(POSSIBILITY_INSTRUCTION_SET)) return;
  throw std::logic_error(std::string("possibility: one file was compiled for ") + linked() +
                         " and another for " POSSIBILITY_INSTRUCTION_SET
                         "; expected the same CPU flags, such as -march, for every file");
}

}  // namespace possibility::detail

#undef POSSIBILITY_INSTRUCTION_SET
#undef POSSIBILITY_NEEDS_IEEE_ARITHMETIC
