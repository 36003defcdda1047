// Random words on demand. Each step has a stream of its own, so an extra draw in one step never
// shifts the numbers of another.
#pragma once

#include <manypaths/random/sfc32.hpp>
#include <type_traits>

namespace mp {

// The generators that some code serves. A kernel has one, and the CPU's code has both.
enum class Generators : std::uint8_t { philox, fast, both };

// Under Philox, the stream is a run of blocks. Under the fast generator it is a stretch of
// SplitMix64 (Steele, Lea and Flood, 2014), whose first 32 bits are replaced by a word of the
// path's sfc32. That word costs less, and is often all that a step needs.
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

  // Before any draw, this supplies the step's word, and the key from fast_demand_key.
  MP_FN void open_fast(std::uint32_t word, std::uint64_t key) {
    first_ = word;
    spare_ = key;
    is_fast_ = true;
  }

  // The next two words, the first in the low half. Past `length` words, the step fails.
  template <Generators Served = Generators::both>
  MP_FN std::uint64_t bits() {
    const std::uint64_t pair = next_pair<Served>(spare_);
    ++pairs_drawn_;
    return pair ^ (std::uint64_t{flip_} << 32 | flip_);
  }

  // Takes the next two words only if the second is below the limit.
  template <Generators Served = Generators::both>
  MP_FN bool take_if_below(std::uint32_t limit) {
    std::uint64_t spare = spare_;
    const bool is_below =
        (static_cast<std::uint32_t>(next_pair<Served>(spare) >> 32) ^ flip_) < limit;
    if (is_below) {
      spare_ = spare;
      ++pairs_drawn_;
    }
    return is_below;
  }

  [[nodiscard]] MP_FN std::uint32_t position() const { return pairs_drawn_; }

  // Passes over a pair that the caller already has. Under Philox this leaves the spare pair stale,
  // so the caller must also supply the rest of that block, or call recover_block.
  MP_FN void skip() { ++pairs_drawn_; }

  // Recomputes the spare pair if the stream stands in the middle of a block of Philox.
  MP_FN void recover_block() {
    if (!is_fast_ && pairs_drawn_ % 2 == 1) {
      --pairs_drawn_;
      bits();
    }
  }

  MP_FN void seek(std::uint32_t position) {
    pairs_drawn_ = position;
    recover_block();
  }

  // All that a stream of the same step needs to go on from where this one is.
  struct Mark {
    std::uint32_t position;
    std::uint64_t spare;
  };
  [[nodiscard]] MP_FN Mark mark() const { return {pairs_drawn_, spare_}; }
  MP_FN void go_to(const Mark& mark) {
    pairs_drawn_ = mark.position;
    spare_ = is_fast_ ? spare_ : mark.spare;
  }

  // Goes on from where a copy of this stream has got to.
  template <Generators Served>
  MP_FN void catch_up(const Stream& copy) {
    pairs_drawn_ = copy.pairs_drawn_;
    if constexpr (Served != Generators::fast) {
      spare_ = copy.spare_;
    }
  }

  // A pair of the fast generator's stream. Position is an unsigned type.
  template <class Position>
  MP_FN static std::uint64_t fast_pair(std::uint64_t word, std::uint64_t key, std::uint32_t step,
                                       Position position) {
    const std::uint64_t mixed =
        split_mix(key, Position{step % steps_per_seed * (length / 2)} + position);
    return position == 0 ? word << 32 | (mixed & 0xffffffff) : mixed;
  }

  // The count of draws also holds the failure, so that a step ends with one test for both.
  MP_FN void fail() { pairs_drawn_ |= failure; }
  [[nodiscard]] MP_FN bool exhausted() const { return (pairs_drawn_ & ~failure) > length / 2; }
  [[nodiscard]] MP_FN bool failed() const { return pairs_drawn_ > length / 2; }

 private:
  static constexpr std::uint32_t failure = 1U << 31;

  // A new block of Philox leaves its second pair in `spare`.
  template <Generators Served>
  MP_FN std::uint64_t next_pair(std::uint64_t& spare) const {
    if (Served == Generators::fast || (Served == Generators::both && is_fast_)) {
      return fast_pair(first_, spare, step_, pairs_drawn_);
    }
    if (pairs_drawn_ % 2 == 1) {
      return spare;
    }
    const PhiloxBlock block =
        (*philox_)(counter(path_, purpose_, step_, pairs_drawn_ / 2 % counter_details));
    spare = std::uint64_t{block.word[3]} << 32 | block.word[2];
    return std::uint64_t{block.word[1]} << 32 | block.word[0];
  }

  const Philox* philox_;
  std::uint64_t path_;
  std::uint64_t first_ = 0;
  std::uint64_t spare_ = 0;  // the second pair of Philox's block, or the fast generator's key
  std::uint32_t step_;
  std::uint32_t flip_;
  std::uint32_t pairs_drawn_ = 0;
  Purpose purpose_;
  bool is_fast_ = false;
};

// All that a sampler needs of a step: its stream, and a way to fail the path.
class Source {
 public:
  MP_FN explicit Source(const Stream& stream) : stream_(stream) {}

  template <Generators Served = Generators::both>
  MP_FN std::uint64_t bits() {
#ifdef __CUDA_ARCH__
    // Draws come in loops, out of which nvcc would hoist every constant, at the cost of occupancy.
    asm volatile("" ::: "memory");
#endif
    return stream_.bits<Served>();
  }
  MP_FN void fail(const char* /*reason*/ = nullptr) { stream_.fail(); }
  [[nodiscard]] MP_FN std::uint32_t position() const { return stream_.position(); }
  [[nodiscard]] MP_FN bool exhausted() const { return stream_.exhausted(); }
  [[nodiscard]] MP_FN bool failed() const { return stream_.failed(); }

 protected:
  Stream stream_;
};

// A source whose generator is known when it is compiled, so that samplers carry no other's code.
template <Generators Served>
class SourceFor : public Source {
 public:
  MP_FN explicit SourceFor(const Stream& stream) : Source(stream) {}

  MP_FN std::uint64_t bits() { return Source::bits<Served>(); }
  MP_FN bool take_if_below(std::uint32_t limit) { return stream_.take_if_below<Served>(limit); }
  MP_FN Stream& stream() { return stream_; }
  MP_FN void catch_up(const SourceFor& copy) { stream_.catch_up<Served>(copy.stream_); }
};

}  // namespace mp
