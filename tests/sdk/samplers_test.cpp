// The samplers against Boost.Math's distribution functions.
#include <manypaths/math.hpp>
#include <manypaths/random/stream.hpp>
#include <manypaths/samplers.hpp>

#include <boost/math/distributions/beta.hpp>
#include <boost/math/distributions/binomial.hpp>
#include <boost/math/distributions/gamma.hpp>
#include <boost/math/distributions/negative_binomial.hpp>
#include <boost/math/distributions/poisson.hpp>
#include <boost/math/distributions/students_t.hpp>
#include <boost/math/distributions/weibull.hpp>
#include <boost/test/unit_test.hpp>

#include <algorithm>
#include <functional>
#include <optional>

#include "support/gaussian.hpp"

namespace manypaths::test {
namespace {

namespace math = boost::math;
using Cdf = std::function<double(double)>;

// The engine's own stream, whose first draw can be scripted.
struct Input {
  std::uint64_t bits() { return first ? *std::exchange(first, std::nullopt) : stream.bits(); }
  void fail() { failed = true; }

  mp::Stream stream;
  std::optional<std::uint64_t> first;
  bool failed = false;
};

using Sampler = std::function<double(Input&)>;

Input input(std::uint64_t path, std::optional<std::uint64_t> first = std::nullopt) {
  static const mp::Philox philox(5);
  return {{philox, path, mp::Purpose::step_demand, 0}, first};
}

std::vector<double> sorted_draws(const Sampler& sampler) {
  static std::uint64_t path = 0;
  std::vector<double> draws(200000);
  for (double& draw : draws) {
    Input in = input(path++);
    draw = sampler(in);
    if (in.failed) {
      throw std::runtime_error("a draw failed");
    }
  }
  std::ranges::sort(draws);
  return draws;
}

// The share of draws at or below each of 41 points, from far in one tail to far in the other, must
// be within 4.75 standard errors of the truth.
void check_distribution(const Sampler& sampler, const Cdf& cdf) {
  const std::vector<double> draws = sorted_draws(sampler);
  const auto count = static_cast<double>(draws.size());
  for (int i = -20; i <= 20; ++i) {
    const double point = draws[static_cast<std::size_t>(count * true_cdf(0.17 * i))];
    const double truth = cdf(point);
    const double share =
        static_cast<double>(std::ranges::upper_bound(draws, point) - draws.begin()) / count;
    BOOST_TEST(std::abs(share - truth) <= 4.75 * std::sqrt(truth * (1 - truth) / count) + 1 / count,
               share << " of the draws are at most " << point << ", not " << truth);
  }
}

// Edgeworth's series, whose error is about 1 / variance. Boost's sums do not end at these sizes.
Cdf nearly_normal(double mean, double variance, double third_moment, double continuity) {
  return [=](double x) {
    const double z = (x + continuity - mean) / std::sqrt(variance);
    const double skew = third_moment / std::pow(variance, 1.5);
    return static_cast<double>(true_cdf(z - skew * (z * z - 1) / 6));
  };
}

Cdf exact(auto distribution) {
  return [=](double x) { return cdf(distribution, x); };
}

void check_last_digit_is_even_half_the_time(const Sampler& sampler) {
  const std::vector<double> draws = sorted_draws(sampler);
  const auto even = std::ranges::count_if(draws, [](double k) { return std::fmod(k, 2) == 0; });
  BOOST_TEST(std::abs(static_cast<double>(even) - 1e5) < 4 * std::sqrt(5e4));
}

double first_of_multinomial(Input& in, double trials, double weight) {
  double counts[2];
  mp::multinomial(in, trials, {weight, 2.0}, counts);
  return counts[0];
}

// Rejection is exact if and only if the hat covers the distribution and the box lies under it.
void check_hat(const mp::detail::Hat& hat, double most, const std::function<double(double)>& mass) {
  double last_count = -1;
  double last_mass = 0;
  for (int i = -4999; i < 5000; ++i) {
    const double u = i / 1e4;
    if (const double k = hat.proposal(u); k != last_count) {
      last_count = k;
      last_mass = k >= 0 && k <= most ? mass(k) : 0;
    }
    const double acceptance = last_mass / hat.height(u);
    if (acceptance > 1 || hat.in_box(u, acceptance)) {
      BOOST_FAIL("at mean " << hat.mean << " and u " << u << " the acceptance is " << acceptance);
    }
  }
}

}  // namespace

BOOST_AUTO_TEST_SUITE(samplers)

BOOST_AUTO_TEST_CASE(uniform_normal_and_exponential) {
  check_distribution([](Input& in) { return mp::uniform(in); }, [](double x) { return x; });
  check_distribution([](Input& in) { return mp::normal(in); }, true_cdf);
  check_distribution([](Input& in) { return mp::exponential(in, 3); },
                     [](double x) { return -std::expm1(-3 * x); });
}

BOOST_AUTO_TEST_CASE(gamma) {
  for (const double shape : {0.02, 0.5, 0.999999, 1.0, 1.000001, 7.5, 1e4, 1e12}) {
    BOOST_TEST_INFO_SCOPE("shape " << shape);
    check_distribution([=](Input& in) { return mp::gamma(in, shape, 2); },
                       shape < 1e6 ? exact(math::gamma_distribution(shape, 2.0))
                                   : nearly_normal(2 * shape, 4 * shape, 16 * shape, 0));
  }
}

BOOST_AUTO_TEST_CASE(weibull_and_student_t) {
  for (const double shape : {0.2, 1.0, 4.5, 300.0}) {
    BOOST_TEST_INFO_SCOPE("shape " << shape);
    check_distribution([=](Input& in) { return mp::weibull(in, shape, 2); },
                       exact(math::weibull(shape, 2)));
    check_distribution([=](Input& in) { return mp::student_t(in, shape); },
                       exact(math::students_t(shape)));
  }
}

BOOST_AUTO_TEST_CASE(beta) {
  for (const auto& shapes :
       {std::pair(0.5, 0.5), {0.02, 3.0}, {4.0, 0.7}, {1.0, 1.0}, {2e3, 5e3}}) {
    BOOST_TEST_INFO_SCOPE("shapes " << shapes.first << " and " << shapes.second);
    check_distribution([=](Input& in) { return mp::beta(in, shapes.first, shapes.second); },
                       exact(math::beta_distribution(shapes.first, shapes.second)));
  }
  // Both gamma variates underflow here, and the result is a coin.
  check_distribution([](Input& in) { return mp::round(mp::beta(in, 1e-6, 3e-6)); },
                     [](double k) { return k == 0   ? 0.75
                                           : k == 1 ? 1
                                                    : NAN; });
}

// The projection on any axis is uniform.
BOOST_AUTO_TEST_CASE(direction) {
  for (const auto& axis :
       {mp::Direction<double>{1, 0, 0}, {0, 1, 0}, {0, 0, 1}, {0.48, -0.64, 0.6}}) {
    check_distribution(
        [=](Input& in) {
          const auto [x, y, z] = mp::direction(in);
          return std::abs(std::hypot(x, y, z) - 1) < 1e-15 ? x * axis.x + y * axis.y + z * axis.z
                                                           : 2;
        },
        [](double c) { return (c + 1) / 2; });
  }
}

// The sum over any set of classes is binomial.
BOOST_AUTO_TEST_CASE(multinomial) {
  for (const double trials : {3.0, 500.0}) {
    for (const auto& pair : {std::pair(0, 1), {1, 2}, {0, 3}, {3, 4}}) {
      const double weights[] = {1, 0, 2.5, 1.5, 0};
      const Sampler sampler = [&](Input& in) {
        double counts[5];
        mp::multinomial(in, trials, weights, counts);
        in.failed = in.failed || counts[0] + counts[2] + counts[3] != trials;
        return counts[pair.first] + counts[pair.second];
      };
      check_distribution(
          sampler, exact(math::binomial(trials, (weights[pair.first] + weights[pair.second]) / 5)));
    }
  }
}

BOOST_AUTO_TEST_CASE(poisson) {
  for (const double mean : {1e-3, 1.0, 9.999999, 10.0, 16.0, 64.0, 3999.0, 1e8, 1e12, 1e15}) {
    BOOST_TEST_INFO_SCOPE("mean " << mean);
    check_distribution(
        [=](Input& in) { return mp::poisson(in, mean); },
        mean < 1e6 ? exact(math::poisson(mean)) : nearly_normal(mean, mean, mean, 0.5));
  }
  check_last_digit_is_even_half_the_time([](Input& in) { return mp::poisson(in, 1e12); });
}

BOOST_AUTO_TEST_CASE(binomial) {
  const std::pair<double, double> cases[] = {
      {1, 0.5},   {2, 0.9},     {19, 0.5},  {20, 0.5},   {20, 0.500001}, {99, 0.1},
      {100, 0.1}, {1000, 0.98}, {1e5, 0.3}, {2e12, 0.5}, {1e13, 0.1},    {1e15, 0.999}};
  for (const auto& [trials, probability] : cases) {
    const double n = trials;
    const double p = probability;
    const double variance = n * p * (1 - p);
    BOOST_TEST_INFO_SCOPE(n << " trials at " << p);
    check_distribution([=](Input& in) { return mp::binomial(in, n, p); },
                       n < 1e6 ? exact(math::binomial(n, p))
                               : nearly_normal(n * p, variance, variance * (1 - 2 * p), 0.5));
  }
  for (const double mean : {9.99, 10.01}) {  // Poisson to within 1e-11
    check_distribution([=](Input& in) { return mp::binomial(in, 1e13, mean / 1e13); },
                       exact(math::poisson(mean)));
  }
  check_last_digit_is_even_half_the_time([](Input& in) { return mp::binomial(in, 2e12, 0.5); });
}

BOOST_AUTO_TEST_CASE(negative_binomial) {
  for (const double successes : {0.3, 1.0, 10.0, 500.0}) {
    for (const double p : {0.01, 0.5, 0.95}) {
      check_distribution([=](Input& in) { return mp::negative_binomial(in, successes, p); },
                         exact(math::negative_binomial(successes, p)));
    }
  }
  check_distribution([](Input& in) { return mp::negative_binomial(in, 1e12, 0.5); },
                     nearly_normal(1e12, 2e12, 6e12, 0.5));
}

BOOST_AUTO_TEST_CASE(categorical) {
  const Sampler sampler = [](Input& in) {
    return mp::categorical(in, {0.0, 1.0, 0.0, 2.5, 1.5, 0.0});
  };
  check_distribution(sampler,
                     [](double k) { return std::array{0.0, 0.2, 0.2, 0.7, 1.0, 1.0}.at(k); });
  Input lowest = input(0, 0);
  Input highest = input(0, ~std::uint64_t{0});
  BOOST_TEST((sampler(lowest) == 1 && sampler(highest) == 4));
}

BOOST_AUTO_TEST_CASE(the_hats_cover_and_the_masses_are_right) {
  for (int i = 0; i < 400; ++i) {
    const double mean = i < 300 ? 10 + i * 0.17 : 60 * std::pow(1.1, i - 300);
    check_hat(mp::detail::poisson_hat(mean), mp::infinity,
              [&](double k) { return pdf(math::poisson(mean), k); });
    const double p = std::array{0.5, 0.3, 0.1, 1e-4}.at(i % 4);
    const double n = std::ceil(mean / p);
    const double at_mode = pdf(math::binomial(n, p), std::floor(n * p + p));
    check_hat(mp::detail::binomial_hat(n * p, p), n,
              [&](double k) { return pdf(math::binomial(n, p), k) / at_mode; });
  }
  for (int k = 0; k < 60; ++k) {
    BOOST_TEST(std::abs(mp::detail::log_poisson_mass(k, 14.5) -
                        std::log(pdf(math::poisson(14.5), k))) < 1e-12);
  }
}

BOOST_AUTO_TEST_CASE(corners_are_exact) {
  Input in = input(0);
  BOOST_TEST(mp::poisson(in, 0) == 0);
  BOOST_TEST(mp::binomial(in, 0, 0.5) == 0);
  BOOST_TEST(mp::binomial(in, 1e12, 0) == 0);
  BOOST_TEST(mp::binomial(in, 1e12, 1) == 1e12);
  BOOST_TEST(mp::negative_binomial(in, 3, 1) == 0);
  BOOST_TEST(mp::negative_binomial(in, 0, 0.5) == 0);
  BOOST_TEST(mp::gamma(in, 0) == 0);
  BOOST_TEST(!in.failed);
}

BOOST_AUTO_TEST_CASE(end_point_bits_give_finite_values_and_bad_arguments_fail) {
  // Each is good at an argument of 3 or 300, and bad at -1, NaN and infinity.
  const std::function<double(Input&, double)> samplers[] = {
      [](Input& in, double x) { return mp::exponential(in, x) * mp::normal(in); },
      [](Input& in, double x) { return mp::gamma(in, x); },
      [](Input& in, double x) { return mp::gamma(in, 0.1, x); },
      [](Input& in, double x) { return mp::weibull(in, x); },
      [](Input& in, double x) { return mp::weibull(in, 2, x); },
      [](Input& in, double x) { return mp::beta(in, x, 0.5); },
      [](Input& in, double x) { return mp::beta(in, 2, x); },
      [](Input& in, double x) { return mp::student_t(in, x); },
      [](Input& in, double x) { return first_of_multinomial(in, x, 1); },
      [](Input& in, double x) { return first_of_multinomial(in, 9, x); },
      [](Input& in, double x) { return mp::poisson(in, x); },
      [](Input& in, double x) { return mp::binomial(in, x, 0.4); },
      [](Input& in, double x) { return mp::binomial(in, 100, x / 400); },
      [](Input& in, double x) { return mp::negative_binomial(in, x, 0.5); },
      [](Input& in, double x) { return mp::negative_binomial(in, 2, x / 400); },
      [](Input& in, double x) { return mp::categorical(in, {x, 2.0}); }};
  for (const auto& sampler : samplers) {
    for (const double x : {3.0, 300.0, -1.0, mp::not_a_number(), mp::infinity}) {
      for (const std::uint64_t bits : {std::uint64_t{0}, ~std::uint64_t{0}}) {
        Input in = input(0, bits);
        const double draw = sampler(in, x);
        BOOST_TEST(in.failed == !(x == 3 || x == 300));
        BOOST_TEST((in.failed || std::isfinite(draw)));
      }
    }
  }
  Input in = input(0);
  BOOST_TEST((std::isnan(mp::binomial(in, 2.5, 0.5)) && in.failed));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace manypaths::test
