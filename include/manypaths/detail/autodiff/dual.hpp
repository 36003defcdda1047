// A number with its derivative, for forward-mode differentiation: the Real of a model's derivative
// code. Its value has the bits that a double would have.
//
// It does not convert to double, which would drop the derivative in silence. A model that needs
// that does not compile with it, and gets central differences.
#pragma once

#include <manypaths/detail/precision.hpp>
#include <manypaths/detail/tables/interpolation.hpp>
#include <manypaths/math/gaussian.hpp>
#include <manypaths/math/trigonometric.hpp>

#include <concepts>

namespace mp {

struct Dual {
  Dual() = default;
  // NOLINTNEXTLINE(google-explicit-constructor): a constant is a Real
  MP_FN constexpr Dual(double constant) : value(constant), slope(0) {}
  // A stiff solver takes its Jacobian on Duals, whatever the model's parameters are.
  template <class Real>
    requires(detail::IsFused<Real> || detail::is_single<Real>)
  // NOLINTNEXTLINE(google-explicit-constructor)
  MP_FN constexpr Dual(Real constant) : Dual(static_cast<double>(constant)) {}
  MP_FN constexpr Dual(double number, double derivative) : value(number), slope(derivative) {}

  template <std::integral Whole>
  MP_FN explicit constexpr operator Whole() const {
    return static_cast<Whole>(value);
  }

