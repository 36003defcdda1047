// This is also compiled with the arithmetic of --fused.
#include <manypaths/math.hpp>
#include <manypaths/random/inverse_normal.hpp>

#include <boost/test/unit_test.hpp>

#include <algorithm>
#include <cmath>
#include <limits>
#include <random>
#include <vector>

#include "support/gaussian.hpp"

namespace manypaths::test {
namespace {

using Limits = std::numeric_limits<double>;
using Exact = long double;

// Infinite unless the two agree on being NaN, infinite, or zero of one sign.
double ulps(double value, Exact truth) {
  const auto nearest = static_cast<double>(truth);
  if (std::isnan(nearest) || std::isnan(value)) {
    return std::isnan(nearest) == std::isnan(value) ? 0 : mp::infinity;
  }
  if (std::isinf(nearest) || truth == 0 || std::signbit(value) != std::signbit(nearest)) {
    return value == nearest && std::signbit(value) == std::signbit(nearest) ? 0 : mp::infinity;
  }
  return static_cast<double>(std::abs(value - truth) /
                             std::ldexp(1.0L, std::max(std::ilogb(truth) - 52, -1074)));
}

// Under --fused, an inexact function has a relative error of at most 1e-12.
double allowed(double bound) {
  return mp::detail::is_fused_build && bound >= 1 ? 1e-12 * 0x1p52 : bound;
}

// Within its error of the largest double or angle, a cheap function may have no result.
bool is_at_edge(Exact number) {
  const Exact size = std::abs(number);
  return mp::detail::is_fused_build &&
         (size == mp::largest_angle || std::abs(size / Limits::max() - 1) < 1e-12);
}

std::vector<double> special_values() {
  std::vector<double> values;
  for (const double size : {0.0,
                            Limits::denorm_min(),
                            1e-310,
                            Limits::min(),
                            1e-300,
                            0x1p-54,
                            1e-9,
                            0.5,
                            1 - 0x1p-53,
                            1.0,
                            1 + 0x1p-52,
                            2.0,
                            2.5,
                            3.0,
                            709.78,
                            709.79,
                            745.1,
                            745.2,
                            0x1p45,
                            0x1p53 - 1,
                            0x1p53,
                            1e300,
                            Limits::max(),
                            mp::infinity,
                            Limits::quiet_NaN()}) {
    values.insert(values.end(), {size, -size});
  }
  return values;
}

struct Samples {
  std::mt19937_64 engine{1};
  std::vector<double> values = special_values();

  double uniform(double low, double high) {
    return std::uniform_real_distribution(low, high)(engine);
  }

