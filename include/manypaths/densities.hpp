// The logarithm of each sampler's density, or for counts of its probability.
//
// Each takes the value and then the sampler's arguments. It gives -infinity for a value that cannot
// be drawn, and NaN for a NaN or a bad argument.
#pragma once

#include <manypaths/math.hpp>
#include <manypaths/random/discrete.hpp>

namespace mp::detail::generic {

// This joins conditions with &, because && would put branches in a loop over paths.
template <class... Conditions>
MP_FN bool all(Conditions... conditions) {
  return (1 & ... & static_cast<int>(conditions)) != 0;
}

// Infinity and NaN fail each of the next three tests.
template <class Real>
MP_FN bool is_positive(Real x) {
  return all(x > 0, x < infinity);
}

template <class Real>
MP_FN bool is_non_negative(Real x) {
  return all(x >= 0, x < infinity);
}

template <class Real>
MP_FN bool is_count(Real x) {
  return all(is_non_negative(x), x == floor(x));
}

// A bad argument or a NaN gives NaN, and a value outside the support gives -infinity.
template <class Real>
MP_FN Real checked_density(Real x, bool good_arguments, bool can_be_drawn, Real density) {
  return pick(all(good_arguments, !is_nan(x)), pick(can_be_drawn, density, Real(-infinity)),
              Real(not_a_number()));
}

// log(x^power), where 0^0 is 1.
template <class Real>
MP_FN Real log_power(Real x, Real power) {
  return pick(all(x == 0, power == 0), Real(0), power * log(x));
}

// log(x^(shape - 1) e^-x / Gamma(shape)), from which most of the others follow. Large shapes take
// the saddle-point form of Loader (2000), because the three terms would cancel. The samplers
// keep their own scalar form, log_poisson_mass, because its roundings fix the numbers a seed gives.
template <class Real>
MP_FN Real log_gamma_kernel(Real x, Real shape) {
  const Real k = shape - 1;
  const Real log_ratio = pick(abs(k - x) < 0.5 * x, log1p((k - x) / x), log(k) - log(x));
  const Real large = (k - x) - k * log_ratio - 0.5 * log(k) - half_log_two_pi - stirling_error(k);
  return pick(k < 16, log_power(x, k) - x - log_gamma(shape), large);
}

template <class Real>
MP_FN Real uniform_log_density(Real x) {
  return checked_density(x, true, all(x >= 0, x <= 1), Real(0));
}

template <class Real>
MP_FN Real normal_log_density(Real x, Real mean = 0, Real sd = 1) {
  const Real z = (x - mean) / sd;
  return checked_density(x, all(is_finite(mean), is_positive(sd)), true,
                         -0.5 * z * z - log(sd) - half_log_two_pi);
}

template <class Real>
MP_FN Real exponential_log_density(Real x, Real rate = 1) {
  return checked_density(x, is_positive(rate), x >= 0, log(rate) - rate * x);
}

template <class Real>
MP_FN Real gamma_log_density(Real x, Real shape, Real scale = 1) {
  return checked_density(x, all(is_positive(shape), is_positive(scale)), is_non_negative(x / scale),
                         log_gamma_kernel(x / scale, shape) - log(scale));
}

template <class Real>
MP_FN Real weibull_log_density(Real x, Real shape, Real scale = 1) {
  const Real z = x / scale;
  return checked_density(x, all(is_positive(shape), is_positive(scale)), is_non_negative(z),
                         log(shape / scale) + log_power(z, shape - 1) - pow(z, shape));
}

// A beta variate is a gamma variate's share of its sum with another.
template <class Real>
MP_FN Real beta_log_density(Real x, Real a, Real b) {
  const Real sum = a + b;
  return checked_density(x, all(is_positive(a), is_positive(b)), all(x >= 0, x <= 1),
                         log_gamma_kernel(sum * x, a) + log_gamma_kernel(sum * (1 - x), b) -
                             log_gamma_kernel(sum, sum) + log(sum));
}

template <class Real>
MP_FN Real student_t_log_density(Real x, Real degrees) {
  const Real half = 0.5 * degrees;
  return checked_density(x, is_positive(degrees), true,
                         log_gamma_kernel(half, half) - log_gamma_kernel(half, half + 0.5) -
                             half_log_two_pi - (half + 0.5) * log1p(x * x / degrees));
}

template <class Real>
MP_FN Real poisson_log_density(Real k, Real mean) {
  return checked_density(k, is_non_negative(mean), is_count(k), log_gamma_kernel(mean, k + 1));
}

// A binomial is two Poissons given their sum.
template <class Real>
MP_FN Real binomial_log_density(Real k, Real trials, Real chance) {
  return checked_density(k, all(is_count(trials), chance >= 0, chance <= 1),
                         all(is_count(k), k <= trials),
                         log_gamma_kernel(trials * chance, k + 1) +
                             log_gamma_kernel(trials * (1 - chance), trials - k + 1) -
                             log_gamma_kernel(trials, trials + 1));
}

// The probability is the beta density at `chance`, times chance / (k + successes).
template <class Real>
MP_FN Real negative_binomial_log_density(Real k, Real successes, Real chance) {
  const Real at_positive_k =
      beta_log_density(chance, successes, k + 1) + log(chance / (k + successes));
  return checked_density(
      k, all(is_non_negative(successes), chance > 0, chance <= 1), is_count(k),
      pick(k == 0, successes * log(chance), pick(successes == 0, Real(-infinity), at_positive_k)));
}

}  // namespace mp::detail::generic

