#include <manypaths/random/normal.hpp>
#include <manypaths/random/stream.hpp>

#include <boost/test/unit_test.hpp>

#include <random>
#include <set>
#include <sstream>

#include "support/gaussian.hpp"
#include "support/program.hpp"

namespace manypaths::test {

BOOST_AUTO_TEST_SUITE(random_numbers)

BOOST_AUTO_TEST_CASE(philox_gives_the_published_answers) {
  int checked = 0;
  for (const std::string& line : fixture_lines("philox_vectors.txt")) {
    std::istringstream fields(line);
    std::uint32_t w[10]{};
    for (std::uint32_t& word : w) {
      fields >> std::hex >> word;
    }
    const mp::PhiloxBlock block =
        mp::Philox(std::uint64_t{w[5]} << 32 | w[4])({{w[0], w[1], w[2], w[3]}});
    BOOST_CHECK_EQUAL_COLLECTIONS(block.word, block.word + 4, w + 6, w + 10);
    ++checked;
  }
  BOOST_TEST(checked == 55);
}

// Each piece at 129 points, ends included. The error of a cubic has no detail between them.
BOOST_AUTO_TEST_CASE(table_is_within_1e_9_symmetric_and_monotone) {
  double worst = 0;
  double previous = -mp::infinity;
  for (std::uint32_t start = mp::far_tail_edge, width = 1 << 10; start < 1U << 31; start += width) {
    width = std::bit_floor(start) / 32;
    for (std::uint32_t i = 0; i <= 128; ++i) {
      const std::uint32_t word = start + std::min(i * (width / 128), width - 1);
      const double normal = mp::table_normal(word);
      worst = std::max<double>(worst, std::abs(normal - true_quantile(word * 0x1p-32L)));
      BOOST_TEST_REQUIRE((mp::table_normal(-word) == -normal && normal > previous - 2e-9));
      BOOST_TEST_REQUIRE((!mp::in_far_tail(word) && !mp::in_far_tail(-word)));
      previous = normal;
    }
  }
  BOOST_TEST(worst <= 1e-9);
  BOOST_TEST(mp::table_normal(1U << 31) == 0);
}

BOOST_AUTO_TEST_CASE(far_tail_is_exact_and_symmetric) {
  std::mt19937_64 engine(2);
  for (std::uint32_t word = 0; word < mp::far_tail_edge; ++word) {
    const std::uint64_t extra = engine() | (word == 0 ? mp::detail::sign_bit : 0);
    const long double position = word + ((extra >> 12) + 0.5L) * 0x1p-52L - 0.5L;
    const double normal = mp::far_tail_normal(word, extra);
    BOOST_TEST_REQUIRE(std::abs(normal - true_quantile(position * 0x1p-32L)) < 1e-13);
    BOOST_TEST_REQUIRE(mp::far_tail_normal(-word, ~extra) == -normal);
    BOOST_TEST_REQUIRE((mp::in_far_tail(word) && mp::in_far_tail(-word)));
  }
}

BOOST_AUTO_TEST_CASE(tails_pass_ten_sigma_and_end_points_stay_finite) {
  BOOST_TEST(std::abs(mp::far_tail_normal(0, mp::detail::sign_bit) - true_quantile(0x1p-85L)) <
             1e-13);
  BOOST_TEST(mp::far_tail_normal(0, mp::detail::sign_bit - 1) > 10);
  for (const std::uint32_t word : {0U, ~0U}) {
    BOOST_TEST(std::isfinite(mp::far_tail_normal(word, 0)));
    BOOST_TEST(std::isfinite(mp::far_tail_normal(word, ~std::uint64_t{0})));
    BOOST_TEST((mp::uniform_from_word(word) > 0 && mp::uniform_from_word(word) < 1));
  }
}

BOOST_AUTO_TEST_CASE(no_two_streams_share_numbers) {
  std::set<std::uint64_t> seen;
  for (const std::uint64_t seed : {0ULL, 1ULL, 1ULL << 32}) {
    const mp::Philox philox(seed);
    for (const std::uint64_t path : {0ULL, 1ULL, 1ULL << 32}) {
      for (const auto purpose : {mp::Purpose::step_demand, mp::Purpose::init_demand}) {
        for (std::uint32_t step = 0; step < 3; ++step) {
          mp::Stream stream(philox, path, purpose, step);
          for (int i = 0; i < 100; ++i) {
            BOOST_TEST_REQUIRE(seen.insert(stream.bits()).second);
          }
        }
      }
    }
  }
}

BOOST_AUTO_TEST_CASE(a_stream_says_when_it_is_used_up) {
  static_assert(mp::Stream::length >= 1 << 20);
  const mp::Philox philox(0);
  mp::Stream stream(philox, 0, mp::Purpose::step_demand, 0);
  for (std::uint32_t words = 0; words < mp::Stream::length; words += 2) {
    stream.bits();
  }
  BOOST_TEST(!stream.exhausted());
  stream.bits();
  BOOST_TEST(stream.exhausted());
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace manypaths::test
