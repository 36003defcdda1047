// The words of --generator fast: Doty-Humphrey's small fast counting generator, sfc32, which takes
// a quarter of Philox's time for a word.
//
// A path has one for its normals, one for its uniforms and one for its draws on demand. Philox
// seeds each afresh every 64 steps, and a step takes a fixed number of words, so any step is within
// reach.
#pragma once

#include <manypaths/random/counters.hpp>

namespace mp {

inline constexpr std::uint32_t steps_per_seed = 64;

MP_FN PhiloxBlock fast_seed_counter(std::uint64_t path, Purpose purpose, std::uint32_t step) {
  return counter(path, Purpose::fast_seed, step / steps_per_seed,
                 static_cast<std::uint32_t>(purpose));
}

// Its whole state is random from the start, so it needs no warming up. The counter rules out short
// cycles, whatever the seed.
struct Sfc32 {
  Sfc32() = default;
  MP_FN explicit Sfc32(const PhiloxBlock& seed)
      : a(seed.word[0]), b(seed.word[1]), c(seed.word[2]), calls(seed.word[3]) {}

  // The generator as it stands before `step`, where each step takes `words`.
  MP_FN static Sfc32 before(const PhiloxBlock& seed, std::uint32_t step, std::uint32_t words) {
    Sfc32 generator(seed);
    MP_KEEP_LOOP
    for (std::uint32_t left = step % steps_per_seed * words; left > 0; --left) {
      generator.next();
    }
    return generator;
  }

  MP_FN std::uint32_t next() {
    const std::uint32_t word = a + b + calls++;
    a = b ^ (b >> 9);
    b = c * 9;
    c = (c << 21 | c >> 11) + word;
    return word;
  }

  // Undoes next().
  MP_FN void step_back() {
    constexpr std::uint32_t inverse_of_9 = 0x38e38e39;
    const std::uint32_t earlier_c = b * inverse_of_9;
    const std::uint32_t word = c - (earlier_c << 21 | earlier_c >> 11);
    b = a ^ a >> 9 ^ a >> 18 ^ a >> 27;
    c = earlier_c;
    a = word - b - --calls;
  }

  std::uint32_t a;
  std::uint32_t b;
  std::uint32_t c;
  std::uint32_t calls;
};

// The seed of the words for draws on demand also gives the key of those steps' further bits.
MP_FN std::uint64_t fast_demand_key(std::uint32_t seed_word0, std::uint32_t seed_word1) {
  return std::uint64_t{seed_word1} << 32 | seed_word0;
}

// Output number `place` of SplitMix64 with this seed.
MP_FN std::uint64_t split_mix(std::uint64_t seed, std::uint64_t place) {
  std::uint64_t z = seed + (place + 1) * 0x9e3779b97f4a7c15;
  z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
  z = (z ^ z >> 27) * 0x94d049bb133111eb;
  return z ^ z >> 31;
}

}  // namespace mp
