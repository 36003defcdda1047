// The Real of --fused. The compilers never fuse, since each would do so in other places. Here the
// types do it: a product remembers its factors, and adding to it is one mp::fma.
//
// MP_FUSED is a level. The first three allow more and more conversions, as those of MP_SINGLE do,
// and give the same bits. A model that compiles at none of them gets level 4, where Real stays a
// built-in number and only the math functions are cheaper.
#pragma once

#include <manypaths/detail/precision.hpp>
#include <manypaths/math/basic.hpp>

namespace mp {
namespace detail {

template <class Type>
concept Operand =
    IsFused<Type> || is_single<Type> || std::is_same_v<Type, LaneReal> || BuiltIn<Type>;

template <class... Types>
concept FusedOperands = WithFused<Types...> && (Operand<Types> && ...);

template <class Target, class Number>
concept TargetOfFused = BuiltIn<Target> || std::is_same_v<Target, Number>;

template <class Type>
inline constexpr bool is_product = false;
template <class Number>
inline constexpr bool is_product<Product<Number>> = true;

// The number that a Fused or a Product stands for. Anything else stays as it is.
template <class Type>
MP_FN constexpr auto unfused(const Type& x) {
  if constexpr (is_product<Type>) {
    return x.first * x.second;
  } else if constexpr (IsFused<Type>) {
    return x.value;
  } else {
    return x;
  }
}

template <class Number>
MP_FN constexpr Number as(const auto& x) {
  return static_cast<Number>(unfused(x));
}

}  // namespace detail

#define MP_FUSED_CONVERSIONS                                                          \
  template <detail::ImplicitAt<MP_FUSED> Target>                                      \
  MP_FN constexpr operator Target() const { /* NOLINT(google-explicit-constructor) */ \
    return detail::as<Target>(*this);                                                 \
  }                                                                                   \
  template <detail::TargetOfFused<Number> Target>                                     \
    requires(!detail::ImplicitAt<Target, MP_FUSED>)                                   \
  MP_FN explicit constexpr operator Target() const {                                  \
    return detail::as<Target>(*this);                                                 \
  }

// Number is a double, a Single or a LaneReal.
template <class Number>
struct Fused {
  Fused() = default;

  template <detail::Operand Type>
  // NOLINTNEXTLINE(google-explicit-constructor): a constant is a Real
  MP_FN constexpr Fused(const Type& x) : value(detail::as<Number>(x)) {}

  MP_FUSED_CONVERSIONS

  Number value;
};

// A product that has not been rounded yet. It is also the type of `auto x = a * b`, and of `flag ?
// a * b : 0`. Any other number is then a product with 1.
template <class Number>
struct Product {
  MP_FN constexpr Product(Number a, Number b) : first(a), second(b) {}

  template <detail::TargetOfFused<Number> Type>
    requires(!detail::ImplicitAt<Type, MP_FUSED>)
  // NOLINTNEXTLINE(google-explicit-constructor)
  MP_FN constexpr Product(Type x) : first(static_cast<Number>(x)), second(1) {}

  template <detail::Operand Type>
  MP_FN constexpr Product& operator=(const Type& x) {
    first = detail::as<Number>(x);
    second = 1;
    return *this;
  }

  MP_FUSED_CONVERSIONS

  Number first;
  Number second;
};

#undef MP_FUSED_CONVERSIONS

template <detail::IsFused Type>
MP_FN constexpr Type operator+(Type x) {
  return x;
}

template <detail::IsFused Type>
MP_FN constexpr Type operator-(Type x) {
  if constexpr (detail::is_product<Type>) {
    return {-x.first, x.second};
  } else {
    return -x.value;
  }
}

template <class A, class B, class Number = detail::CommonReal<A, B>>
  requires detail::FusedOperands<A, B>
MP_FN constexpr Product<Number> operator*(A a, B b) {
  return {detail::as<Number>(a), detail::as<Number>(b)};
}

// Of two products, the second is fused, as in a sum that grows from the left.
template <class A, class B, class Number = detail::CommonReal<A, B>>
  requires detail::FusedOperands<A, B>
MP_FN constexpr Fused<Number> operator+(A a, B b) {
  using detail::as;
  if constexpr (detail::is_product<B>) {
    return mp::fma(b.first, b.second, as<Number>(a));
  } else if constexpr (detail::is_product<A>) {
    return mp::fma(a.first, a.second, as<Number>(b));
  } else {
    return as<Number>(a) + as<Number>(b);
  }
}

template <class A, class B, class Number = detail::CommonReal<A, B>>
  requires detail::FusedOperands<A, B>
MP_FN constexpr Fused<Number> operator-(A a, B b) {
  if constexpr (detail::is_product<B>) {
    return a + -b;
  } else {
    return a + Fused<Number>(-detail::as<Number>(b));
  }
}

// A plain number over a Real is mostly 1 / x, which has no reciprocal to share. In float32 a
// division costs too little to be worth replacing.
template <class A, class B, class Number = detail::CommonReal<A, B>>
  requires detail::FusedOperands<A, B>
MP_FN constexpr Fused<Number> operator/(A a, B b) {
  using detail::as;
  if constexpr (detail::IsFused<A> && !detail::is_single<Number>) {
    return detail::IsFused<B> ? detail::cheap_quotient(as<Number>(a), as<Number>(b))
                              : detail::quotient_by_constant(as<Number>(a), as<Number>(b));
  } else {
    return as<Number>(a) / as<Number>(b);
  }
}

#define MP_FUSED_ASSIGNMENT(op)                   \
  template <class A, class B>                     \
    requires detail::FusedOperands<A, B>          \
  MP_FN constexpr A& operator op##=(A & a, B b) { \
    if constexpr (detail::IsFused<A>) {           \
      return a = a op b;                          \
    } else {                                      \
      return a = detail::as<A>(a op b);           \
    }                                             \
  }
#define MP_FUSED_COMPARISON(op)                                        \
  template <class A, class B, class Number = detail::CommonReal<A, B>> \
    requires detail::FusedOperands<A, B>                               \
  MP_FN constexpr bool operator op(A a, B b) {                         \
    return detail::as<Number>(a) op detail::as<Number>(b);             \
  }
#define MP_FUSED_COUNTING(op, change)              \
  template <detail::IsFused Type>                  \
  MP_FN constexpr Type& operator op(Type & x) {    \
    return x += (change);                          \
  }                                                \
  template <detail::IsFused Type>                  \
  MP_FN constexpr Type operator op(Type& x, int) { \
    const Type before = x;                         \
    x += (change);                                 \
    return before;                                 \
  }

MP_FUSED_ASSIGNMENT(+)
MP_FUSED_ASSIGNMENT(-)
MP_FUSED_ASSIGNMENT(*)
MP_FUSED_ASSIGNMENT(/)
MP_FUSED_COMPARISON(==)
MP_FUSED_COMPARISON(!=)
MP_FUSED_COMPARISON(<)
MP_FUSED_COMPARISON(>)
MP_FUSED_COMPARISON(<=)
MP_FUSED_COMPARISON(>=)
MP_FUSED_COUNTING(++, 1)
MP_FUSED_COUNTING(--, -1)
#undef MP_FUSED_ASSIGNMENT
#undef MP_FUSED_COMPARISON
#undef MP_FUSED_COUNTING

}  // namespace mp

template <class Number>
// NOLINTNEXTLINE(bugprone-std-namespace-modification): the standard allows it for our own types.
struct std::numeric_limits<mp::Fused<Number>> : std::numeric_limits<Number> {};
