#include "stats/summary.hpp"

#include <boost/math/distributions/students_t.hpp>

#include <cmath>

namespace manypaths {

double student_t_975(std::uint64_t degrees_of_freedom) {
  const boost::math::students_t distribution(static_cast<double>(degrees_of_freedom));
  // Boost calls libm, whose last bits vary between machines. Rounding removes them.
  return std::round(quantile(distribution, 0.975) * 0x1p30) * 0x1p-30;
}

Summary summarise(const Moments& moments) {
  const auto defined = [](bool enough, double value) {
    return enough && !std::isnan(value) ? value : mp::not_a_number();
  };
  const auto count = static_cast<double>(moments.count);
  const bool any = moments.count > 0;
  const bool several = moments.count > 1;
  const double mean = moments.mean_high + moments.mean_low;
  const double variance = moments.squares / (count - 1);
  const double std_error = std::sqrt(variance / count);
  const double margin = several ? student_t_975(moments.count - 1) * std_error : 0;
  return {moments.count,
          defined(any, mean),
          defined(several, variance),
          defined(several, std_error),
          defined(several, mean - margin),
          defined(several, mean + margin),
          defined(any, moments.min),
          defined(any, moments.max)};
}

}  // namespace manypaths