  // Evenly over a range, and over every exponent of both signs.
  const std::vector<double>& with(double low, double high) {
    for (int i = 0; i < 100000; ++i) {
      values.push_back(uniform(low, high));
      values.push_back(std::exp2(uniform(-1074, 1024)) * (i % 2 == 0 ? 1 : -1));
      values.push_back(uniform(-3, 3));
    }
    return values;
  }
};

void check_error(double (*function)(double), Exact (*truth)(Exact),
                 const std::vector<double>& inputs, double bound) {
  double worst = 0;
  double worst_input = 0;
  for (const double x : inputs) {
    if (const double error = ulps(function(x), truth(x)); error > worst && !is_at_edge(x)) {
      worst = error;
      worst_input = x;
    }
  }
  BOOST_TEST(worst <= allowed(bound), worst << " ulp at " << std::hexfloat << worst_input);
}

// Over all pairs of special values, and pairs of like and of unlike sizes.
void check_pairs(double (*function)(double, double), Exact (*truth)(Exact, Exact), double bound) {
  const auto check = [&](double x, double y) {
    const double error = ulps(function(x, y), truth(x, y));
    BOOST_TEST_REQUIRE(error <= allowed(bound),
                       error << " ulp at " << std::hexfloat << x << ", " << y);
  };
  Samples samples;
  for (const double x : samples.values) {
    for (const double y : samples.values) {
      check(x, y);
    }
  }
  for (const double x : samples.with(-1e3, 1e3)) {
    check(x, x * samples.uniform(-3, 3));
    check(x, x * std::exp2(samples.uniform(-60, 60)));
    check(x, std::exp2(samples.uniform(-1074, 1024)));
  }
}

}  // namespace

BOOST_FIXTURE_TEST_SUITE(math_functions, Samples)

BOOST_AUTO_TEST_CASE(exp) { check_error(mp::exp, expl, with(-746, 710), 1); }
BOOST_AUTO_TEST_CASE(expm1) { check_error(mp::expm1, expm1l, with(-50, 710), 1.5); }
BOOST_AUTO_TEST_CASE(log) { check_error(mp::log, logl, with(0.5, 2), 1); }
BOOST_AUTO_TEST_CASE(log1p) { check_error(mp::log1p, log1pl, with(-1, 1), 1); }
BOOST_AUTO_TEST_CASE(tanh) { check_error(mp::tanh, tanhl, with(-25, 25), 1.5); }
BOOST_AUTO_TEST_CASE(sqrt) { check_error(mp::sqrt, sqrtl, with(0, 4), 0.5); }
BOOST_AUTO_TEST_CASE(abs) { check_error(mp::abs, fabsl, with(-1, 1), 0); }
BOOST_AUTO_TEST_CASE(floor) { check_error(mp::floor, floorl, with(-1e3, 1e3), 0); }
BOOST_AUTO_TEST_CASE(normal_cdf) { check_error(mp::normal_cdf, true_cdf, with(-39, 9), 4); }
BOOST_AUTO_TEST_CASE(ceil) { check_error(mp::ceil<double>, ceill, with(-1000, 1000), 0); }
BOOST_AUTO_TEST_CASE(round) { check_error(mp::round<double>, roundl, with(-1000, 1000), 0); }
BOOST_AUTO_TEST_CASE(atan) { check_error(mp::atan<double>, atanl, with(-9, 9), 2.5); }
BOOST_AUTO_TEST_CASE(asin) { check_error(mp::asin<double>, asinl, with(-1, 1), 3); }
BOOST_AUTO_TEST_CASE(acos) { check_error(mp::acos<double>, acosl, with(-1, 1), 3); }
BOOST_AUTO_TEST_CASE(sinh) { check_error(mp::sinh<double>, sinhl, with(-711, 711), 2); }
BOOST_AUTO_TEST_CASE(cosh) { check_error(mp::cosh<double>, coshl, with(-711, 711), 1.5); }
BOOST_AUTO_TEST_CASE(cbrt) { check_error(mp::cbrt<double>, cbrtl, with(-99, 99), 1); }
BOOST_AUTO_TEST_CASE(log2) { check_error(mp::log2<double>, log2l, with(0.5, 2), 1); }
BOOST_AUTO_TEST_CASE(log10) { check_error(mp::log10<double>, log10l, with(0.5, 2), 1); }
BOOST_AUTO_TEST_CASE(erf) { check_error(mp::erf<double>, erfl, with(-7, 7), 2); }
BOOST_AUTO_TEST_CASE(erfc) { check_error(mp::erfc<double>, erfcl, with(-7, 28), 6); }
BOOST_AUTO_TEST_CASE(atan2) { check_pairs(mp::atan2<double, double>, atan2l, 2.5); }
BOOST_AUTO_TEST_CASE(hypot) { check_pairs(mp::hypot<double, double>, hypotl, 1.5); }

BOOST_AUTO_TEST_CASE(fmod_is_exact_while_the_quotient_is_below_2_to_the_53) {
  check_pairs(
      mp::fmod<double, double>,
      [](Exact x, Exact y) {
        return std::abs(static_cast<double>(x / y)) < 0x1p53 ? fmodl(x, y) : NAN;
      },
      0);
}

BOOST_AUTO_TEST_CASE(copysign_and_clamp_pass_a_nan_on) {
  check_pairs(
      mp::copysign<double, double>,
      [](Exact x, Exact y) { return std::isnan(y) ? y : copysignl(x, y); }, 0);
  check_pairs([](double x, double high) { return mp::clamp(x, 0.5, high); },
              [](Exact x, Exact high) { return high >= 0.5 ? std::clamp(x, 0.5L, high) : NAN; }, 0);
}

BOOST_AUTO_TEST_CASE(whole_powers_have_exact_roots_and_logarithms) {
  for (int k = -1074; k < 1024; ++k) {
    BOOST_TEST_REQUIRE(mp::log2(std::ldexp(1, k)) == k);
    BOOST_TEST_REQUIRE(mp::cbrt(k * k * k) == k);
  }
  for (int k = -307; k <= 308; ++k) {
    BOOST_TEST_REQUIRE(mp::log10(static_cast<double>(powl(10, k))) == k);
  }
}

// Between the negative poles it has zeros, near which only its absolute error is small.
BOOST_AUTO_TEST_CASE(lgamma) {
  std::vector<double> others;
  for (const double x : with(-20, 20)) {
    if (x < -0.5 && x > -20 && x != std::floor(x)) {
      BOOST_TEST_REQUIRE(
          std::abs(mp::lgamma(x) - lgammal(x)) <=
              (mp::detail::is_fused_build ? 1e-12 : 1e-15) * (8 + std::abs(lgammal(x))),
          x);
    } else {
      others.push_back(x);
    }
  }
  check_error(mp::lgamma<double>, lgammal, others, 6);
}

BOOST_AUTO_TEST_CASE(sin_cos_and_tan_up_to_the_largest_angle) {
  for (int i = 0; i < 100000; ++i) {  // where the reduction cancels most
    values.push_back(std::floor(std::exp2(uniform(0, 44))) * mp::pi / 2);
  }
  with(-1e6, 1e6);
  check_error(
      mp::sin, [](Exact x) { return std::abs(x) <= mp::largest_angle ? sinl(x) : NAN; }, values, 1);
  check_error(
      mp::cos, [](Exact x) { return std::abs(x) <= mp::largest_angle ? cosl(x) : NAN; }, values, 1);
  check_error(
      mp::tan<double>, [](Exact x) { return std::abs(x) <= mp::largest_angle ? tanl(x) : NAN; },
      values, 3);
}

BOOST_AUTO_TEST_CASE(normal_quantile) {
  const auto truth = [](Exact p) -> Exact {
    if (p == 0 || p == 1) {
      return p == 0 ? -mp::infinity : mp::infinity;
    }
    if (std::abs(p - 0.5L) < 1e-3L) {  // where Phi - p would cancel, the series is exact enough
      const Exact s = (p - 0.5L) * std::sqrt(2 * std::numbers::pi_v<Exact>);
      return s + s * s * s / 6 + 7 * std::pow(s, 5) / 120 + 127 * std::pow(s, 7) / 5040;
    }
    return p > 0 && p < 1 ? true_quantile(p) : NAN;
  };
  check_error(mp::normal_quantile, truth, with(0, 1), 8);

  std::vector<double> drawn{0x1p-53, 1 - 0x1p-53, 0.5 + mp::detail::usual_distance};
  for (int i = 0; i < 100000; ++i) {
    const double tail = std::exp2(uniform(-53, -1));
    drawn.insert(drawn.end(), {uniform(0x1p-53, 1), tail, 1 - tail});
  }
  check_error(mp::detail::normal_of, truth, drawn, 8);
}

BOOST_AUTO_TEST_CASE(pow) {
  const auto check = [](double x, double y) {
    const double error = ulps(mp::pow(x, y), powl(x, y));
    BOOST_TEST_REQUIRE((error <= allowed(1.5) || is_at_edge(powl(x, y))),
                       error << " ulp at " << x << ", " << y);
  };
  for (const double x : values) {
    for (const double y : values) {
      check(x, y);
    }
  }
  for (int i = 0; i < 100000; ++i) {
    const double near_one = uniform(0.5, 2);
    check(near_one, uniform(-750, 712) / std::log(near_one));
    check(std::exp2(uniform(-1074, 1024)), uniform(-1, 1));
    check(-uniform(0, 10), std::floor(uniform(-40, 40)));
  }
}

BOOST_AUTO_TEST_CASE(min_and_max_pass_nan_on_and_order_the_zeros) {
  for (const double a : values) {
    for (const double b : values) {
      if (mp::detail::is_fused_build && a == b) {
        continue;
      }
      const bool a_is_lower = a < b || (a == b && std::signbit(a));
      const bool unordered = std::isunordered(a, b);
      BOOST_TEST_REQUIRE(ulps(mp::min(a, b), unordered ? NAN : (a_is_lower ? a : b)) == 0);
      BOOST_TEST_REQUIRE(ulps(mp::max(a, b), unordered ? NAN : (a_is_lower ? b : a)) == 0);
    }
  }
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace manypaths::test
