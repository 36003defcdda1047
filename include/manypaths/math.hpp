// Math that gives the same bits on every CPU and GPU, which libm's and CUDA's do not.
//
// Each function uses only operations that IEEE 754 defines exactly, and selects instead of
// branching, so that a loop over paths vectorises. docs/numerics.md lists the error bounds.
#pragma once

#include <manypaths/detail/math/qualified.hpp>
#include <manypaths/math/angles.hpp>
#include <manypaths/math/basic.hpp>
#include <manypaths/math/exponential.hpp>
#include <manypaths/math/gaussian.hpp>
#include <manypaths/math/logarithm.hpp>
#include <manypaths/math/powers.hpp>
#include <manypaths/math/rounding.hpp>
#include <manypaths/math/special.hpp>
#include <manypaths/math/trigonometric.hpp>

MP_FOR_ANY_REAL(acos)
MP_FOR_ANY_REAL(asin)
MP_FOR_ANY_REAL(atan)
MP_FOR_ANY_REAL(atan2)
MP_FOR_ANY_REAL(cbrt)
MP_FOR_ANY_REAL(ceil)
MP_FOR_ANY_REAL(clamp)
MP_FOR_ANY_REAL(copysign)
MP_FOR_ANY_REAL(cosh)
MP_FOR_ANY_REAL(erf)
MP_FOR_ANY_REAL(erfc)
MP_FOR_ANY_REAL(fmod)
MP_FOR_ANY_REAL(hypot)
MP_FOR_ANY_REAL(lgamma)
MP_FOR_ANY_REAL(log10)
MP_FOR_ANY_REAL(log2)
MP_FOR_ANY_REAL(round)
MP_FOR_ANY_REAL(sinh)
MP_FOR_ANY_REAL(smooth_step)
MP_FOR_ANY_REAL(tan)
