// A step that runs one path at a time still gets its first draws from vectors. It would otherwise
// wait for Philox and for a logarithm before each of its branches.
#pragma once

#include <manypaths/detail/cpu/lane_streams.hpp>
#include <manypaths/random/continuous.hpp>
#include <utility>

namespace mp::detail {

// It starts as zeros, and learns from the steps what is worth drawing.
struct DrawnAhead {
  static constexpr std::uint32_t max_pairs = 8;

  // Gives the pairs that each lane then has for the tile's step `i`.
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
      in_all_lanes(
          [&](int lane) { exponentials[position][lane] = exponential_of(pairs[position][lane]); });
    }
    return usual_pairs;
  }

  static double exponential_of(std::uint64_t pair) {
    const struct {
      [[nodiscard]] std::uint64_t bits() const { return pair; }
      std::uint64_t pair;
    } source{pair};
    return fine_exponential(source);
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
  DrawnAhead* ahead;
  std::uint32_t pairs;  // that it has
  int lane;
};

// Base is a DrawContext.
template <class Base>
class DrawsAhead : public Base {
 public:
  DrawsAhead(const auto& position, Purpose purpose, const PathOpening& opening)
      : Base(position, purpose,
             [&](Stream& stream) {
               if (opening.demand != nullptr) {
                 stream.open_fast(static_cast<std::uint32_t>(opening.demand[0]),
                                  opening.demand[lanes]);
               }
             }),
        ahead_(opening.ahead),
        pairs_(opening.pairs),
        lane_(opening.lane) {}

  std::uint64_t bits() {
    const std::uint32_t position = stream().position();
    if (position < pairs_) {
      stream().skip();
      return ahead_->pairs[position][lane_];
    }
    if (position == pairs_ && ahead_ != nullptr) {
      ++ahead_->lanes_short_of_pairs;
    }
    return Base::bits();
  }

  bool take_if_below(std::uint32_t limit) {
    const std::uint32_t position = stream().position();
    if (position >= pairs_) {
      if (position == pairs_ && ahead_ != nullptr) {
        ++ahead_->lanes_short_of_pairs;
      }
      return Base::take_if_below(limit);
    }
    const bool is_below = ahead_->pairs[position][lane_] >> 32 < limit;
    if (is_below) {
      stream().skip();
    }
    return is_below;
  }

  double standard_exponential() {
    if (const std::uint32_t position = stream().position(); position < pairs_) {
      if ((ahead_->usual_exponentials >> position & 1) != 0) {
        stream().skip();
        return ahead_->exponentials[position][lane_];
      }
      ++ahead_->missed_exponentials[position];
    }
    return fine_exponential(*this);
  }

  auto& source() {
    leave_pairs();
    return Base::source();
  }

  // The failure would move the stream's position.
  void fail(const char* reason = nullptr) {
    leave_pairs();
    Base::fail(reason);
  }

 private:
  Stream& stream() { return Base::source().stream(); }

  void leave_pairs() {
    if (pairs_ != 0 && stream().position() < std::exchange(pairs_, 0)) {
      stream().recover_block();
    }
  }

  DrawnAhead* ahead_;
  std::uint32_t pairs_;
  int lane_;
};

}  // namespace mp::detail
