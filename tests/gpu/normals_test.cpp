#include <boost/test/unit_test.hpp>

#include "gpu/normal_sums.hpp"
#include "support/gaussian.hpp"

namespace manypaths::test {

namespace {

void check_a_hundred_billion_normals(bool is_fast) {
  constexpr unsigned paths = 1 << 21;
  constexpr unsigned steps = 4000;
  constexpr double draws = double{paths} * steps * draws_per_step;
  static_assert(draws >= 1e11);
  const NormalSums sums = sum_normals(is_fast, 0, paths, steps);
  const auto check = [](const char* what, int index, double sum, double mean, double variance) {
    const double score = (sum - draws * mean) / std::sqrt(draws * variance);
    BOOST_TEST_MESSAGE(what << " " << index << ": " << score << " standard errors");
    BOOST_TEST(std::abs(score) < 4,
               what << " " << index << " is " << score << " standard errors off");
  };
  constexpr double moment[] = {1, 0, 1, 0, 3, 0, 15, 0, 105, 0, 945, 0, 10395};
  for (int k = 1; k <= 6; ++k) {
    check("moment", k, sums.powers[k - 1], moment[k], moment[k + k] - moment[k] * moment[k]);
  }
  for (int t = 0; t < tail_count; ++t) {
    const auto p = static_cast<double>(true_cdf(-tail_edges[t]));
    check("lower tail", t, sums.below[t], p, p * (1 - p));
    check("upper tail", t, sums.above[t], p, p * (1 - p));
  }
  for (int p = 0; p < pairings; ++p) {
    check("correlation", p, sums.products[p], 0, 1);
    check("correlation of squares", p, sums.square_products[p], 0, 4);
  }
}

}  // namespace

BOOST_AUTO_TEST_CASE(philoxs_normals_are_normal_and_independent) {
  check_a_hundred_billion_normals(false);
}
BOOST_AUTO_TEST_CASE(the_fast_normals_are_normal_and_independent) {
  check_a_hundred_billion_normals(true);
}

}  // namespace manypaths::test
