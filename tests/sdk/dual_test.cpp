#include <manypaths/detail/autodiff/dual_functions.hpp>
// The headers below must see the one above.
#include <manypaths/containers.hpp>
#include <manypaths/densities.hpp>

#include <boost/test/unit_test.hpp>

#include <array>
#include <cmath>

namespace manypaths::test {
namespace {

// The value must have the bits of the same function on doubles, and the slope match a difference.
void check_slope(const char* name, const auto& function) {
  for (const double x : {0.13, 0.47, 0.91}) {
    constexpr double h = 1e-6;
    const mp::Dual found = function(mp::Dual(x, 1));
    const double difference = (function(x + h) - function(x - h)) / (2 * h);
    BOOST_TEST(found.value == function(x), name);
    BOOST_TEST(std::abs(found.slope - difference) < 1e-7 * (1 + std::abs(difference)),
               name << " at " << x);
  }
}

}  // namespace

#define CHECK_SLOPE(expression) \
  check_slope(#expression, [&](auto x) -> decltype(x) { return expression; })

BOOST_AUTO_TEST_SUITE(dual_numbers)

BOOST_AUTO_TEST_CASE(every_function_has_its_derivative) {
  CHECK_SLOPE((2 - x) * (x - 3) / (x * x + 1) + 4 / x - x / 3 + -x * 2 + (1 + x));
  CHECK_SLOPE(mp::fma(x, x, x) + mp::fma(2, x, 1) + mp::fma(x, 3.0, x) + mp::fma(2, 3, x));
  CHECK_SLOPE(mp::sqrt(x) + mp::abs(x - 0.5) + mp::floor(3 * x));
  CHECK_SLOPE(mp::max(x, 0.5) + 2 * mp::min(x * x, 0.5));
  CHECK_SLOPE(mp::exp(x) * mp::expm1(-x));
  CHECK_SLOPE(mp::log(x) * mp::log1p(x));
  CHECK_SLOPE(mp::sin(x) * mp::cos(2 * x) + mp::tanh(x));
  CHECK_SLOPE(mp::pow(x, 2.5) + mp::pow(3, x) + mp::pow(x, x) + mp::pow(x - 2, 3));
  CHECK_SLOPE(mp::normal_cdf(x) + mp::normal_quantile(x));
  CHECK_SLOPE(mp::tan(x) + mp::asin(x) + 2 * mp::acos(x) + mp::atan(3 * x));
  CHECK_SLOPE(mp::atan2(x, 0.5 - x) + mp::hypot(x - 0.5, x * x));
  CHECK_SLOPE(mp::sinh(2 * x) + mp::cosh(x) + mp::cbrt(x - 0.5) + mp::log2(x) + mp::log10(x));
  CHECK_SLOPE(mp::erf(x) + mp::erfc(3 * x - 1));
  CHECK_SLOPE(mp::lgamma(x) + mp::lgamma(40 * x) + mp::lgamma(-3 * x));
  CHECK_SLOPE(mp::ceil(3 * x) + mp::round(3 * x) + mp::fmod(5 * x - 2, 0.2 + x * x));
  CHECK_SLOPE(mp::copysign(x - 0.3, 0.6 - x) + mp::clamp(x, 2 * x * x * x * x, 0.2 + 2 * x) +
              mp::clamp(x, 0.2, 0.8));
}

BOOST_AUTO_TEST_CASE(every_log_density_has_its_derivative) {
  CHECK_SLOPE(mp::normal_log_density(x, x * x, 1 + x) + mp::exponential_log_density(x, 2 * x));
  CHECK_SLOPE(mp::gamma_log_density(20 * x, 50 * x, 1 + x) + mp::gamma_log_density(2, x + 0.53));
  CHECK_SLOPE(mp::weibull_log_density(x, 2 * x, 1 + x) + mp::student_t_log_density(x, 60 * x));
  CHECK_SLOPE(mp::beta_log_density(x, 30 * x, 2 + x));
  for (const int k : {0, 3, 40}) {
    CHECK_SLOPE(mp::poisson_log_density(k, 50 * x) + mp::binomial_log_density(k, 40, x));
    CHECK_SLOPE(mp::negative_binomial_log_density(k, 30 * x, x));
  }
  check_slope("weights", []<class Real>(Real x) {
    const Real weights[] = {x, 0, 1};
    const double counts[] = {20, 0, 3};
    return mp::categorical_log_density(2, weights) + mp::multinomial_log_density(counts, weights);
  });
}

// A model that was written before the SDK had these may have helpers of the same names.
template <class Real>
Real clamp(Real /*x*/, double /*low*/, double /*high*/) {
  return 7;
}

template <class Real>
Real sinh(Real /*x*/) {
  return 8;
}

BOOST_AUTO_TEST_CASE(a_model_keeps_its_own_helper_of_the_same_name) {
  BOOST_TEST(clamp(mp::Dual(0.5), 0, 1).value == 7);
  BOOST_TEST(sinh(mp::Dual(0.5)).value == 8);
}

BOOST_AUTO_TEST_CASE(tables_and_containers_pass_derivatives_on) {
  const std::array tables{1.0, 2.0, 3.0, 0.0, 0.6, 0.0, 0.3, 0.8, 1.0, 2.0, 7.0, 3.0, -1.0, 4.0};
  const auto layout = mp::detail::plain_layout<double>(0, tables.data());
  const mp::detail::Table<double> table{tables.data(), layout};
  CHECK_SLOPE((mp::detail::interpolate<2, false>(table, x, 1 - x)));
  check_slope("vector", []<class Real>(Real x) {
    mp::Vector<Real, 3> vector{};
    vector.push_back(x);
    vector.push_back(x * x);
    return vector.pop_back() * vector[0];
  });
}

BOOST_AUTO_TEST_CASE(a_constant_stays_one_where_a_function_is_infinitely_steep) {
  BOOST_TEST(mp::sqrt(mp::max(mp::Dual(-1, 1), 0)).slope == 0);
  BOOST_TEST(mp::pow(mp::Dual(0), 0.5).slope == 0);
  BOOST_TEST(mp::pow(0, mp::Dual(2, 1)).slope == 0);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace manypaths::test