  double value;
  double slope;
};

MP_FN constexpr Dual operator+(Dual a) { return a; }
MP_FN constexpr Dual operator-(Dual a) { return {-a.value, -a.slope}; }
MP_FN constexpr Dual operator+(Dual a, Dual b) { return {a.value + b.value, a.slope + b.slope}; }
MP_FN constexpr Dual operator+(Dual a, double b) { return {a.value + b, a.slope}; }
MP_FN constexpr Dual operator+(double a, Dual b) { return {a + b.value, b.slope}; }
MP_FN constexpr Dual operator-(Dual a, Dual b) { return {a.value - b.value, a.slope - b.slope}; }
MP_FN constexpr Dual operator-(Dual a, double b) { return {a.value - b, a.slope}; }
MP_FN constexpr Dual operator*(Dual a, Dual b) {
  return {a.value * b.value, a.slope * b.value + a.value * b.slope};
}
MP_FN constexpr Dual operator*(Dual a, double b) { return {a.value * b, a.slope * b}; }
MP_FN constexpr Dual operator*(double a, Dual b) { return {a * b.value, a * b.slope}; }
MP_FN constexpr Dual operator/(Dual a, Dual b) {
  const double quotient = a.value / b.value;
  const double slope = (a.slope - quotient * b.slope) / b.value;
  const bool is_finite = (slope > -infinity) & (slope < infinity);
  return {quotient, (!is_finite & detail::is_swamped(quotient, b.value)) ? 0 : slope};
}
MP_FN constexpr Dual operator/(Dual a, double b) { return {a.value / b, a.slope / b}; }

MP_FN constexpr Dual& operator+=(Dual& a, auto b) { return a = a + b; }
MP_FN constexpr Dual& operator-=(Dual& a, auto b) { return a = a - b; }
MP_FN constexpr Dual& operator*=(Dual& a, auto b) { return a = a * b; }
MP_FN constexpr Dual& operator/=(Dual& a, auto b) { return a = a / b; }

MP_FN constexpr bool operator==(Dual a, Dual b) { return a.value == b.value; }
MP_FN constexpr bool operator<(Dual a, Dual b) { return a.value < b.value; }
MP_FN constexpr bool operator>(Dual a, Dual b) { return a.value > b.value; }
MP_FN constexpr bool operator<=(Dual a, Dual b) { return a.value <= b.value; }
MP_FN constexpr bool operator>=(Dual a, Dual b) { return a.value >= b.value; }

namespace detail {

// The chain rule. A slope of 0 stays 0 even where the function is infinitely steep, as sqrt(max(v,
// 0)) needs.
MP_FN double chain(double slope, double steepness) { return slope == 0 ? 0 : slope * steepness; }

MP_FN Dual vanished(Dual x) { return {0, abs(x.slope) > 1e-9 ? x.slope : 0}; }

MP_FN Dual pick(bool condition, Dual if_true, Dual if_false) {
  return {pick(condition, if_true.value, if_false.value),
          pick(condition, if_true.slope, if_false.slope)};
}

MP_FN Dual select(bool condition, Dual if_true, Dual if_false) {
  return {select(condition, if_true.value, if_false.value),
          select(condition, if_true.slope, if_false.slope)};
}

// Returns the derivative of x's share of its cell. That is 0 beyond the edges, where a table is
// flat.
MP_FN double share_slope(const double* nodes, auto at, Dual x) {
  const double start = nodes[at.low];
  const double end = nodes[at.high];
  return pick((at.high > at.low) & (x.value >= start) & (x.value <= end), x.slope / (end - start),
              0.0);
}

// The part of a look-up's derivative that comes from its coordinate x on one axis.
MP_FN double slope_along(const Table<double>& table, const auto& cell, int axis, Dual x) {
  const auto rise = [&](auto row) {
    const double* line = cell.values + row * cell.columns;
    return line[cell.column.high] - line[cell.column.low];
  };
  const double* nodes = table.numbers + table.layout.axes[axis].nodes;
  return axis == 0 ? (cell.along(cell.row.high) - cell.along(cell.row.low)) *
                         share_slope(nodes, cell.row, x)
                   : blend(rise(cell.row.low), rise(cell.row.high), cell.row.share) *
                         share_slope(nodes, cell.column, x);
}

template <int Axes, bool Guided>
MP_FN Dual interpolate(const Table<double>& table, Dual x, Dual y) {
  const Cell<Axes, Guided, double> cell(table, x.value, y.value);
  return {cell.value(), slope_along(table, cell, 0, x) + slope_along(table, cell, 1, y)};
}

MP_FN double add_slope(double sum, Dual factor, double other) {
  return fma(factor.slope, other, sum);
}
MP_FN double add_slope(double sum, double /*factor*/, double /*other*/) { return sum; }

}  // namespace detail

template <class A, class B, class C>
  requires(std::is_same_v<A, Dual> || std::is_same_v<B, Dual> || std::is_same_v<C, Dual>)
MP_FN Dual fma(A a, B b, C c) {
  const Dual x = a;
  const Dual y = b;
  const Dual z = c;
  return {fma(x.value, y.value, z.value),
          detail::add_slope(detail::add_slope(z.slope, a, y.value), b, x.value)};
}

MP_FN bool is_nan(Dual x) { return is_nan(x.value); }
MP_FN bool is_finite(Dual x) { return is_finite(x.value); }
MP_FN Dual abs(Dual x) { return {abs(x.value), x.value < 0 ? -x.slope : x.slope}; }
MP_FN Dual floor(Dual x) { return floor(x.value); }
MP_FN Dual max(Dual a, Dual b) {
  return {max(a.value, b.value), a.value > b.value ? a.slope : b.slope};
}
MP_FN Dual min(Dual a, Dual b) {
  return {min(a.value, b.value), a.value < b.value ? a.slope : b.slope};
}
MP_FN Dual log(Dual x) { return {log(x.value), detail::chain(x.slope, 1 / x.value)}; }
MP_FN Dual log1p(Dual x) { return {log1p(x.value), detail::chain(x.slope, 1 / (1 + x.value))}; }
MP_FN Dual sin(Dual x) { return {sin(x.value), x.slope * cos(x.value)}; }
MP_FN Dual cos(Dual x) { return {cos(x.value), -x.slope * sin(x.value)}; }

MP_FN Dual sqrt(Dual x) {
  const double root = sqrt(x.value);
  return {root, detail::chain(x.slope, 0.5 / root)};
}

MP_FN Dual exp(Dual x) {
  const double power = exp(x.value);
  return {power, x.slope * power};
}

MP_FN Dual expm1(Dual x) { return {expm1(x.value), x.slope * exp(x.value)}; }

MP_FN Dual tanh(Dual x) {
  const double result = tanh(x.value);
  return {result, x.slope * (1 - result * result)};
}

MP_FN Dual pow(Dual x, Dual y) {
  const double power = pow(x.value, y.value);
  return {power, detail::chain(x.slope * y.value, pow(x.value, y.value - 1)) +
                     detail::chain(y.slope * power, log(x.value))};
}

MP_FN Dual normal_cdf(Dual x) {
  return {normal_cdf(x.value), x.slope * exp(-0.5 * x.value * x.value) / sqrt(2 * pi)};
}

MP_FN Dual normal_quantile(Dual p) {
  const double x = normal_quantile(p.value);
  return {x, detail::chain(p.slope, sqrt(2 * pi) * exp(0.5 * x * x))};
}

}  // namespace mp
