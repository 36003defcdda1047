// Constants that a kernel reads from its constant bank, in one instruction each. A literal of 64
// bits takes two, and nvcc spends them again at nearly every use.
#pragma once

#include <manypaths/math/basic.hpp>

#ifdef __CUDACC__
#define MP_BANK_ARRAY(name, ...) [[maybe_unused]] static __constant__ double name[] = {__VA_ARGS__};
#else
#define MP_BANK_ARRAY(name, ...)
#endif

#ifdef __CUDA_ARCH__
#define MP_FROM_BANK(array, i, literal) array[i]
#else
#define MP_FROM_BANK(array, i, literal) (literal)
#endif

// Defines name(), which gives the value.
#define MP_BANK_CONSTANT(name, value) \
  MP_BANK_ARRAY(name##_bank, value)   \
  MP_FN double name() { return MP_FROM_BANK(name##_bank, 0, value); }

// Defines name(x), which is horner(x, ...). A coefficient of 21 bits stays a literal, since an
// instruction can hold one of those.
#ifdef __CUDA_ARCH__
#define MP_BANK_POLYNOMIAL(name, ...)                                                             \
  MP_BANK_ARRAY(name##_bank, __VA_ARGS__)                                                         \
  MP_FN double name(double x) {                                                                   \
    constexpr double terms[] = {__VA_ARGS__};                                                     \
    constexpr int last = sizeof terms / sizeof terms[0] - 1;                                      \
    double sum = MP_FROM_BANK(name##_bank, last, terms[last]);                                    \
    MP_UNROLL                                                                                     \
    for (int i = last - 1; i >= 0; --i) {                                                         \
      sum = mp::fma(sum, x,                                                                       \
                    low_word(terms[i]) == 0 ? terms[i] : MP_FROM_BANK(name##_bank, i, terms[i])); \
    }                                                                                             \
    return sum;                                                                                   \
  }
#else
#define MP_BANK_POLYNOMIAL(name, ...)     \
  MP_BANK_ARRAY(name##_bank, __VA_ARGS__) \
  MP_FN double name(double x) { return horner(x, __VA_ARGS__); }
#endif
