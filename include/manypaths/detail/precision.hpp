// The kinds of number that a model's Real can be.
#pragma once

#include <cstdint>
#include <limits>
#include <manypaths/detail/compiler.hpp>
#include <type_traits>

namespace mp {

struct Single;   // see math/single.hpp
struct Dual;     // see detail/autodiff/dual.hpp
struct Jet;      // see detail/autodiff/jet.hpp
struct Watched;  // see detail/autodiff/watched.hpp
template <class Number>
struct Fused;  // see math/fused.hpp
template <class Number>
struct Product;

namespace detail {

namespace lockstep {
class LaneReal;  // see detail/cpu/lane_real.hpp
}
using lockstep::LaneReal;

template <class Number>
concept BuiltIn = std::is_arithmetic_v<Number> || std::is_enum_v<Number>;

// C++ cannot choose a type for `flag ? real : 0.0` if both convert to each other, so at level 1 a
// Real that is a class turns into a built-in number only by a cast. For a model that needs more,
// level 2 allows `double x = real`, and 3 also `int i = real`.
template <class Target, int Level>
concept ImplicitAt =
    BuiltIn<Target> && Level >= (std::is_same_v<const Target, const double> ? 2 : 3);

template <class Type>
struct Held {
  using Number = Type;
};
template <class Type>
struct Held<Fused<Type>> : Held<Type> {};
template <class Type>
struct Held<Product<Type>> : Held<Type> {};

// The number that a Fused or a Product holds; any other type stays as it is.
template <class Type>
using Unfused = typename Held<Type>::Number;

template <class Type>
concept IsFused = !std::is_same_v<Unfused<Type>, Type>;

template <class... Types>
concept WithFused = (IsFused<Types> || ...);

// The Real of a model that computes in doubles or in Singles.
#if defined(MP_FUSED) && MP_FUSED < 4
template <class Scalar>
using RealFor = Fused<Scalar>;
#else
template <class Scalar>
using RealFor = Scalar;
#endif

// The type of a model's plain numbers, such as its noise and its step size. A Real is one of these,
// or a pair of doubles with a derivative.
template <class Real>
using ScalarFor = std::conditional_t<std::is_same_v<Unfused<Real>, Single>, Single, double>;

template <class Scalar>
inline constexpr bool is_single = std::is_same_v<Scalar, Single>;

template <class Real, class... Arguments>
inline constexpr bool is_among = (std::is_same_v<Unfused<Arguments>, Real> || ...);

// The first of some Reals that is among the arguments, or else the last of them.
template <class Real, class... Others>
struct FirstAmong {
  template <class... Arguments>
  using Type = std::conditional_t<is_among<Real, Arguments...>, Real,
                                  typename FirstAmong<Others...>::template Type<Arguments...>>;
};
template <class Last>
struct FirstAmong<Last> {
  template <class... Arguments>
  using Type = Last;
};

// The Real in which a function works on arguments of these types.
template <class... Arguments>
using CommonReal = FirstAmong<Jet, Dual, Watched, LaneReal, Single, double>::Type<Arguments...>;

// What such a function gives: a Fused, if it was given one.
template <class... Arguments>
using ResultOf = std::conditional_t<WithFused<Arguments...>, Fused<CommonReal<Arguments...>>,
                                    CommonReal<Arguments...>>;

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

// Without these, std::numeric_limits<Real>::max() would be 0.
template <>
struct std::numeric_limits<mp::Single> : std::numeric_limits<float> {};
template <>
struct std::numeric_limits<mp::Dual> : std::numeric_limits<double> {};
template <>
struct std::numeric_limits<mp::Jet> : std::numeric_limits<double> {};
template <>
struct std::numeric_limits<mp::Watched> : std::numeric_limits<double> {};
template <>
struct std::numeric_limits<mp::detail::LaneReal> : std::numeric_limits<double> {};
