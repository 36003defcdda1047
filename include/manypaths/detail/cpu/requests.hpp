// Vectorises a step in which a sampler or a look-up needs a loop.
//
// The step makes a request instead, and goes on with a likely value. A server then answers the
// requests of all lanes together, and the step is taken again from the same state, now with the
// answer. The first pass that makes no new request gives the step's result.
#pragma once

#include <manypaths/detail/cpu/lane_streams.hpp>

namespace mp::detail {

struct Requests;

// A server answers the requests of some lanes, and returns those that got only a likely value.
using Server = LaneSet (*)(Requests&, LaneSet, int table);

// Each lane's last point on an axis, and its cell. The next field usually has the same point.
struct PlacedPoints {
  alignas(64) double point[lanes];
  std::int64_t low[lanes];  // as in a GridPlace
  double share[lanes];
  std::int64_t to_high;
  LaneSet unusual;  // lanes whose cell is unreliable, and which must step alone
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
  std::int64_t pairs_put_back[lanes];  // 1 if its request is to begin with the last of those

  std::int64_t pairs_supplied[lanes];
  std::int64_t pairs_served[lanes];  // that samplers, or earlier calls, have taken from the stream
  PlacedPoints placed[MP_MAX_AXES];
  LaneStreams streams;
  const mp_grid* grids;
  bool has_random_pairs;
  int round;                 // each lane that waits has had this many answers
  std::int64_t usual_pairs;  // supplied before a step; kept from one tile to the next
};

// A lane's column of an array. g++ cannot vectorise a load under a condition, at an index that
// differs between lanes, so this loads all rows first and chooses among them. The compiler drops
// the rows that an index cannot reach.
template <class Item, int Rows>
class Column {
 public:
  Column(const Item (*rows)[lanes], int lane)
      : Column(rows, lane, std::make_integer_sequence<int, Rows>{}) {}

  // A row beyond the last gives an arbitrary item.
  Item operator[](std::int64_t row) const { return from<Rows - 1>(row); }

 private:
  template <int... Row>
  Column(const Item (*rows)[lanes], int lane, std::integer_sequence<int, Row...> /*rows*/)
      : items_{rows[Row][lane]...} {}

  template <int Last>
  [[nodiscard]] Item from(std::int64_t row) const {
    const Item last = items_[Last];
    if constexpr (Last == 0) {
      return last;
    } else {
      const Item earlier = from<Last - 1>(row);
      return row >= Last ? last : earlier;
    }
  }

  Item items_[Rows];
};

// One lane's share of the requests, in registers.
class LaneRequests {
  static_assert(MP_MAX_AXES == 4);

 public:
  LaneRequests(const Requests& all, int lane)
      : pairs_(all.pairs, lane), answers_(all.answers, lane), answered_(all.answered[lane]) {}

  std::uint64_t draw_pair() {
    const std::uint64_t pair = pairs_[draws_];
    move_on(1);
    return pair;
  }

  // Like Stream::take_if_below, and valid only before the first request. A pair that is not below
  // the limit returns to the stream, but keeps its row for later passes. Limit 0 reads none.
  bool take_if_below(std::uint64_t limit) {
    const auto looked = static_cast<std::int64_t>(-limit >> 63);
    const auto taken = static_cast<std::int64_t>(((pairs_[draws_] >> 32) - limit) >> 63);
    move_on(looked);
    pairs_put_back_ += looked - taken;
    return taken != 0;
  }

  double request(Server server, int table, double likely, double a, double b = 0, double c = 0,
                 double d = 0) {
    const bool is_new = requests_ == answered_;
    server_ = is_new ? reinterpret_cast<std::uint64_t>(server) : server_;
    table_ = is_new ? table : table_;
    arguments_[0] = pick(is_new, a, arguments_[0]);
    arguments_[1] = pick(is_new, b, arguments_[1]);
    arguments_[2] = pick(is_new, c, arguments_[2]);
    arguments_[3] = pick(is_new, d, arguments_[3]);
    const double answer = answers_[requests_];
    return pick(requests_++ < answered_, answer, likely);
  }

  void ask_to_step_alone() {
    server_ = Requests::step_alone;
    answered_ = -1;
  }

  [[nodiscard]] std::int64_t requests() const { return requests_; }

  // A zero that the compiler cannot prove equal in all lanes; see per_lane.
  [[nodiscard]] std::uint64_t zero() const { return zero_; }

  void report(Requests& all, int lane) const {
    all.server[lane] = server_;
    all.table[lane] = table_;
    all.arguments[0][lane] = arguments_[0];
    all.arguments[1][lane] = arguments_[1];
    all.arguments[2][lane] = arguments_[2];
    all.arguments[3][lane] = arguments_[3];
    all.pairs_drawn[lane] = pairs_drawn_;
    all.pairs_put_back[lane] = pairs_put_back_;
  }

 private:
  void move_on(std::int64_t pairs) {
    draws_ += pairs;
    pairs_drawn_ = server_ == 0 ? draws_ : pairs_drawn_;
  }

  Column<std::uint64_t, Requests::max_pairs> pairs_;
  Column<double, Requests::max_answers> answers_;
  std::int64_t answered_;
  std::uint64_t zero_ = static_cast<std::uint64_t>(answered_) >> 63;
  std::int64_t draws_ = 0;
  std::int64_t requests_ = 0;
  std::uint64_t server_ = 0;
  std::int64_t table_ = 0;
  double arguments_[MP_MAX_AXES]{0, 0, 0, 0};  // in a long step, {} stays in the loop as a fill
  std::int64_t pairs_drawn_ = 0;
  std::int64_t pairs_put_back_ = 0;
};

}  // namespace mp::detail
