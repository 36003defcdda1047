// A step that runs one path at a time still gets its first draws from vectors. It would otherwise
// wait for Philox and for a logarithm before each of its branches.
#pragma once

#include <manypaths/detail/cpu/lane_streams.hpp>
#include <manypaths/random/continuous.hpp>
#include <utility>

namespace mp::detail {

// The first draws of one step, for all of a tile's lanes. The cache starts zeroed, and draws more
// in advance after a step in which many lanes missed it.
struct DrawCache {
  static constexpr std::uint32_t max_pairs = 8;

  // Fills the cache for the tile's step `i`, and returns the pairs that each lane then has.
  std::uint32_t draw(const mp_tile& tile, std::uint64_t i, int running) {
    // A draw for every lane costs as much as this many single ones.
    constexpr int worth = lanes / 5;
    if (std::exchange(lanes_short_of_pairs, 0) > worth && usual_pairs < max_pairs) {
      usual_pairs += 2;
    }
    for (std::uint32_t position = 0; position < usual_pairs; ++position) {
      usual_exponentials |=
          std::exchange(missed_exponentials[position], 0) > worth ? 1U << position : 0;
    }
    if (running <= worth || usual_pairs == 0) {
      return 0;
    }
    alignas(64) static constexpr std::int64_t at_start[lanes]{};
    streams.go_to(tile, i);
    streams.read(lanes, at_start, static_cast<int>(usual_pairs), pairs);
    MP_KEEP_CPU_LOOP
    for (std::uint32_t left = usual_exponentials; left != 0; left &= left - 1) {
      const int position = std::countr_zero(left);
      in_all_lanes([&](int lane) {
        GivenPairs source{pairs[position][lane]};
        exponentials[position][lane] = fine_exponential(source);
      });
    }
    return usual_pairs;
  }

  LaneStreams streams;
  alignas(64) std::uint64_t pairs[max_pairs + 2][lanes];
  double exponentials[max_pairs][lanes];
  std::uint32_t usual_pairs;         // an even number
  std::uint32_t usual_exponentials;  // a bit for each pair
  int lanes_short_of_pairs;
  int missed_exponentials[max_pairs];
};

struct PathOpening {
  const std::uint64_t* demand;  // the lane's, as in a tile
  DrawCache* cache;
  std::uint32_t pairs;  // in the cache
  int lane;
  std::uint32_t position;  // in the stream; unless it is 0, there is no cache
};

// A DrawContext that reads the cache for as long as that lasts, and then its own stream.
template <class Base>
class CachedDraws : public Base {
 public:
  CachedDraws(const auto& position, Purpose purpose, const PathOpening& opening)
      : Base(position, purpose,
             [&](Stream& stream) {
               if (opening.demand != nullptr) {
                 stream.open_fast(static_cast<std::uint32_t>(opening.demand[0]),
                                  opening.demand[lanes]);
               }
               if (!MP_USUAL(opening.position == 0)) {
                 stream.seek(opening.position);
               }
             }),
        cache_(opening.cache),
        pairs_(opening.pairs),
        lane_(opening.lane) {}

  std::uint64_t bits() {
    if (!has_next_pair()) {
      return Base::bits();
    }
    const std::uint64_t pair = cache_->pairs[stream().position()][lane_];
    stream().skip();
    return pair;
  }

  bool take_if_below(std::uint32_t limit) {
    if (!has_next_pair()) {
      return Base::take_if_below(limit);
    }
    const bool is_below = cache_->pairs[stream().position()][lane_] >> 32 < limit;
    if (is_below) {
      stream().skip();
    }
    return is_below;
  }

  double standard_exponential() {
    if (const std::uint32_t position = stream().position(); position < pairs_) {
      if ((cache_->usual_exponentials >> position & 1) != 0) {
        stream().skip();
        return cache_->exponentials[position][lane_];
      }
      ++cache_->missed_exponentials[position];
    }
    return fine_exponential(*this);
  }

  auto& source() {
    leave_pairs();
    return Base::source();
  }

  // Failing sets a flag in the stream's position, so stop reading the cache first.
  void fail(const char* reason = nullptr) {
    leave_pairs();
    Base::fail(reason);
  }

 private:
  Stream& stream() { return Base::source().stream(); }

  // Counts the first miss of a step.
  bool has_next_pair() {
    const std::uint32_t position = stream().position();
    if (position == pairs_ && cache_ != nullptr) {
      ++cache_->lanes_short_of_pairs;
    }
    return position < pairs_;
  }

  void leave_pairs() {
    if (pairs_ != 0 && stream().position() < std::exchange(pairs_, 0)) {
      stream().recover_block();
    }
  }

  DrawCache* cache_;
  std::uint32_t pairs_;
  int lane_;
};

}  // namespace mp::detail
