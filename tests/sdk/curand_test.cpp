// Against cuRAND's own code, compiled for the host.
#include "device/cuda/curand_on_host.hpp"

#include <manypaths/random/counters.hpp>

#include <boost/test/unit_test.hpp>

#include <curand.h>

#include <random>

#include "device/sobol.hpp"

BOOST_AUTO_TEST_CASE(the_direction_numbers_are_curands) {
  curandDirectionVectors32_t* theirs = nullptr;
  BOOST_TEST_REQUIRE(curandGetDirectionVectors32(&theirs, CURAND_DIRECTION_VECTORS_32_JOEKUO6) ==
                     0);
  const std::vector<std::uint32_t> ours = manypaths::sobol_directions(manypaths::sobol_dimensions);
  for (std::size_t i = 0; i < ours.size(); ++i) {
    BOOST_TEST_REQUIRE(manypaths::reverse_bits(ours[i]) == theirs[i / 32][i % 32], "entry " << i);
  }
}

BOOST_AUTO_TEST_CASE(philox_is_curands_stream_word_for_word) {
  std::mt19937_64 engine(3);
  for (int trial = 0; trial < 20000; ++trial) {
    const std::uint64_t seed = trial == 0 ? 0 : engine();
    const std::uint64_t path = trial == 0 ? 0 : engine();
    const std::uint64_t offset = trial == 0 ? 0 : engine() % (mp::declared_draw_limit - 12);
    curandStatePhilox4_32_10_t state;
    curand_init(seed, path, offset, &state);
    for (std::uint64_t draw = offset; draw < offset + 12; ++draw) {
      const mp::PhiloxBlock block =
          mp::Philox(seed)(mp::counter(path, mp::Purpose::normals, draw / 4));
      BOOST_TEST_REQUIRE(block.word[draw % 4] == curand(&state));
    }
  }
}
