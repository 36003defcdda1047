// What a build knows of the run that it is for. The program defines these macros in a header that
// it generates. Without them, the build serves any plain run.
#pragma once

#include <manypaths/kernels.h>

// The MP_FEATURE_ and MP_KERNEL_ bits of the GPU code.
#ifndef MP_SHAPE_FEATURES
#define MP_SHAPE_FEATURES MP_KERNEL_ABILITIES
#endif

// A bit for each MP_CODE_ number that the GPU code is wanted for.
#ifndef MP_SHAPE_CODES
#define MP_SHAPE_CODES ~0U
#endif

// The sets of constants that the constant bank holds.
#ifndef MP_SHAPE_BANK_SETS
#define MP_SHAPE_BANK_SETS 1
#endif

// An axis of fixed length has a macro such as: #define MP_FIXED_trades ~, 2, MP_FIXED_LENGTH
// Where that is undefined, its name is one argument in place of three, and the defaults move up.
#define MP_CAPACITY_OF(axis, declared) MP_SECOND(MP_FIXED_##axis, declared, ~)
#define MP_LENGTH_OF(axis) MP_THIRD(MP_FIXED_##axis, ~, MP_VARIABLE_LENGTH, ~)(axis)
#define MP_VARIABLE_LENGTH(axis) std::int64_t n_##axis;
#define MP_FIXED_LENGTH(axis)    \
  std::int64_t mp_length_##axis; \
  static constexpr std::int64_t n_##axis = axis;

#define MP_SECOND(...) MP_SECOND_OF(__VA_ARGS__)
#define MP_SECOND_OF(first, second, ...) second
#define MP_THIRD(...) MP_THIRD_OF(__VA_ARGS__)
#define MP_THIRD_OF(first, second, third, ...) third

namespace mp::detail {

inline constexpr bool scores_tallies = (MP_SHAPE_FEATURES & MP_KERNEL_SCORES) != 0;

}  // namespace mp::detail
