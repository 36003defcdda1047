#include "stats/reduce.hpp"

#include <boost/test/unit_test.hpp>

#include <algorithm>
#include <random>

#include "stats/summary.hpp"
#include "stats/totals.hpp"
#include "support/two_pass.hpp"

namespace manypaths::test {
namespace {

using boost::test_tools::tolerance;

Moments reduce(std::span<const double> values, std::size_t leaves = 1) {
  Totals tree;
  for (std::size_t first = 0; first < values.size(); first += leaves * leaf_paths) {
    std::vector<Moments> subtree;
    for (std::size_t at = first; at < std::min(values.size(), first + leaves * leaf_paths);
         at += leaf_paths) {
      subtree.push_back(reduce_leaf({.a = values.data()}, at,
                                    std::min<std::size_t>(leaf_paths, values.size() - at)));
    }
    Totals part;
    part.subtrees = {
        {{first, std::min(leaves * leaf_paths, values.size() - first)}, {merge_leaves(subtree)}}};
    tree.add(part, leaf_paths);
  }
  return tree.roots()[0];
}

Summary summarise(const Moments& moments) { return summarise(moments, moments); }

std::vector<double> sample(std::size_t count, auto distribution) {
  std::mt19937_64 engine(count);
  std::vector<double> values(count);
  std::ranges::generate(values, [&] { return distribution(engine); });
  return values;
}

void check_against_two_passes(const std::vector<double>& values) {
  const Summary summary = summarise(reduce(values));
  const TwoPass truth = two_pass(values);
  BOOST_TEST(summary.mean == truth.mean, tolerance(1e-15));
  BOOST_TEST(summary.variance == truth.variance, tolerance(1e-14));
  BOOST_TEST(summary.min == std::ranges::min(values));
  BOOST_TEST(summary.max == std::ranges::max(values));
  BOOST_TEST(reduce(values).count == values.size());
}

}  // namespace

BOOST_AUTO_TEST_SUITE(reduction)

BOOST_AUTO_TEST_CASE(matches_a_two_pass_sum_at_any_offset_and_count) {
  for (const std::size_t count : {2, 33, 1023, 1024, 1025, 300001}) {
    check_against_two_passes(sample(count, std::normal_distribution(1e9, 1e-3)));
    check_against_two_passes(sample(count, std::lognormal_distribution(0.0, 4.0)));
  }
}

BOOST_AUTO_TEST_CASE(the_tree_does_not_depend_on_who_computes_a_subtree) {
  const auto values = sample(21 * leaf_paths + 7, std::lognormal_distribution(0.0, 1.0));
  for (const std::size_t leaves : {2, 4, 16, 32}) {
    BOOST_CHECK(reduce(values, leaves) == reduce(values));
  }
}

BOOST_AUTO_TEST_CASE(a_constant_has_no_variance) {
  for (const double constant : {0.1, -1e9 / 3, 1e308}) {
    const Summary summary = summarise(reduce(std::vector(5000, constant)));
    BOOST_TEST(summary.mean == constant);
    BOOST_TEST(summary.variance == 0);
  }
}

BOOST_AUTO_TEST_CASE(counts_pass_2_to_the_32) {
  Moments moments = reduce(std::vector{1.0, 3.0});
  for (int doubling = 0; doubling < 40; ++doubling) {
    moments = merge(moments, moments);
  }
  BOOST_TEST(moments.count == std::uint64_t{1} << 41);
  BOOST_TEST(summarise(moments).variance == 1, tolerance(1e-12));
}

BOOST_AUTO_TEST_CASE(too_few_finite_values_leave_statistics_undefined) {
  const double nan = mp::not_a_number();
  const Summary one = summarise(reduce(std::vector{nan, 5.0, mp::infinity}));
  BOOST_TEST((one.min == 5 && one.mean == 5 && std::isnan(one.std_error)));
  const Summary none = summarise(reduce(std::vector{nan}));
  BOOST_TEST((std::isnan(none.mean) && std::isnan(none.min)));
}

BOOST_AUTO_TEST_CASE(intervals_use_students_t) {
  BOOST_TEST(margin_95(1, 2) == std::tan(0.475 * mp::pi), tolerance(1e-9));
  BOOST_TEST(margin_95(1, 0x1p50) == 1.959963985, tolerance(1e-9));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace manypaths::test
