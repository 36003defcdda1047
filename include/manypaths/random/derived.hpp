// Distributions that are built from the uniform, gamma and binomial ones; see samplers.hpp.
#pragma once

#include <manypaths/detail/math/qualified.hpp>
#include <manypaths/math/trigonometric.hpp>
#include <manypaths/random/discrete.hpp>
#include <manypaths/random/gamma.hpp>

namespace mp {
namespace detail {

struct Weibull {
  static constexpr bool counts = false;
  MP_FN static double draw(auto& in, double shape, double scale) {
    if (!(shape > 0 && shape < infinity && scale > 0 && scale < infinity)) {
      return fail_draw(in, "mp::weibull needs a finite shape and scale above 0");
    }
    return scale * pow(-log(fine_uniform(in)), 1 / shape);
  }
};

// X / (X + Y) of two gamma variates. Below a shape of 1 each has a factor u^(1 / shape), and these
// are joined as logarithms, because both may underflow.
struct Beta {
  static constexpr bool counts = false;
  MP_FN static double draw(auto& in, double a, double b) {
    if (!(a > 0 && a < infinity && b > 0 && b < infinity)) {
      return fail_draw(in, "mp::beta needs two finite shapes above 0");
    }
    double odds = 1;
    double log_factor = 0;
    // A loop keeps a kernel to one copy of the gamma sampler. Its first pass leaves X in `odds`,
    // and its second Y / X.
    MP_KEEP_LOOP
    for (int i = 0; i < 2; ++i) {
      const double shape = i == 0 ? a : b;
      odds = draw_or_ask<Gamma>(in, shape < 1 ? shape + 1 : shape, 1) / odds;
      log_factor = (shape < 1 ? log(fine_uniform(in)) / shape : 0) - log_factor;
    }
    return 1 / (1 + odds * exp(log_factor));
  }
};

struct StudentT {
  static constexpr bool counts = false;
  MP_FN static double draw(auto& in, double degrees, double /*unused*/) {
    if (!(degrees > 0 && degrees < infinity)) {
      return fail_draw(in, "mp::student_t needs finite degrees of freedom above 0");
    }
    const double normal = fine_normal(in);
    return normal * sqrt(degrees / draw_or_ask<Gamma>(in, 0.5 * degrees, 2));
  }
};

}  // namespace detail

namespace qualified {

// A draw exceeds x with probability exp(-(x / scale)^shape).
template <class In>
MP_FN detail::Draw<In> weibull(In& in, detail::Given<In> shape, detail::Given<In> scale = 1) {
  return detail::draw_long<detail::Weibull>(in, shape.value, scale.value);
}

// The mean is a / (a + b).
template <class In>
MP_FN detail::Draw<In> beta(In& in, detail::Given<In> a, detail::Given<In> b) {
  detail::note_use<detail::Rejection, In>();
  return detail::draw_long<detail::Beta>(in, a.value, b.value);
}

// The variance is degrees / (degrees - 2), not 1.
template <class In>
MP_FN detail::Draw<In> student_t(In& in, detail::Given<In> degrees) {
  detail::note_use<detail::Rejection, In>();
  return detail::draw_long<detail::StudentT>(in, degrees.value);
}

// Shares whole trials among `counts`, in proportion to the weights. Each count is a binomial of the
// trials that are left, and the last weight above 0 has a chance of exactly 1.
template <int Count, class In, class Number>
MP_FN void multinomial(In& in, detail::Given<In> all_trials,
                       const detail::RealFor<detail::Draw<In>> (&weights)[Count],
                       Number (&counts)[Count]) {
  static_assert(!std::is_integral_v<Number>,
                "mp::multinomial needs an array of Real for its counts");
  using Scalar = detail::Draw<In>;
  Scalar trials = detail::per_lane(in, all_trials.value);
  Scalar suffix_sums[Count];
  Scalar total = 0;
  MP_UNROLL
  for (int i = Count - 1; i >= 0; --i) {
    total += weights[i] >= 0 ? Scalar(weights[i]) : Scalar(not_a_number());
    suffix_sums[i] = total;
  }
  total = detail::per_lane(in, total);
  const bool is_good = (total > 0) & (total < infinity) & (trials >= 0) &
                       (trials <= largest_count) & (trials == floor(trials));
  if (!is_good) {
    detail::fail_draw(in,
                      "mp::multinomial needs 0 to 1e15 whole trials, and finite weights of at "
                      "least 0, not all 0");
  }
  MP_UNROLL
  for (int i = 0; i < Count; ++i) {
    Scalar count = is_good ? 0 : not_a_number();
    if (is_good && weights[i] > 0) {
      count = mp::binomial(in, trials, Scalar(weights[i]) / suffix_sums[i]);
      trials -= count;
    }
    counts[i] = count;
  }
}

template <class Scalar>
struct Direction {
  Scalar x;
  Scalar y;
  Scalar z;
};

// A unit vector, uniform on the sphere. Its height is uniform, by Archimedes' theorem.
template <class In>
MP_FN Direction<detail::Draw<In>> direction(In& in) {
  const auto z = 2 * mp::uniform(in) - 1;
  const auto angle = 2 * pi * mp::uniform(in);
  const auto radius = sqrt(fma(-z, z, 1));
  return {radius * cos(angle), radius * sin(angle), z};
}

}  // namespace qualified
}  // namespace mp
