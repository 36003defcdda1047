#include <manypaths/detail/model/tally.hpp>

#include <boost/test/unit_test.hpp>
#include <cmath>
#include <random>

namespace manypaths::test {
namespace {

// One cell over [0, 1], in units of 1.
struct OneCell {
  static constexpr std::uint32_t sums = 1 + MP_EXTRA_SUMS;

  void score(double weight, double x = 0.5) {
    const mp_mesh mesh{{{0, 1, nullptr, 1, 1}}, 1, 0, 1};
    mp::detail::score<1>(mesh, {words, sums, 1}, &x, weight);
  }
  [[nodiscard]] __int128_t sum(std::uint32_t which) const {
    return static_cast<__int128_t>(__uint128_t{words[sums + which]} << 64 | words[which]);
  }

  std::uint64_t words[2 * sums]{};
};

}  // namespace

BOOST_AUTO_TEST_SUITE(scoring)

BOOST_AUTO_TEST_CASE(sums_of_every_size_and_sign_are_exact) {
  std::mt19937_64 random(1);  // NOLINT(cert-msc51-cpp): the test is to repeat
  OneCell cell;
  __int128_t exact = 0;
  for (int i = 0; i < 100000; ++i) {
    const auto digits = static_cast<double>(static_cast<std::int64_t>(random()) >> 11);
    const double weight = std::ldexp(digits, static_cast<int>(random() % 100) - 57);
    cell.score(weight);
    exact += static_cast<__int128_t>(std::nearbyint(weight));
    BOOST_TEST_REQUIRE((cell.sum(0) == exact));
  }
  BOOST_TEST((cell.sum(1 + MP_SUM_ROUNDED) > 0 && cell.sum(1 + MP_SUM_TOO_LARGE) == 0));
}

BOOST_AUTO_TEST_CASE(what_cannot_be_added_is_counted) {
  OneCell cell;
  cell.score(1000, 1.5);
  cell.score(0x1p96);
  cell.score(NAN);
  cell.score(1000, INFINITY);
  cell.score(0.25);
  cell.score(0);
  BOOST_TEST((cell.sum(0) == 0 && cell.sum(1 + MP_SUM_OUTSIDE) == 1000));
  BOOST_TEST((cell.sum(1 + MP_SUM_TOO_LARGE) == 1 && cell.sum(1 + MP_SUM_NOT_FINITE) == 2));
  BOOST_TEST((cell.sum(1 + MP_SUM_ROUNDED) == 1));
  OneCell filling;
  for (int i = 0; i < 1 << 20; ++i) {
    filling.score(0x1p95);
  }
  BOOST_TEST((filling.sum(1 + MP_SUM_TOO_LARGE) == 1));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace manypaths::test
