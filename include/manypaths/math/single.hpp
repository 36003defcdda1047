// The Real of --precision single, and the operations on it that IEEE 754 defines exactly.
//
// A plain float would turn into a double beside a literal such as 0.5. Here it is the other operand
// that is rounded, so a step's arithmetic stays in float32.
#pragma once

#include <manypaths/detail/precision.hpp>
#include <manypaths/math/basic.hpp>

// The level of conversions that detail::ImplicitAt describes.
#ifndef MP_SINGLE
#define MP_SINGLE 1
#endif

namespace mp {
namespace detail {

template <class... Numbers>
concept WithSingle =
    (is_single<Numbers> || ...) && ((is_single<Numbers> || BuiltIn<Numbers>) && ...);

}  // namespace detail

struct Single {
  Single() = default;

  template <detail::BuiltIn Number>
  // NOLINTNEXTLINE(google-explicit-constructor): a constant is a Real
  MP_FN constexpr Single(Number number) : value(static_cast<float>(number)) {}

  template <detail::ImplicitAt<MP_SINGLE> Number>
  // NOLINTNEXTLINE(google-explicit-constructor): see MP_SINGLE
  MP_FN constexpr operator Number() const {
    return static_cast<Number>(value);
  }

  template <detail::BuiltIn Number>
    requires(!detail::ImplicitAt<Number, MP_SINGLE>)
  MP_FN explicit constexpr operator Number() const {
    return static_cast<Number>(value);
  }

  float value;
};

#define MP_SINGLE_OPERATOR(Result, op)           \
  template <class A, class B>                    \
    requires detail::WithSingle<A, B>            \
  MP_FN constexpr Result operator op(A a, B b) { \
    return Single(a).value op Single(b).value;   \
  }
#define MP_SINGLE_ARITHMETIC(op)                  \
  MP_SINGLE_OPERATOR(Single, op)                  \
  template <class A, class B>                     \
    requires detail::WithSingle<A, B>             \
  MP_FN constexpr A& operator op##=(A & a, B b) { \
    return a = static_cast<A>(a op b);            \
  }

MP_SINGLE_ARITHMETIC(+)
MP_SINGLE_ARITHMETIC(-)
MP_SINGLE_ARITHMETIC(*)
MP_SINGLE_ARITHMETIC(/)
MP_SINGLE_OPERATOR(bool, ==)
MP_SINGLE_OPERATOR(bool, !=)
MP_SINGLE_OPERATOR(bool, <)
MP_SINGLE_OPERATOR(bool, >)
MP_SINGLE_OPERATOR(bool, <=)
MP_SINGLE_OPERATOR(bool, >=)
#undef MP_SINGLE_ARITHMETIC
#undef MP_SINGLE_OPERATOR

MP_FN constexpr Single operator+(Single a) { return a; }
MP_FN constexpr Single operator-(Single a) { return -a.value; }
MP_FN constexpr Single& operator++(Single& a) { return a += 1; }
MP_FN constexpr Single& operator--(Single& a) { return a -= 1; }

MP_FN constexpr Single operator++(Single& a, int) {
  const Single before = a;
  a += 1;
  return before;
}

MP_FN constexpr Single operator--(Single& a, int) {
  const Single before = a;
  a -= 1;
  return before;
}

namespace detail {

MP_FN std::uint32_t to_bits(Single x) { return float_bits(x.value); }
MP_FN bool is_negative(Single x) { return static_cast<std::int32_t>(to_bits(x)) < 0; }
MP_FN Single flip_sign(Single x, std::uint32_t bits) { return flip_float_sign(x.value, bits); }
MP_FN Single vanished(Single /*x*/) { return 0; }

template <class A, class B>
  requires WithSingle<A, B>
MP_FN Single select(bool condition, A if_true, B if_false) {
  return select_float(condition, Single(if_true).value, Single(if_false).value);
}

template <class X>
  requires is_single<X>
MP_FN Single clamp(X x, auto lowest, auto highest) {
  const float low = Single(lowest).value;
  const float high = Single(highest).value;
  const float raised = x.value < low ? low : x.value;
  return raised > high ? high : raised;
}

}  // namespace detail

template <class A, class B, class C>
  requires detail::WithSingle<A, B, C>
MP_FN Single fma(A a, B b, C c) {
  return detail::fma_float(Single(a).value, Single(b).value, Single(c).value);
}

#ifdef __CUDA_ARCH__
MP_FN Single sqrt(Single x) { return __fsqrt_rn(x.value); }
MP_FN Single floor(Single x) { return ::floorf(x.value); }
#else
MP_FN Single sqrt(Single x) { return __builtin_sqrtf(x.value); }
MP_FN Single floor(Single x) { return __builtin_floorf(x.value); }
#endif

MP_FN Single abs(Single x) { return detail::abs_float(x.value); }
MP_FN bool is_nan(Single x) { return x.value != x.value; }  // NOLINT(misc-redundant-expression)
MP_FN bool is_finite(Single x) { return abs(x) < infinity; }

namespace detail::single {

// c0 + c1 x + c2 x^2 + ...
MP_FN Single horner([[maybe_unused]] Single x, Single c0, auto... higher) {
  if constexpr (sizeof...(higher) == 0) {
    return c0;
  } else {
    return fma(horner(x, higher...), x, c0);
  }
}

}  // namespace detail::single

// As for doubles, a NaN is passed on, and -0 is below +0. Ampere and later cards have that built
// in.
template <class A, class B>
  requires detail::WithSingle<A, B>
MP_FN Single max(A first, B second) {
  const float a = Single(first).value;
  const float b = Single(second).value;
#if __CUDA_ARCH__ >= 800
  float larger;
  asm("max.NaN.f32 %0, %1, %2;" : "=f"(larger) : "f"(a), "f"(b));
  return larger;
#else
  const float larger = a > b || a != a ? a : b;
  return a == b && detail::is_negative(Single(b)) ? a : larger;
#endif
}

template <class A, class B>
  requires detail::WithSingle<A, B>
MP_FN Single min(A first, B second) {
  return -max(-Single(first), -Single(second));
}

}  // namespace mp
