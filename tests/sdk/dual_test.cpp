#include <manypaths/detail/dual.hpp>

#include <manypaths/containers.hpp>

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
}

BOOST_AUTO_TEST_CASE(tables_and_containers_pass_derivatives_on) {
  const std::array tables{1.0, 2.0, 3.0, 0.0, 0.6, 0.0, 0.3, 0.8, 1.0, 2.0, 7.0, 3.0, -1.0, 4.0};
  const auto layout = mp::detail::plain_layout<double>(0, [&](int i) { return tables[i]; });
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
