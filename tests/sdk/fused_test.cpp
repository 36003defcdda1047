// The arithmetic of --fused. math_test.cpp has its functions.
#include <manypaths/math/fused_functions.hpp>

#include <boost/test/unit_test.hpp>

#include <cmath>
#include <random>

namespace manypaths::test {
namespace {

using Real = mp::Fused<double>;

double value(auto x) { return static_cast<double>(x); }

}  // namespace

BOOST_AUTO_TEST_SUITE(fused_arithmetic)

BOOST_AUTO_TEST_CASE(a_product_and_a_sum_round_once) {
  const Real a = 1 + 0x1p-30;
  Real sum = -1;
  sum += a * a;
  BOOST_TEST(value(sum) == 0x1p-29 + 0x1p-60);
  BOOST_TEST(value(a * a - 1) == 0x1p-29 + 0x1p-60);
  BOOST_TEST(value(1 - a * a) == -0x1p-29 - 0x1p-60);
  const Real stored = a * a;
  BOOST_TEST(value(stored - 1) == 0x1p-29);
}

BOOST_AUTO_TEST_CASE(whole_quotients_are_whole) {
  std::mt19937_64 engine(1);
  for (int i = 1; i < 1000000; ++i) {
    const auto divisor = static_cast<double>(i < 5000 ? i : 1 + engine() % (1 << 26));
    const auto quotient = static_cast<double>(i < 5000 ? 1 : engine() % (1 << 27));
    BOOST_TEST_REQUIRE(value(Real(quotient * divisor) / divisor) == quotient);
    BOOST_TEST_REQUIRE(value(Real(quotient * divisor) / -divisor) == -quotient);
  }
}

BOOST_AUTO_TEST_CASE(other_quotients_are_within_a_rounding) {
  std::mt19937_64 engine(1);
  std::uniform_real_distribution exponent(-400.0, 400.0);
  for (int i = 0; i < 1000000; ++i) {
    const double a = std::exp2(exponent(engine));
    const double b = std::exp2(exponent(engine));
    BOOST_TEST_REQUIRE(std::abs(value(Real(a) / b) - a / b) <= 0x1p-52 * (a / b));
  }
}

BOOST_AUTO_TEST_CASE(zeros_infinities_and_overflow_give_what_division_does) {
  const double specials[] = {
      0, -0.0, 1, -3, 1e300, 1e-300, mp::infinity, -mp::infinity, mp::not_a_number()};
  for (const double a : specials) {
    for (const double b : specials) {
      const double quotient = value(Real(a) / b);
      BOOST_TEST(std::fpclassify(quotient) == std::fpclassify(a / b), a << " / " << b);
      BOOST_TEST((std::isnan(quotient) || std::signbit(quotient) == std::signbit(a / b)),
                 a << " / " << b);
    }
  }
}

BOOST_AUTO_TEST_CASE(the_gpus_tables_hold_the_rows_that_a_cpu_works_out) {
  using namespace mp::detail;
  constexpr std::uint64_t powers[256] = {MP_POWER_ROWS};
  for (std::int64_t k = -185000; k <= 185000; k += 37) {
    const auto bits = static_cast<std::uint64_t>(k);
    BOOST_TEST_REQUIRE(to_bits(power_row(static_cast<double>(k) + integer_shift)) ==
                       powers[bits % 256] + (bits << 44));
  }
  constexpr LogarithmRow logarithms[128] = {MP_LOGARITHM_ROWS};
  for (std::uint64_t row = 0; row < 128; ++row) {
    BOOST_TEST(logarithm_row(row).inverse == logarithms[row].inverse);
    BOOST_TEST(logarithm_row(row).logarithm == logarithms[row].logarithm);
  }
}

BOOST_AUTO_TEST_CASE(the_values_that_models_count_on_are_exact) {
  BOOST_TEST(mp::exp(0.0) == 1);
  BOOST_TEST(mp::log(1.0) == 0);
  BOOST_TEST(mp::cos(0.0) == 1);
  BOOST_TEST(mp::sin(mp::pi / 2) == 1);
  BOOST_TEST(mp::pow(10.0, 5.0) == 1e5);
  BOOST_TEST(mp::pow(49.0, 0.5) == 7);
  BOOST_TEST(mp::pow(-3.0, 3.0) == -27);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace manypaths::test
