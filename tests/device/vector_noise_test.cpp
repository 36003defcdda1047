#include "device/cpu/vector_noise.hpp"

#include <manypaths/abi.h>

#include <boost/test/unit_test.hpp>

#include <algorithm>
#include <cmath>

#include <manypaths/random/fast_normal.hpp>
#include <manypaths/random/sfc32.hpp>
#include <numeric>
#include "device/cpu/aligned.hpp"
#include "device/cpu/processor.hpp"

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
    noise_code(simd).fill_draws(mp::Philox(0x123456789abc), purpose, 1, paths.data(), MP_TILE_LANES,
                                -blocks, blocks, draws.data());
    return std::vector(draws.data(), draws.data() + count);
  };
  for (const auto purpose : {mp::Purpose::normals, mp::Purpose::uniforms}) {
    const std::vector<double> scalar = draw(MP_SIMD_SCALAR, purpose);
    const auto far_tails =
        std::ranges::count_if(scalar, [](double z) { return std::abs(z) > 4.32; });
    BOOST_TEST((far_tails > 10) == (purpose == mp::Purpose::normals));
    for (int simd = MP_SIMD_AVX2; simd <= best_simd(); ++simd) {
      BOOST_TEST(noise_code(simd).fill_draws != noise_code(simd - 1).fill_draws);
      BOOST_CHECK(draw(simd, purpose) == scalar);
    }
  }
}

BOOST_AUTO_TEST_CASE(every_vector_width_gives_the_fast_generators_words_and_normals) {
  constexpr std::size_t rows = 100'003;
  for (int simd = MP_SIMD_SCALAR; simd <= best_simd(); ++simd) {
    const AlignedArray<std::uint32_t> state(std::size_t{4} * MP_TILE_LANES);
    std::iota(state.data(), &state[std::size_t{4} * MP_TILE_LANES - 1] + 1, 0xfffffff0);
    std::vector<mp::Sfc32> generators;
    generators.reserve(MP_TILE_LANES);
    for (std::size_t lane = 0; lane < MP_TILE_LANES; ++lane) {
      generators.emplace_back(
          mp::PhiloxBlock{{state[lane], state[lane + 32], state[lane + 64], state[lane + 96]}});
    }
    const AlignedArray<std::uint32_t> words(rows * MP_TILE_LANES);
    const AlignedArray<double> normals(rows * MP_TILE_LANES);
    noise_code(simd).fill_fast_words(state.data(), MP_TILE_LANES, 5, words.data());
    noise_code(simd).fill_fast_words(state.data(), MP_TILE_LANES, rows - 5,
                                     &words[std::size_t{5} * MP_TILE_LANES]);
    noise_code(simd).convert_to_normals(words.data(), MP_TILE_LANES, rows, normals.data());
    std::size_t wrong = 0;
    for (std::size_t i = 0; i < rows * MP_TILE_LANES; ++i) {
      const std::uint32_t word = generators[i % MP_TILE_LANES].next();
      wrong += word != words[i] || normals[i] != mp::fast_table_normal(mp::fast_normal_rows, word)
                   ? 1
                   : 0;
    }
    BOOST_TEST(wrong == 0U, simd_names[simd]);

    std::fill_n(words.data(), MP_TILE_LANES, 1024);
    BOOST_TEST(
        !noise_code(simd).convert_to_normals(words.data(), MP_TILE_LANES, 1, normals.data()));
    words[17] = -1023;
    BOOST_TEST(noise_code(simd).convert_to_normals(words.data(), MP_TILE_LANES, 1, normals.data()));
  }
}

}  // namespace manypaths::test
