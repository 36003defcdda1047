// Philox4x32-10 (Salmon, Moraes, Dror and Shaw, SC11): 128 random bits from a counter and a key.
#pragma once

#include <manypaths/detail/compiler.hpp>

#include <cstdint>

namespace mp {

struct PhiloxBlock {
  std::uint32_t word[4];
};

class Philox {
 public:
  static constexpr int rounds = 10;
  static constexpr std::uint32_t multiplier0 = 0xD2511F53;
  static constexpr std::uint32_t multiplier1 = 0xCD9E8D57;

  // The round keys are worked out once, so that a kernel reads them as constants.
  MP_FN explicit Philox(std::uint64_t seed) {
    for (std::uint32_t round = 0; round < rounds; ++round) {
      keys_[round][0] = static_cast<std::uint32_t>(seed) + round * 0x9E3779B9;
      keys_[round][1] = static_cast<std::uint32_t>(seed >> 32) + round * 0xBB67AE85;
    }
  }

  [[nodiscard]] MP_FN std::uint32_t key(int round, int half) const { return keys_[round][half]; }

  MP_FN PhiloxBlock operator()(PhiloxBlock counter) const {
    MP_UNROLL
    for (const auto& key : keys_) {
      const std::uint64_t first = std::uint64_t{multiplier0} * counter.word[0];
      const std::uint64_t second = std::uint64_t{multiplier1} * counter.word[2];
      counter = {{static_cast<std::uint32_t>(second >> 32) ^ counter.word[1] ^ key[0],
                  static_cast<std::uint32_t>(second),
                  static_cast<std::uint32_t>(first >> 32) ^ counter.word[3] ^ key[1],
                  static_cast<std::uint32_t>(first)}};
    }
    return counter;
  }

 private:
  std::uint32_t keys_[rounds][2]{};
};

}  // namespace mp
