// What differs between a model's code in float64 and in float32.
#pragma once

#include <cstdint>
#include <manypaths/detail/compiler.hpp>
#include <type_traits>

namespace mp {

struct Single;   // see math/single.hpp
struct Dual;     // see detail/autodiff/dual.hpp
struct Jet;      // see detail/autodiff/jet.hpp
struct Watched;  // see detail/autodiff/watched.hpp

namespace detail {

// The type of a model's plain numbers, such as its noise and its step size. A Real is one of these,
// or a pair of doubles with a derivative.
template <class Real>
using ScalarFor = std::conditional_t<std::is_same_v<Real, Single>, Single, double>;

template <class Scalar>
inline constexpr bool is_single = std::is_same_v<Scalar, Single>;

template <class Real, class... Arguments>
inline constexpr bool is_among = (std::is_same_v<Arguments, Real> || ...);

// The Real in which a function works on arguments of these types.
template <class... Arguments>
using CommonReal = std::conditional_t<
    is_among<Jet, Arguments...>, Jet,
    std::conditional_t<
        is_among<Dual, Arguments...>, Dual,
        std::conditional_t<is_among<Watched, Arguments...>, Watched,
                           std::conditional_t<is_among<Single, Arguments...>, Single, double>>>>;

// A double, unless the number carries a derivative.
template <class Number>
using InDoubles = std::conditional_t<std::is_same_v<Number, Dual>, Dual, double>;

// Whether a divisor has overflowed, or nearly, and left next to nothing of the quotient, as in
// 1 / (1 + exp(800)). The quotient is then flat, whatever the divisor's derivative has come to.
MP_FN constexpr bool is_swamped(double quotient, double divisor) {
  return ((divisor > 0x1p900) | (divisor < -0x1p900)) & (quotient < 0x1p-800) &
         (quotient > -0x1p-800);
}

// The built-in type that a Scalar wraps, or is.
template <class Scalar>
using Plain = std::conditional_t<is_single<Scalar>, float, double>;

}  // namespace detail
}  // namespace mp
