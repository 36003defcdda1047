// float32 math, against doubles.
#include <boost/test/unit_test.hpp>
#include <cmath>
#include <manypaths/math.hpp>
#include <manypaths/math/single_functions.hpp>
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
