// The standard normal distribution function and its inverse.
#pragma once

#include <manypaths/math/logarithm.hpp>

namespace mp {
namespace detail {

// e^(a^2 / 2) Phi(-a) for a in [0, 40].
MP_FN double normal_tail_factor(double a) {
  return scaled_normal_tail((a - 5) / (a + 5)) / (1 + a);
}

}  // namespace detail

// Phi(x), with a small relative error all the way down the lower tail.
MP_FN double normal_cdf(double x) {
  const double a = detail::clamp(abs(x), 0, 40);
  const detail::Wide exponent = detail::exact_product(-0.5 * a, a);
  const double factor = detail::normal_tail_factor(a);
  const double tail = detail::scaled_exp(exponent.high, exponent.low, factor);
  const double result = x > 0 ? 1 - tail : tail;
  return x == 0 ? 0.5 : result;
}

namespace detail {

// The rational functions below are those of Wichura (1988), Applied Statistics algorithm AS 241.
struct Ratio {
  double numerator;
  double denominator;
};

MP_BANK_POLYNOMIAL(central_quantile_numerator, 3.3871328727963666080, 1.3314166789178437745e2,
                   1.9715909503065514427e3, 1.3731693765509461125e4, 4.5921953931549871457e4,
                   6.7265770927008700853e4, 3.3430575583588128105e4, 2.5090809287301226727e3)
MP_BANK_POLYNOMIAL(central_quantile_denominator, 1, 4.2313330701600911252e1,
                   6.8718700749205790830e2, 5.3941960214247511077e3, 2.1213794301586595867e4,
                   3.9307895800092710610e4, 2.8729085735721942674e4, 5.2264952788528545610e3)

// Phi^-1(1/2 + q) for |q| <= 0.425.
MP_FN Ratio central_quantile(double q) {
  const double r = mp::fma(-q, q, 0.180625);
  return {q * central_quantile_numerator(r), central_quantile_denominator(r)};
}

// -Phi^-1(p) from r = sqrt(-log p), for p <= 0.075 and r <= 5, which is 6.6 sigma. The tails'
// coefficients stay out of the constant bank, which would cost every kernel with normals some
// registers.
MP_FN Ratio near_tail_quantile(double r) {
  return {horner(r - 1.6, 1.42343711074968357734, 4.63033784615654529590, 5.76949722146069140550,
                 3.64784832476320460504, 1.27045825245236838258, 2.41780725177450611770e-1,
                 2.27238449892691845833e-2, 7.74545014278341407640e-4),
          horner(r - 1.6, 1, 2.05319162663775882187, 1.67638483018380384940,
                 6.89767334985100004550e-1, 1.48103976427480074590e-1, 1.51986665636164571966e-2,
                 5.47593808499534494600e-4, 1.05075007164441684324e-9)};
}

// -Phi^-1(p) for p in (0, 0.075], from the logarithm of p.
MP_FN Ratio tail_quantile_of_log(double logarithm) {
  const double r = sqrt(-logarithm);
  const Ratio near = near_tail_quantile(r);
  const Ratio far{
      horner(r - 5, 6.65790464350110377720, 5.46378491116411436990, 1.78482653991729133580,
             2.96560571828504891230e-1, 2.65321895265761230930e-2, 1.24266094738807843860e-3,
             2.71155556874348757815e-5, 2.01033439929228813265e-7),
      horner(r - 5, 1, 5.99832206555887937690e-1, 1.36929880922735805310e-1,
             1.48753612908506148525e-2, 7.86869131145613259100e-4, 1.84631831751005468180e-5,
             1.42151175831644588870e-7, 2.04426310338993978564e-15)};
  return {r <= 5 ? near.numerator : far.numerator, r <= 5 ? near.denominator : far.denominator};
}

}  // namespace detail

// The x with Phi(x) = p: infinite at 0 and 1, NaN outside them.
MP_FN double normal_quantile(double p) {
  const double q = p - 0.5;
  const double nearer_end = q < 0 ? p : 1 - p;
  const detail::Ratio central = detail::central_quantile(abs(q));
  const detail::Ratio tail = detail::tail_quantile_of_log(log(nearer_end));
  const bool is_central = abs(q) <= 0.425;
  const double size = (is_central ? central.numerator : tail.numerator) /
                      (is_central ? central.denominator : tail.denominator);
  return detail::flip_sign(nearer_end == 0 ? infinity : size, detail::to_bits(q));
}

}  // namespace mp
