// The log densities against Boost.Math's densities in long double.
#include <manypaths/densities.hpp>

#include <boost/math/distributions/beta.hpp>
#include <boost/math/distributions/binomial.hpp>
#include <boost/math/distributions/exponential.hpp>
#include <boost/math/distributions/gamma.hpp>
#include <boost/math/distributions/negative_binomial.hpp>
#include <boost/math/distributions/normal.hpp>
#include <boost/math/distributions/poisson.hpp>
#include <boost/math/distributions/students_t.hpp>
#include <boost/math/distributions/weibull.hpp>
#include <boost/test/unit_test.hpp>

#include <cmath>
#include <functional>

namespace manypaths::test {
namespace {

namespace math = boost::math;

// The error grows with the distance from the mode, and so as the root of a large count or shape.
void check_log(double found, long double density, double size = 1) {
  const auto truth = static_cast<double>(std::log(density));
  BOOST_TEST((std::isfinite(truth) &&
              std::abs(found - truth) <= 1e-14 * (5 + std::abs(truth) + std::sqrt(size))),
             found << " is not " << truth << " at size " << size);
}

}  // namespace

BOOST_AUTO_TEST_SUITE(log_densities)

BOOST_AUTO_TEST_CASE(continuous_distributions) {
  for (const double x : {1e-30, 0.01, 0.5, 0.99}) {
    check_log(mp::uniform_log_density(x), 1);
    check_log(mp::normal_log_density(x, 3, 0.1), pdf(math::normal_distribution(3.0L, 0.1L), x));
    check_log(mp::exponential_log_density(x, 40), pdf(math::exponential_distribution(40.0L), x));
    for (const long double shape : {0x1p-70, 0.25, 1.0, 7.5, 16.75, 17.0, 60.0}) {
      BOOST_TEST_INFO_SCOPE(x << " at a shape of " << shape);
      check_log(mp::gamma_log_density(90 * x, shape, 2),
                pdf(math::gamma_distribution(shape, 2.0L), 90 * x));
      check_log(mp::weibull_log_density(2 * x, shape, 2),
                pdf(math::weibull_distribution(shape, 2.0L), 2 * x));
      check_log(mp::beta_log_density(x, shape, 2.5), pdf(math::beta_distribution(shape, 2.5L), x));
      check_log(mp::student_t_log_density(9 * x, shape),
                pdf(math::students_t_distribution(shape), 9 * x));
    }
  }
}

BOOST_AUTO_TEST_CASE(discrete_distributions) {
  for (int k = 0; k <= 60; ++k) {
    for (const long double p : {0x1p-40, 0.25, 1 - 0x1p-20}) {
      BOOST_TEST_INFO_SCOPE(k << " at a chance of " << p);
      check_log(mp::poisson_log_density(k, 99 * p), pdf(math::poisson_distribution(99 * p), k));
      check_log(mp::binomial_log_density(k, 60, p), pdf(math::binomial_distribution(60.0L, p), k));
      check_log(mp::negative_binomial_log_density(k, 2.5, p),
                pdf(math::negative_binomial_distribution(2.5L, p), k));
    }
  }
  const double weights[] = {1, 0, 4, 3};
  const double counts[] = {2, 0, 30, 8};
  check_log(mp::categorical_log_density(3, weights), 0.375);
  check_log(mp::multinomial_log_density(counts, weights),
            pdf(math::binomial_distribution(40.0L, 0.5L), 30) *
                pdf(math::binomial_distribution(10.0L, 0.25L), 2));
  check_log(mp::direction_log_density(), 1 / (4 * mp::pi));
}

BOOST_AUTO_TEST_CASE(large_counts_and_shapes_do_not_cancel) {
  for (const double n : {1e4, 1e6, 1e8}) {  // beyond these, Boost is the less accurate
    for (const double sigmas : {-3, 0, 2}) {
      const double k = n + sigmas * std::sqrt(n);
      const long double size = n;
      check_log(mp::poisson_log_density(k, n), pdf(math::poisson_distribution(size), k), n);
      check_log(mp::gamma_log_density(k, n), pdf(math::gamma_distribution(size), k), n);
      check_log(mp::binomial_log_density(k, 4 * n, 0.25),
                pdf(math::binomial_distribution(4 * size, 0.25L), k), n);
      check_log(mp::negative_binomial_log_density(k, n, 0.5),
                pdf(math::negative_binomial_distribution(size, 0.5L), k), n);
      check_log(mp::student_t_log_density(sigmas, n),
                pdf(math::students_t_distribution(size), sigmas));
    }
  }
}

BOOST_AUTO_TEST_CASE(what_is_certain_gives_0_and_what_cannot_be_drawn_minus_infinity) {
  const double weights[] = {1, 0};
  for (const double certain :
       {mp::poisson_log_density(0, 0), mp::binomial_log_density(0, 0, 0.3),
        mp::binomial_log_density(0, 50, 0), mp::binomial_log_density(50, 50, 1),
        mp::negative_binomial_log_density(0, 3, 1), mp::negative_binomial_log_density(0, 0, 0.5),
        mp::gamma_log_density(0, 1), mp::weibull_log_density(0, 1),
        mp::multinomial_log_density({7, 0}, weights)}) {
    BOOST_TEST(certain == 0);
  }
  for (const double impossible : {mp::uniform_log_density(1.5),
                                  mp::normal_log_density(mp::infinity),
                                  mp::exponential_log_density(-1),
                                  mp::gamma_log_density(0, 2),
                                  mp::gamma_log_density(0, 20),
                                  mp::gamma_log_density(mp::infinity, 2),
                                  mp::weibull_log_density(-1, 2),
                                  mp::beta_log_density(1.5, 2, 2),
                                  mp::beta_log_density(1, 2, 2),
                                  mp::poisson_log_density(1, 0),
                                  mp::poisson_log_density(30, 0),
                                  mp::poisson_log_density(1.5, 2),
                                  mp::poisson_log_density(-1, 2),
                                  mp::binomial_log_density(4, 3, 0.5),
                                  mp::binomial_log_density(2, 3, 1),
                                  mp::negative_binomial_log_density(1, 0, 0.5),
                                  mp::negative_binomial_log_density(1, 2, 1),
                                  mp::categorical_log_density(1, weights),
                                  mp::categorical_log_density(2, weights),
                                  mp::multinomial_log_density({7, 1}, weights),
                                  mp::multinomial_log_density({-1, 0}, weights)}) {
    BOOST_TEST(impossible == -mp::infinity);
  }
}

BOOST_AUTO_TEST_CASE(a_bad_argument_gives_nan) {
  // Each is good at an argument of 3.
  const std::function<double(double, double)> densities[] = {
      [](double x, double a) { return mp::normal_log_density(x, 0, a); },
      [](double x, double a) { return mp::exponential_log_density(x, a); },
      [](double x, double a) { return mp::gamma_log_density(x, a); },
      [](double x, double a) { return mp::gamma_log_density(x, 2, a); },
      [](double x, double a) { return mp::weibull_log_density(x, a); },
      [](double x, double a) { return mp::weibull_log_density(x, 2, a); },
      [](double x, double a) { return mp::beta_log_density(x / 2, a, 2); },
      [](double x, double a) { return mp::beta_log_density(x / 2, 2, a); },
      [](double x, double a) { return mp::student_t_log_density(x, a); },
      [](double x, double a) { return mp::poisson_log_density(x, a); },
      [](double x, double a) { return mp::binomial_log_density(x, a, 0.5); },
      [](double x, double a) { return mp::binomial_log_density(x, 5, a / 4); },
      [](double x, double a) { return mp::negative_binomial_log_density(x, a, 0.5); },
      [](double x, double a) { return mp::negative_binomial_log_density(x, 2, a / 4); },
      [](double x, double a) { return mp::categorical_log_density(x, {a, 2.0}); },
      [](double x, double a) { return mp::multinomial_log_density({x, 1.0}, {a, 2.0}); }};
  for (const auto& density : densities) {
    BOOST_TEST(std::isfinite(density(1, 3)));
    BOOST_TEST(std::isnan(density(mp::not_a_number(), 3)));
    for (const double bad : {-1.0, mp::not_a_number(), mp::infinity}) {
      BOOST_TEST((std::isnan(density(1, bad)) && std::isnan(density(-1, bad))));
    }
  }
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace manypaths::test
