// A block's own sums of weights or derivatives, in shared memory, where additions are far quicker
// than in global memory. The sums are exact integers, so the detour changes no bit.
#pragma once

#include <manypaths/kernels.h>

#include <manypaths/detail/autodiff/node_scores.hpp>

namespace mp::detail {

// Each sum is a signed integer of 64 bits. Shared memory adds only 32 bits at a time, so the low
// halves of all sums come first, and then the high ones.
class BlockSums {
 public:
  static constexpr unsigned bytes_each = MP_BLOCK_SUM_BYTES;

  // All of a block's threads construct it together.
  MP_DEVICE BlockSums(void* memory, unsigned count)
      : halves_(static_cast<unsigned*>(memory)), count_(count) {
    for (unsigned half = threadIdx.x; half < 2 * count; half += blockDim.x) {
      halves_[half] = 0;
    }
    if (count != 0) {
      __syncthreads();
    }
  }

  [[nodiscard]] MP_DEVICE unsigned count() const { return count_; }

  // Returns a sum's address in shared memory. The empty statement keeps nvcc from working that out
  // anew for each addition.
  [[nodiscard]] MP_DEVICE unsigned address_of(unsigned sum) const {
    auto address = static_cast<unsigned>(__cvta_generic_to_shared(halves_ + sum));
    asm("" : "+r"(address));
    return address;
  }

  // Adds each amount, which must be smaller than 2^62, to the sum that lies `beyond` sums after its
  // address. If sum k wraps around, overflow(k, sign) must add the lost sign * 2^64 elsewhere.
  template <int Count>
  MP_DEVICE void add(const unsigned (&addresses)[Count], unsigned beyond,
                     const std::int64_t (&amounts)[Count], const auto& overflow) const {
    unsigned highs[Count];
    unsigned overflows[Count];
    unsigned any = 0;
    MP_UNROLL
    for (int k = 0; k < Count; ++k) {
      const unsigned low = fetch_add(addresses[k] + 4 * beyond, static_cast<unsigned>(amounts[k]));
      const std::uint64_t carry = (std::uint64_t{low} + static_cast<unsigned>(amounts[k])) >> 32;
      highs[k] = static_cast<unsigned>((amounts[k] >> 32) + carry);
    }
    MP_UNROLL
    for (int k = 0; k < Count; ++k) {
      const unsigned before = fetch_add(addresses[k] + 4 * (beyond + count_), highs[k]);
      const unsigned after = before + highs[k];
      // A signed sum has overflowed if its sign is unlike that of both terms.
      overflows[k] = (before ^ after) & (highs[k] ^ after);
      any |= overflows[k];
    }
    if (any >> 31 != 0) {
      MP_UNROLL
      for (int k = 0; k < Count; ++k) {
        if (overflows[k] >> 31 != 0) {
          overflow(k, highs[k] >> 31 != 0 ? -1 : 1);
        }
      }
    }
  }

  // All of a block's threads call this together. take(sum, amount) gets each sum that is not 0.
  MP_DEVICE void hand_over(const auto& take) const {
    __syncthreads();
    for (unsigned sum = threadIdx.x; sum < count_; sum += blockDim.x) {
      const std::uint64_t amount = std::uint64_t{halves_[count_ + sum]} << 32 | halves_[sum];
      if (amount != 0) {
        take(sum, static_cast<std::int64_t>(amount));
      }
    }
  }

 private:
  MP_DEVICE static unsigned fetch_add(unsigned address, unsigned amount) {
    unsigned before = 0;
    asm volatile("atom.shared.add.u32 %0, [%1], %2;" : "=r"(before) : "r"(address), "r"(amount));
    return before;
  }

  unsigned* halves_;
  unsigned count_;
};

// Takes the place of a path's NodeScores. Very large and very small derivatives, which are rare,
// still go through the NodeScores to global memory.
template <int Outputs, int Count>
class BlockScores {
 public:
  using Global = NodeScores<Outputs, Count>;

  // The sums of the path's tally group start at `first_sum`.
  MP_DEVICE BlockScores(const Global& global, const BlockSums& sums, unsigned first_sum)
      : global_(global), sums_(sums), first_sum_(first_sum) {}

  MP_DEVICE void operator()(int table, const typename Global::Corners& all, unsigned chosen) const {
    const typename Global::Targets targets = global_.targets(table);
    if (targets.units[0] == 0) {
      return;  // a table that is not wanted has no sums
    }
    unsigned addresses[Outputs];
    MP_UNROLL
    for (int output = 0; output < Outputs; ++output) {
      addresses[output] = sums_.address_of(first_sum_ + targets.first_sum[output]);
    }
    MP_UNROLL
    for (int corner = 0; corner < Count; ++corner) {
      if ((chosen >> corner & 1) != 0) {
        add(table, all[corner], targets.units, addresses);
      }
    }
  }

 private:
  MP_DEVICE void add(int table, const Corner<Outputs>& corner, const double (&scales)[Outputs],
                     const unsigned (&addresses)[Outputs]) const {
    std::int64_t amounts[Outputs];
    bool is_ordinary = true;
    MP_UNROLL
    for (int output = 0; output < Outputs; ++output) {
      const double units = corner.derivatives[output] * scales[output];
      is_ordinary &= has_ordinary_size(units) | (corner.derivatives[output] == 0);
      amounts[output] = nearest_integer(units);
    }
    if (is_ordinary) {
      sums_.add(addresses, corner.node, amounts,
                [&](int output, int sign) { global_.add_high(table, output, corner.node, sign); });
    } else {
      add_to_global(global_, table, corner);
    }
  }

  __device__ __noinline__ static void add_to_global(Global global, int table,
                                                    Corner<Outputs> corner) {
    global.add(table, corner);
  }

  Global global_;
  BlockSums sums_;
  unsigned first_sum_;
};

}  // namespace mp::detail