MP_FOR_ANY_REAL(beta_log_density)
MP_FOR_ANY_REAL(binomial_log_density)
MP_FOR_ANY_REAL(exponential_log_density)
MP_FOR_ANY_REAL(gamma_log_density)
MP_FOR_ANY_REAL(negative_binomial_log_density)
MP_FOR_ANY_REAL(normal_log_density)
MP_FOR_ANY_REAL(poisson_log_density)
MP_FOR_ANY_REAL(student_t_log_density)
MP_FOR_ANY_REAL(uniform_log_density)
MP_FOR_ANY_REAL(weibull_log_density)

namespace mp::qualified {

template <class Index, class Weight, int Count>
MP_FN auto categorical_log_density(Index index, const Weight (&weights)[Count]) {
  using Real = detail::CommonReal<Index, Weight>;
  const Real total = detail::total_weight<Real>(weights);
  Real chosen = 0;
  MP_UNROLL
  for (int i = 0; i < Count; ++i) {
    chosen = detail::pick(Real(index) == i, Real(weights[i]), chosen);
  }
  return detail::generic::checked_density(Real(index), true, true, log(chosen / total));
}

// The number of trials is the sum of the counts.
template <class Number, class Weight, int Count>
MP_FN auto multinomial_log_density(const Number (&counts)[Count], const Weight (&weights)[Count]) {
  namespace generic = detail::generic;
  using Real = detail::CommonReal<Number, Weight>;
  const Real total = detail::total_weight<Real>(weights);
  Real trials = 0;
  bool are_counts = true;
  MP_UNROLL
  for (int i = 0; i < Count; ++i) {
    trials += Real(counts[i]);
    are_counts = generic::all(are_counts, generic::is_count(Real(counts[i])));
  }
  Real sum = -generic::log_gamma_kernel(trials, trials + 1);
  MP_UNROLL
  for (int i = 0; i < Count; ++i) {
    sum += generic::log_gamma_kernel(trials * (Real(weights[i]) / total), Real(counts[i]) + 1);
  }
  return generic::checked_density(trials, !is_nan(total), are_counts, sum);
}

// Every direction has the same log density: -log(4 pi), per unit of solid angle.
MP_FN constexpr double direction_log_density() { return -2.5310242469692907; }

}  // namespace mp::qualified
