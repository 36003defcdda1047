#include "store/superblock.hpp"

#include <array>
#include <bit>
#include <cstring>

namespace manypaths::h5 {
namespace {

constexpr std::size_t end_place = 28;
constexpr std::size_t checksum_place = 44;

// Jenkins's lookup3 hash of the bytes before the checksum. The library has no public call for it.
std::uint32_t checksum_of(std::string_view superblock) {
  std::array<std::uint32_t, 12> words{};
  std::memcpy(words.data(), superblock.data(), checksum_place);
  std::array<std::uint32_t, 3> state{};
  state.fill(0xdeadbeefU + checksum_place);
  for (std::size_t first = 0; first < words.size(); first += 3) {
    // Each block is mixed in before the next is added.
    constexpr std::array mixing{4, 6, 8, 16, 19, 4};
    for (std::size_t i = 0; first > 0 && i < mixing.size(); ++i) {
      std::uint32_t& other = state[(i + 2) % 3];
      state[i % 3] = (state[i % 3] - other) ^ std::rotl(other, mixing[i]);
      other += state[(i + 1) % 3];
    }
    for (std::size_t i = 0; i < 3; ++i) {
      state[i] += words[first + i];
    }
  }
  constexpr std::array ending{14, 11, 25, 16, 4, 14, 24};
  for (std::size_t i = 0; i < ending.size(); ++i) {
    const std::uint32_t other = state[(i + 1) % 3];
    state[(i + 2) % 3] = (state[(i + 2) % 3] ^ other) - std::rotl(other, ending[i]);
  }
  return state[2];
}

}  // namespace

std::optional<std::uint64_t> end_address(std::string_view superblock) {
  if (superblock.size() != superblock_bytes) {
    return std::nullopt;
  }
  std::uint64_t end = 0;
  std::memcpy(&end, &superblock[end_place], sizeof end);
  return with_end_address(std::string(superblock), end) == superblock ? std::optional(end)
                                                                      : std::nullopt;
}

std::string with_end_address(std::string superblock, std::uint64_t end) {
  std::memcpy(&superblock[end_place], &end, sizeof end);
  const std::uint32_t checksum = checksum_of(superblock);
  std::memcpy(&superblock[checksum_place], &checksum, sizeof checksum);
  return superblock;
}

}  // namespace manypaths::h5
