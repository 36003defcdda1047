// Scrambled Sobol points. The CPU and the GPU share this code.
#pragma once

#include <manypaths/random/philox.hpp>

#include <cstdint>
#include <vector>

namespace manypaths {

inline constexpr std::uint32_t sobol_dimensions = 3667;
inline constexpr int sobol_bits = 32;

// Joe and Kuo's (2008) direction numbers, [dimension][bit], with their bits reversed.
std::vector<std::uint32_t> sobol_directions(std::uint32_t dimensions);

MP_FN std::uint32_t reverse_bits(std::uint32_t word) {
#ifdef __CUDA_ARCH__
  return __brev(word);
#else
  word = (word >> 1 & 0x55555555) | (word & 0x55555555) << 1;
  word = (word >> 2 & 0x33333333) | (word & 0x33333333) << 2;
  return __builtin_bswap32((word >> 4 & 0x0f0f0f0f) | (word & 0x0f0f0f0f) << 4);
#endif
}

// One coordinate of a point, in Gray code order, with its bits reversed.
MP_FN std::uint32_t sobol_coordinate(const std::uint32_t* directions, std::uint32_t point) {
  std::uint32_t word = 0;
  for (std::uint32_t gray = point ^ point >> 1; gray != 0; gray >>= 1, ++directions) {
    word ^= (gray & 1) != 0 ? *directions : 0;
  }
  return word;
}

// Owen's nested scramble by hashing, after Laine and Karras (2011) and Burley (2020). In a reversed
// word, sums and products let each digit depend on the more significant ones alone, so nets stay
// nets. The last step is a random digital shift, which makes every point exactly uniform.
MP_FN std::uint32_t scramble(std::uint32_t reversed, const mp::PhiloxBlock& key) {
  std::uint32_t word = reversed + key.word[0];
  word ^= word * (key.word[1] & ~1U);
  word *= key.word[2] | 1;
  word ^= word * 0x9e3779ba;
  word += key.word[1] >> 13 | key.word[2] << 19;
  word ^= word * 0xbb67ae86;
  return reverse_bits(word) ^ key.word[3];
}

}  // namespace manypaths
