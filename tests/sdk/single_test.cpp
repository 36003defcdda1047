// float32 math, against doubles.
#include <manypaths/math/single_functions.hpp>
// The headers below must see the one above.
#include <manypaths/densities.hpp>

#include <boost/test/unit_test.hpp>

#include <algorithm>
#include <cmath>
#include <random>

#include "support/gaussian.hpp"

namespace manypaths::test {
namespace {

using mp::Single;

// Infinite unless the two agree on being NaN, infinite, or zero of one sign.
double single_ulps(Single result, double truth) {
  const float value = result.value;
  const auto nearest = static_cast<float>(truth);
  if (std::isnan(nearest) || std::isnan(value)) {
    return std::isnan(nearest) == std::isnan(value) ? 0 : mp::infinity;
  }
  if (std::isinf(nearest) || truth == 0 || std::signbit(value) != std::signbit(nearest)) {
    return value == nearest && std::signbit(value) == std::signbit(nearest) ? 0 : mp::infinity;
  }
  return std::abs(value - truth) / std::ldexp(1.0, std::max(std::ilogb(truth) - 23, -149));
}

// Special values, an even spread over a range, and every exponent of both signs.
std::vector<float> arguments(double low, double high) {
  std::vector<float> values;
  for (const double size : {0.0, 1e-45, 1e-40, 0.5, 1.0, 2.0, 3.0, 88.7, 88.8, 103.0, 1e38,
                            mp::infinity, mp::not_a_number()}) {
    values.insert(values.end(), {static_cast<float>(size), static_cast<float>(-size)});
  }
  std::mt19937_64 engine(1);
  for (int i = 0; i < 200000; ++i) {
    values.push_back(static_cast<float>(std::uniform_real_distribution(low, high)(engine)));
    values.push_back(static_cast<float>(
        std::exp2(std::uniform_real_distribution(-149.0, 127.9)(engine)) * (i % 2 == 0 ? 1 : -1)));
  }
  return values;
}

void check_single(const char* name, const auto& function, const auto& truth,
                  const std::vector<float>& inputs, double bound) {
  double worst = 0;
  float worst_input = 0;
  for (const float x : inputs) {
    if (const double error =
            single_ulps(function(Single(x)), static_cast<double>(truth(double{x})));
        error > worst) {
      worst = error;
      worst_input = x;
    }
  }
  BOOST_TEST_MESSAGE(name << ": " << worst << " ulp");
  BOOST_TEST(worst <= bound, name << ": " << worst << " ulp at " << worst_input);
}

}  // namespace

#define CHECK_SINGLE(function, truth, low, high, bound)                               \
  check_single(                                                                       \
      #function, [&](Single x) { return function; }, [&](double x) { return truth; }, \
      arguments(low, high), bound)

BOOST_AUTO_TEST_SUITE(single_numbers)

BOOST_AUTO_TEST_CASE(a_literal_does_not_promote_a_single) {
  static_assert(
      std::is_same_v<decltype(0.5 * Single(1) + 1 - std::int64_t{2} / Single(3)), Single>);
  static_assert(std::is_same_v<decltype(true ? Single(1) : 0.0), Single>);
  static_assert(std::is_same_v<decltype(mp::max(0, mp::fma(1.0, Single(1), 2))), Single>);
  static_assert(!std::is_convertible_v<Single, double>);
  BOOST_TEST((Single(1) + 1e-9).value == 1.0F);
  BOOST_TEST((Single(0.1) == 0.1));
}

BOOST_AUTO_TEST_CASE(every_function_keeps_its_bound) {
  CHECK_SINGLE(mp::expm1(x), std::expm1(x), -3, 3, 2);
  CHECK_SINGLE(mp::log(x), std::log(x), 0.5, 2, 1.5);
  CHECK_SINGLE(mp::log1p(x), std::log1p(x), -1, 1, 1.5);
  CHECK_SINGLE(mp::tanh(x), std::tanh(x), -3, 3, 3);
  CHECK_SINGLE(mp::sqrt(x), std::sqrt(x), 0, 4, 0.5);
  CHECK_SINGLE(mp::floor(x), std::floor(x), -99, 99, 0);
  CHECK_SINGLE(mp::sin(x), std::abs(x) <= 0x1p16 ? std::sin(x) : mp::not_a_number(), -0x1p16,
               0x1p16, 2);
  CHECK_SINGLE(mp::cos(x), std::abs(x) <= 0x1p16 ? std::cos(x) : mp::not_a_number(), -9, 9, 2);
  CHECK_SINGLE(mp::normal_cdf(x), true_cdf(x), -15, 6, 5);
  CHECK_SINGLE(mp::normal_quantile(x), mp::normal_quantile(x), 0, 1, 10);
  CHECK_SINGLE(mp::ceil(x), std::ceil(x), -99, 99, 0);
  CHECK_SINGLE(mp::round(x), std::round(x), -99, 99, 0);
  CHECK_SINGLE(mp::atan(x), std::atan(x), -9, 9, 2.5);
  CHECK_SINGLE(mp::asin(x), std::asin(x), -1, 1, 3);
  CHECK_SINGLE(mp::acos(x), std::acos(x), -1, 1, 3);
  CHECK_SINGLE(mp::sinh(x), std::sinh(x), -90, 90, 3);
  CHECK_SINGLE(mp::cosh(x), std::cosh(x), -90, 90, 3);
  CHECK_SINGLE(mp::cbrt(x), std::cbrt(x), -99, 99, 1);
  CHECK_SINGLE(mp::log2(x), std::log2(x), 0.5, 2, 1);
  CHECK_SINGLE(mp::log10(x), std::log10(x), 0.5, 2, 1);
  CHECK_SINGLE(mp::erf(x), std::erf(x), -4, 4, 2);
  CHECK_SINGLE(mp::erfc(x), std::erfc(x), -4, 11, 7);
  CHECK_SINGLE(mp::tan(x), std::abs(x) <= 0x1p16 ? std::tan(x) : mp::not_a_number(), -99, 99, 4);
  CHECK_SINGLE(mp::lgamma(mp::abs(x)), std::lgamma(std::abs(x)), 0, 12, 6);
  CHECK_SINGLE(mp::clamp(x, -1, 2), std::clamp(x, -1.0, 2.0), -3, 3, 0);
}

BOOST_AUTO_TEST_CASE(functions_of_two_arguments_keep_their_bounds) {
  for (const double other : {0.0, -0.0, 0x1.8p-140, -1.0, 0.375, 0x1.4p127, -mp::infinity}) {
    CHECK_SINGLE(mp::atan2(x, other), std::atan2(x, other), -3, 3, 2.5);
    CHECK_SINGLE(mp::hypot(other, x), std::hypot(other, x), -3, 3, 1.5);
    CHECK_SINGLE(mp::copysign(x, other), std::copysign(x, other), -3, 3, 0);
    CHECK_SINGLE(
        mp::fmod(x, other),
        std::abs(static_cast<float>(x / other)) < 0x1p24 ? std::fmod(x, other) : mp::not_a_number(),
        -1e6, 1e6, 0);
  }
}

BOOST_AUTO_TEST_CASE(lgamma_of_a_negative_number_has_a_small_absolute_error) {
  for (const float x : arguments(-20, 0)) {
    if (const double truth = std::lgamma(double{x}); x < 0 && std::isfinite(truth)) {
      BOOST_TEST_REQUIRE(
          std::abs(mp::lgamma(Single(x)).value - truth) <= 5e-7 * (8 + std::abs(truth)), x);
    }
  }
}

// Written plainly, these would subtract terms of ten million, and keep no digit.
BOOST_AUTO_TEST_CASE(log_densities_of_large_counts_do_not_cancel) {
  const Single k = 1001000;
  BOOST_TEST(std::abs(mp::poisson_log_density(k, 1e6).value -
                      mp::poisson_log_density(k.value, 1e6)) < 1e-3);
  BOOST_TEST(std::abs(mp::binomial_log_density(k, 4e6, 0.25).value -
                      mp::binomial_log_density(k.value, 4e6, 0.25)) < 1e-3);
}

BOOST_AUTO_TEST_CASE(exp_keeps_its_bound_and_is_0_or_infinite_beyond_its_range) {
  for (const float x : arguments(-90, 90)) {
    const Single value = mp::exp(Single(x));
    if (x < -87.7) {
      BOOST_TEST_REQUIRE((value == 0 && !std::signbit(value.value)), x);
    } else if (x > 88.38) {
      BOOST_TEST_REQUIRE((value == mp::infinity), x);
    } else if (!(x < -87.6 || x > 88.37)) {
      BOOST_TEST_REQUIRE(
          single_ulps(value, std::exp(double{x})) <= 2.5 + (std::isnan(x) ? 0 : std::abs(x) / 20),
          x);
    }
  }
}

BOOST_AUTO_TEST_CASE(pow_keeps_its_bound_and_the_special_cases) {
  for (const double other :
       {0.0, -1.0, 0.5, 1.0, 2.0, 3.0, 1.375, -7.25, 200.0, mp::infinity, mp::not_a_number()}) {
    CHECK_SINGLE(mp::pow(x, other), std::pow(x, other), 0.6, 1.5, 5);
    CHECK_SINGLE(mp::pow(other, x), std::pow(other, x), -250, 250, 5);
  }
}

BOOST_AUTO_TEST_CASE(min_and_max_pass_a_nan_on_and_order_the_zeros) {
  const Single nan = mp::not_a_number();
  BOOST_TEST(
      (mp::is_nan(mp::max(nan, 1)) && mp::is_nan(mp::max(1, nan)) && mp::is_nan(mp::min(1, nan))));
  BOOST_TEST((!std::signbit(mp::max(Single(-0.0), 0).value) &&
              std::signbit(mp::min(0, Single(-0.0)).value)));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace manypaths::test
