#include "device/sobol.hpp"

#include <boost/test/unit_test.hpp>

#include <set>

#include "device/bridge.hpp"

namespace manypaths::test {

BOOST_AUTO_TEST_SUITE(sobol)

// The first two dimensions are a (0, m, 2)-net: every box of area 2^-m holds one of 2^m points.
BOOST_AUTO_TEST_CASE(scrambled_points_stay_a_net) {
  constexpr int m = 10;
  const std::vector<std::uint32_t> directions = sobol_directions(2);
  const Bridge bridge(1, 1, 2, false);
  for (std::uint64_t replicate = 0; replicate < 3; ++replicate) {
    for (int x_bits = 0; x_bits <= m; ++x_bits) {
      std::set<std::pair<std::uint64_t, std::uint64_t>> boxes;
      for (std::uint32_t point = 0; point < 1U << m; ++point) {
        const auto leading = [&](std::uint32_t dimension, int bits) {
          const std::uint32_t plain =
              sobol_coordinate(&directions[std::size_t{dimension} * sobol_bits], point);
          return std::uint64_t{scramble(plain, bridge.key(replicate, dimension))} >> (32 - bits);
        };
        boxes.emplace(leading(0, x_bits), leading(1, m - x_bits));
      }
      BOOST_TEST(boxes.size() == 1U << m);
    }
  }
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace manypaths::test
