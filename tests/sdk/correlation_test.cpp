#include <manypaths/correlation.hpp>

#include <boost/test/unit_test.hpp>

#include <cmath>

namespace {

template <int Size>
void check_factor(const double (&matrix)[Size][Size], double tolerance = 1e-12) {
  const auto factor = mp::cholesky(matrix);
  for (int i = 0; i < Size; ++i) {
    for (int j = 0; j <= i; ++j) {
      double product = 0;
      for (int k = 0; k <= j; ++k) {
        product += factor(i, k) * factor(j, k);
      }
      BOOST_TEST(std::abs(product - matrix[i][j]) < tolerance);
    }
  }
}

}  // namespace

BOOST_AUTO_TEST_SUITE(correlation)

BOOST_AUTO_TEST_CASE(definite_and_singular_matrices_are_factored) {
  check_factor({{4, 1, -0.5}, {1, 9, 2}, {-0.5, 2, 1}});
  check_factor({{1, 1, 1}, {1, 1, 1}, {1, 1, 1}});
  check_factor({{1, -0.5, -0.5}, {-0.5, 1, -0.5}, {-0.5, -0.5, 1}});
  check_factor({{1, -1, 0.3}, {-1, 1, -0.3}, {0.3, -0.3, 1}});
  check_factor({{0, 0}, {0, 1}});
}

BOOST_AUTO_TEST_CASE(a_smooth_fields_covariance_is_factored) {
  for (const double length : {2, 6, 10, 20, 100}) {
    double matrix[32][32];
    for (int i = 0; i < 32; ++i) {
      for (int j = 0; j < 32; ++j) {
        matrix[i][j] = std::exp(-(i - j) * (i - j) / (2 * length * length));
      }
    }
    check_factor(matrix, 1e-6);
  }
}

BOOST_AUTO_TEST_CASE(impossible_correlations_are_refused) {
  BOOST_CHECK_THROW(check_factor({{1, 0.9}, {0, 1}}), mp::Refusal);
  BOOST_CHECK_THROW(check_factor({{1, -0.51, -0.51}, {-0.51, 1, -0.51}, {-0.51, -0.51, 1}}),
                    mp::Refusal);
  BOOST_CHECK_THROW(check_factor({{1, 1, 0}, {1, 1, 0.5}, {0, 0.5, 1}}), mp::Refusal);
}

BOOST_AUTO_TEST_CASE(scripted_normals_are_mixed_by_the_factor) {
  struct Script {
    static double normal(int slot) { return slot == 0 ? 2 : -1; }
  } script;
  double x[2] = {10, 20};
  mp::cholesky<double, 2>({{1, 0.6}, {0.6, 1}}).add_to(x, script);
  BOOST_TEST(x[0] == 12);
  BOOST_TEST(x[1] == 20 + 0.6 * 2 - 0.8, boost::test_tools::tolerance(1e-15));
}

BOOST_AUTO_TEST_SUITE_END()
