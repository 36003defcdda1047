#include "gpu/block_sums.hpp"

#include <boost/test/unit_test.hpp>
#include <random>

namespace manypaths::test {

BOOST_AUTO_TEST_CASE(a_blocks_sums_are_exact_through_carries_and_overflows) {
  constexpr unsigned count = 3;
  constexpr std::int64_t limit = (std::int64_t{1} << 62) - 1;
  // The first sum rises, the second falls, and the third wanders.
  using Between = std::uniform_int_distribution<std::int64_t>;
  std::array<Between, count> draws{Between(0, limit), Between(-limit, 0), Between(-limit, limit)};
  std::mt19937_64 generator(1);
  std::vector<std::int64_t> amounts;
  std::array<__int128_t, count> truth{};
  for (unsigned i = 0; i < 300'000; ++i) {
    truth.at(i % count) += amounts.emplace_back(draws.at(i % count)(generator) >> i % 41);
  }
  const std::vector<BlockSum> sums = sum_in_a_block(amounts, count);
  BOOST_TEST(sums[0].wraps > 100);
  BOOST_TEST(sums[1].wraps < -100);
  for (unsigned sum = 0; sum < count; ++sum) {
    BOOST_TEST((sums[sum].wraps * (__int128_t{1} << 64) + sums[sum].rest == truth.at(sum)));
  }
}

}  // namespace manypaths::test
