// The derivatives of the functions that are written once for doubles and Singles.
#pragma once

#include <manypaths/detail/autodiff/dual.hpp>
#include <manypaths/math/angles.hpp>
#include <manypaths/math/powers.hpp>
#include <manypaths/math/special.hpp>

namespace mp::detail::generic {

MP_FN Dual ceil(Dual x) { return ceil(x.value); }
MP_FN Dual round(Dual x) { return round(x.value); }

MP_FN Dual copysign(Dual size, Dual sign) {
  return {copysign(size.value, sign.value),
          flip_sign(size.slope, to_bits(size.value) ^ to_bits(sign.value))};
}

MP_FN Dual fmod(Dual x, Dual y) {
  const double rest = fmod(x.value, y.value);
  return {rest, x.slope - chain(y.slope, round((x.value - rest) / y.value))};
}

MP_FN Dual tan(Dual x) {
  const double result = tan(x.value);
  return {result, x.slope * fma(result, result, 1)};
}

MP_FN Dual atan2(Dual y, Dual x) {
  const double length = hypot(x.value, y.value);
  return {atan2(y.value, x.value),
          chain(y.slope, x.value / length / length) - chain(x.slope, y.value / length / length)};
}

MP_FN Dual atan(Dual x) { return {atan(x.value), x.slope / fma(x.value, x.value, 1)}; }

MP_FN Dual asin(Dual x) {
  return {asin(x.value), chain(x.slope, 1 / sqrt(fma(-x.value, x.value, 1)))};
}

MP_FN Dual acos(Dual x) {
  return {acos(x.value), chain(x.slope, -1 / sqrt(fma(-x.value, x.value, 1)))};
}

MP_FN Dual cbrt(Dual x) {
  const double root = cbrt(x.value);
  return {root, chain(x.slope, 1 / (3 * root * root))};
}

// At the tip of the cone, the slope is taken as 0, which is the mean of those on opposite sides.
MP_FN Dual hypot(Dual x, Dual y) {
  const double length = hypot(x.value, y.value);
  const double divisor = length == 0 ? 1 : length;
  return {length, chain(x.slope, x.value / divisor) + chain(y.slope, y.value / divisor)};
}

MP_FN Dual log2(Dual x) { return {log2(x.value), chain(x.slope, log2_e / x.value)}; }
MP_FN Dual log10(Dual x) { return {log10(x.value), chain(x.slope, log10_e / x.value)}; }
MP_FN Dual sinh(Dual x) { return {sinh(x.value), x.slope * cosh(x.value)}; }
MP_FN Dual cosh(Dual x) { return {cosh(x.value), x.slope * sinh(x.value)}; }

MP_FN double erf_slope(Dual x) { return x.slope * 2 / sqrt(pi) * exp(-x.value * x.value); }
MP_FN Dual erf(Dual x) { return {erf(x.value), erf_slope(x)}; }
MP_FN Dual erfc(Dual x) { return {erfc(x.value), -erf_slope(x)}; }

// The derivative of Stirling's series, to 1e-15 for a >= 15.
MP_FN double stirling_error_slope(double a) {
  const double u = 1 / (a * a);
  return -u * horner(u, 1.0 / 12, -1.0 / 120, 1.0 / 252, -1.0 / 240, 1.0 / 132);
}

MP_FN Dual stirling_error(Dual a) {
  return {stirling_error(a.value), a.slope * stirling_error_slope(a.value)};
}

// psi(x) for x > -1/2, by psi(x + 1) = psi(x) + 1 / x and the series at x + 16.
MP_FN double digamma(double x) {
  double sum = log(x + 16) - 0.5 / (x + 16) + stirling_error_slope(x + 16);
  MP_UNROLL
  for (int i = 15; i >= 0; --i) {
    sum -= 1 / (x + i);
  }
  return sum;
}

MP_FN Dual log_gamma(Dual x) { return {log_gamma(x.value), chain(x.slope, digamma(x.value))}; }

MP_FN Dual lgamma(Dual x) {
  const double direct = digamma(x.value > -0.5 ? x.value : 1 - x.value);
  const double reflected = direct - pi / tan(pi * (x.value - round(x.value)));
  return {lgamma(x.value), chain(x.slope, x.value > -0.5 ? direct : reflected)};
}

}  // namespace mp::detail::generic
