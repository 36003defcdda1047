#include "backend/cpu/vector_noise.hpp"

#include <manypaths/abi.h>

#include <boost/test/unit_test.hpp>

#include <algorithm>
#include <cmath>

#include "backend/cpu/aligned.hpp"
#include "backend/cpu/processor.hpp"

namespace manypaths::test {

BOOST_AUTO_TEST_CASE(every_vector_width_draws_the_scalar_numbers) {
  constexpr std::uint32_t blocks = 20000;
  constexpr std::size_t count = std::size_t{blocks} * 4 * MP_TILE_LANES;
  const AlignedArray<std::uint64_t> paths(MP_TILE_LANES);
  for (std::uint64_t lane = 0; lane < MP_TILE_LANES; ++lane) {
    paths[lane] = lane * 0x9e3779b97f4a7c15;
  }
  const auto draw = [&](int simd, mp::Purpose purpose) {
    const AlignedArray<double> draws(count);
    draw_filler(simd)(mp::Philox(0x123456789abc), purpose, 1, paths.data(), MP_TILE_LANES, -blocks,
                      blocks, draws.data());
    return std::vector(draws.data(), draws.data() + count);
  };
  for (const auto purpose : {mp::Purpose::normals, mp::Purpose::uniforms}) {
    const std::vector<double> scalar = draw(MP_SIMD_SCALAR, purpose);
    const auto far_tails =
        std::ranges::count_if(scalar, [](double z) { return std::abs(z) > 4.32; });
    BOOST_TEST((far_tails > 10) == (purpose == mp::Purpose::normals));
    for (int simd = MP_SIMD_AVX2; simd <= best_simd(); ++simd) {
      BOOST_TEST(draw_filler(simd) != draw_filler(simd - 1));
      BOOST_CHECK(draw(simd, purpose) == scalar);
    }
  }
}

}  // namespace manypaths::test
