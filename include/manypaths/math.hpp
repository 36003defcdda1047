// Math that gives the same bits on every CPU and GPU, which libm's and CUDA's do not.
//
// Each function uses only operations that IEEE 754 defines exactly, and selects instead of
// branching, so that a loop over paths vectorises. docs/numerics.md lists the error bounds.
#pragma once

#include <manypaths/math/basic.hpp>
#include <manypaths/math/exponential.hpp>
#include <manypaths/math/gaussian.hpp>
#include <manypaths/math/logarithm.hpp>
#include <manypaths/math/trigonometric.hpp>
