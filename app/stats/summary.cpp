#include "stats/summary.hpp"

#include <boost/math/distributions/students_t.hpp>

#include <cmath>

namespace manypaths {
namespace {

double defined(bool enough, double value) {
  return enough && !std::isnan(value) ? value : mp::not_a_number();
}

double variance_of(const Moments& moments) {
  return defined(moments.count > 1, moments.squares / (static_cast<double>(moments.count) - 1));
}

}  // namespace

Summary summarise(const Moments& values, const Moments& units) {
  const bool any = values.count > 0;
  return {defined(any, values.mean_high + values.mean_low), variance_of(values),
          defined(any, std::sqrt(variance_of(units) / static_cast<double>(units.count))),
          defined(any, values.min), defined(any, values.max)};
}

double margin_95(double std_error, double units) {
  if (!(units >= 2 && units < mp::infinity)) {
    return mp::not_a_number();
  }
  // Boost calls libm, whose last bits vary between machines. Rounding removes them.
  return std_error * std::round(quantile(boost::math::students_t(units - 1), 0.975) * 0x1p30) *
         0x1p-30;
}

}  // namespace manypaths
