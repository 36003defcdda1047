// How a step keeps its vectors although a sampler or a look-up in it needs a loop.
//
// The step makes a request instead, and goes on with a likely value. A server then answers the
// requests of all lanes together, and the step is taken again from the same state, now with the
// answer. A pass that makes no new request counts.
#pragma once

#include <manypaths/detail/cpu/lane_streams.hpp>

namespace mp::detail {

struct Requests;

// It answers the requests of these lanes, and gives those of them that got only a likely value.
using Server = LaneSet (*)(Requests&, LaneSet, int table);

// The last point that was placed on an axis, for each lane. The next field mostly has the same.
struct PlacedPoints {
  alignas(64) double point[lanes];
  std::int64_t low[lanes];  // as in a GridPlace
  double share[lanes];
  std::int64_t to_high;
  LaneSet unusual;  // lanes for which the rest does not hold
  const mp_grid_axis* axis;
  std::uint64_t rules;
};

// What passes between a tile's step and the servers. It lies in the tile's workspace, and starts as
// zeros. A lane that needs more than it has room for is stepped alone.
struct Requests {
  static constexpr int max_pairs = 24;
  static constexpr int max_answers = 24;
  static constexpr std::uint64_t step_alone = 1;  // in place of a server

  // What a pass reads: the pairs of words that the step itself will draw, and the answers so far.
  alignas(64) std::uint64_t pairs[max_pairs + 2][lanes];
  double answers[max_answers][lanes];
  std::int64_t answered[lanes];

  // What it writes, up to its first request without an answer.
  std::uint64_t server[lanes];  // its address, or 0 for no request
  std::int64_t table[lanes];
  double arguments[MP_MAX_AXES][lanes];
  std::int64_t pairs_drawn[lanes];
  std::int64_t pairs_read[lanes];  // one more, if it has looked at the next

  std::int64_t pairs_supplied[lanes];
  std::int64_t pairs_served[lanes];  // that samplers have taken from the stream
  PlacedPoints placed[MP_MAX_AXES];
  LaneStreams streams;
  const mp_grid* grids;
  int round;                 // each lane that waits has had this many answers
  std::int64_t usual_pairs;  // that a step reads; it is kept from one tile to the next
};

// One lane's share of that, in registers. Its arrays are queues that move up at each use, so that
// every index is a constant; the compiler drops the entries that no use can reach.
class LaneRequests {
 public:
  LaneRequests(const Requests& all, int lane)
      : answers_left_(all.answered[lane]), zero_(static_cast<std::uint64_t>(answers_left_) >> 63) {
    MP_UNROLL
    for (int i = 0; i < Requests::max_pairs; ++i) {
      pairs_[i] = all.pairs[i][lane];
    }
    MP_UNROLL
    for (int i = 0; i < Requests::max_answers; ++i) {
      answers_[i] = all.answers[i][lane];
    }
  }

  [[nodiscard]] std::uint64_t look_at_pair() {
    pairs_read_ = server_ == 0 ? pairs_drawn_ + 1 : pairs_read_;
    return pairs_[0];
  }

  // Beyond the supply it gives other random bits, on which any loop of the model's ends.
  std::uint64_t draw_pair() {
    const std::uint64_t pair = look_at_pair();
    pairs_drawn_ = server_ == 0 ? pairs_drawn_ + 1 : pairs_drawn_;
    move_up(pairs_, split_mix(pair, 0));
    return pair;
  }

  template <int Count>
  double request(Server server, int table, const double (&arguments)[Count], double likely) {
    const bool is_new = answers_left_ == 0;
    server_ = is_new ? reinterpret_cast<std::uint64_t>(server) : server_;
    table_ = is_new ? table : table_;
    MP_UNROLL
    for (int i = 0; i < Count; ++i) {
      arguments_[i] = pick(is_new, arguments[i], arguments_[i]);
    }
    const double value = pick(answers_left_ > 0, answers_[0], likely);
    move_up(answers_, 0.0);
    --answers_left_;
    ++requests_;
    return value;
  }

  void ask_to_step_alone() {
    server_ = Requests::step_alone;
    answers_left_ = -1;
  }

  // The compiler cannot tell that it is the same in all lanes.
  [[nodiscard]] std::uint64_t zero() const { return zero_; }
  [[nodiscard]] std::int64_t requests() const { return requests_; }

  void report(Requests& all, int lane) const {
    all.server[lane] = server_;
    all.table[lane] = table_;
    MP_UNROLL
    for (int i = 0; i < MP_MAX_AXES; ++i) {
      all.arguments[i][lane] = arguments_[i];
    }
    all.pairs_drawn[lane] = pairs_drawn_;
    all.pairs_read[lane] = pairs_read_;
  }

 private:
  template <class Item, int Count>
  static void move_up(Item (&queue)[Count], Item last) {
    MP_UNROLL
    for (int i = 0; i + 1 < Count; ++i) {
      queue[i] = queue[i + 1];
    }
    queue[Count - 1] = last;
  }

  std::uint64_t pairs_[Requests::max_pairs];
  double answers_[Requests::max_answers];
  std::int64_t answers_left_;
  std::uint64_t zero_;
  std::int64_t requests_ = 0;
  std::uint64_t server_ = 0;
  std::int64_t table_ = 0;
  double arguments_[MP_MAX_AXES]{};
  std::int64_t pairs_drawn_ = 0;
  std::int64_t pairs_read_ = 0;
};

}  // namespace mp::detail
