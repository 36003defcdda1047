#include <boost/test/unit_test.hpp>
#include <manypaths/random/fast_normal.hpp>
#include <manypaths/random/stream.hpp>
#include <manypaths/samplers.hpp>
#include <random>
#include <set>

#include "support/gaussian.hpp"

namespace manypaths::test {
namespace {

// A source of bits that cannot look ahead, so that the samplers take no shortcut with it.
struct BlindSource {
  std::uint64_t bits() { return source.bits(); }
  void fail() { source.fail(); }

  mp::Source source;
};

}  // namespace

BOOST_AUTO_TEST_SUITE(fast_noise)

// The outputs of Vigna's splitmix64.c for this seed.
BOOST_AUTO_TEST_CASE(split_mix_gives_the_published_answers) {
  BOOST_TEST(mp::split_mix(1234567, 0) == 6457827717110365317U);
  BOOST_TEST(mp::split_mix(1234567, 1) == 3203168211198807973U);
  BOOST_TEST(mp::split_mix(1234567, 4) == 16408922859458223821U);
}

// Each piece at 2,001 points. Rounding makes the error ragged, so they are many and irregular.
BOOST_AUTO_TEST_CASE(the_table_is_within_1e_6_and_symmetric) {
  std::mt19937 engine(1);
  long double worst = 0;
  for (std::uint32_t start = 1 << 10, width = 0; start < 1U << 31; start += width) {
    width = std::bit_floor(start) / 8;
    for (int i = 0; i <= 2000; ++i) {
      const std::uint32_t word = start + (i < 2 ? i * (width - 1) : engine() % width);
      const float normal = mp::fast_table_normal(mp::fast_normal_rows, word);
      worst = std::max(worst, std::abs(normal - true_quantile(word * 0x1p-32L)));
      BOOST_TEST_REQUIRE((mp::fast_table_normal(mp::fast_normal_rows, -word) == -normal &&
                          !mp::is_marked(normal)));
    }
  }
  BOOST_TEST(worst <= 7e-7);
  BOOST_TEST(mp::fast_table_normal(mp::fast_normal_rows, 1U << 31) == 0);
}

BOOST_AUTO_TEST_CASE(every_far_tail_word_is_marked_and_finished_from_its_own_value) {
  for (std::int32_t k = -1023; k <= 1023; ++k) {
    const auto word = static_cast<std::uint32_t>(k);
    const float marked = mp::fast_table_normal(mp::fast_normal_rows, word);
    BOOST_TEST_REQUIRE(mp::is_marked(marked));
    const double exact = mp::draw_far_tail(mp::Philox(5), 7, 2, 1, word);
    BOOST_TEST_REQUIRE(std::abs(mp::finish_far_tail(5, 7, 9, marked) - exact) <= 5e-7);
  }
}

BOOST_AUTO_TEST_CASE(any_step_is_within_reach) {
  const mp::PhiloxBlock seed = mp::Philox(3)(mp::fast_seed_counter(9, mp::Purpose::normals, 128));
  mp::Sfc32 in_order(seed);
  for (std::uint32_t step = 128; step < 192; ++step) {
    mp::Sfc32 reached = mp::Sfc32::before(seed, step, 3);
    for (int word = 0; word < 3; ++word) {
      BOOST_TEST_REQUIRE(reached.next() == in_order.next());
    }
  }
}

BOOST_AUTO_TEST_CASE(a_step_back_gives_the_same_word_again) {
  mp::Sfc32 generator(mp::Philox(3)(mp::fast_seed_counter(9, mp::Purpose::step_demand, 0)));
  for (int i = 0; i < 1000; ++i) {
    const std::array words{generator.next(), generator.next()};
    generator.step_back();
    generator.step_back();
    BOOST_TEST_REQUIRE((words == std::array{generator.next(), generator.next()}));
  }
}

BOOST_AUTO_TEST_CASE(no_two_steps_share_bits_on_demand_and_a_mirror_has_their_complement) {
  const mp::Philox philox(0);
  std::set<std::uint64_t> seen;
  for (std::uint32_t step = 0; step < mp::steps_per_seed; ++step) {
    mp::Stream stream(philox, 0, mp::Purpose::step_demand, step, 1);
    mp::Stream mirrored(philox, 1, mp::Purpose::step_demand, step, 1);
    stream.open_fast(77, 0);
    mirrored.open_fast(77, 0);
    for (int i = 0; i < 1000; ++i) {
      const std::uint64_t bits = stream.bits();
      BOOST_TEST_REQUIRE((seen.insert(bits).second && mirrored.bits() == ~bits));
      BOOST_TEST_REQUIRE((bits >> 32 == 77) == (i == 0));
    }
  }
}

BOOST_AUTO_TEST_CASE(the_shortcut_to_a_count_of_0_changes_no_draw) {
  const mp::Philox philox(1);
  double events = 0;
  for (std::uint32_t step = 0; step < 20000; ++step) {
    mp::SourceFor<mp::Generators::philox> quick(
        mp::Stream(philox, 0, mp::Purpose::step_demand, step));
    BlindSource blind{quick};
    for (const double mean : {0.0, 1e-9, 0.003, 0.12, 0.13, 2.0}) {
      const double count = mp::poisson(quick, mean);
      BOOST_TEST_REQUIRE(count == mp::poisson(blind, mean));
      BOOST_TEST_REQUIRE(mp::binomial(quick, 7, mean / 7) == mp::binomial(blind, 7, mean / 7));
      BOOST_TEST_REQUIRE(mp::binomial(quick, 7, 1 - mean / 7) ==
                         mp::binomial(blind, 7, 1 - mean / 7));
      events += mean < 0.125 ? count : 0;
    }
    BOOST_TEST_REQUIRE(quick.bits() == blind.bits());
  }
  BOOST_TEST(events > 1000);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace manypaths::test
