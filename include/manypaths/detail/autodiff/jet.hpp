// A number with its derivatives in several directions: the Real of a model's adjoint code. Each
// knows which of them can differ from 0. The compiler follows that through a step, and drops the
// rest, so one step's Jacobian costs about as much as its entries that are not 0.
//
// The program defines these for a build:
//
//   MP_ADJOINT_WIDTH    the directions of one Jet
//   MP_ADJOINT_LAYOUT   L, and for each 8 bytes of the constants, r for a Real and o for all else
//   MP_ADJOINT_SEEDS    S, and _WxD for each word W of the constants that moves in the direction D
//   MP_ADJOINT_OUTPUTS  how many outputs one pass takes
//   MP_ADJOINT_TABLES   a bit for each table whose nodes are wanted
//
// With the first alone, the build only finds the layout.
#pragma once

#include <concepts>
#include <manypaths/detail/precision.hpp>
#include <manypaths/math/basic.hpp>
#include <utility>

#ifndef MP_ADJOINT_WIDTH
#define MP_ADJOINT_WIDTH 1
#endif

namespace mp {

struct Jet {
  static constexpr int width = MP_ADJOINT_WIDTH;
  using Directions = std::make_integer_sequence<int, width>;

  Jet() = default;
  // NOLINTNEXTLINE(google-explicit-constructor): a constant is a Real
  MP_FN constexpr Jet(double constant) : value(constant) {}

  template <std::integral Whole>
  MP_FN explicit constexpr operator Whole() const {
    return static_cast<Whole>(value);
  }

  [[nodiscard]] MP_FN constexpr bool has(int direction) const {
    return (mask >> direction & 1) != 0;
  }

  // Makes it an input in this direction.
  MP_FN constexpr void seed(int direction, double rate = 1) {
    slope[direction] = rate;
    mask |= 1U << direction;
  }

  // Adds the other's derivatives, times a factor.
  MP_FN Jet& plus(const Jet& other, double factor) {
    add_each(other, factor, Directions());
    mask |= other.mask;
    return *this;
  }

  // The directions are written out, since compilers take long to unroll thousands of loops.
  template <int... K>
  MP_FN void add_each(const Jet& other, double factor, std::integer_sequence<int, K...> /*all*/) {
    ((slope[K] = !other.has(K) ? slope[K]
                 : has(K)      ? fma(factor, other.slope[K], slope[K])
                               : factor * other.slope[K]),
     ...);
  }

  template <int... K>
  MP_FN void choose_each(bool takes_first, const Jet& first, const Jet& second,
                         std::integer_sequence<int, K...> /*all*/) {
    ((slope[K] = takes_first ? first.slope[K] : second.slope[K]), ...);
  }

#ifndef MP_ADJOINT_LAYOUT
  static constexpr std::uint64_t marker = 0xfff4'6a65'7420'6d70;  // a NaN that no arithmetic makes
  std::uint64_t mark = marker;
#endif
  double value = 0;
  std::uint64_t mask = 0;
  double slope[width]{};
};

namespace detail {

// Returns a Jet with this value and the slopes of `first` or `second`. Its mask is the union of
// theirs, so that it stays known to the compiler.
MP_FN Jet blended(double value, bool takes_first, const Jet& first, const Jet& second) {
  Jet result(value);
  result.mask = first.mask | second.mask;
  result.choose_each(takes_first, first, second, Jet::Directions());
  return result;
}

MP_FN Jet pick(bool condition, const Jet& if_true, const Jet& if_false) {
  return blended(pick(condition, if_true.value, if_false.value), condition, if_true, if_false);
}

MP_FN Jet select(bool condition, const Jet& if_true, const Jet& if_false) {
  return blended(select(condition, if_true.value, if_false.value), condition, if_true, if_false);
}

MP_FN Jet vanished(const Jet& x) { return Jet(0).plus(x, 1); }

}  // namespace detail

MP_FN Jet operator+(const Jet& a) { return a; }
MP_FN Jet operator-(const Jet& a) { return Jet(-a.value).plus(a, -1); }
MP_FN Jet operator+(const Jet& a, const Jet& b) {
  return Jet(a.value + b.value).plus(a, 1).plus(b, 1);
}
MP_FN Jet operator-(const Jet& a, const Jet& b) {
  return Jet(a.value - b.value).plus(a, 1).plus(b, -1);
}
MP_FN Jet operator*(const Jet& a, const Jet& b) {
  return Jet(a.value * b.value).plus(a, b.value).plus(b, a.value);
}
MP_FN Jet operator/(const Jet& a, const Jet& b) {
  const double quotient = a.value / b.value;
  const double inverse = 1 / b.value;
  return detail::blended(quotient, detail::is_swamped(quotient, b.value), Jet(0),
                         Jet(0).plus(a, inverse).plus(b, -quotient * inverse));
}

MP_FN Jet& operator+=(Jet& a, const Jet& b) { return a = a + b; }
MP_FN Jet& operator-=(Jet& a, const Jet& b) { return a = a - b; }
MP_FN Jet& operator*=(Jet& a, const Jet& b) { return a = a * b; }
MP_FN Jet& operator/=(Jet& a, const Jet& b) { return a = a / b; }

MP_FN constexpr bool operator==(const Jet& a, const Jet& b) { return a.value == b.value; }
MP_FN constexpr bool operator<(const Jet& a, const Jet& b) { return a.value < b.value; }
MP_FN constexpr bool operator>(const Jet& a, const Jet& b) { return a.value > b.value; }
MP_FN constexpr bool operator<=(const Jet& a, const Jet& b) { return a.value <= b.value; }
MP_FN constexpr bool operator>=(const Jet& a, const Jet& b) { return a.value >= b.value; }

template <class A, class B, class C>
  requires(std::is_same_v<detail::CommonReal<A, B, C>, Jet>)
MP_FN Jet fma(const A& first, const B& second, const C& third) {
  const Jet& a = first;
  const Jet& b = second;
  const Jet& c = third;
  return Jet(fma(a.value, b.value, c.value)).plus(c, 1).plus(a, b.value).plus(b, a.value);
}

MP_FN bool is_nan(const Jet& x) { return is_nan(x.value); }
MP_FN bool is_finite(const Jet& x) { return is_finite(x.value); }
MP_FN Jet floor(const Jet& x) { return floor(x.value); }
MP_FN Jet max(const Jet& a, const Jet& b) {
  return detail::blended(max(a.value, b.value), a.value > b.value, a, b);
}
MP_FN Jet min(const Jet& a, const Jet& b) {
  return detail::blended(min(a.value, b.value), a.value < b.value, a, b);
}

}  // namespace mp
