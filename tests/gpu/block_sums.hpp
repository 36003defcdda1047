// Adds numbers up in one block's shared memory.
#pragma once

#include <cstdint>
#include <vector>

namespace manypaths::test {

// The whole sum is wraps * 2^64 + rest.
struct BlockSum {
  std::int64_t rest;
  std::int64_t wraps;
};

// Amount i goes to the sum i % count.
std::vector<BlockSum> sum_in_a_block(const std::vector<std::int64_t>& amounts, unsigned count);

}  // namespace manypaths::test
