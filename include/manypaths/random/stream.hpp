// Random words on demand. Each step has a stream of its own, so an extra draw in one step never
// shifts the numbers of another.
#pragma once

#include <manypaths/random/counters.hpp>

namespace mp {

class Stream {
 public:
  static constexpr std::uint32_t length = 4 * counter_details;

  // A path that has the bit `mirror` gets the complement of the stream of the path without it.
  MP_FN Stream(const Philox& philox, std::uint64_t path, Purpose purpose, std::uint32_t step,
               std::uint32_t mirror = 0)
      : philox_(&philox),
        path_(path & ~std::uint64_t{mirror}),
        step_(step),
        flip_((path & mirror) != 0 ? ~0U : 0U),
        purpose_(purpose) {}

  // The next two words, the first in the low half. Past `length` words the stream repeats.
  MP_FN std::uint64_t bits() {
    const std::uint32_t pair = pairs_drawn_++;
    if (pair % 2 == 1) {
      return spare_;
    }
    const PhiloxBlock block =
        (*philox_)(counter(path_, purpose_, step_, pair / 2 % counter_details));
    spare_ = std::uint64_t{block.word[3] ^ flip_} << 32 | (block.word[2] ^ flip_);
    return std::uint64_t{block.word[1] ^ flip_} << 32 | (block.word[0] ^ flip_);
  }

  [[nodiscard]] MP_FN bool exhausted() const { return pairs_drawn_ > length / 2; }

 private:
  const Philox* philox_;
  std::uint64_t path_;
  std::uint64_t spare_ = 0;
  std::uint32_t step_;
  std::uint32_t flip_;
  std::uint32_t pairs_drawn_ = 0;
  Purpose purpose_;
};

// All that a sampler needs of a step: its stream, and a way to fail the path.
class Source {
 public:
  MP_FN explicit Source(const Stream& stream) : stream_(stream) {}

  MP_FN std::uint64_t bits() {
#ifdef __CUDA_ARCH__
    // Draws come in loops, out of which nvcc would hoist every constant, at the cost of occupancy.
    asm volatile("" ::: "memory");
#endif
    return stream_.bits();
  }
  MP_FN void fail(const char* /*reason*/ = nullptr) { failed_ = true; }
  [[nodiscard]] MP_FN bool exhausted() const { return stream_.exhausted(); }
  [[nodiscard]] MP_FN bool failed() const { return failed_ || exhausted(); }

 private:
  Stream stream_;
  bool failed_ = false;
};

}  // namespace mp
