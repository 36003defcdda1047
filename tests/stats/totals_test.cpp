#include "stats/totals.hpp"

#include <boost/test/unit_test.hpp>

#include <algorithm>
#include <random>

#include "core/bytes.hpp"
#include "stats/reduce.hpp"

namespace manypaths::test {
namespace {

std::vector<Moments> leaves_of(const std::vector<double>& values, Range paths) {
  std::vector<Moments> leaves;
  for (std::uint64_t first = paths.first; first < paths.end(); first += leaf_paths) {
    leaves.push_back(
        reduce_leaf({.a = values.data()}, first, paths.overlap({first, leaf_paths}).count));
  }
  return leaves;
}

Totals totals_of(const std::vector<double>& values, Range batch) {
  Totals totals;
  for (const Range paths : subtrees_of(batch, leaf_paths)) {
    std::vector<Moments> leaves = leaves_of(values, paths);
    totals.subtrees.push_back({paths, {merge_leaves(leaves)}});
  }
  return totals;
}

}  // namespace

BOOST_AUTO_TEST_SUITE(totals)

BOOST_AUTO_TEST_CASE(any_batches_in_any_order_give_the_root_of_the_one_tree) {
  std::mt19937_64 random(1);
  for (int trial = 0; trial < 60; ++trial) {
    std::vector<double> values(1 + random() % 70'000);
    std::ranges::generate(values, [&] { return std::lognormal_distribution()(random); });
    const Range all{0, values.size()};
    std::vector<Range> batches;
    for (std::uint64_t first = 0; first < all.end(); first = batches.back().end()) {
      batches.push_back(all.overlap({first, (1 + random() % 7) * leaf_paths}));
    }
    std::ranges::shuffle(batches, random);
    Totals sum;
    for (const Range batch : batches) {
      BOOST_TEST_REQUIRE(
          std::ranges::any_of(sum.gaps(all), [&](Range gap) { return gap.holds(batch); }));
      sum.add(totals_of(values, batch), leaf_paths);
    }
    std::vector<Moments> leaves = leaves_of(values, all);
    BOOST_CHECK(sum.roots()[0] == merge_leaves(leaves));
    BOOST_TEST(sum.gaps(all).empty());
    BOOST_CHECK(pack(sum) == pack(totals_of(values, all)));
  }
}

BOOST_AUTO_TEST_CASE(a_record_round_trips_and_no_part_of_it_reads_as_one) {
  Totals sum = totals_of(std::vector(3000, -0.1), {0, 3000});
  sum.path_counts = {{1, 2, ~std::uint64_t{0}}};
  const std::string bytes = pack(sum);
  BOOST_TEST(unpack<Totals>(bytes).path_steps() == ~std::uint64_t{0});
  BOOST_CHECK(unpack<Totals>(bytes).roots() == sum.roots());
  for (std::size_t size = 0; size < bytes.size(); ++size) {
    BOOST_CHECK_THROW(unpack<Totals>(bytes.substr(0, size)), MalformedBytes);
  }
}

BOOST_AUTO_TEST_CASE(every_nan_is_packed_alike) {
  BOOST_TEST(pack(Moments{.squares = -mp::not_a_number()}) ==
             pack(Moments{.squares = mp::not_a_number()}));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace manypaths::test
